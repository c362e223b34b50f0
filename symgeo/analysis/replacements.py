"""The values that stand in for the zeros of a composition."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from symgeo.analysis.blocks import Array, CheckedTable, Observations, over_blocks
from symgeo.analysis.columns import BELOW_LEAST, Parts
from symgeo.errors import DataError


class _PartSummary(NamedTuple):
    """Of one block of rows."""

    least: Array  # For each part, its least value above zero.
    are_counts: bool
    zeros: int


def with_replacements(parts: Parts, observations: Observations) -> Parts:
    """Choose for each part a value below the least that could have been recorded."""
    weights = observations.weights

    def summarise(block: CheckedTable, first: int) -> _PartSummary:
        values = parts.checked(block, first)
        if weights is not None:
            values = values[weights[first : first + len(values)] > 0]
        return _PartSummary(
            least=values.min(axis=0, where=values > 0, initial=np.inf),
            are_counts=bool((values == np.round(values)).all()),
            zeros=values.size - int(np.count_nonzero(values)),
        )

    blocks = over_blocks(observations.table, summarise)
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
