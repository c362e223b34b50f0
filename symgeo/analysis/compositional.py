"""`CompositionalPCA`: L^(α)-PCA of rows of parts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from symgeo.analysis.blocks import Array, over_blocks
from symgeo.analysis.columns import BELOW_LEAST, Columns, Parts, composition_chart
from symgeo.analysis.pca import PCA
from symgeo.errors import DataError, InputError
from symgeo.geometry import Geometry


class _PartSummary(NamedTuple):
    """Of one block of rows."""

    least: Array  # For each part, its least value above zero.
    are_counts: bool
    zeros: int


class CompositionalPCA(PCA):
    """PCA of compositions: rows of parts in any unit, of which only the proportions matter.

    No result depends on the order of the parts. `inverse_transform` and `center_` give
    compositions that add up to 1, and `components_` gives changes in centred log-ratios.

    Args:
        geometry: "dirichlet", "renyi", "categorical", "diversity", or any `Geometry` that treats
            all parts alike. With "dirichlet", no result depends on the unit of a part.
        zeros: With "error", a zero is refused unless the divergence is finite there, as with
            "renyi" and "categorical". "replace" puts in its place 0.65 if all training values
            are whole numbers, and otherwise 0.65 of the part's least training value.

    The other arguments, and the attributes, are those of `PCA`.
    """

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
        random_state: Any = 0,
        backend: str = "auto",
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
    def replacements_(self) -> Array | None:
        """For each part, the value that stands in for a zero, if zeros are replaced."""
        values = getattr(self._columns, "replacements", None)
        return None if values is None else np.array(values)

    @property
    def n_zeros_replaced_(self) -> int | None:
        """How many zeros of the training rows were replaced. None if an old file does not say."""
        return getattr(self._columns, "replaced", 0)

    def _needs_positive_data(self) -> bool:
        return True

    def _describe_columns(
        self, plain: Columns, geometry: Geometry, table: Any, weights: Array | None
    ) -> Parts:
        if self.zeros not in ("error", "replace"):
            raise InputError(f'zeros must be "error" or "replace", not {self.zeros!r}')
        if table.shape[1] < 2:
            raise DataError("a composition needs at least two parts, but n_features = 1")
        chart = composition_chart(geometry)
        if chart is None:
            raise InputError(
                "this geometry does not treat all the parts of a composition alike. "
                "Use PCA, whose rows are η as they stand"
            )
        parts = Parts(plain.count, plain.names, chart, named_by_text=plain.named_by_text)
        if self.zeros == "replace":
            parts = with_replacements(parts, table, weights)
        return replace(parts, reference=_steadiest_part(parts, table))


def with_replacements(parts: Parts, table: Any, weights: Array | None = None) -> Parts:
    """Choose for each part a value below the least that could have been recorded."""

    def summarise(block: Any, first: int) -> _PartSummary:
        values = parts.checked(block, first)
        if weights is not None:
            values = values[weights[first : first + len(values)] > 0]
        return _PartSummary(
            least=values.min(axis=0, where=values > 0, initial=np.inf),
            are_counts=bool((values == np.round(values)).all()),
            zeros=values.size - int(np.count_nonzero(values)),
        )

    blocks = over_blocks(table, summarise)
    lowest = np.min([block.least for block in blocks], axis=0)
    if len(absent := np.flatnonzero(np.isinf(lowest))):
        raise DataError(
            f"{parts.label(absent[0])} is zero in every row, so it has no least value to go "
            'below. Drop it, or use geometry="renyi"'
        )
    if all(block.are_counts for block in blocks):
        lowest = np.ones(parts.count)
    return replace(
        parts,
        replacements=tuple((BELOW_LEAST * lowest).tolist()),
        replaced=sum(block.zeros for block in blocks),
    )


def _steadiest_part(parts: Parts, table: Any) -> int:
    """The part that is left out of η. Any would do, but this one rounds and converges best."""
    head = table[: max(50_000 // table.shape[1], 16)]
    shares = np.concatenate(over_blocks(head, parts.closed))
    if parts.chart == "shares" or shares.min() == 0:
        return int(shares.mean(axis=0).argmax())
    logs = np.log(shares)
    return int((logs - logs.mean(axis=1, keepdims=True)).var(axis=0).argmin())
