"""The metric and the connections, in the coordinates θ."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symgeo.runtime.core.arguments import as_rows, shaped
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.checks import checked, require_number
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.local import straight_connection
from symgeo.runtime.core.side import Side, bind


def _on_axes(
    formulas: Formulas,
    form: Callable[..., Array],
    slots: int,
    theta: ArrayLike,
    parameters: dict[str, Any],
) -> Array:
    """The components of a vector-valued form, from its values on all tuples of unit vectors."""
    xp = formulas.backend.xp
    shape, (rows,) = as_rows(formulas, theta=theta)
    size = rows.shape[1]
    axes = np.indices((size,) * slots).reshape(slots, -1)

    def block(points: Array) -> tuple[Array]:
        units = (xp.tile(xp.eye(size)[:, axis], len(points)) for axis in axes)
        values = form(side, xp.repeat(points.T, size**slots, axis=1), *units)
        return (xp.moveaxis(values.reshape(size, len(points), *[size] * slots), 0, 1),)

    with formulas.backend.quietly():
        side = bind(formulas, size, parameters)
        (result,) = side.backend.in_blocks(
            block, checked(side, "theta", rows, shape), weight=size**slots
        )
    require_number(side, xp.isnan(result).any(axis=tuple(range(1, slots + 2))), "the result", shape)
    return shaped(result, shape)


def metric(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """g_ij, shape (..., d, d)."""
    xp = formulas.backend.xp
    shape, (rows,) = as_rows(formulas, theta=theta)

    def block(points: Array) -> tuple[Array]:
        near = side.local(points.T)
        coupling = xp.einsum(
            "ain,abn,bjn->nij", near.factors, near.core, near.factors, optimize=True
        )
        diagonal = xp.where(xp.eye(side.size, dtype=bool), near.diagonal.T[:, None], 0.0)
        return (diagonal + 0.5 * (coupling + coupling.swapaxes(1, 2)),)

    with formulas.backend.quietly():
        side = bind(formulas, rows.shape[1], parameters)
        (result,) = side.backend.in_blocks(
            block, checked(side, "theta", rows, shape), weight=side.size
        )
    require_number(side, xp.isnan(result).any(axis=(1, 2)), "the metric", shape)
    return shaped(result, shape)


def christoffel(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """Γ^k_ij of the primal connection, shape (..., k, i, j)."""

    def form(side: Side, points: Array, u: Array, v: Array) -> Array:
        return straight_connection(side.alpha, side.local(points).gradient, u, v)

    return _on_axes(formulas, form, 2, theta, parameters)


def dual_christoffel(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """Γ*^k_ij of the dual connection, shape (..., k, i, j)."""
    return _on_axes(
        formulas, lambda side, *columns: side.connection(*columns), 2, theta, parameters
    )


def inner_product(
    formulas: Formulas, theta: ArrayLike, u: ArrayLike, v: ArrayLike, **parameters: Any
) -> Array:
    """g_θ(u, v) for two vectors in θ components, shape (...). The cost is linear in d."""
    xp = formulas.backend.xp
    shape, rows = as_rows(formulas, theta=theta, u=u, v=v)

    def block(points: Array, first: Array, second: Array) -> tuple[Array]:
        return ((first.T * side.local(points.T).lower(second.T)).sum(axis=0),)

    with formulas.backend.quietly():
        side = bind(formulas, rows[0].shape[1], parameters)
        (result,) = side.backend.in_blocks(block, checked(side, "theta", rows[0], shape), *rows[1:])
    require_number(side, xp.isnan(result), "the inner product", shape)
    return shaped(result, shape)
