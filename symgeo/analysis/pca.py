"""`PCA`: L^(α)-PCA of rows of η, as a scikit-learn estimator."""

from __future__ import annotations

from symgeo.analysis.blocks import Observations
from symgeo.analysis.columns import Columns
from symgeo.analysis.estimator import FlatEstimator, RandomState
from symgeo.codegen.targets import BackendChoice
from symgeo.geometry import Geometry


class PCA(FlatEstimator):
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
    """

    _name_in_files = "PCA"

    def __init__(
        self,
        n_components: int = 2,
        *,
        geometry: str | Geometry = "gaussian",
        subspace: str = "primal",
        n_init: int = 10,
        tol: float | None = None,
        max_iter: int = 2000,
        random_state: RandomState = 0,
        backend: BackendChoice = "auto",
    ) -> None:
        super().__init__(
            n_components,
            geometry=geometry,
            subspace=subspace,
            n_init=n_init,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
            backend=backend,
        )

    def _describe_columns(
        self, plain: Columns, geometry: Geometry, observations: Observations
    ) -> Columns:
        return plain

    def _needs_positive_data(self) -> bool:
        return all(symbol.is_positive for symbol in self._chosen_geometry().dual_coords)
