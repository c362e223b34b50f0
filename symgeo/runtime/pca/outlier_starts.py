"""Starts that pass through outliers.

An outlier costs so much that the best flat passes near it, but a descent takes hundreds of steps to
get there. A *gross* row has dragged the centre itself away, so all starts join it to the centre of
the other rows. A *remote* row has not, and gets one start among the usual ones.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, cycle, islice
from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.divergences import divergence_of_rows
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.locate import locate_rows
from symgeo.runtime.pca.rows import Rows
from symgeo.runtime.pca.sample import Sample
from symgeo.runtime.pca.starts import grown_frame, tangent_frames
from symgeo.runtime.pca.tangent import Tangent

# A row is remote if its divergences to and from the centre are this many times those of the bulk,
# and a column's curvature changes by the second factor on the way. A descent copes with less.
_REMOTE, _REMOTE_CURVATURE = 15.0, 1e6
_BULK = 0.9  # At least this share of the rows is taken to hold no outlier.
# A row is gross if it pulls on a column this many times as hard as the bulk of the rows together.
# So does a lone count among zeros, but without it more than the second share of the loss is left.
_GROSS, _LEFT_WITHOUT_GROSS = 1e3, 0.25
_HALF_CANCELLED = 1e-8  # A sum below this share of its terms has lost half of its digits.


class Starts(NamedTuple):
    """The frames to start from, and what was learnt of the rows in choosing them."""

    frames: Iterator[Array]
    unit: float  # The mean divergence from the centre, both without any gross rows.
    has_outliers: bool


def starting_frames(
    side: Side, sample: Sample, centre: Array, unit: float, k: int, seed: int
) -> Starts:
    """The usual starts, with those that any outliers call for."""
    starts = _through_gross_rows(side, sample, centre, k, seed)
    if starts and 0.0 < starts.unit < _LEFT_WITHOUT_GROSS * unit:
        return starts
    frames = tangent_frames(side, centre, sample, k, seed)
    # Among very many rows the furthest is always far, and has little say in the flat.
    remote = _remote_row(side, sample.targets, centre) if sample.is_whole else None
    if remote is None or (line := _through(side, centre, remote[None])) is None:
        return Starts(frames, unit, has_outliers=False)
    first, second = next(frames), next(frames)
    return Starts(chain([first, second, grown_frame(side, line, second)], frames), unit, True)


def _through_gross_rows(
    side: Side, sample: Sample, centre: Array, k: int, seed: int
) -> Starts | None:
    """If a few rows have dragged the centre away, starts through them and the others' centre."""
    # The centre is the mean of the rows with these shares, and a pull is one term of that mean.
    shares = sample.weights / (1.0 + float(side.alpha) * sample.targets @ centre)
    pulls = np.abs(sample.targets) * shares[:, None]
    n_bulk = int(_BULK * len(pulls))
    bulk = np.partition(pulls, n_bulk, axis=0)[:n_bulk].sum(axis=0)
    is_gross = (pulls > _GROSS * bulk) & (bulk > 0.0)
    kept, worst = ~is_gross.any(axis=1), np.unique(pulls.argmax(axis=0)[is_gross.any(axis=0)])
    if not 0 < len(worst) <= k or np.count_nonzero(kept) < max(n_bulk, k + 1):
        return None
    targets, weights = sample.targets[kept], sample.weights[kept]
    mean = np.average(targets, axis=0, weights=shares[kept])
    bulk_centre = np.asarray(side.other.image(mean[None]))[0]
    # Among many rows, a gross row's other cells count for little, and can mislead a start.
    guides = sample.targets[worst], np.where(is_gross[worst], sample.targets[worst], mean)
    flats = [flat for rows in guides if (flat := _through(side, bulk_centre, rows)) is not None]
    if not flats:
        return None
    located = locate_rows(side, Rows.of_targets(targets, weights), bulk_centre[None])
    offered = tangent_frames(side, bulk_centre, Sample(targets, weights, is_whole=False), k, seed)
    # Further starts differ only in their further directions, if they have any.
    frames = map(partial(grown_frame, side), cycle(flats), offered)
    n_distinct = len(flats) if len(worst) == k else None
    unit = float(np.average(located.divergences, weights=weights))
    return Starts(islice(frames, n_distinct), unit, has_outliers=True)


def _remote_row(side: Side, targets: Array, centre: Array) -> Array | None:
    """The row furthest from the centre, if it is far beyond the bulk of them."""
    image = np.tile(np.asarray(side.image(centre[None])), (len(targets), 1))
    # The divergence one way may be bounded, however near to the boundary a row lies.
    one_way = divergence_of_rows(side.other, targets, image)
    distances = np.nan_to_num(np.asarray(one_way + divergence_of_rows(side.other, image, targets)))
    if not distances.max() > _REMOTE * np.quantile(distances, _BULK):
        return None
    row = targets[distances.argmax()]
    point = np.asarray(side.other.image(row[None]))[0]
    changes = (Tangent(side, point).scale / Tangent(side, centre).scale) ** 2
    return row if max(changes.max(), 1.0 / changes.min()) > _REMOTE_CURVATURE else None


def _through(side: Side, centre: Array, rows: Array) -> Array | None:
    """The frame of the flat through a centre and some rows, if float64 can hold it."""
    points, inside = map(np.asarray, side.other.map(rows))
    steps = points - centre
    lengths = np.linalg.norm(Tangent(side, centre).whiten(steps), axis=1, keepdims=True)
    # Where the step from the centre to a row would cancel, it is taken from the row instead.
    cancels = (np.abs(points[0]) < _HALF_CANCELLED * np.abs(centre)).any()
    frame = np.vstack([points[0] if cancels else centre, steps / lengths])
    return frame if inside.all() and np.isfinite(frame + lengths.sum()).all() else None
