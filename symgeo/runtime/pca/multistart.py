"""Successive halving, since the loss has local minima. In each round, every candidate start
descends on the sample to a tighter tolerance, and the better half of them goes on.
"""

from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.descent import Descent, StepListener
from symgeo.runtime.pca.outlier_starts import Starts
from symgeo.runtime.pca.rows import Rows
from symgeo.runtime.pca.sample import Sample
from symgeo.runtime.pca.subspace import LossScale, SubspaceLoss

# The `tol` of each round. The last is finer than sampling error, so it needs all the rows.
_ROUND_TOLERANCES = 3e-4, 1e-5, 1e-7
# The passes after which progress is reported, and the most such batches in a round. Few need two.
_BATCH, _MOST_BATCHES = 16, 25
_MOST_STEPS = 150  # By then it is clear which start is ahead.


class FitSettings(NamedTuple):
    """The keywords of `fit_pca`, once they are checked."""

    n_init: int
    tol: float
    max_iter: int
    seed: int
    callback: StepListener | None


class _Candidate:
    def __init__(self, side: Side, sample: Sample, scale: LossScale, frame: Array) -> None:
        rows = Rows.of_targets(sample.targets, sample.weights)
        self.objective = SubspaceLoss(side, rows, scale, frame)
        self.descent = Descent(self.objective, self.objective.start)

    def loss(self) -> float:
        return self.descent.history[-1]

    def run_batch(self, tol: float, max_iter: int) -> list[tuple[int, float]]:
        """Return the number and the loss of each step."""
        steps: list[tuple[int, float]] = []
        before = self.loss()
        self.descent.run(tol, min(max_iter, _MOST_STEPS), lambda *step: steps.append(step), _BATCH)
        # A start that gains no more in a whole batch than it should in a step is only creeping.
        self.descent.paused &= before - self.loss() > tol * before
        return steps


def best_start(
    side: Side, sample: Sample, starts: Starts, settings: FitSettings
) -> tuple[Array, int]:
    """A frame from which to finish the fit on all the rows, and the steps that led to it."""
    first = next(starts.frames)
    is_exact = len(first) - 1 == side.size or len(sample.targets) <= len(first)
    if is_exact or (settings.n_init == 1 and sample.is_whole):
        return first, 0
    scale = LossScale(sample.weights.sum(), starts.unit, starts.has_outliers)
    frames = first, *islice(starts.frames, settings.n_init - 1)
    candidates = side.backend.each(partial(_Candidate, side, sample, scale), frames)
    for tol in _ROUND_TOLERANCES if sample.is_whole else _ROUND_TOLERANCES[:-1]:
        batches = 1 if starts.has_outliers else _MOST_BATCHES
        unfinished = _run_round(side, candidates, tol, batches, settings)
        # Slow starts all creep alike toward an outlier, and it is enough that the best goes on.
        dropped = sorted(unfinished, key=_Candidate.loss)[1:] if starts.has_outliers else []
        ranked = sorted((c for c in candidates if c not in dropped), key=_Candidate.loss)
        candidates = ranked[: (len(ranked) + 1) // 2]
        if len(candidates) == 1:
            break
    return candidates[0].objective.frame, len(candidates[0].descent.history) - 1


def _run_round(
    side: Side, running: list[_Candidate], tol: float, batches: int, settings: FitSettings
) -> list[_Candidate]:
    """Return the candidates that have not reached the tolerance."""
    run_batch = partial(_Candidate.run_batch, tol=tol, max_iter=settings.max_iter)
    for _ in range(batches):
        # The caller hears of the steps on its own thread, and always in the same order.
        for number, loss in chain.from_iterable(side.backend.each(run_batch, running)):
            if settings.callback:
                settings.callback(number, loss)
        if not (running := [candidate for candidate in running if candidate.descent.paused]):
            break
    return running
