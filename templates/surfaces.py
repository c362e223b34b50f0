"""Projection on a curve or a surface θ(u), where a minimum may be only local."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _checked, _report, _require_not_negative, _rows, _shaped
from .maps import _divergence
from .newton import _Found, _limits, _minimise, _solve_positive, _stride, _Trial
from .numpy_backend import _eagerly, _in_blocks, _quietly, xp
from .projection import _conclude
from .results import _CONVERGED, _INF, _MAX_STEPS, Array, DomainError
from .sides import _Side
from .special import _pairing

_STARTS = 3


class LocalProjection(NamedTuple):
    """The fields of a `Projection`, and `local`: true where a nearer point is not ruled out."""

    theta: Array
    eta: Array
    coordinates: Array
    divergence: Array
    status: Array
    local: Array


def _surface_step(side: _Side, surface: Any, primal: bool, u: Array, given: Array) -> _Trial:
    """Newton's step for D[Q(u) : P] with P given by η, or for D[P : Q(u)] with P given by θ."""
    theta, tangents, bends = surface.jet(u)
    near, alpha = side.local(theta), side.alpha
    slope, lowered = near.gradient, xp.stack([near.lower(tangent) for tangent in tangents])
    metric, rise = xp.einsum("ain,bin->abn", tangents, lowered), (tangents * slope).sum(axis=1)
    if primal:
        gap = given - theta
        tangent = (slope * gap).sum(axis=0)
        cost, scale = _pairing(alpha, tangent), 1.0 / (1.0 + alpha * tangent)
        covector = -scale * near.lower(gap)
        value, gradient = cost + near.value, (tangents * covector).sum(axis=1)
        # With the dual connection's Hessian; η's chart is the one in which this problem is plain.
        turned = xp.stack(
            [xp.stack([side.connection(theta, a, b) for b in tangents]) for a in tangents]
        )
        form = (
            scale * metric
            + (covector * (bends + turned)).sum(axis=2)
            - alpha * gradient[:, None] * gradient
        )
    else:
        product = (theta * given).sum(axis=0)
        cost, covector = _pairing(alpha, product), given / (1.0 + alpha * product) - slope
        value, gradient = cost - near.value, (tangents * covector).sum(axis=1)
        mixed = gradient[:, None] * (gradient + rise) + rise[:, None] * gradient
        form = metric + (covector * bends).sum(axis=2) - alpha * mixed
    step = -_solve_positive(form, gradient)
    stride = _stride(step, rise, xp.diagonal(metric).T).max(axis=0)
    return _Trial(
        value,
        xp.abs(cost) + near.magnitude,
        -(gradient * step).sum(axis=0),
        stride,
        step,
        0.0 * value,
    )


def _nearest_on_surface(
    side: _Side, surface: Any, primal: bool, rows: Array, max_steps: int
) -> tuple[Array, ...]:
    """Descend from the few best of the surface's seeds, and keep the lowest end."""
    seeds = xp.asarray(surface.seeds)
    places = surface.jet(seeds)[0]
    near = side.local(places)
    if primal:
        values = (
            _pairing(side.alpha, rows @ near.gradient - (places * near.gradient).sum(axis=0))
            + near.value
        )
    else:
        values = _pairing(side.alpha, rows @ places) - near.value
    best = xp.argsort(xp.where(xp.isnan(values), _INF, values), axis=1)[:, :_STARTS]
    starts, given = seeds[:, best.ravel()], xp.repeat(rows, best.shape[1], axis=0).T

    def evaluate(u: Array, given: Array) -> _Trial:
        return _surface_step(side, surface, primal, u, given)

    with _eagerly():  # A surface is NumPy code, which cannot be traced.
        u, search = _minimise(evaluate, starts, 0.0 * starts, (given,), _limits(max_steps))
    ranked = search.value - xp.where(search.status == _CONVERGED, 1e-12 * search.magnitude, 0.0)
    chosen = ranked.reshape(best.shape).argmin(axis=1) + best.shape[1] * xp.arange(len(rows))
    u, (status, _, value, magnitude, decrement, *_) = u[:, chosen], (x[chosen] for x in search)
    theta = surface.jet(u)[0].T
    if primal:
        ends = _divergence(side, rows, theta), status.astype(np.int8)
    else:
        ends = _conclude(side, rows, _Found(u.T, theta, status, value, magnitude, decrement))
    return theta, side.apply("map", theta)[0], u.T, *ends, xp.ones(len(rows), bool)


def _projection_on_surface(
    name: str, given: ArrayLike, surface: Any, max_steps: int, on_failure: str, parameters: Any
) -> LocalProjection:
    shape, rows = _rows(**{name: given})
    if surface.size != rows.shape[1]:
        raise DomainError(
            f"the surface has {surface.size} coordinates, but {name} has {rows.shape[1]}"
        )
    with _quietly():
        side, primal = _bind(rows.shape[1], parameters), name == "theta"
        rows = _checked(side, name, rows, shape) if primal else rows
        results = _in_blocks(
            lambda block: _nearest_on_surface(side, surface, primal, block, max_steps),
            rows,
            weight=32,
        )
    _report(results[-2], on_failure, side.other, name, rows, shape)
    _require_not_negative(results[-3], shape)
    return LocalProjection(*(_shaped(result, shape) for result in results))


def dual_projection_on_surface(
    eta: ArrayLike,
    surface: Any,
    *,
    max_steps: int = _MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> LocalProjection:
    """A Q on a surface that minimises D[Q : P], at least locally.

    `surface` is a `symgeo.Surface`, or has its `size` (d), `seeds` (k, m) and `jet`, which takes u
    of shape (k, n) to θ (d, n) and its first (k, d, n) and second (k, k, d, n) derivatives.
    """
    return _projection_on_surface("eta", eta, surface, max_steps, on_failure, parameters)


def primal_projection_on_surface(
    theta: ArrayLike,
    surface: Any,
    *,
    max_steps: int = _MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> LocalProjection:
    """A Q on a surface that minimises D[P : Q], at least locally."""
    return _projection_on_surface("theta", theta, surface, max_steps, on_failure, parameters)
