"""The base of the estimators. It owns tables, columns, blocks and saving.

A fit has three stages: `intake` checks the table, a subclass says how its columns become η, and
`solving` finds the flat. All that the fit leaves behind is one `FitResult`.
"""

from __future__ import annotations

import contextlib
import warnings
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from symgeo import catalog
from symgeo.analysis import intake, storage
from symgeo.analysis.blocks import Array, Observations, RowValues, TableLike, is_dask
from symgeo.analysis.columns import Columns
from symgeo.analysis.result import FitResult, FittedFlat
from symgeo.analysis.scoring import Scorer
from symgeo.analysis.solving import FitProblem, SolverSettings, StepCallback, solve
from symgeo.analysis.validation import checked_weights, seed_from
from symgeo.codegen.modules import choose_backend
from symgeo.codegen.targets import BackendChoice, BackendName
from symgeo.errors import InputError, SymgeoError
from symgeo.files import StrPath, write_text
from symgeo.geometry import Geometry, manifold_of

RandomState = int | np.random.RandomState | np.random.Generator | None

# Scores map back with no search, so this many entries count as one entry of a fit.
_ENTRIES_MAPPED_PER_ENTRY_FITTED = 100


class FlatEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Fits a flat to the rows of a table, and scores rows by their projections on it."""

    _name_in_files: ClassVar[str]
    _fitted: FitResult

    def __init__(
        self,
        n_components: int,
        *,
        geometry: str | Geometry,
        subspace: str,
        n_init: int,
        tol: float | None,
        max_iter: int,
        random_state: RandomState,
        backend: BackendChoice,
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
        X: TableLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        callback: StepCallback | None = None,
    ) -> Self:
        """Fit the flat. `callback` is given the number and the objective of each step."""
        self._fit(X, sample_weight, callback)
        return self

    def fit_transform(
        self,
        X: TableLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        callback: StepCallback | None = None,
    ) -> RowValues:
        """Fit the flat, and return the scores of the rows."""
        scores = self._fit(X, sample_weight, callback)
        return self.transform(X) if is_dask(X) else scores

    def transform(self, X: TableLike) -> RowValues:
        """The scores, shape (n, k). A Dask array gives a Dask array."""
        table = intake.table_to_score(self, X, self.columns_)
        return self._scorer(table.shape[0] * table.shape[1]).scores(table)

    def divergence(self, X: TableLike) -> RowValues:
        """The divergence of each row from its projection, shape (n,)."""
        table = intake.table_to_score(self, X, self.columns_)
        return self._scorer(table.shape[0] * table.shape[1]).divergences(table)

    def score_samples(self, X: TableLike) -> RowValues:
        """Minus the divergence of each row, so that higher is better."""
        return -self.divergence(X)

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the mean divergence, so that higher is better."""
        weights = None if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(np.asarray(self.score_samples(X)), weights=weights))

    def inverse_transform(self, X: TableLike) -> Array:
        """The points of the flat that have these scores, in the user's columns."""
        width, scores = self.columns_.count, intake.checked_scores(X)
        return self._scorer(len(scores) * width // _ENTRIES_MAPPED_PER_ENTRY_FITTED).points(scores)

    def save(self, path: StrPath) -> Path:
        """Write the fitted model atomically as JSON, which `symgeo.load` reads."""
        return write_text(path, self.to_json())

    def to_json(self) -> str:
        """The text that `save` writes."""
        saved = storage.SavedModel(self._name_in_files, self.get_params(), self._result)
        return storage.to_json(saved)

    @property
    def loss_(self) -> float:
        """The summed divergence of the training rows, with no penalty in it."""
        return self._result.loss

    @property
    def null_loss_(self) -> float:
        """The loss with no components."""
        return self._result.null_loss

    @property
    def explained_divergence_(self) -> float:
        """1 − `loss_`/`null_loss_`: the share of the loss at k = 0 that the fit removes."""
        return 1.0 - self.loss_ / self.null_loss_ if self.null_loss_ > 0 else 1.0

    @property
    def divergences_(self) -> Array:
        """The divergence of each training row. An outlier has a large one, or else large scores."""
        return self._result.divergences

    @property
    def center_(self) -> Array:
        """The point whose scores are zero, in the user's columns."""
        return self._result.center

    @property
    def components_(self) -> Array:
        """For each score, how the columns change with it at the centre."""
        return self._result.components

    @property
    def origin_(self) -> Array:
        """The point of the flat whose scores are zero: in θ, or in η if `subspace` is "dual"."""
        return self._result.flat.origin

    @property
    def basis_(self) -> Array:
        """The directions of the flat, shape (k, d), orthonormal in the metric at `origin_`."""
        return self._result.flat.basis

    @property
    def n_iter_(self) -> int:
        """The number of steps taken."""
        return self._result.n_iter

    @property
    def converged_(self) -> bool:
        """Whether the flat and every row converged."""
        return self._result.converged

    @property
    def geometry_(self) -> Geometry:
        """The `Geometry` that was used."""
        return self._result.geometry

    @property
    def columns_(self) -> Columns:
        """The training columns: their `count`, their `names` as text, and how they become η."""
        return self._result.columns

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        with contextlib.suppress(SymgeoError):  # It is for `fit` to refuse a bad geometry.
            tags.input_tags.positive_only = self._needs_positive_data()
        return tags

    @abstractmethod
    def _describe_columns(
        self, plain: Columns, geometry: Geometry, observations: Observations
    ) -> Columns:
        """Decide how the columns become η. `plain` has only their number and their names."""

    @abstractmethod
    def _needs_positive_data(self) -> bool:
        """Whether a negative value is always an error."""

    @property
    def _result(self) -> FitResult:
        check_is_fitted(self)
        return self._fitted

    @property
    def _n_features_out(self) -> int:
        return len(self.basis_)

    def _fit(
        self,
        X: TableLike,
        sample_weight: ArrayLike | None,
        callback: StepCallback | None,
        start: FittedFlat | None = None,
    ) -> Array:
        """Fit, and return the scores."""
        if hasattr(self, "_fitted"):
            del self._fitted  # If this fit fails, the last one must not stand with its labels.
        geometry = self._chosen_geometry()
        table, plain_columns = intake.table_to_fit(self, X)
        observations = Observations(table, checked_weights(sample_weight, table.shape[0]))
        problem = FitProblem(
            geometry=geometry,
            backend=self._backend_for(observations.entries),
            observations=observations,
            plain_columns=plain_columns,
            describe_columns=self._describe_columns,
            settings=self._solver_settings(),
            start=start,
            callback=callback,
        )
        self._fitted, scores = solve(problem)
        if not self.converged_:
            self._warn_of_no_convergence()
        return scores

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

    def _solver_settings(self) -> SolverSettings:
        return SolverSettings(
            n_components=self.n_components,
            subspace=self.subspace,
            n_init=self.n_init,
            tol=self.tol,
            max_iter=self.max_iter,
            seed=seed_from(self.random_state),
        )

    def _warn_of_no_convergence(self) -> None:
        cause = (
            f"max_iter={self.max_iter} was reached"
            if self.n_iter_ >= self.max_iter
            else "some rows are fitted at the edge of the domain, or of what float64 resolves"
        )
        # The levels are this method, `_fit`, `fit` and its caller.
        warnings.warn(f"the fit did not converge: {cause}", ConvergenceWarning, stacklevel=4)

    def _scorer(self, entries: int) -> Scorer:
        return Scorer(self.geometry_, self._backend_for(entries), self.columns_, self._result.flat)

    def _backend_for(self, entries: int) -> BackendName:
        return choose_backend(entries, "fit_pca") if self.backend == "auto" else self.backend


EstimatorT = TypeVar("EstimatorT", bound=FlatEstimator)


def fit_from(
    smaller: FlatEstimator | None,
    model: FlatEstimator,
    X: TableLike,
    sample_weight: ArrayLike | None,
    callback: StepCallback | None,
) -> Array:
    """Fit `model` by growing a smaller fit of the same rows, if one is given. Return the scores."""
    start = None if smaller is None else smaller._result.flat
    return model._fit(X, sample_weight, callback, start)


def restored(saved: storage.SavedModel, *kinds: type[EstimatorT]) -> EstimatorT:
    """The fitted estimator that a file describes, which must be of one of these kinds."""
    kind = {kind._name_in_files: kind for kind in kinds}[saved.estimator]
    model, columns = kind(**saved.settings), saved.result.columns
    model._fitted, model.n_features_in_ = saved.result, columns.count
    if columns.names and columns.named_by_text:
        model.feature_names_in_ = np.array(columns.names, dtype=object)
    return model
