"""The point that minimises the summed divergence from some rows: the fit with no components."""

import numpy as np

from .descent import _Descent, _Level
from .results import Array, ConvergenceError
from .rows import Rows, _add_up, _run
from .sides import _Side
from .special import _epsilon


def _centre(side: _Side, rows: Rows, weight: float, conjugates: float, mean: Array) -> Array:
    """At the minimum, η is the mean of the rows with weights 1/Π."""
    means = {}

    def evaluate(point: Array, _: float = 0.0) -> _Level | None:
        near = side.local(point[:, None])
        if not np.isfinite(near.value[0]):
            return None
        cost, size, pulled, shares = _add_up(_run(rows, "pairings", side, point))
        means[id(point)] = pulled / shares
        value = float(cost - weight * near.value[0] - conjugates)
        noise = 4.0 * _epsilon() * float(size + weight * near.magnitude[0])
        gradient = pulled - weight * np.asarray(near.gradient)[:, 0]

        def precondition(covector: Array) -> Array:
            return np.asarray(near.solve(covector[:, None]))[:, 0] / weight

        return _Level(point, value, noise, gradient, precondition) if np.isfinite(value) else None

    def from_mean(target: Array) -> _Level | None:
        point, inside = side.other.apply("map", target[None])
        return evaluate(np.asarray(point)[0]) if inside[0] else None

    level = from_mean(mean) or evaluate(np.zeros(side.size)) or evaluate(np.asarray(side.anchor))
    if level is None:
        raise ConvergenceError("no point was found at a finite divergence from all the rows")
    # Iterating the mean crosses orders of magnitude quickly, but converges only linearly.
    for _ in range(50):
        if np.vdot(level.gradient, level.precondition(level.gradient)) < 0.01 * level.value:
            break
        following = from_mean(means[id(level.point)])
        if following is None or following.value >= level.value:
            break
        level = following
    descent = _Descent(evaluate, level.point)
    descent.run(1e-22, 200)
    return (descent.level or level).point
