"""T⁻¹(η) as the minimum of c(θ, η) − φ(θ), whose value is ψ(η)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .local import _Local
from .newton import _Found, _Limits, _limits, _minimise, _stride, _Trial
from .numpy_backend import _columns, _staged, xp
from .parallel import _portable
from .primitives import _maximum
from .results import Array
from .sides import _Side
from .special import _pairing
from .walls import _along_walls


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
    value: Array  # φ


def _start(side: _Side) -> _Start:
    point = side.anchor
    near, image = side.local(point[:, None]), side.kernel("map", point[:, None])[0][:, 0]
    softness = 1.0 / ((1.0 + side.alpha * point @ image) * near.diagonal[:, 0])
    bend = -0.5 * side.stiffening(point)
    return _Start(point, image, softness, xp.where(xp.isfinite(bend), bend, 0.0), near.value[0])


@_portable
def _first_step(gap: Array, softness: Array, bend: Array) -> Array:
    """Halley's step for a gap in η. It is exact for a sum of logarithms, or of squares."""
    step = gap * softness
    return step / _maximum(1.0 - bend * step, 0.02)


@_staged
def _search_inverse(side: _Side, targets: Array, start: _Start, limits: _Limits) -> _Found:
    columns, (point, image, softness, bend) = _columns(targets), (x[:, None] for x in start[:4])
    points, search = _minimise(
        partial(_inversion_step, side.alpha, side.local),
        xp.broadcast_to(point, columns.shape),
        _first_step(image - columns, softness, bend),
        (columns,),
        limits,
        _pairing(side.alpha, (point * columns).sum(axis=0)) - start.value,
    )
    return _Found(
        points.T, points.T, search.status, search.value, search.magnitude, search.decrement
    )


def _preimage(side: _Side, targets: Array) -> _Found:
    """The points that this side's map sends to the targets."""
    found = side.search_inverse(targets, _limits())
    step = partial(_inversion_step, side.alpha)
    return _along_walls(side, step, lambda points: points, side.anchor, targets, found, _limits())


def _quick_preimage(side: _Side, targets: Array) -> _Found:
    """The same for trial points, which are often outside, so that failure must be cheap."""
    return side.search_inverse(targets, _limits(60))
