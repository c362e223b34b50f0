"""L^(α)-PCA: the flat that minimises the summed divergence of the rows from their projections."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import ConvergenceError, DomainError
from symgeo.runtime.core.arguments import as_points
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.checks import listing, require_inside
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import MISSES_DOMAIN, REMEDIES
from symgeo.runtime.core.side import Side, bind_side
from symgeo.runtime.pca.axes import image_of_basis, principal_frame
from symgeo.runtime.pca.centre import centre_of_rows
from symgeo.runtime.pca.charts import chart_of
from symgeo.runtime.pca.descent import Descent
from symgeo.runtime.pca.locate import locate_rows
from symgeo.runtime.pca.multistart import FitSettings, best_start
from symgeo.runtime.pca.outliers import starting_frames
from symgeo.runtime.pca.rows import RowSource
from symgeo.runtime.pca.sample import require_enough_rows, sample_rows
from symgeo.runtime.pca.starts import grown_frame
from symgeo.runtime.pca.subspace import LossScale, SubspaceLoss
from symgeo.runtime.pca.survey import as_table, lift_zeros, survey_rows
from symgeo.runtime.pca.sweep import RESOLVED
from symgeo.runtime.pca.zeros import ZeroScale

_MAX_ITER = 2000
# A descent that rounding has stopped goes on from a frame that is centred and orthonormal again,
# and so better conditioned. More attempts than this seldom gain anything.
_ATTEMPTS = 4


class PCAFit(NamedTuple):
    """A fitted flat, in θ if `subspace` is "primal" and in η if it is "dual".

    Attributes:
        origin: The projection of the centre on the flat, shape (d,).
        basis: Shape (k, d). It is orthonormal in the metric at the origin.
        coordinates: Each row's projection is `origin + coordinates @ basis`. Shape (n, k).
        loss: The weighted sum of `divergences`.
        converged: Whether the flat and every row converged, and float64 resolves the loss.
        scores: Shape (n, k). They agree with `coordinates` near the origin, but spread out
            near the boundary. They are uncorrelated, in order of variance, and signed so that the
            longer tail is positive.
        divergences: Of each row from its projection, shape (n,).
        null_loss: The loss with no components.
        axes: The change in η for a unit of each score, at the origin. Shape (k, d).
        zeros: Sets how far zeros are lifted before a row is projected.
        n_iter: The steps that the winning start took.
        history: The objective on all the rows, from when that start won and after each step.
        subspace: "primal" or "dual".
    """

    origin: Array
    basis: Array
    coordinates: Array
    loss: float
    converged: bool
    scores: Array
    divergences: Array
    null_loss: float
    axes: Array
    zeros: ZeroScale
    n_iter: int
    history: Array
    subspace: str


def fit_pca(
    formulas: Formulas,
    eta: ArrayLike | RowSource,
    n_components: int,
    *,
    subspace: str = "primal",
    weights: ArrayLike | None = None,
    n_init: int = 10,
    tol: float | None = None,
    max_iter: int = _MAX_ITER,
    seed: int = 0,
    start: ArrayLike | None = None,
    callback: Callable[[int, float], None] | None = None,
    **parameters: Any,
) -> PCAFit:
    """Fit a flat of dimension `n_components` to rows of η.

    Args:
        eta: Shape (n, d). Rows may lie on the boundary of the dual domain, if ψ is finite there.
        n_components: From 0 to d.
        subspace: "primal" for a flat in θ, or "dual" for a flat in η.
        weights: One for each row.
        n_init: The number of starts.
        tol: The fit ends when a step would gain less than this share of the loss. By default
            that is 1e-20 up to 20,000 entries, 1e-13 up to 500,000, and 1e-10 beyond.
        max_iter: The most steps of the flat.
        seed: For the starts. The same seed gives the same fit.
        start: The origin and basis, as rows, of a flat of no more than `n_components` dimensions.
            It is grown to that size and takes the place of the starts, so the fit is no worse.
        callback: Called with the number and the objective of each step, of every start.
    """
    with formulas.backend.on_host():
        rows = as_table(formulas, eta, weights)
        side = _fitting_side(formulas, rows.shape[1], subspace, parameters)
        k = _count("n_components", n_components, 0, side.size)
        n_init, max_iter = _count("n_init", n_init, 1), _count("max_iter", max_iter, 1)
        if tol is None:
            entries = rows.shape[0] * side.size
            tol = 1e-20 if entries <= 20_000 else 1e-13 if entries <= 500_000 else 1e-10
        survey = survey_rows(side, rows, with_least=True)
        weight, conjugates, total = survey.weight, survey.conjugates, survey.total
        zeros = ZeroScale(total / weight, survey.least)
        if survey.on_boundary:
            conjugates, total = lift_zeros(side, rows, zeros)
        centre = centre_of_rows(side, rows, weight, conjugates, total / weight)
        image = np.asarray(side.image(centre[None]))[0]
        frame, steps = centre[None], 0
        _, remoteness, _, shares = from_centre = locate_rows(side, rows, frame)
        null_loss = _weighted(remoteness, shares)
        unit, has_outliers = null_loss / weight, False
        if k:
            sample = sample_rows(side, rows, k, from_centre)
            require_enough_rows(sample, k, remoteness)
            starts = starting_frames(side, sample, centre, unit, k, seed)
            unit, has_outliers = starts.unit, starts.has_outliers
            if start is None:
                settings = FitSettings(n_init, tol, max_iter, seed, callback)
                frame, steps = best_start(side, sample, starts, settings)
            else:
                frame = grown_frame(side, _frame(side, start, k), next(starts.frames))
        del from_centre, remoteness, shares  # A large fit has no memory to spare for them.
        attempts: list[PCAFit] = []
        for _ in range(_ATTEMPTS):
            frame, regauge, history, converged, resolved = _improve(
                side,
                rows,
                LossScale(weight, unit, has_outliers),
                frame,
                tol,
                max_iter - steps,
                callback,
            )
            coordinates, divergences, status, shares = locate_rows(side, rows, frame, regauge)
            final, coordinates, scores = principal_frame(side, frame, image, coordinates, shares)
            fit = PCAFit(
                origin=final[0],
                basis=final[1:],
                coordinates=coordinates,
                loss=_weighted(divergences, shares),
                converged=converged and resolved and not status.any(where=shares > 0),
                scores=scores,
                divergences=divergences,
                null_loss=null_loss,
                axes=final[1:] if subspace == "dual" else image_of_basis(side, final),
                zeros=zeros,
                n_iter=max(steps + len(history[1:]), 1),
                history=np.array(history),
                subspace=subspace,
            )
            attempts.append(fit)
            stuck = not resolved or (len(attempts) > 1 and len(history) < 2)
            if fit.converged or fit.n_iter >= max_iter or stuck:
                break
            steps = fit.n_iter
        fit = min(reversed(attempts), key=lambda attempt: attempt.loss)
        if fit.converged and has_outliers:
            # An outlier can drag the centre so far that a frame there no longer holds the others.
            final = np.vstack([fit.origin, fit.basis])
            drift = _weighted(locate_rows(side, rows, final, None)[1], shares) - fit.loss
            fit = fit._replace(converged=abs(drift) <= RESOLVED * unit * weight)
    return fit


def _frame(side: Side, start: ArrayLike, k: int) -> Array:
    frame = np.asarray(as_points(side.formulas, "start", start, side.size))
    if frame.ndim != 2 or not 1 <= len(frame) <= k + 1:
        raise DomainError(f"start must have 1 to {k + 1} rows, not the shape {frame.shape}")
    require_inside(side, side.inside(frame[:1]), "the origin of start", frame[:1], (1,))
    return frame


def _weighted(divergences: Array, weights: Array) -> float:
    """The loss. A row with no weight adds nothing, even if it is infinitely far away."""
    return float(weights @ np.where(weights > 0, divergences, 0.0))


def _improve(
    side: Side, rows: RowSource, totals: LossScale, frame: Array, *settings: Any
) -> tuple[Array, Array | None, list[float], bool, bool]:
    """Descend on all the rows. Return the frame, the map to its coordinates, and the history.

    Then follow whether the descent converged, and whether rounding let it see the rows' fit.
    """
    if len(frame) - 1 in (0, side.size):
        return frame, None, [], True, True
    loss = SubspaceLoss(side, rows, totals, frame)
    descent = Descent(loss, loss.start)
    descent.run(*settings)
    if descent.current is None:
        raise ConvergenceError("no flat was found at a finite divergence from all the rows")
    resolved = descent.current.noise <= RESOLVED * totals.unit * totals.weight
    return loss.frame, loss.transition(), descent.history, descent.converged, resolved


def pca_scores(
    formulas: Formulas, eta: ArrayLike | RowSource, fit: Any, **parameters: Any
) -> tuple[Array, Array]:
    """The scores (n, k) and divergences (n,) of rows of η.

    `fit` needs only the `origin`, `basis`, `zeros` and `subspace` of a `PCAFit`.
    """
    with formulas.backend.on_host():
        rows, frame = as_table(formulas, eta, None), np.vstack([fit.origin, fit.basis])
        side = _fitting_side(formulas, len(fit.origin), fit.subspace, parameters)
        if rows.shape[1] != side.size:
            raise DomainError(f"eta must have {side.size} columns, not {rows.shape[1]}")
        if survey_rows(side, rows).on_boundary:
            lift_zeros(side, rows, ZeroScale(*fit.zeros))
        coordinates, divergences, status, _ = locate_rows(side, rows, frame, None)
        # A row whose best fit is at the edge of the domain is scored by the nearest point found.
        if len(missed := np.flatnonzero(status == MISSES_DOMAIN)):
            raise ConvergenceError(
                f"At {listing(missed, status.shape)}, {REMEDIES[MISSES_DOMAIN]}."
            )
        return chart_of(side, frame).scores(coordinates), divergences


def pca_points(formulas: Formulas, scores: ArrayLike, fit: Any, **parameters: Any) -> Array:
    """The rows of η that have these scores: the inverse of `pca_scores` on the fitted flat."""
    with formulas.backend.on_host():
        frame, given = np.vstack([fit.origin, fit.basis]), np.asarray(scores, dtype=float)
        if given.ndim != 2 or given.shape[1] != len(fit.basis):
            raise DomainError(f"scores must have shape (n, {len(fit.basis)}), not {given.shape}")
        side = _fitting_side(formulas, len(fit.origin), fit.subspace, parameters)
        points = chart_of(side, frame).points(given)
        images, inside = side.map(points)
        require_inside(side, inside, "the point with these scores", points, (len(points),))
        return np.asarray(images if fit.subspace == "primal" else points)


def _count(name: str, value: Any, least: int, most: int | None = None) -> int:
    if not isinstance(value, int | np.integer) or value < least or value > (most or value):
        bounds = f"from {least} to {most}" if most else f"of at least {least}"
        raise DomainError(f"{name} must be an integer {bounds}, not {value!r}")
    return int(value)


def _fitting_side(formulas: Formulas, size: int, subspace: str, parameters: dict[str, Any]) -> Side:
    if subspace not in ("primal", "dual"):
        raise DomainError(f'subspace must be "primal" or "dual", not {subspace!r}')
    if formulas.dimension not in (None, size):
        raise DomainError(
            f"this geometry has {formulas.dimension} coordinates, but the data has {size}"
        )
    return bind_side(formulas, size, parameters, dual=subspace == "dual")
