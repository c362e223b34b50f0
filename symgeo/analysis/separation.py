"""Which columns separate the samples along the scores."""

from __future__ import annotations

import numpy as np
from scipy import stats

from symgeo.analysis.blocks import Array, TableLike, dense, is_sparse
from symgeo.analysis.columns import Parts
from symgeo.analysis.estimator import FlatEstimator
from symgeo.analysis.frames import with_columns

# Of a larger table, evenly spaced rows are enough to rank the columns.
_MOST_ENTRIES, _FEWEST_ROWS = 2_000_000, 500


def rank_correlations(model: FlatEstimator, X: TableLike, scores: Array) -> Array:
    """Spearman's correlation of each column with each score, shape (columns, k).

    Unlike `components_`, it favours neither abundant columns nor rare ones. A part is taken as its
    centred log-ratio or, where the geometry allows zeros, as its share.
    """
    columns, table = model.columns_, with_columns(X, model.columns_.names)
    table = table.tocsr() if is_sparse(table) else dense(table)
    stride = max(len(scores) // max(_MOST_ENTRIES // columns.count, _FEWEST_ROWS), 1)
    values = dense(table[::stride])
    if isinstance(columns, Parts):
        values = columns.closed(values)
        if columns.chart == "ratios":
            values = np.log(values) - np.log(values).mean(axis=1, keepdims=True)
    return _unit_ranks(values).T @ _unit_ranks(scores[::stride])


def _unit_ranks(values: Array) -> Array:
    """Centred ranks, scaled to length 1. A constant column has none."""
    ranks = stats.rankdata(values, axis=0) - (len(values) + 1) / 2
    lengths = np.linalg.norm(ranks, axis=0)
    return ranks / np.where(lengths > 0, lengths, 1.0)
