"""L^(α)-PCA: the flat that minimises the summed divergence of the rows from their projections."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import ConvergenceError, DomainError
from symgeo.runtime.core.arguments import as_points
from symgeo.runtime.core.arrays import INF, Array
from symgeo.runtime.core.checks import listing, require_inside
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import MISSES_DOMAIN, REMEDIES
from symgeo.runtime.core.side import Side, bind_side
from symgeo.runtime.pca.axes import image_of_basis
from symgeo.runtime.pca.charts import chart_of
from symgeo.runtime.pca.locate import locate_rows
from symgeo.runtime.pca.multistart import FitSettings
from symgeo.runtime.pca.rows import RowSource
from symgeo.runtime.pca.stages import choose_start, finish_fit, fit_null_model
from symgeo.runtime.pca.survey import as_table, lift_zeros, survey_rows
from symgeo.runtime.pca.zeros import ZeroScale

_MAX_ITER = 2000
# The default `tol` up to each number of entries. The last digits cost passes, which grow dear.
_DEFAULT_TOLERANCES = {20_000: 1e-20, 500_000: 1e-13, INF: 1e-10}


class ScoringFlat(Protocol):
    """The fields of a `PCAFit` that it takes to score rows."""

    @property
    def origin(self) -> Array: ...
    @property
    def basis(self) -> Array: ...
    @property
    def zeros(self) -> ZeroScale: ...
    @property
    def subspace(self) -> str: ...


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
            tol = next(value for most, value in _DEFAULT_TOLERANCES.items() if entries <= most)
        settings = FitSettings(n_init, tol, max_iter, seed, callback)
        given = None if start is None or k == 0 else _frame(side, start, k)

        null = fit_null_model(side, rows)
        chosen = choose_start(side, rows, null, k, given, settings)
        best = finish_fit(side, rows, null.centre, chosen, settings)
        frame = best.principal.frame
        return PCAFit(
            origin=frame[0],
            basis=frame[1:],
            coordinates=best.principal.coordinates,
            loss=best.loss,
            converged=best.converged,
            scores=best.principal.scores,
            divergences=best.divergences,
            null_loss=chosen.null_loss,
            axes=frame[1:] if subspace == "dual" else image_of_basis(side, frame),
            zeros=null.zeros,
            n_iter=best.n_iter,
            history=np.array(best.history),
            subspace=subspace,
        )


def _frame(side: Side, start: ArrayLike, k: int) -> Array:
    frame = np.asarray(as_points(side.formulas, "start", start, side.size))
    if frame.ndim != 2 or not 1 <= len(frame) <= k + 1:
        raise DomainError(f"start must have 1 to {k + 1} rows, not the shape {frame.shape}")
    require_inside(side, side.inside(frame[:1]), "the origin of start", frame[:1], (1,))
    return frame


def pca_scores(
    formulas: Formulas, eta: ArrayLike | RowSource, fit: ScoringFlat, **parameters: Any
) -> tuple[Array, Array]:
    """The scores (n, k) and divergences (n,) of rows of η. `fit` may be a `PCAFit`."""
    with formulas.backend.on_host():
        rows, frame = as_table(formulas, eta, None), np.vstack([fit.origin, fit.basis])
        side = _fitting_side(formulas, len(fit.origin), fit.subspace, parameters)
        if rows.shape[1] != side.size:
            raise DomainError(f"eta must have {side.size} columns, not {rows.shape[1]}")
        if survey_rows(side, rows).on_boundary:
            lift_zeros(side, rows, ZeroScale(*fit.zeros))
        located = locate_rows(side, rows, frame)
        # A row whose best fit is at the edge of the domain is scored by the nearest point found.
        if len(missed := np.flatnonzero(located.status == MISSES_DOMAIN)):
            place = listing(missed, located.status.shape)
            raise ConvergenceError(f"At {place}, {REMEDIES[MISSES_DOMAIN]}.")
        return chart_of(side, frame).scores(located.coordinates), located.divergences


def pca_points(formulas: Formulas, scores: ArrayLike, fit: ScoringFlat, **parameters: Any) -> Array:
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
