"""T⁻¹(η) as the minimum of c(θ, η) − φ(θ), whose value is ψ(η)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .local import _Local
from .newton import _Found, _Limits, _limits, _minimise, _stride, _Trial
from .numpy_backend import _columns, _staged, _where_needed, xp
from .parallel import _portable
from .primitives import _maximum
from .results import _CONVERGED, Array
from .sides import _Side
from .special import _pairing
from .walls import _along_walls

_AIDED_STEPS = 16


def _inversion_step(
    alpha: Array, local: Callable[[Array], _Local], point: Array, target: Array
) -> _Trial:
    near, product = local(point), (point * target).sum(axis=0)
    slope, cost = near.gradient, _pairing(alpha, product)
    descent = slope - target / (1.0 + alpha * product)
    step = near.solve(descent)
    return _Trial(
        cost - near.value,
        xp.abs(cost) + near.magnitude,
        xp.abs((descent * step).sum(axis=0)),
        _stride(step, slope, near.diagonal).max(axis=0),
        step,
        alpha * (slope * step).sum(axis=0),
    )


class _Start(NamedTuple):
    """A point inside the domain, and a model of the map near it, for each coordinate alone."""

    point: Array
    image: Array
    softness: Array  # −dθ/dη
    bend: Array  # Half the rate at which the softness grows.


def _start(side: _Side) -> _Start:
    point = side.anchor
    near, image = side.local(point[:, None]), side.kernel("map", point[:, None])[0][:, 0]
    softness = 1.0 / ((1.0 + side.alpha * point @ image) * near.diagonal[:, 0])
    bend = -0.5 * side.stiffening(point)
    return _Start(point, image, softness, xp.where(xp.isfinite(bend), bend, 0.0))


@_portable
def _first_step(gap: Array, softness: Array, bend: Array) -> Array:
    """Halley's step for a gap in η. It is exact for a sum of logarithms, or of squares."""
    step = gap * softness
    return step / _maximum(1.0 - bend * step, 0.02)


@_staged
def _search_inverse(side: _Side, targets: Array, start: _Start, limits: _Limits) -> _Found:
    columns, (point, image, softness, bend) = _columns(targets), (x[:, None] for x in start)
    evaluate = partial(_inversion_step, side.alpha, side.local)
    starts, hints = (
        xp.broadcast_to(point, columns.shape),
        _first_step(image - columns, softness, bend),
    )
    points, search = _minimise(evaluate, starts, hints, (columns,), limits)
    return _Found(
        points.T, points.T, search.status, search.value, search.magnitude, search.decrement
    )


def _invert(side: _Side, targets: Array, limits: _Limits) -> _Found:
    """Coupled coordinates can make the model's step worse than none, so it gets a short trial."""
    start = side.start

    def unaided(rows: Array) -> _Found:
        return side.search_inverse(rows, start._replace(softness=0.0 * start.point), limits)

    found = side.search_inverse(targets, start, _limits(_AIDED_STEPS))
    return _Found(*_where_needed(found.status != _CONVERGED, unaided, (targets,), found))


def _preimage(side: _Side, targets: Array) -> _Found:
    """The points that this side's map sends to the targets."""
    found, step = _invert(side, targets, _limits()), partial(_inversion_step, side.alpha)
    return _along_walls(side, step, lambda points: points, side.anchor, targets, found, _limits())


def _quick_preimage(side: _Side, targets: Array) -> _Found:
    """The same for trial points, which are often outside, so that failure must be cheap."""
    return _invert(side, targets, _limits(60))
