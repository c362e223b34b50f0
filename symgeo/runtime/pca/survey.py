"""Checking the rows of a fit. Errors name the row and, where it can be told, the column."""

from typing import Any

import numpy as np

from symgeo.errors import DomainError, RowOutsideDomainError
from symgeo.runtime.core.arguments import as_points
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.checks import listing
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.rows import Rows, run_task
from symgeo.runtime.pca.tasks import Survey


def as_table(formulas: Formulas, eta: Any, weights: Any) -> Rows:
    if hasattr(eta, "run"):
        return eta
    data = (
        eta
        if isinstance(eta, np.ndarray) and eta.dtype.kind in "fiu" and not hasattr(eta, "filled")
        else np.asarray(as_points(formulas, "eta", eta))
    )
    if data.ndim != 2 or not data.size:
        raise DomainError(f"eta must have shape (n, d), with at least one row, not {data.shape}")
    if weights is not None:
        weights = np.asarray(weights, dtype=float)
        if weights.shape != data.shape[:1] or not (weights.min() >= 0 < weights.sum() < np.inf):
            raise DomainError(f"weights must be {len(data)} finite numbers >= 0, not all zero")
    return Rows(data, weights)


def survey_rows(side: Side, rows: Rows, with_least: bool = False) -> Survey:
    """Survey all blocks."""
    blocks = list(map(Survey._make, run_task(rows, "survey", side, with_least)))
    if len(failed := np.concatenate([block.outside for block in blocks])):
        examples = (block.example[0] for block in blocks if block.example is not None)
        example = np.asarray(next(examples), dtype=float)
        column = _blame(side, example)
        shown = (
            np.array2string(example, threshold=8)
            if column is None
            else f"{example[column]:g} in column {column}"
        )
        domain = side.formulas.dual.domain
        message = (
            f"eta is outside the dual domain at {listing(failed, rows.shape[:1])}, which has "
            f"{shown}. The domain is: {domain}."
        )
        raise RowOutsideDomainError(message, int(failed[0]), column, example, domain)
    return blocks[0]._replace(
        weight=sum(block.weight for block in blocks),
        conjugates=sum(block.conjugates for block in blocks),
        total=np.sum([block.total for block in blocks], axis=0),
        on_boundary=sum(block.on_boundary for block in blocks),
        least=min(block.least for block in blocks),
    )


def _blame(side: Side, eta: Array) -> int | None:
    """The first column whose value is outside the domain even when the others are harmless."""
    data = side if side.is_dual else side.other
    harmless = np.asarray(data.anchor)
    for start in range(0, side.size, 256):
        alone = np.where(
            np.eye(min(256, side.size - start), side.size, start, dtype=bool), eta, harmless
        )
        place = np.asarray(data.extended(alone).place)
        if len(columns := np.flatnonzero(place < (side.is_dual))):
            return start + int(columns[0])
    return None
