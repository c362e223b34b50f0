"""Projection on a flat: the minimum of c(x, y) − φ(x) over x = origin + u @ basis."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .local import _Local
from .maps import _from_data
from .newton import (
    _Accuracy,
    _accuracy_of_entry,
    _checked_status,
    _Found,
    _Limits,
    _limits,
    _minimise,
    _solve_positive,
    _solve_with_pivots,
    _stride,
    _Trial,
)
from .numpy_backend import _columns, _in_blocks, _staged, _where_needed, _without_derivative, xp
from .results import _INVALID_INPUT, Array
from .sides import _Side
from .special import _pairing
from .walls import _along_walls, _feasible_start


def _flat_step(
    alpha: Array,
    local: Callable[[Array], _Local],
    origin: Array,
    basis: Array,
    u: Array,
    target: Array,
) -> _Trial:
    near, pull = local(origin[:, None] + basis.T @ u), basis @ target
    product = origin @ target + (u * pull).sum(axis=0)
    slope, form = near.restrict(basis)
    cost, descent = _pairing(alpha, product), slope - pull / (1.0 + alpha * product)
    step = _solve_positive(form, descent)
    return _Trial(
        cost - near.value,
        xp.abs(cost) + near.magnitude,
        (descent * step).sum(axis=0),
        _stride(step, slope, xp.diagonal(form).T).max(axis=0, initial=0),
        step,
        alpha * (slope * step).sum(axis=0),
    )


@_staged
def _search_flat(
    side: _Side, targets: Array, frame: Array, hints: Array, limits: _Limits
) -> _Found:
    evaluate = partial(_flat_step, side.alpha, side.local, frame[0], frame[1:])
    hint, columns = _columns(hints), _columns(targets)
    ceiling = _pairing(side.alpha, frame[0] @ columns) - limits.unhinted
    u, search = _minimise(evaluate, xp.zeros(hint.shape), hint, (columns,), limits, ceiling)
    points = (frame[0][:, None] + frame[1:].T @ u).T
    found = _Found(u.T, points, search.status, search.value, search.magnitude, search.decrement)

    def check(rows: Array, *given: Array) -> tuple[Array]:
        return (_check_on_flat(side, rows.T, frame[1:], _Found(*given)),)

    wanted = xp.full(len(targets), limits.checked > 0.0)
    return found._replace(
        status=_where_needed(wanted, check, (targets, *found), (found.status,))[0]
    )


def _check_on_flat(side: _Side, targets: Array, basis: Array, found: _Found) -> Array:
    """The statuses, once the final points have been tested."""
    points, u = _columns(found.points), found.coordinates.T
    near, pull = side.local(points), targets / (1.0 + side.alpha * (points * targets).sum(axis=0))
    entries = _accuracy_of_entry(points, near.gradient, pull, near.diagonal)
    accuracy = _Accuracy(
        entries.least.min(axis=0),
        entries.total.sum(axis=0),
        entries.flatness.max(axis=0),
        entries.size.max(axis=0),
    )
    slope, form = near.restrict(basis)
    descent, plain = slope - basis @ pull, (basis * basis) @ near.diagonal
    step, pivots = _solve_with_pivots(form, descent)
    cancellation = (plain / xp.reshape(xp.array(pivots), plain.shape)).max(axis=0, initial=1.0)
    decrement, travel = (descent * step).sum(axis=0), (u * u * plain).sum(axis=0)
    return _checked_status(found.status, decrement, accuracy, cancellation, travel)


def _search_past_walls(
    side: _Side, targets: Array, frame: Array, hints: Array, limits: _Limits
) -> _Found:
    """Project on a flat whose origin, frame[0], is inside the domain."""
    origin, basis = frame[0], frame[1:]
    return _along_walls(
        side,
        lambda local, u, target: _flat_step(side.alpha, local, origin, basis, u, target),
        lambda u: origin[:, None] + basis.T @ u,
        xp.zeros(len(basis)),
        targets,
        side.search_flat(targets, frame, hints, limits),
        limits,
    )


def _orthonormal(side: _Side, origin: Array, basis: Array) -> Array:
    """A matrix M such that the rows of M @ basis are well apart in the metric at the origin."""
    scale = xp.sqrt(side.local(origin[:, None]).diagonal[:, 0])
    usable = xp.all((scale > 0.0) & (scale < float("inf")))
    return xp.linalg.inv(xp.linalg.qr((basis * xp.where(usable, scale, 1.0)).T, mode="r")).T


def _nearest_on_flat(side: _Side, targets: Array, frame: Array, max_steps: Any) -> _Found:
    hints = xp.zeros((len(targets), len(frame) - 1))
    return _search_past_walls(side, targets, frame, hints, _limits(max_steps)._replace(checked=1.0))


@_staged
def _project(
    side: _Side, targets: Array, origin: Array, basis: Array, max_steps: Any
) -> tuple[Array, ...]:
    """Return the nearest points, their images, coordinates, divergences and statuses."""
    start, point, change = _working_frame(side, origin, basis)
    rounded = origin + start @ basis  # This has the derivative, and `point` the digits.
    frame = xp.vstack([point + (rounded - _without_derivative(rounded)), change @ basis])

    def block(rows: Array) -> tuple[Array, ...]:
        found = _nearest_on_flat(side, rows, frame, max_steps)
        images, coordinates = side.apply("map", found.points)[0], _mixed(found.coordinates, change)
        return found.points, images, start + coordinates, *_conclude(side, rows, found)

    return _in_blocks(block, targets, weight=2)


def _mixed(coordinates: Array, change: Array) -> Array:
    """coordinates @ change. For one column, BLAS would start threads that fight with ours."""
    return coordinates * change if len(change) == 1 else coordinates @ change


def _working_frame(side: _Side, origin: Array, basis: Array) -> tuple[Array, ...]:
    """Where to start, as coordinates and as a point, and how to mix the basis."""
    start, point = _feasible_start(side, origin, basis)
    return start, point, _orthonormal(side, point, basis)


def _conclude(side: _Side, targets: Array, found: _Found) -> tuple[Array, Array]:
    """The divergences and statuses of a search."""
    divergence, place = _from_data(side, found.points, targets, found.value, found.magnitude)
    return divergence, xp.where(place < 0.0, _INVALID_INPUT, found.status).astype(xp.int8)
