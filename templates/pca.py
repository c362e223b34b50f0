"""L^(α)-PCA: the flat that minimises the summed divergence of the rows from their projections."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _listing, _points, _require
from .axes import _canonical, _image_of_basis
from .centre import _centre
from .charts import _chart
from .descent import _Descent
from .formulas import _DIMENSION
from .numpy_backend import _on_host
from .results import _MISSES_DOMAIN, _REMEDIES, Array, ConvergenceError, DomainError
from .rows import Rows, _add_up, _locate_rows, _run
from .sides import _Side
from .starts import _best_start, _grown, _Race, _require_enough_rows, _sample_rows, _starts
from .subspace import _SubspaceLoss, _Totals
from .survey import _as_rows, _survey_rows
from .tasks import _RESOLVED
from .zeros import ZeroScale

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
            toward a wall. They are uncorrelated, in order of variance, and signed so that the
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
    eta: ArrayLike | Rows,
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
    with _on_host():
        rows = _as_rows(eta, weights)
        side = _fitting_side(rows.shape[1], subspace, parameters)
        k = _count("n_components", n_components, 0, side.size)
        n_init, max_iter = _count("n_init", n_init, 1), _count("max_iter", max_iter, 1)
        if tol is None:
            entries = rows.shape[0] * side.size
            tol = 1e-20 if entries <= 20_000 else 1e-13 if entries <= 500_000 else 1e-10
        survey = _survey_rows(side, rows, with_least=True)
        weight, conjugates, total = survey.weight, survey.conjugates, survey.total
        zeros = ZeroScale(total / weight, survey.least)
        if survey.on_boundary:
            conjugates, total = _add_up(_run(rows, "lift_zeros", side, tuple(zeros)))
        centre = _centre(side, rows, weight, conjugates, total / weight)
        image = np.asarray(side.apply("map", centre[None])[0])[0]
        frame, steps = centre[None], 0
        _, remoteness, _, shares = _locate_rows(side, rows, frame, None)
        null_loss = _weighted(remoteness, shares)
        unit, has_outliers = null_loss / weight, False
        if k:
            sample = _sample_rows(side, rows, k, remoteness, shares)
            _require_enough_rows(sample, k, remoteness)
            starts = _starts(side, sample, centre, unit, k, seed)
            unit, has_outliers = starts.unit, starts.has_outliers
            if start is None:
                race = _Race(n_init, max_iter, callback)
                frame, steps = _best_start(side, sample, starts, race)
            else:
                frame = _grown(side, _frame(side, start, k), next(starts.frames))
        del remoteness, shares  # A large fit has no memory to spare for them.
        attempts: list[PCAFit] = []
        for _ in range(_ATTEMPTS):
            frame, regauge, history, converged, resolved = _improve(
                side,
                rows,
                _Totals(weight, unit, has_outliers),
                frame,
                tol,
                max_iter - steps,
                callback,
            )
            coordinates, divergences, status, shares = _locate_rows(side, rows, frame, regauge)
            final, coordinates, scores = _canonical(side, frame, image, coordinates, shares)
            fit = PCAFit(
                origin=final[0],
                basis=final[1:],
                coordinates=coordinates,
                loss=_weighted(divergences, shares),
                converged=converged and resolved and not status.any(where=shares > 0),
                scores=scores,
                divergences=divergences,
                null_loss=null_loss,
                axes=final[1:] if subspace == "dual" else _image_of_basis(side, final),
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
            drift = _weighted(_locate_rows(side, rows, final, None)[1], shares) - fit.loss
            fit = fit._replace(converged=abs(drift) <= _RESOLVED * unit * weight)
    return fit


def _frame(side: _Side, start: ArrayLike, k: int) -> Array:
    frame = np.asarray(_points("start", start, side.size))
    if frame.ndim != 2 or not 1 <= len(frame) <= k + 1:
        raise DomainError(f"start must have 1 to {k + 1} rows, not the shape {frame.shape}")
    _require(side.apply("map", frame[:1])[1], side, "the origin of start", frame[:1], (1,))
    return frame


def _weighted(divergences: Array, weights: Array) -> float:
    """The loss. A row with no weight adds nothing, even if it is infinitely far away."""
    return float(weights @ np.where(weights > 0, divergences, 0.0))


def _improve(
    side: _Side, rows: Rows, totals: _Totals, frame: Array, *settings: Any
) -> tuple[Array, Array | None, list[float], bool, bool]:
    """Descend on all the rows. Return the frame, the map to its coordinates, and the history.

    Then follow whether the descent converged, and whether rounding let it see the rows' fit.
    """
    if len(frame) - 1 in (0, side.size):
        return frame, None, [], True, True
    loss = _SubspaceLoss(side, rows, totals, frame)
    descent = _Descent(loss, loss.start)
    descent.run(*settings)
    if descent.level is None:
        raise ConvergenceError("no flat was found at a finite divergence from all the rows")
    resolved = descent.level.noise <= _RESOLVED * totals.unit * totals.weight
    return loss.frame, loss.regauge(), descent.history, descent.converged, resolved


def pca_scores(eta: ArrayLike | Rows, fit: Any, **parameters: Any) -> tuple[Array, Array]:
    """The scores (n, k) and divergences (n,) of rows of η.

    `fit` needs only the `origin`, `basis`, `zeros` and `subspace` of a `PCAFit`.
    """
    with _on_host():
        rows, frame = _as_rows(eta, None), np.vstack([fit.origin, fit.basis])
        side = _fitting_side(len(fit.origin), fit.subspace, parameters)
        if rows.shape[1] != side.size:
            raise DomainError(f"eta must have {side.size} columns, not {rows.shape[1]}")
        if _survey_rows(side, rows).on_boundary:
            _run(rows, "lift_zeros", side, tuple(fit.zeros))
        coordinates, divergences, status, _ = _locate_rows(side, rows, frame, None)
        # A row whose best fit is at the edge of the domain is scored by the nearest point found.
        if len(missed := np.flatnonzero(status == _MISSES_DOMAIN)):
            raise ConvergenceError(
                f"At {_listing(missed, status.shape)}, {_REMEDIES[_MISSES_DOMAIN]}."
            )
        return _chart(side, frame).scores(coordinates), divergences


def pca_points(scores: ArrayLike, fit: Any, **parameters: Any) -> Array:
    """The rows of η that have these scores: the inverse of `pca_scores` on the fitted flat."""
    with _on_host():
        frame, given = np.vstack([fit.origin, fit.basis]), np.asarray(scores, dtype=float)
        if given.ndim != 2 or given.shape[1] != len(fit.basis):
            raise DomainError(f"scores must have shape (n, {len(fit.basis)}), not {given.shape}")
        side = _fitting_side(len(fit.origin), fit.subspace, parameters)
        points = _chart(side, frame).points(given)
        images, inside = side.apply("map", points)
        _require(inside, side, "the point with these scores", points, (len(points),))
        return np.asarray(images if fit.subspace == "primal" else points)


def _count(name: str, value: Any, least: int, most: int | None = None) -> int:
    if not isinstance(value, int | np.integer) or value < least or value > (most or value):
        bounds = f"from {least} to {most}" if most else f"of at least {least}"
        raise DomainError(f"{name} must be an integer {bounds}, not {value!r}")
    return int(value)


def _fitting_side(size: int, subspace: str, parameters: dict[str, Any]) -> _Side:
    if subspace not in ("primal", "dual"):
        raise DomainError(f'subspace must be "primal" or "dual", not {subspace!r}')
    if _DIMENSION not in (None, size):
        raise DomainError(f"this geometry has {_DIMENSION} coordinates, but the data has {size}")
    return _bind(size, parameters, dual=subspace == "dual")
