"""The point that minimises the summed divergence from some rows: the fit with no components."""

import numpy as np

from symgeo.errors import ConvergenceError
from symgeo.runtime.core.arrays import HOST_EPSILON, Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.descent import Descent, Evaluation
from symgeo.runtime.pca.rows import Rows, add_up, run_task


def centre_of_rows(side: Side, rows: Rows, weight: float, conjugates: float, mean: Array) -> Array:
    """At the minimum, η is the mean of the rows with weights 1/Π."""
    means = {}

    def evaluate(point: Array, _: float = 0.0) -> Evaluation | None:
        near = side.local(point[:, None])
        if not np.isfinite(near.value[0]):
            return None
        cost, size, pulled, shares = add_up(run_task(rows, "pairings", side, point))
        means[id(point)] = pulled / shares
        value = float(cost - weight * near.value[0] - conjugates)
        noise = 4.0 * HOST_EPSILON * float(size + weight * near.magnitude[0])
        gradient = pulled - weight * np.asarray(near.gradient)[:, 0]

        def precondition(covector: Array) -> Array:
            return np.asarray(near.solve(covector[:, None]))[:, 0] / weight

        return (
            Evaluation(point, value, noise, gradient, precondition) if np.isfinite(value) else None
        )

    def from_mean(target: Array) -> Evaluation | None:
        point, inside = side.other.map(target[None])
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
    descent = Descent(evaluate, level.point)
    descent.run(1e-22, 200)
    return (descent.current or level).point
