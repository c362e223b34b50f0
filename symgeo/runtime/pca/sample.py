"""The rows on which starts are compared: a sample, stratified by divergence from the centre.

Neither the order of the table nor the choice of coordinates has a part in which rows it takes.
"""

from typing import NamedTuple

import numpy as np

from symgeo.errors import TooFewRowsError
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.locate import Located
from symgeo.runtime.pca.rows import RowSource, merged

# A pass over so many entries is cheap. A wide table still needs many rows for each frame vector.
_SAMPLE_ENTRIES, _ROWS_FOR_A_VECTOR = 100_000, 40
_FEW_FOR_A_VECTOR = 4  # So many nearly always hold enough distinct rows, and are tried first.
# Rows that agree to this share differ only by rounding, as do proportional compositions.
_SAME_ROW = 1e-13


class Sample(NamedTuple):
    targets: Array
    weights: Array
    is_whole: bool  # Whether these are all the rows that have weight.


class _SampledRows(NamedTuple):
    targets: Array
    weights: Array


def sample_rows(side: Side, rows: RowSource, k: int, from_centre: Located) -> Sample:
    """Rows at evenly spaced ranks, or all of them if that is at most twice as many."""
    size = max(_SAMPLE_ENTRIES // side.size, _ROWS_FOR_A_VECTOR * (k + 1))
    ranked, weights = np.argsort(from_centre.divergences), from_centre.weights
    ranked = ranked if weights.all() else ranked[weights[ranked] > 0]
    is_whole = len(ranked) <= 2 * size
    spacing = 1.0 if is_whole else len(ranked) / size
    if not is_whole:
        # The furthest row may be a gross one. It is added, and stands for itself alone.
        ranked = ranked[np.append((np.arange(size) + 0.5) * spacing, -1).astype(int)]
    by_number = np.argsort(ranked)
    targets, shares = merged(rows.run(_pick_rows, side, ranked[by_number]), np.concatenate)
    by_rank = np.argsort(by_number)
    shares[by_rank[-1]] /= spacing
    return Sample(targets[by_rank], shares[by_rank], is_whole)


def _pick_rows(side: Side, block: Block, chosen: Array) -> _SampledRows:
    local = chosen[(chosen >= block.first) & (chosen < block.first + len(block.weights))]
    return _SampledRows(
        block.targets(side)[local - block.first], block.weights[local - block.first]
    )


def require_enough_rows(sample: Sample, k: int, divergences: Array) -> None:
    """It takes k + 1 distinct rows to determine a flat. With fewer, an axis would be arbitrary."""
    a_few = sample.targets[:: max(len(sample.targets) // (_FEW_FOR_A_VECTOR * (k + 1)), 1)]
    for candidates in a_few, sample.targets:
        left, distinct = candidates, 0
        while len(left) and distinct <= k:
            left = left[(np.abs(left - left[0]) > _SAME_ROW * np.abs(left[0])).any(axis=1)]
            distinct += 1
        if distinct > k:
            return
    if sample.is_whole or len(np.unique(divergences.astype(np.float32))) <= k:
        raise TooFewRowsError(
            f"n_components = {k} needs {k + 1} distinct rows, but n_samples = {distinct} "
            "once repeats are left out"
        )
