"""The metric and the connections, in the coordinates θ."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _checked, _require_finite, _rows, _shaped
from .local import _straight
from .numpy_backend import _in_blocks, _quietly, xp
from .results import Array
from .sides import _Side


def _on_axes(
    form: Callable[..., Array], slots: int, theta: ArrayLike, parameters: dict[str, Any]
) -> Array:
    """The components of a vector-valued form, from its values on all tuples of unit vectors."""
    shape, rows = _rows(theta=theta)
    size = rows.shape[1]
    axes = np.indices((size,) * slots).reshape(slots, -1)

    def block(points: Array) -> tuple[Array]:
        units = (xp.tile(xp.eye(size)[:, axis], len(points)) for axis in axes)
        values = form(side, xp.repeat(points.T, size**slots, axis=1), *units)
        return (xp.moveaxis(values.reshape(size, len(points), *[size] * slots), 0, 1),)

    with _quietly():
        side = _bind(size, parameters)
        (result,) = _in_blocks(block, _checked(side, "theta", rows, shape), weight=size**slots)
    _require_finite(~xp.isnan(result).any(axis=tuple(range(1, slots + 2))), "the result", shape)
    return _shaped(result, shape)


def metric(theta: ArrayLike, **parameters: Any) -> Array:
    """g_ij, shape (..., d, d)."""
    shape, rows = _rows(theta=theta)

    def block(points: Array) -> tuple[Array]:
        near = side.local(points.T)
        coupling = xp.einsum(
            "ain,abn,bjn->nij", near.factors, near.core, near.factors, optimize=True
        )
        diagonal = xp.where(xp.eye(side.size, dtype=bool), near.diagonal.T[:, None], 0.0)
        return (diagonal + 0.5 * (coupling + coupling.swapaxes(1, 2)),)

    with _quietly():
        side = _bind(rows.shape[1], parameters)
        (result,) = _in_blocks(block, _checked(side, "theta", rows, shape), weight=side.size)
    _require_finite(~xp.isnan(result).any(axis=(1, 2)), "the metric", shape)
    return _shaped(result, shape)


def christoffel(theta: ArrayLike, **parameters: Any) -> Array:
    """Γ^k_ij of the primal connection, shape (..., k, i, j)."""

    def form(side: _Side, points: Array, u: Array, v: Array) -> Array:
        return _straight(side.alpha, side.local(points).gradient, u, v)

    return _on_axes(form, 2, theta, parameters)


def dual_christoffel(theta: ArrayLike, **parameters: Any) -> Array:
    """Γ*^k_ij of the dual connection, shape (..., k, i, j)."""
    return _on_axes(lambda side, *columns: side.connection(*columns), 2, theta, parameters)


def inner_product(theta: ArrayLike, u: ArrayLike, v: ArrayLike, **parameters: Any) -> Array:
    """g_θ(u, v) for two vectors in θ components, shape (...). The cost is linear in d."""
    shape, *rows = _rows(theta=theta, u=u, v=v)

    def block(points: Array, first: Array, second: Array) -> tuple[Array]:
        return ((first.T * side.local(points.T).lower(second.T)).sum(axis=0),)

    with _quietly():
        side = _bind(rows[0].shape[1], parameters)
        (result,) = _in_blocks(block, _checked(side, "theta", rows[0], shape), *rows[1:])
    _require_finite(~xp.isnan(result), "the inner product", shape)
    return _shaped(result, shape)
