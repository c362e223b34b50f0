"""One pass over a block of rows: project each on a flat, and add up how the flat should move."""

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.results import MISSES_DOMAIN
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.flat import search_flat
from symgeo.runtime.solvers.fused import SweepSums, fused_loops, weighted_totals
from symgeo.runtime.solvers.newton import Tolerances


@staged
def sweep_rows(
    side: Side, targets: Array, weights: Array, frame: Array, hints: Array, limits: Tolerances
) -> SweepSums:
    if loops := fused_loops(side):
        return loops.sweep(targets, weights, frame, hints, limits)
    xp, found = side.xp, search_flat(side, targets, frame, hints, limits)
    points, columns = found.points.T, side.backend.columns(targets)
    near, reached = side.local(points), found.status != MISSES_DOMAIN
    residual = columns / (1.0 + side.alpha * (points * columns).sum(axis=0)) - near.gradient
    z = xp.vstack([xp.ones(len(targets)), found.coordinates.T])
    first, second = np.triu_indices(len(frame))
    products = weights * z[first] * z[second]
    return SweepSums(
        found.coordinates,
        found.status,
        weighted_totals(found, weights),
        products[: len(frame)] @ xp.where(reached, residual, 0.0).T,
        products @ xp.where(reached, near.diagonal, 0.0).T,
    )
