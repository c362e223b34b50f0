"""`CompositionalPCA`: L^(α)-PCA of rows of parts."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from symgeo.analysis.blocks import Array, CheckedTable, Observations, over_blocks
from symgeo.analysis.columns import Columns, Parts, composition_chart
from symgeo.analysis.estimator import FlatEstimator, RandomState
from symgeo.analysis.replacements import with_replacements
from symgeo.codegen.targets import BackendChoice
from symgeo.errors import DataError, InputError
from symgeo.geometry import Geometry

# The first rows are enough to choose the part that η leaves out, since any part would do.
_ENTRIES_COMPARED, _FEWEST_ROWS_COMPARED = 50_000, 16


class CompositionalPCA(FlatEstimator):
    """PCA of compositions: rows of parts in any unit, of which only the proportions matter.

    No result depends on the order of the parts. `inverse_transform` and `center_` give
    compositions that add up to 1, and `components_` gives changes in centred log-ratios.

    Args:
        geometry: "dirichlet", "renyi", "categorical", "diversity", or any `Geometry` that treats
            all parts alike. With "dirichlet", no result depends on the unit of a part.
        zeros: With "error", a zero is refused unless the divergence is finite there, as with
            "renyi" and "categorical". "replace" puts in its place 0.65 if all training values
            are whole numbers, and otherwise 0.65 of the part's least training value.

    The other arguments, the methods and the attributes are those of `PCA`.
    """

    _name_in_files = "CompositionalPCA"

    def __init__(
        self,
        n_components: int = 2,
        *,
        geometry: str | Geometry = "dirichlet",
        subspace: str = "primal",
        zeros: str = "error",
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
        self.zeros = zeros

    @property
    def columns_(self) -> Parts:
        """The training parts: their `count`, their `names` as text, and how they become η."""
        return cast(Parts, super().columns_)

    @property
    def replacements_(self) -> Array | None:
        """For each part, the value that stands in for a zero, if zeros are replaced."""
        values = self.columns_.replacements
        return None if values is None else np.array(values)

    @property
    def n_zeros_replaced_(self) -> int | None:
        """How many zeros of the training rows were replaced. None if an old file does not say."""
        return self.columns_.replaced

    def _needs_positive_data(self) -> bool:
        return True

    def _describe_columns(
        self, plain: Columns, geometry: Geometry, observations: Observations
    ) -> Parts:
        if self.zeros not in ("error", "replace"):
            raise InputError(f'zeros must be "error" or "replace", not {self.zeros!r}')
        if plain.count < 2:
            raise DataError("a composition needs at least two parts, but n_features = 1")
        chart = composition_chart(geometry)
        if chart is None:
            raise InputError(
                "this geometry does not treat all the parts of a composition alike. "
                "Use PCA, whose rows are η as they stand"
            )
        parts = Parts(plain.count, plain.names, chart, named_by_text=plain.named_by_text)
        if self.zeros == "replace":
            parts = with_replacements(parts, observations)
        return replace(parts, reference=_steadiest_part(parts, observations.table))


def _steadiest_part(parts: Parts, table: CheckedTable) -> int:
    """The part that is left out of η. Any would do, but this one rounds and converges best."""
    head = table[: max(_ENTRIES_COMPARED // table.shape[1], _FEWEST_ROWS_COMPARED)]
    shares = np.concatenate(over_blocks(head, parts.closed))
    if parts.chart == "shares" or shares.min() == 0:
        return int(shares.mean(axis=0).argmax())
    logs = np.log(shares)
    return int((logs - logs.mean(axis=1, keepdims=True)).var(axis=0).argmin())
