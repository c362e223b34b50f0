"""Where to start. The loss has false minima, so several starts race on a sample of the rows."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .descent import _Descent
from .parallel import _each
from .results import Array, DomainError
from .rows import Rows, _run
from .sides import _Side
from .subspace import _SubspaceLoss, _Totals
from .tangent import _Tangent

_Racer = tuple[_Descent, _SubspaceLoss]
_SAMPLE_ENTRIES = 100_000
# After each round, the relative gain at which starts pause, and the share of them that goes on.
_ROUNDS = ((3e-4, 0.5), (1e-5, 0.5), (1e-7, 0.0))
_LAPS = (30, 60, 90, 120, 150)  # The steps after which progress is reported, and the most.
# Rows that agree to this share differ only by rounding, as do proportional compositions.
_SAME_ROW = 1e-13


class _Race(NamedTuple):
    """The caller's settings."""

    n_init: int
    max_iter: int
    progress: Any


class _Sample(NamedTuple):
    """The rows on which the starts race, and whether they are all that have weight."""

    targets: Array
    weights: Array
    is_whole: bool


def _sample_rows(side: _Side, rows: Rows, k: int, remoteness: Array, weights: Array) -> _Sample:
    """Rows in order of their divergence from the centre, evenly spaced in it if they are many.

    Neither the order of the table nor the choice of coordinates has a part in that.
    """
    size = max(_SAMPLE_ENTRIES // side.size, 40 * (k + 1))
    ranked = np.argsort(remoteness)
    ranked = ranked if weights.all() else ranked[weights[ranked] > 0]
    is_whole = len(ranked) <= 2 * size
    if not is_whole:
        ranked = ranked[((np.arange(size) + 0.5) * (len(ranked) / size)).astype(int)]
    by_number = np.argsort(ranked)
    targets, shares = map(np.concatenate, zip(*_run(rows, "sample", side, ranked[by_number])))
    by_rank = np.argsort(by_number)
    return _Sample(targets[by_rank], shares[by_rank], is_whole)


def _require_enough_rows(sample: _Sample, k: int, remoteness: Array) -> None:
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
        error = DomainError(
            f"n_components = {k} needs {k + 1} distinct rows, but n_samples = {distinct} "
            "once repeats are left out"
        )
        vars(error).update(distinct_rows=distinct)
        raise error


def _best_start(
    side: _Side, sample: _Sample, frames: Iterator[Array], race: _Race, unit: float
) -> tuple[Array, int]:
    """A frame from which to finish the fit on all the rows, and the steps that led to it."""
    targets, weights = sample.targets, sample.weights
    first, progress = next(frames), race.progress
    k = len(first) - 1
    if k == side.size or len(targets) <= k + 1 or (race.n_init == 1 and sample.is_whole):
        return first, 0
    conjugates = float(weights @ np.asarray(side.other.apply("extended", targets)[0]))
    totals = _Totals(weights.sum(), conjugates, unit)

    def enter(frame: Array) -> _Racer:
        loss = _SubspaceLoss(side, Rows.of_targets(targets, weights), totals, frame)
        return _Descent(loss, loss.start), loss

    def run(tol: float, limit: int, racer: _Racer) -> list[tuple[int, float]]:
        steps: list[tuple[int, float]] = []
        racer[0].run(tol, min(race.max_iter, limit), lambda *step: steps.append(step))
        return steps

    racers = _each(enter, (first, *(next(frames) for _ in range(race.n_init - 1))))
    for tol, share in _ROUNDS if sample.is_whole else _ROUNDS[:2]:
        # The caller hears of the steps on its own thread, and always in the same order.
        for limit in _LAPS:
            for step in chain.from_iterable(_each(partial(run, tol, limit), racers)):
                if progress:
                    progress(*step)
            if all(len(descent.history) <= limit for descent, _ in racers):
                break
        racers.sort(key=lambda racer: racer[0].history[-1])
        racers = racers[: max(int(np.ceil(share * len(racers))), 1)]
        if len(racers) == 1:
            break
    descent, loss = racers[0]
    return loss.frame, len(descent.history) - 1


def _frames(side: _Side, centre: Array, sample: _Sample, k: int, seed: int) -> Iterator[Array]:
    """Principal axes in the tangent space at the centre; then those of reweighted rows.

    Random numbers weigh only rows, so the starts do not depend on the choice of coordinates.
    """
    targets, weights, rng = sample.targets, sample.weights, np.random.default_rng(seed)
    tangent = _Tangent(side, centre)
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
        yield np.vstack([centre, tangent.colour(mix.T @ axes)])


def _grown(side: _Side, smaller: Array, larger: Array) -> Array:
    """The smaller frame, with those directions of the larger that lie furthest from it."""
    tangent = _Tangent(side, smaller[0])
    spanned = np.linalg.qr(tangent.whiten(smaller[1:]).T)[0]
    offered = tangent.whiten(larger[1:])
    across = np.linalg.svd(offered - offered @ spanned @ spanned.T, full_matrices=False)[2]
    return np.vstack([smaller, tangent.colour(across[: len(larger) - len(smaller)])])


def _leading_axes(vectors: Array, count: int, rng: np.random.Generator) -> Array:
    """Orthonormal rows that span the leading right singular vectors, by subspace iteration."""
    size = vectors.shape[1]
    if size <= 64:
        return np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1].T[:count]
    axes = vectors.T @ rng.normal(size=(len(vectors), count))
    for _ in range(3):
        axes = vectors.T @ (vectors @ np.linalg.qr(axes)[0])
    return np.linalg.qr(axes)[0].T
