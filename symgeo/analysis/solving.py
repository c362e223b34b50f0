"""From checked observations to a fitted flat, by the `fit_pca` of a generated module."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symgeo.analysis.blas import one_blas_thread
from symgeo.analysis.blocks import Array, Observations, dense, is_dask, row_source
from symgeo.analysis.columns import Columns
from symgeo.analysis.ordering import MOST_ENTRIES, Order, canonical_order
from symgeo.analysis.result import FitResult, FittedFlat
from symgeo.analysis.validation import naming_cells
from symgeo.codegen.targets import BackendName
from symgeo.errors import DataError, HypothesisError, InputError
from symgeo.geometry import Geometry
from symgeo.runtime.api import PCAFit

StepCallback = Callable[[int, float], None]
"""Is given the number and the objective of each step."""


class SolverSettings(NamedTuple):
    """The keywords of `fit_pca` that an estimator's own settings decide."""

    n_components: int
    subspace: str
    n_init: int
    tol: float | None
    max_iter: int
    seed: int


class FitProblem(NamedTuple):
    """One table to fit.

    Attributes:
        plain_columns: The number of the columns and their names, and no more.
        describe_columns: Decides how they become η. It reads the values, so it has to wait until
            their order is settled.
        start: A smaller flat to grow, in place of the usual starts.
    """

    geometry: Geometry
    backend: BackendName
    observations: Observations
    plain_columns: Columns
    describe_columns: Callable[[Columns, Geometry, Observations], Columns]
    settings: SolverSettings
    start: FittedFlat | None
    callback: StepCallback | None


class Solution(NamedTuple):
    """A fit, and the scores of the rows that it was made from."""

    result: FitResult
    scores: Array


class _EtaFit(NamedTuple):
    """A module's `PCAFit`, and the columns that gave its η."""

    columns: Columns
    fit: PCAFit


def solve(problem: FitProblem) -> Solution:
    """Fit the flat, and describe it in the user's columns."""
    columns, fit = _fit_in_canonical_order(problem) or _fit_as_given(problem)
    no_scores = np.zeros((1, problem.settings.n_components))
    centre = problem.geometry.compile(problem.backend).pca_points(no_scores, fit)
    result = FitResult(
        geometry=problem.geometry,
        columns=columns,
        flat=FittedFlat(fit.origin, fit.basis, fit.zeros, fit.subspace),
        center=columns.from_eta(centre)[0],
        components=columns.axes(centre[0], fit.axes),
        divergences=fit.divergences,
        loss=fit.loss,
        null_loss=fit.null_loss,
        n_iter=fit.n_iter,
        converged=bool(fit.converged),
    )
    return Solution(result, fit.scores)


def _fit_in_canonical_order(problem: FitProblem) -> _EtaFit | None:
    """Fit a small table so that its order changes nothing. Any other table gives None."""
    table, weights = problem.observations.table, problem.observations.weights
    if is_dask(table) or problem.observations.entries > MOST_ENTRIES:
        return None
    order = canonical_order(dense(table), weights, problem.geometry.dimension is None)
    rearranged = problem._replace(
        observations=order.applied(problem.observations),
        plain_columns=problem.plain_columns.reordered(order.columns),
    )
    try:
        columns, fit = _fit_as_given(rearranged, order)
    except (DataError, HypothesisError):
        return None  # The error is to name the place in the user's order.
    return _EtaFit(*order.undone(columns, fit))


def _fit_as_given(problem: FitProblem, order: Order | None = None) -> _EtaFit:
    """Fit the rows as they stand. If they were put in an `order`, the start has yet to follow."""
    geometry, backend, observations = problem.geometry, problem.backend, problem.observations
    columns = problem.describe_columns(problem.plain_columns, geometry, observations)
    _check(problem.settings, columns)
    start = None
    if problem.start is not None:
        start = np.vstack([problem.start.origin, problem.start.basis])
        if order is not None:
            start = start[:, np.argsort(order.eta_places(columns))]
    rows = row_source(geometry, backend, observations, columns.to_eta, columns.size)
    with naming_cells(columns), one_blas_thread(backend == "numba"):
        fit = geometry.compile(backend).fit_pca(
            rows, **problem.settings._asdict(), start=start, callback=problem.callback
        )
    return _EtaFit(columns, fit)


def _check(settings: SolverSettings, columns: Columns) -> None:
    k, tol = settings.n_components, settings.tol
    if not (isinstance(k, numbers.Integral) and 0 <= k <= columns.size):
        raise InputError(
            f"n_components must be an integer from 0 to {columns.size} for data with "
            f"n_features = {columns.count}, not {k!r}"
        )
    if tol is not None and not (isinstance(tol, numbers.Real) and tol >= 0):
        raise InputError(f"tol must be a number that is not negative, not {tol!r}")
