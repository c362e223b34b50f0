"""The centre: the point that minimises the summed divergence from the rows, or the fit with k = 0.

The gradient Σ w (y/Π − Dφ) vanishes where the point's image is the mean of the rows y with weights
w/Π. Iterating that mean crosses orders of magnitude quickly, but converges only linearly, so L-BFGS
finishes the search, with the metric as its preconditioner.
"""

from typing import NamedTuple

import numpy as np

from symgeo.errors import ConvergenceError
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.descent import Descent, Evaluation
from symgeo.runtime.pca.rows import RowSource, merged
from symgeo.runtime.pca.stiff import LOSS_ROUNDING

# The mean is iterated at most so often, until the Newton decrement is this share of the loss.
_MOST_MEANS, _NEAR_CENTRE = 50, 0.01
_CENTRE_TOLERANCE, _MOST_CENTRE_STEPS = 1e-22, 200  # Steps are cheap, so rounding ends the search.


class _PairingSums(NamedTuple):
    cost: float  # Σ w c
    magnitude: float  # Σ w |c|
    total: Array  # Σ w y/Π
    weight: float  # Σ w/Π


def _pairing_sums(side: Side, block: Block, point: Array) -> _PairingSums:
    rows, weights = block.targets(side), np.ascontiguousarray(block.weights)
    product = rows @ point
    cost = np.where(weights > 0, np.asarray(side.pairing(product)), 0.0)
    shares = weights / (1.0 + float(side.alpha) * product)
    return _PairingSums(weights @ cost, weights @ np.abs(cost), shares @ rows, shares.sum())


def centre_of_rows(
    side: Side, rows: RowSource, weight: float, conjugates: float, mean: Array
) -> Array:
    """The centre, from the sums of a survey and the plain mean of the rows."""

    def evaluate(point: Array, _: float = 0.0) -> Evaluation | None:
        """The loss at a point. It also reweights `mean` for that point."""
        nonlocal mean
        near = side.local(point[:, None])
        if not np.isfinite(near.value[0]):
            return None
        sums = merged(rows.run(_pairing_sums, side, point), sum)
        mean = sums.total / sums.weight
        value = float(sums.cost - weight * near.value[0] - conjugates)
        noise = LOSS_ROUNDING * float(sums.magnitude + weight * near.magnitude[0])
        gradient = sums.total - weight * np.asarray(near.gradient)[:, 0]

        def solve(covector: Array) -> Array:
            return np.asarray(near.solve(covector[:, None]))[:, 0] / weight

        return Evaluation(point, value, noise, gradient, solve) if np.isfinite(value) else None

    def at_mean() -> Evaluation | None:
        point, inside = side.other.map(mean[None])
        return evaluate(np.asarray(point)[0]) if inside[0] else None

    best = at_mean() or evaluate(np.zeros(side.size)) or evaluate(np.asarray(side.anchor))
    if best is None:
        raise ConvergenceError("no point was found at a finite divergence from all the rows")
    for _ in range(_MOST_MEANS):
        if np.vdot(best.gradient, best.precondition(best.gradient)) < _NEAR_CENTRE * best.value:
            break
        if (following := at_mean()) is None or following.value >= best.value:
            break
        best = following
    descent = Descent(evaluate, best.point)
    descent.run(_CENTRE_TOLERANCE, _MOST_CENTRE_STEPS)
    return (descent.current or best).point
