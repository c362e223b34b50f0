"""Projection on a flat: the minimum of c(x, y) − φ(x) over x = origin + u @ basis."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .local import _Local
from .maps import _from_data
from .newton import _Found, _Limits, _limits, _minimise, _solve_positive, _stride, _Trial
from .numpy_backend import _columns, _in_blocks, _staged, xp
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
    return _Found(u.T, points, search.status, search.value, search.magnitude, search.decrement)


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
    return _search_past_walls(side, targets, frame, hints, _limits(max_steps))


@_staged
def _project(
    side: _Side, targets: Array, origin: Array, basis: Array, max_steps: Any
) -> tuple[Array, ...]:
    """Return the nearest points, their images, coordinates, divergences and statuses."""
    start, change = _working_frame(side, origin, basis)
    frame = xp.vstack([origin + start @ basis, change @ basis])

    def block(rows: Array) -> tuple[Array, ...]:
        found = _nearest_on_flat(side, rows, frame, max_steps)
        images, coordinates = side.apply("map", found.points)[0], _mixed(found.coordinates, change)
        return found.points, images, start + coordinates, *_conclude(side, rows, found)

    return _in_blocks(block, targets, weight=2)


def _mixed(coordinates: Array, change: Array) -> Array:
    """coordinates @ change. For one column, BLAS would start threads that fight with ours."""
    return coordinates * change if len(change) == 1 else coordinates @ change


def _working_frame(side: _Side, origin: Array, basis: Array) -> tuple[Array, Array]:
    """Where on the flat to start, and how to mix its basis. The answer depends on neither."""
    start = _feasible_start(side, origin, basis)
    return start, _orthonormal(side, origin + start @ basis, basis)


def _conclude(side: _Side, targets: Array, found: _Found) -> tuple[Array, Array]:
    """The divergences and statuses of a search."""
    divergence, place = _from_data(side, found.points, targets, found.value, found.magnitude)
    return divergence, xp.where(place < 0.0, _INVALID_INPUT, found.status).astype(xp.int8)
