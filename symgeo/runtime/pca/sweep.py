"""One pass over a block of rows: project each on a flat, and add up how the flat should move.

With z = (1, u), a row's projection is x = z·frame. It minimises the divergence over u, so by the
envelope theorem u may be held fixed in the derivative. The gradient of the loss in the frame is
then Σ w z rᵀ, where r = y/Π − Dφ(x) is the row's residual. With u still fixed, the curvature in
column j of the frame is about Σ w z zᵀ D_j, where D is the diagonal part of the metric at x.
"""

from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import INF, Array
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.results import CONVERGED, MISSES_DOMAIN
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.locate import warm_starts_of
from symgeo.runtime.pca.stiff import LOSS_ROUNDING, STIFF, is_stiff, stiff_sums
from symgeo.runtime.solvers.flat import search_flat, search_past_boundary
from symgeo.runtime.solvers.fused import SweepSums, fused_loops, weighted_totals
from symgeo.runtime.solvers.newton import Tolerances

# A loss is resolved if its rounding is below this share of the loss with no components.
RESOLVED = 1e-6
# A row this many median distances from the others would drag their mean away from all of them.
_OUTLYING = 30.0
# So many rows give moments well enough. Multiples of the golden ratio fall in with no period.
_MOMENT_ROWS, _GOLDEN_RATIO = 1024, 0.5 + 1.25**0.5


class SweepRequest(NamedTuple):
    """The flat of a pass, and what is known of it."""

    frame: Array
    transition: Array | None  # From the z of the last pass to those of this frame.
    limits: Tolerances
    slope: Array  # α Dφ along the basis, at the origin.
    diagonal: Array  # D at the origin.
    unit: float  # A typical divergence from the centre.
    has_outliers: bool
    last_was_best: bool  # Whether the last pass found the best flat so far.


class SweepResult(NamedTuple):
    """What a pass adds up over the rows."""

    loss: float
    noise: float  # The rounding error of the loss.
    gradient: Array  # As in `SweepSums`,
    curvature: Array  # except that stiff rows slide along the flat.
    stiffness: Array  # Σ w D: each column's curvature with all the rows held still.
    missed: int  # The rows at no finite divergence.
    unfinished: int  # The rows whose search did not converge.
    mean: Array  # Σ w z without outliers, in the projective chart that is centred on the origin.
    moments: Array  # Σ w z zᵀ


def sweep_block(side: Side, block: Block, request: SweepRequest) -> SweepResult:
    """The task of a pass. It leaves the coordinates in the block, as the next warm starts."""
    if request.last_was_best or request.transition is None:
        block.best_stiff = block.last_stiff
    block.last_stiff = None
    rows, weights, frame, limits = block.targets(side), block.weights, request.frame, request.limits
    starts = warm_starts_of(block, frame, request.transition)
    sums = sweep_rows(side, rows, weights, frame, starts, limits)
    if np.any(lost := np.asarray(sums.status) == MISSES_DOMAIN) and side.alpha < 0:
        found = search_past_boundary(side, rows[lost], frame, starts[lost], limits)
        starts[lost] = found.coordinates
        sums = sweep_rows(side, rows, weights, frame, starts, limits)
    coordinates, status, (value, magnitude), gradient, curvature = map(np.asarray, sums)
    if block.conjugates is None:
        block.conjugates = weights @ np.asarray(side.other.extended(rows).value)
    block.coordinates = coordinates
    mean, moments = _moments(coordinates, weights, request)
    result = SweepResult(
        loss=value - block.conjugates,
        noise=LOSS_ROUNDING * magnitude,
        gradient=gradient,
        curvature=curvature,
        stiffness=curvature[0],
        missed=int(np.count_nonzero((status == MISSES_DOMAIN) & (weights > 0))),
        unfinished=int(np.count_nonzero((status != CONVERGED) & (weights > 0))),
        mean=mean,
        moments=moments,
    )
    if _has_lost_digits(result, coordinates, weights.sum(), request) and not result.missed:
        careful = stiff_sums(side, block, frame, coordinates, request.diagonal)
        return result._replace(**careful._asdict())
    return result


@staged
def sweep_rows(
    side: Side, targets: Array, weights: Array, frame: Array, starts: Array, limits: Tolerances
) -> SweepSums:
    """The arithmetic of a pass, which a back end may fuse into one loop."""
    if loops := fused_loops(side):
        return loops.sweep(targets, weights, frame, starts, limits)
    xp, found = side.xp, search_flat(side, targets, frame, starts, limits)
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


def _has_lost_digits(sums: SweepResult, u: Array, weight: float, request: SweepRequest) -> bool:
    """Whether the plain sums are swamped: by rounding, a row far along the flat, or a stiff one."""
    if sums.noise > RESOLVED * request.unit * weight:
        return True
    return request.has_outliers and (
        np.abs(u).max() > STIFF * request.unit**0.5
        or bool(is_stiff(sums.stiffness, request.diagonal, weight).any())
    )


def _moments(coordinates: Array, weights: Array, request: SweepRequest) -> tuple[Array, Array]:
    """The `mean` and `moments` of a `SweepResult`, estimated from some of the rows."""
    some = _scattered(len(weights))
    z = np.column_stack([np.ones(len(some)), coordinates[some]])
    shares = weights[some] * (len(weights) / len(z))
    projective = 1.0 / np.abs(1.0 + z[:, 1:] @ request.slope)
    counted = _inliers(z[:, 1:] * projective[:, None]) if request.has_outliers else True
    return (shares * projective * counted) @ z, (z.T * shares) @ z


def _scattered(count: int) -> Array:
    """The numbers of some rows. A fixed stride could meet only one kind in a periodic table."""
    if count <= _MOMENT_ROWS:
        return np.arange(count)
    return (np.arange(_MOMENT_ROWS) * _GOLDEN_RATIO % 1.0 * count).astype(int)


def _inliers(coordinates: Array) -> Array:
    """Which rows lie near enough to the others to count in their mean."""
    distances = np.abs(coordinates - np.median(coordinates, axis=0)).max(axis=1)
    return distances <= _OUTLYING * (np.median(distances) or INF)
