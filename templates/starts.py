"""Where to start. The loss has false minima, so several starts race on a sample of the rows."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from .descent import _Descent
from .parallel import _each
from .results import Array
from .rows import Rows, _run
from .sides import _Side
from .subspace import _SubspaceLoss
from .tangent import _Tangent

_Racer = tuple[_Descent, _SubspaceLoss]
_SAMPLE_ENTRIES = 100_000
# After each round, the relative gain at which starts pause, and the share of them that goes on.
_ROUNDS = ((3e-4, 0.5), (1e-5, 0.5), (1e-7, 0.0))
_LAPS = (30, 60, 90, 120, 150)  # The steps after which progress is reported, and the most.


def _best_start(
    side: _Side,
    rows: Rows,
    centre: Array,
    k: int,
    n_init: int,
    max_iter: int,
    seed: int,
    progress: Any,
) -> tuple[Array, int]:
    """A frame from which to finish the fit on all the rows, and the steps that led to it."""
    count, rng = rows.shape[0], np.random.default_rng(seed)
    size = max(_SAMPLE_ENTRIES // side.size, 40 * (k + 1))
    chosen = (
        np.sort(rng.choice(count, size, replace=False)) if count > 2 * size else np.arange(count)
    )
    targets, weights = map(np.concatenate, zip(*_run(rows, "sample", side, chosen)))
    targets, weights = targets[weights > 0], weights[weights > 0]
    frames = _frames(side, centre, targets, weights, k, rng)
    first = next(frames)
    if k == side.size or len(targets) <= k + 1 or (n_init == 1 and 10 * len(chosen) > count):
        return first, 0
    conjugates = float(weights @ np.asarray(side.other.apply("extended", targets)[0]))

    def enter(frame: Array) -> _Racer:
        sample = Rows.of_targets(targets, weights)
        loss = _SubspaceLoss(side, sample, weights.sum(), conjugates, frame)
        return _Descent(loss, loss.start), loss

    def run(tol: float, limit: int, racer: _Racer) -> list[tuple[int, float]]:
        steps: list[tuple[int, float]] = []
        racer[0].run(tol, min(max_iter, limit), lambda *step: steps.append(step))
        return steps

    racers = _each(enter, (first, *(next(frames) for _ in range(n_init - 1))))
    for tol, share in _ROUNDS if len(chosen) == count else _ROUNDS[:2]:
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


def _frames(
    side: _Side, centre: Array, targets: Array, weights: Array, k: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Principal axes in the tangent space at the centre; then those of reweighted rows.

    Random numbers weigh only rows, so the starts do not depend on the choice of coordinates.
    """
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


def _leading_axes(vectors: Array, count: int, rng: np.random.Generator) -> Array:
    """Orthonormal rows that span the leading right singular vectors, by subspace iteration."""
    size = vectors.shape[1]
    if size <= 64:
        return np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1].T[:count]
    axes = vectors.T @ rng.normal(size=(len(vectors), count))
    for _ in range(3):
        axes = vectors.T @ (vectors @ np.linalg.qr(axes)[0])
    return np.linalg.qr(axes)[0].T
