"""Where to start. The loss has false minima, so several starts race on a sample of the rows."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, cycle, islice
from typing import Any, NamedTuple

import numpy as np

from symgeo.errors import TooFewRowsError
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.divergences import divergence_of_rows
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.descent import Descent
from symgeo.runtime.pca.locate import locate_rows
from symgeo.runtime.pca.rows import Rows, RowSource
from symgeo.runtime.pca.subspace import LossScale, SubspaceLoss
from symgeo.runtime.pca.tangent import Tangent

_Racer = tuple[Descent, SubspaceLoss]
_SAMPLE_ENTRIES = 100_000
# After each round, the relative gain at which starts pause, and the share of them that goes on.
_ROUNDS = ((3e-4, 0.5), (1e-5, 0.5), (1e-7, 0.0))
# The passes after which progress is reported, and the most laps in a round. Few starts need two.
_LAP, _MOST_LAPS = 16, 25
_MOST_STEPS = 150  # By then it is clear which start is ahead.
# A row is remote if its divergences to and from the centre are this many times those of the bulk,
# and a column's curvature changes by the second factor on the way. A descent copes with less.
_REMOTE, _REMOTE_CURVATURE = 15.0, 1e6
# Rows that agree to this share differ only by rounding, as do proportional compositions.
_SAME_ROW = 1e-13
_BULK = 0.9  # At least this share of the rows is taken to hold no outlier.
# A row is gross if it pulls on a column this many times as hard as the bulk of the rows together.
# So does a lone count among zeros, but without it more than the second share of the loss is left.
_GROSS, _LEFT_WITHOUT_GROSS = 1e3, 0.25
_HALF_CANCELLED = 1e-8  # A sum below this share of its terms has lost half of its digits.


class Race(NamedTuple):
    """The caller's settings."""

    n_init: int
    max_iter: int
    progress: Any


class _Sample(NamedTuple):
    """The rows on which the starts race, and whether they are all that have weight."""

    targets: Array
    weights: Array
    is_whole: bool


class _Starts(NamedTuple):
    """The frames to race, and what was learnt of the rows in choosing them."""

    frames: Iterator[Array]
    unit: float  # The mean divergence from the centre, both without any gross rows.
    has_outliers: bool


def sample_rows(side: Side, rows: RowSource, k: int, remoteness: Array, weights: Array) -> _Sample:
    """Rows in order of their divergence from the centre, evenly spaced in it if they are many.

    Neither the order of the table nor the choice of coordinates has a part in that.
    """
    size = max(_SAMPLE_ENTRIES // side.size, 40 * (k + 1))
    ranked = np.argsort(remoteness)
    ranked = ranked if weights.all() else ranked[weights[ranked] > 0]
    is_whole = len(ranked) <= 2 * size
    spacing = 1.0 if is_whole else len(ranked) / size
    if not is_whole:
        # The furthest row may be a gross one. It is added, and stands for itself alone.
        ranked = ranked[np.append((np.arange(size) + 0.5) * spacing, -1).astype(int)]
    by_number = np.argsort(ranked)
    targets, shares = map(np.concatenate, zip(*rows.run(_pick_rows, side, ranked[by_number])))
    by_rank = np.argsort(by_number)
    shares[by_rank[-1]] /= spacing
    return _Sample(targets[by_rank], shares[by_rank], is_whole)


def _pick_rows(side: Side, block: Block, chosen: Array) -> tuple[Array, Array]:
    local = chosen[(chosen >= block.first) & (chosen < block.first + len(block.weights))]
    return block.targets(side)[local - block.first], block.weights[local - block.first]


def require_enough_rows(sample: _Sample, k: int, remoteness: Array) -> None:
    """It takes k + 1 distinct rows to determine a flat. With fewer, an axis would be arbitrary."""
    a_few = sample.targets[:: max(len(sample.targets) // (4 * k + 4), 1)]
    for candidates in a_few, sample.targets:
        left, distinct = candidates, 0
        while len(left) and distinct <= k:
            left = left[(np.abs(left - left[0]) > _SAME_ROW * np.abs(left[0])).any(axis=1)]
            distinct += 1
        if distinct > k:
            return
    if sample.is_whole or len(np.unique(remoteness.astype(np.float32))) <= k:
        raise TooFewRowsError(
            f"n_components = {k} needs {k + 1} distinct rows, but n_samples = {distinct} "
            "once repeats are left out"
        )


def starting_frames(
    side: Side, sample: _Sample, centre: Array, unit: float, k: int, seed: int
) -> _Starts:
    """A flat takes hundreds of steps to reach an outlier, so some flats start there."""
    starts = _through_gross_rows(side, sample, centre, k, seed)
    if starts and 0.0 < starts.unit < _LEFT_WITHOUT_GROSS * unit:
        return starts
    frames = _frames(side, centre, sample, k, seed)
    # Among very many rows the furthest is always far, and has little say in the flat.
    remote = _remote_row(side, sample.targets, centre) if sample.is_whole else None
    if remote is None or (line := _through(side, centre, remote[None])) is None:
        return _Starts(frames, unit, has_outliers=False)
    first, second = next(frames), next(frames)
    return _Starts(chain([first, second, grown_frame(side, line, second)], frames), unit, True)


def _through_gross_rows(
    side: Side, sample: _Sample, centre: Array, k: int, seed: int
) -> _Starts | None:
    """If a few rows have dragged the centre away, starts through them and the others' centre."""
    shares = sample.weights / (1.0 + float(side.alpha) * sample.targets @ centre)
    pulls = np.abs(sample.targets) * shares[:, None]
    count = int(_BULK * len(pulls))
    bulk = np.partition(pulls, count, axis=0)[:count].sum(axis=0)
    is_gross = (pulls > _GROSS * bulk) & (bulk > 0.0)
    kept, worst = ~is_gross.any(axis=1), np.unique(pulls.argmax(axis=0)[is_gross.any(axis=0)])
    if not 0 < len(worst) <= k or np.count_nonzero(kept) < max(count, k + 1):
        return None
    targets, weights = sample.targets[kept], sample.weights[kept]
    mean = np.average(targets, axis=0, weights=shares[kept])
    amid = np.asarray(side.other.image(mean[None]))[0]
    # Among many rows, a gross row's other cells count for little, and can mislead a start.
    guides = sample.targets[worst], np.where(is_gross[worst], sample.targets[worst], mean)
    if not (flats := [flat for rows in guides if (flat := _through(side, amid, rows)) is not None]):
        return None
    divergences = locate_rows(side, Rows.of_targets(targets, weights), amid[None]).divergences
    offered = _frames(side, amid, _Sample(targets, weights, is_whole=False), k, seed)
    # Further starts differ only in their further directions, if they have any.
    frames = map(partial(grown_frame, side), cycle(flats), offered)
    n_distinct = len(flats) if len(worst) == k else None
    unit = float(np.average(divergences, weights=weights))
    return _Starts(islice(frames, n_distinct), unit, has_outliers=True)


def _remote_row(side: Side, targets: Array, centre: Array) -> Array | None:
    """The row furthest from the centre, if it is far beyond the bulk of them."""
    image = np.tile(np.asarray(side.image(centre[None])), (len(targets), 1))
    # The divergence one way may be bounded, however near to a wall a row lies.
    both_ways = divergence_of_rows(side.other, targets, image) + divergence_of_rows(
        side.other, image, targets
    )
    distances = np.nan_to_num(np.asarray(both_ways))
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


def best_start(side: Side, sample: _Sample, starts: _Starts, race: Race) -> tuple[Array, int]:
    """A frame from which to finish the fit on all the rows, and the steps that led to it."""
    targets, weights, frames = sample.targets, sample.weights, starts.frames
    first, progress = next(frames), race.progress
    k = len(first) - 1
    if k == side.size or len(targets) <= k + 1 or (race.n_init == 1 and sample.is_whole):
        return first, 0
    totals = LossScale(weights.sum(), starts.unit, starts.has_outliers)

    def enter(frame: Array) -> _Racer:
        loss = SubspaceLoss(side, Rows.of_targets(targets, weights), totals, frame)
        return Descent(loss, loss.start), loss

    def run(tol: float, racer: _Racer) -> list[tuple[int, float]]:
        steps: list[tuple[int, float]] = []
        descent, before = racer[0], _loss_so_far(racer)
        descent.run(tol, min(race.max_iter, _MOST_STEPS), lambda *step: steps.append(step), _LAP)
        # A start that has gained no more in a whole lap than it should in a step is only creeping.
        descent.paused &= before - _loss_so_far(racer) > tol * before
        return steps

    racers = side.backend.each(enter, (first, *islice(frames, race.n_init - 1)))
    for tol, share in _ROUNDS if sample.is_whole else _ROUNDS[:2]:
        # The caller hears of the steps on its own thread, and always in the same order.
        running = racers
        for _ in range(_MOST_LAPS):
            for step in chain.from_iterable(side.backend.each(partial(run, tol), running)):
                if progress:
                    progress(*step)
            running = [racer for racer in running if racer[0].paused]
            if not running or starts.has_outliers:
                break
        # Slow starts all creep alike toward an outlier, and it is enough that the best goes on.
        if starts.has_outliers:
            slower = sorted(running, key=_loss_so_far)[1:]
            racers = [racer for racer in racers if racer not in slower]
        racers.sort(key=_loss_so_far)
        racers = racers[: max(int(np.ceil(share * len(racers))), 1)]
        if len(racers) == 1:
            break
    descent, loss = racers[0]
    return loss.frame, len(descent.history) - 1


def _loss_so_far(racer: _Racer) -> float:
    return racer[0].history[-1]


def _frames(side: Side, centre: Array, sample: _Sample, k: int, seed: int) -> Iterator[Array]:
    """Principal axes in the tangent space at the centre; then those of reweighted rows.

    Random numbers weigh only rows, so the starts do not depend on the choice of coordinates.
    """
    targets, weights, rng = sample.targets, sample.weights, np.random.default_rng(seed)
    tangent = Tangent(side, centre)
    covectors = targets / (1.0 + float(side.alpha) * targets @ centre)[:, None] - tangent.gradient
    vectors = tangent.whiten_covectors(covectors) * np.sqrt(weights)[:, None]
    axes = _leading_axes(vectors, min(2 * k + 10, side.size), rng)
    scores = vectors @ axes.T
    lengths = np.linalg.norm(scores, axis=1) + 1e-300
    for attempt in range(1 << 30):
        if attempt < 2:
            shares = lengths**-attempt
        else:
            shares = np.zeros(len(scores))
            picked = rng.choice(len(scores), min(len(scores), k * (1 + attempt % 3)), replace=False)
            shares[picked] = 1.0 / lengths[picked]
            shares += 1e-6 / lengths.max()
        weighted = scores * shares[:, None]
        mix = np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1][:, :k]
        yield np.vstack([centre, tangent.unwhiten(mix.T @ axes)])


def grown_frame(side: Side, smaller: Array, larger: Array) -> Array:
    """The smaller frame, with those directions of the larger that lie furthest from it."""
    tangent = Tangent(side, larger[0])
    spanned = np.linalg.qr(tangent.whiten(smaller[1:]).T)[0]
    offered = tangent.whiten(larger[1:])
    across = np.linalg.svd(offered - offered @ spanned @ spanned.T, full_matrices=False)[2]
    added = tangent.unwhiten(across[: len(larger) - len(smaller)])
    # The column that the first direction moves most may be an outlier's, and is left to it alone.
    if len(smaller) > 1:
        direction = smaller[1]
        column = np.abs(direction * tangent.scale).argmax()
        added -= np.outer(added[:, column] / direction[column], direction)
        added[:, column] = 0.0
    return np.vstack([smaller, added])


def _leading_axes(vectors: Array, count: int, rng: np.random.Generator) -> Array:
    """Orthonormal rows that span the leading right singular vectors, by subspace iteration."""
    size = vectors.shape[1]
    if size <= 64:
        return np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1].T[:count]
    axes = vectors.T @ rng.normal(size=(len(vectors), count))
    for _ in range(3):
        axes = vectors.T @ (vectors @ np.linalg.qr(axes)[0])
    return np.linalg.qr(axes)[0].T
