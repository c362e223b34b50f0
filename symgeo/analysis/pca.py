"""`PCA`: L^(α)-PCA of rows of η, as a scikit-learn estimator."""

from __future__ import annotations

import contextlib
import numbers
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from symgeo import catalog
from symgeo.analysis.blocks import Array, dense, is_dask, row_source
from symgeo.analysis.columns import Columns
from symgeo.analysis.frames import column_labels, column_names, only_numbers, with_columns
from symgeo.analysis.ordering import MOST_ENTRIES, canonical_order
from symgeo.analysis.threads import one_blas_thread
from symgeo.analysis.validation import (
    as_data_error,
    checked_weights,
    naming_cells,
    seed_from,
)
from symgeo.codegen.auto import choose_backend
from symgeo.errors import DataError, HypothesisError, InputError, SymgeoError
from symgeo.files import StrPath
from symgeo.geometry import Geometry, manifold_of


class FittedFlat(NamedTuple):
    """What a generated module needs to score rows."""

    origin: Array
    basis: Array
    zeros: tuple[Array, float]
    subspace: str


class _Job(NamedTuple):
    """One table to fit. `start` is the origin and basis of a smaller flat to grow, if any."""

    geometry: Geometry
    backend: str
    table: Any
    weights: Array | None
    columns: Columns
    start: Array | None
    callback: Callable[[int, float], None] | None


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The flat that minimises the summed divergence of the rows from their projections on it.

    Rows are points η. They may be an array, a data frame, a memory map, a sparse matrix or a Dask
    array, and may lie on the boundary of the domain where the divergence is finite there.

    Args:
        n_components: The dimension of the flat.
        geometry: A catalogue name or a `Geometry`. With "gaussian" this is ordinary PCA.
        subspace: "primal" fits a flat in θ. "dual" fits one in η, such as a mixing line.
        n_init: The number of starts, of which the best is kept.
        tol: The fit ends when a step would gain less than this share of the loss. By default
            that is 1e-20 up to 20,000 entries, 1e-13 up to 500,000, and 1e-10 beyond.
        max_iter: The most steps of the flat.
        random_state: Seeds the starts. None is the same as 0, so a fit is always repeatable.
        backend: "numpy", "numba", "jax", or "auto", which compiles only for a large table.

    Attributes:
        loss_: The summed divergence of the training rows, with no penalty in it.
        null_loss_: The same with no components.
        explained_divergence_: 1 − `loss_`/`null_loss_`.
        divergences_: The divergence of each training row. An outlier has a large one, or else
            large scores.
        center_: The point whose scores are zero, in the user's columns.
        components_: For each score, how the columns change with it at the centre.
        origin_: With `basis_`, the flat: in θ, or in η if `subspace` is "dual".
        basis_: Shape (k, d), orthonormal in the metric at `origin_`.
        n_iter_: The number of steps taken.
        converged_: Whether the flat and every row converged.
        geometry_: The `Geometry` that was used.
    """

    geometry_: Geometry
    loss_: float
    null_loss_: float
    converged_: bool
    center_: Array
    components_: Array
    divergences_: Array
    _columns: Columns
    _flat: FittedFlat

    def __init__(
        self,
        n_components: int = 2,
        *,
        geometry: str | Geometry = "gaussian",
        subspace: str = "primal",
        n_init: int = 10,
        tol: float | None = None,
        max_iter: int = 2000,
        random_state: Any = 0,
        backend: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.geometry = geometry
        self.subspace = subspace
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.backend = backend

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        callback: Callable[[int, float], None] | None = None,
    ) -> Self:
        """Fit the flat. `callback` is given the number and the objective of each step."""
        self._fit(X, sample_weight, callback)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        callback: Callable[[int, float], None] | None = None,
    ) -> Any:
        """Fit the flat, and return the scores of the rows."""
        scores = self._fit(X, sample_weight, callback)
        return self.transform(X) if is_dask(X) else scores

    def transform(self, X: Any) -> Any:
        """The scores, shape (n, k). A Dask array gives a Dask array."""
        return self._apply(X, 0)

    def divergence(self, X: Any) -> Any:
        """The divergence of each row from its projection, shape (n,)."""
        return self._apply(X, 1)

    def score_samples(self, X: Any) -> Any:
        """Minus the divergence of each row, so that higher is better."""
        return -self.divergence(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the mean divergence, so that higher is better."""
        return float(np.average(np.asarray(self.score_samples(X)), weights=sample_weight))

    def inverse_transform(self, X: Any) -> Array:
        """The points of the flat that have these scores, in the user's columns."""
        check_is_fitted(self)
        with as_data_error():
            scores = check_array(only_numbers(X), ensure_min_features=0)
        module = self.geometry_.compile(self._backend_for(len(scores) * self.n_features_in_ // 100))
        return self._columns.from_eta(module.pca_points(scores, self._flat))

    def save(self, path: StrPath) -> Path:
        """Write the fitted model as JSON, which `symgeo.load` reads."""
        from symgeo.analysis.storage import save

        return save(self, path)

    @property
    def origin_(self) -> Array:
        """The point of the flat whose scores are zero."""
        return self._flat.origin

    @property
    def basis_(self) -> Array:
        """The directions of the flat."""
        return self._flat.basis

    @property
    def explained_divergence_(self) -> float:
        """The share of the loss at k = 0 that the fit removes."""
        return 1.0 - self.loss_ / self.null_loss_ if self.null_loss_ > 0 else 1.0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "loss_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        with contextlib.suppress(SymgeoError):
            tags.input_tags.positive_only = self._needs_positive_data()
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.basis_)

    def _needs_positive_data(self) -> bool:
        return all(symbol.is_positive for symbol in self._chosen_geometry().dual_coords)

    def _chosen_geometry(self) -> Geometry:
        geometry = (
            catalog.by_name(self.geometry) if isinstance(self.geometry, str) else self.geometry
        )
        if not isinstance(geometry, Geometry):
            raise InputError(f"geometry must be a catalogue name or a Geometry, not {geometry!r}")
        if geometry.parameters:
            names = ", ".join(map(str, manifold_of(geometry).source.parameters))
            raise InputError(f"a fit needs numbers, but the geometry leaves {names} symbolic")
        return geometry

    def _describe_columns(
        self, plain: Columns, geometry: Geometry, table: Any, weights: Array | None
    ) -> Columns:
        return plain

    def _fit(
        self, X: Any, sample_weight: Any, callback: Any, containing: PCA | None = None
    ) -> Array:
        """Fit, and return the scores. `containing` is a smaller fit of these rows to start from."""
        if hasattr(self, "loss_"):
            del self.loss_  # A fit that fails must not leave the last one half standing.
        geometry, table = self._chosen_geometry(), self._table(X, reset=True)
        weights = checked_weights(sample_weight, table.shape[0])
        named_by_text = hasattr(self, "feature_names_in_")
        plain = Columns(table.shape[1], column_names(X), named_by_text=named_by_text)
        start = None if containing is None else np.vstack([containing.origin_, containing.basis_])
        backend = self._backend_for(table.shape[0] * table.shape[1])
        job = _Job(geometry, backend, table, weights, plain, start, callback)
        columns, fit = self._solve_in_canonical_order(job) or self._solve(job)
        self.geometry_, self._columns = geometry, columns
        self._flat = FittedFlat(fit.origin, fit.basis, tuple(fit.zeros), fit.subspace)
        centre = geometry.compile(backend).pca_points(np.zeros((1, self.n_components)), fit)
        self.center_ = columns.from_eta(centre)[0]
        self.components_ = columns.axes(centre[0], fit.axes)
        self.divergences_, self.null_loss_, self.loss_ = fit.divergences, fit.null_loss, fit.loss
        self.n_iter_, self.converged_ = fit.n_iter, bool(fit.converged)
        if not self.converged_:
            cause = (
                f"max_iter={self.max_iter} was reached"
                if fit.n_iter >= self.max_iter
                else "some rows are fitted at the edge of the domain, or of what float64 resolves"
            )
            warnings.warn(f"the fit did not converge: {cause}", ConvergenceWarning, stacklevel=3)
        return fit.scores

    def _solve(self, job: _Job, eta_order: Callable[[Columns], Array] | None = None) -> Any:
        """Describe the columns, and fit the rows as they stand. Return both."""
        columns = self._describe_columns(job.columns, job.geometry, job.table, job.weights)
        self._check_settings(columns)
        start = job.start
        if start is not None and eta_order:
            start = start[:, eta_order(columns)]
        rows = row_source(
            job.geometry, job.backend, job.table, job.weights, columns.to_eta, columns.size
        )
        with naming_cells(columns), one_blas_thread(job.backend == "numba"):
            return columns, job.geometry.compile(job.backend).fit_pca(
                rows,
                self.n_components,
                subspace=self.subspace,
                n_init=self.n_init,
                tol=self.tol,
                max_iter=self.max_iter,
                seed=seed_from(self.random_state),
                start=start,
                callback=job.callback,
            )

    def _solve_in_canonical_order(self, job: _Job) -> Any:
        """The same for a small table, so that its order changes nothing. Otherwise None."""
        if is_dask(job.table) or job.table.shape[0] * job.table.shape[1] > MOST_ENTRIES:
            return None
        values = dense(job.table)
        order = canonical_order(values, job.weights, job.geometry.dimension is None)
        rearranged = job._replace(
            table=np.ascontiguousarray(values[order.rows][:, order.columns]),
            weights=None if job.weights is None else job.weights[order.rows],
            columns=job.columns.reordered(order.columns),
        )
        try:
            columns, fit = self._solve(
                rearranged, lambda columns: np.argsort(order.eta_places(columns))
            )
        except (DataError, HypothesisError):
            return None  # The error is to name the place in the user's order.
        return order.undone(columns, fit)

    def _check_settings(self, columns: Columns) -> None:
        if not (
            isinstance(self.n_components, numbers.Integral)
            and 0 <= self.n_components <= columns.size
        ):
            raise InputError(
                f"n_components must be an integer from 0 to {columns.size} for data with "
                f"n_features = {columns.count}, not {self.n_components!r}"
            )
        if self.tol is not None and not (isinstance(self.tol, numbers.Real) and self.tol >= 0):
            raise InputError(f"tol must be a number that is not negative, not {self.tol!r}")

    def _apply(self, X: Any, result: int) -> Any:
        check_is_fitted(self)
        table = self._table(X, reset=False)
        backend = self._backend_for(table.shape[0] * table.shape[1])
        geometry, columns, flat = self.geometry_, self._columns, self._flat

        def on_block(block: Any, block_info: Any = None) -> Array:
            module = geometry.compile(backend)
            first = block_info[0]["array-location"][0][0] if block_info else 0
            with naming_cells(columns):
                return module.pca_scores(module.Rows(block, None, columns.to_eta, first), flat)[
                    result
                ]

        if not is_dask(table):
            return on_block(table)
        shape = {"drop_axis": 1} if result else {"chunks": (table.chunks[0], (len(flat.basis),))}
        return table.map_blocks(on_block, meta=np.empty((0,) * (2 - result)), **shape)

    def _table(self, X: Any, reset: bool) -> Any:
        """Check the shape and the names. Values are checked block by block, with no copy made."""
        X = only_numbers(X if reset else with_columns(X, self._columns.names))
        if not all(isinstance(label, str) for label in column_labels(X) or ()):
            # scikit-learn refuses labels of mixed types, and knows only those that are text.
            X = X.set_axis(self._known_labels(X.shape[1], reset), axis=1)
        elif not reset and not self._columns.named_by_text and self._columns.names:
            X = np.asarray(X) if column_labels(X) else X
        with as_data_error():
            if not is_dask(X):
                return validate_data(
                    self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
                )
            if X.ndim != 2:
                raise DataError(f"expected a table with rows and columns, not shape {X.shape}")
            if X.dtype.kind not in "biuf":
                raise DataError(f"expected a table of numbers, not of type {X.dtype}")
            known = X.compute_chunk_sizes() if np.isnan(X.shape).any() else X
            validate_data(self, known, reset=reset, skip_check_array=True)
            return known.rechunk({0: tuple(filter(None, known.chunks[0])), 1: -1})

    def _known_labels(self, count: int, reset: bool) -> Any:
        return range(count) if reset else getattr(self, "feature_names_in_", range(count))

    def _backend_for(self, entries: int) -> str:
        return choose_backend(entries, "fit_pca") if self.backend == "auto" else self.backend
