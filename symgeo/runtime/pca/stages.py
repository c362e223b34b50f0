"""The stages of a fit: the model with no components, the start, and the descent on all the rows."""

from typing import NamedTuple

import numpy as np

from symgeo.errors import ConvergenceError
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.axes import PrincipalFrame, principal_frame
from symgeo.runtime.pca.centre import centre_of_rows
from symgeo.runtime.pca.descent import Descent
from symgeo.runtime.pca.locate import locate_rows
from symgeo.runtime.pca.multistart import FitSettings, best_start
from symgeo.runtime.pca.outlier_starts import starting_frames
from symgeo.runtime.pca.rows import RowSource
from symgeo.runtime.pca.sample import require_enough_rows, sample_rows
from symgeo.runtime.pca.starts import grown_frame
from symgeo.runtime.pca.subspace import LossScale, SubspaceLoss
from symgeo.runtime.pca.survey import lift_zeros, survey_rows
from symgeo.runtime.pca.sweep import RESOLVED
from symgeo.runtime.pca.zeros import ZeroScale

# A descent that rounding has stopped goes on from a frame that is centred and orthonormal again,
# and so better conditioned. More attempts than this seldom gain anything.
_ATTEMPTS = 4


class NullModel(NamedTuple):
    centre: Array
    weight: float
    zeros: ZeroScale


class ChosenStart(NamedTuple):
    frame: Array
    steps: int  # Those that led to it.
    scale: LossScale
    null_loss: float


class FitAttempt(NamedTuple):
    """The end of one descent on all the rows."""

    principal: PrincipalFrame
    divergences: Array
    loss: float
    converged: bool
    n_iter: int
    history: list[float]


class _Descended(NamedTuple):
    frame: Array
    transition: Array | None
    history: list[float]
    converged: bool
    is_resolved: bool  # Whether the noise of the loss is small enough to show the rows' fit.


def fit_null_model(side: Side, rows: RowSource) -> NullModel:
    """Check the rows, lift their zeros, and find their centre."""
    survey = survey_rows(side, rows, with_least=True)
    zeros = ZeroScale(survey.total / survey.weight, survey.least)
    sums = lift_zeros(side, rows, zeros) if survey.on_boundary else survey
    centre = centre_of_rows(side, rows, survey.weight, sums.conjugates, sums.total / survey.weight)
    return NullModel(centre, survey.weight, zeros)


def choose_start(
    side: Side, rows: RowSource, null: NullModel, k: int, given: Array | None, settings: FitSettings
) -> ChosenStart:
    """The best of the usual starts, or else a given frame that is grown to k dimensions."""
    from_centre = locate_rows(side, rows, null.centre[None])
    null_loss = from_centre.loss
    unit = null_loss / null.weight
    if k == 0:
        return ChosenStart(null.centre[None], 0, LossScale(null.weight, unit, False), null_loss)
    sample = sample_rows(side, rows, k, from_centre)
    require_enough_rows(sample, k, from_centre.divergences)
    starts = starting_frames(side, sample, null.centre, unit, k, settings.seed)
    scale = LossScale(null.weight, starts.unit, starts.has_outliers)
    if given is not None:
        return ChosenStart(grown_frame(side, given, next(starts.frames)), 0, scale, null_loss)
    return ChosenStart(*best_start(side, sample, starts, settings), scale, null_loss)


def finish_fit(
    side: Side, rows: RowSource, centre: Array, start: ChosenStart, settings: FitSettings
) -> FitAttempt:
    """Descend on all the rows, again if rounding stops that short, and return the best attempt."""
    frame, steps, scale = start.frame, start.steps, start.scale
    image, attempts = np.asarray(side.image(centre[None]))[0], []
    for number in range(_ATTEMPTS):
        end = _descend(side, rows, scale, frame, settings, settings.max_iter - steps)
        located = locate_rows(side, rows, end.frame, end.transition)
        principal = principal_frame(side, end.frame, image, located.coordinates, located.weights)
        rows_converged = not located.status.any(where=located.weights > 0)
        converged = end.converged and end.is_resolved and rows_converged
        # The principal frame is the better conditioned, unless an outlier has dragged its origin.
        frame = end.frame if scale.has_outliers else principal.frame
        steps = max(steps + len(end.history[1:]), 1)
        attempts.append(
            FitAttempt(principal, located.divergences, located.loss, converged, steps, end.history)
        )
        is_stuck = not end.is_resolved or (number > 0 and len(end.history) < 2)
        if converged or steps >= settings.max_iter or is_stuck:
            break
    best = min(reversed(attempts), key=lambda attempt: attempt.loss)
    if best.converged and scale.has_outliers:
        # An outlier can drag the centre so far that a frame there no longer holds the others.
        drift = locate_rows(side, rows, best.principal.frame).loss - best.loss
        return best._replace(converged=abs(drift) <= RESOLVED * scale.unit * scale.weight)
    return best


def _descend(
    side: Side, rows: RowSource, scale: LossScale, frame: Array, settings: FitSettings, steps: int
) -> _Descended:
    if len(frame) - 1 in (0, side.size):  # The centre, or all of space, has nothing to gain.
        return _Descended(frame, None, [], converged=True, is_resolved=True)
    loss = SubspaceLoss(side, rows, scale, frame)
    descent = Descent(loss, loss.start)
    descent.run(settings.tol, steps, settings.callback)
    if descent.current is None:
        raise ConvergenceError("no flat was found at a finite divergence from all the rows")
    resolved = descent.current.noise <= RESOLVED * scale.unit * scale.weight
    return _Descended(loss.frame, loss.transition(), descent.history, descent.converged, resolved)
