"""Checking the rows of a fit. Errors name the row and, where it can be told, the column."""

from typing import Any

import numpy as np

from .arguments import _has_masked_cells, _listing, _points
from .formulas import _CONDITIONS
from .results import Array, DomainError
from .rows import Rows, _run
from .sides import _Side
from .tasks import _Survey


def _as_rows(eta: Any, weights: Any) -> Rows:
    if hasattr(eta, "run"):
        return eta
    data = (
        eta
        if isinstance(eta, np.ndarray) and eta.dtype.kind in "fiu" and not _has_masked_cells(eta)
        else np.asarray(_points("eta", eta))
    )
    if data.ndim != 2 or not data.size:
        raise DomainError(f"eta must have shape (n, d), with at least one row, not {data.shape}")
    if weights is not None:
        weights = np.asarray(weights, dtype=float)
        if weights.shape != data.shape[:1] or not (weights.min() >= 0 < weights.sum() < np.inf):
            raise DomainError(f"weights must be {len(data)} finite numbers >= 0, not all zero")
    return Rows(data, weights)


def _survey_rows(side: _Side, rows: Rows, with_least: bool = False) -> _Survey:
    """Survey all blocks. For a row outside the domain, the error has its `row` and `column`."""
    blocks = list(map(_Survey._make, _run(rows, "survey", side, with_least)))
    if len(failed := np.concatenate([block.outside for block in blocks])):
        examples = (block.example[0] for block in blocks if block.example is not None)
        example = np.asarray(next(examples), dtype=float)
        column = _blame(side, example)
        shown = (
            np.array2string(example, threshold=8)
            if column is None
            else f"{example[column]:g} in column {column}"
        )
        error = DomainError(
            f"eta is outside the dual domain at {_listing(failed, rows.shape[:1])}, which has "
            f"{shown}. The domain is: {_CONDITIONS['dual']}."
        )
        vars(error).update(
            row=int(failed[0]), column=column, values=example, domain=_CONDITIONS["dual"]
        )
        raise error
    return blocks[0]._replace(
        weight=sum(block.weight for block in blocks),
        conjugates=sum(block.conjugates for block in blocks),
        total=sum(block.total for block in blocks),
        on_boundary=sum(block.on_boundary for block in blocks),
        least=min(block.least for block in blocks),
    )


def _blame(side: _Side, eta: Array) -> int | None:
    """The first column whose value is outside the domain even when the others are harmless."""
    data = side if side.name == "dual" else side.other
    harmless = np.asarray(data.anchor)
    for start in range(0, side.size, 256):
        alone = np.where(
            np.eye(min(256, side.size - start), side.size, start, dtype=bool), eta, harmless
        )
        place = np.asarray(data.apply("extended", alone)[2])
        if len(columns := np.flatnonzero(place < (side.name == "dual"))):
            return start + int(columns[0])
    return None
