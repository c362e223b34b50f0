"""T⁻¹(η) as the minimum of c(θ, η) − φ(θ), whose value is ψ(η)."""

from collections.abc import Callable
from functools import partial

from .local import _Local
from .newton import _Found, _Limits, _limits, _minimise, _stride, _Trial
from .numpy_backend import _columns, _staged, xp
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


@_staged
def _search_inverse(side: _Side, targets: Array, start: Array, limits: _Limits) -> _Found:
    columns = _columns(targets)
    starts = xp.broadcast_to(start[:, None], columns.shape)
    evaluate = partial(_inversion_step, side.alpha, side.local)
    points, search = _minimise(evaluate, starts, xp.zeros(columns.shape), (columns,), limits)
    return _Found(
        points.T, points.T, search.status, search.value, search.magnitude, search.decrement
    )


def _preimage(side: _Side, targets: Array) -> _Found:
    """The points that this side's map sends to the targets."""
    anchor = side.anchor()
    found = side.search_inverse(targets, anchor, _limits())
    step = partial(_inversion_step, side.alpha)
    return _along_walls(side, step, lambda points: points, anchor, targets, found, _limits())


def _quick_preimage(side: _Side, targets: Array) -> _Found:
    """The same for trial points, which are often outside, so that failure must be cheap."""
    return side.search_inverse(targets, side.anchor(), _limits(60))
