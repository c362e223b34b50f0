"""The first passes over a table: they check its rows, add them up, and lift their zeros."""

from typing import Any, NamedTuple

import numpy as np

from symgeo.errors import DomainError, RowOutsideDomainError
from symgeo.runtime.core.arguments import as_points
from symgeo.runtime.core.arrays import INF, Array
from symgeo.runtime.core.checks import listing
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.rows import Rows, RowSource, merged
from symgeo.runtime.pca.zeros import ZeroScale, least_value, plan_lift, with_curved_rows

_PROBES_AT_ONCE = 256  # A probe for each column would make a d × d array.


class Survey(NamedTuple):
    """What a block or a table holds."""

    outside: Array  # The numbers of the rows outside the domain,
    example: Array | None  # and the first of them.
    weight: float
    conjugates: float  # Σ w ψ(y)
    total: Array  # Σ w y
    on_boundary: int  # The number of rows with zeros.
    least: float  # The least size of a cell that is not zero.


class LiftedSums(NamedTuple):
    conjugates: float
    total: Array


def as_table(formulas: Formulas, eta: Any, weights: Any) -> RowSource:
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


def survey_rows(side: Side, rows: RowSource, with_least: bool = False) -> Survey:
    """Survey all blocks. An error names the row and, where it can be told, the column."""
    blocks = rows.run(_survey_block, side, with_least)
    if len(failed := np.concatenate([block.outside for block in blocks])):
        examples = (block.example for block in blocks if block.example is not None)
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
    for start in range(0, side.size, _PROBES_AT_ONCE):
        probed = np.eye(min(_PROBES_AT_ONCE, side.size - start), side.size, start, dtype=bool)
        place = np.asarray(data.extended(np.where(probed, eta, harmless)).place)
        # A flat in η needs the θ of each row, which a row on the boundary does not have.
        if len(columns := np.flatnonzero(place <= 0 if side.is_dual else place < 0)):
            return start + int(columns[0])
    return None


def _survey_block(side: Side, block: Block, with_least: bool) -> Survey:
    rows, weights = block.observed(side), np.ascontiguousarray(block.weights)
    conjugate, _, place = map(np.asarray, side.other.extended(rows))
    block.conjugates = conjugates = weights @ conjugate
    block.on_boundary = int(np.count_nonzero(place == 0))
    outside = np.flatnonzero(place < 0)
    counted = rows if weights.all() else rows[weights > 0]
    return Survey(
        outside=outside + block.first,
        example=np.array(block.read()[outside[0]]) if len(outside) else None,
        weight=weights.sum(),
        conjugates=conjugates,
        total=weights @ rows,
        on_boundary=block.on_boundary,
        least=least_value(side.other, counted) if with_least else INF,
    )


def lift_zeros(side: Side, rows: RowSource, scale: ZeroScale) -> LiftedSums:
    """Lift the zeros of surveyed rows from now on. The sums of the `Survey` change with them."""
    return merged(rows.run(_lift_block, side, scale), sum)


def _lift_block(side: Side, block: Block, scale: ZeroScale) -> LiftedSums:
    data = side.other
    if block.on_boundary:
        block.set_lift(plan_lift(data, block.observed(side), scale))
    rows, weights = block.targets(side), np.ascontiguousarray(block.weights)
    conjugate, _, place = map(np.asarray, data.extended(rows))
    if len(curved := np.flatnonzero(place == 0)) and block.lift is not None:
        block.set_lift(with_curved_rows(data, block.lift, curved, scale.mean))
        rows = block.targets(side)
        conjugate = np.asarray(data.extended(rows).value)
    block.conjugates = conjugates = weights @ conjugate
    return LiftedSums(conjugates, weights @ rows)
