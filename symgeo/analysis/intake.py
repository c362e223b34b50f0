"""Taking in a user's table: its shape, its type and its labels, as scikit-learn expects.

Values are checked later, block by block, so that no copy is made.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from symgeo.analysis.blocks import Array, CheckedTable, DaskArray, TableLike, is_dask
from symgeo.analysis.columns import Columns
from symgeo.analysis.frames import column_labels, column_names, only_numbers, with_columns
from symgeo.analysis.validation import as_data_error
from symgeo.errors import DataError


def table_to_fit(estimator: BaseEstimator, X: TableLike) -> tuple[CheckedTable, Columns]:
    """Check training rows. scikit-learn records their features on the estimator."""
    cells = only_numbers(X)
    if _has_other_labels_than_text(cells):
        cells = _relabelled(cells, None)
    table = _validated(estimator, cells, reset=True)
    named_by_text = hasattr(estimator, "feature_names_in_")
    return table, Columns(table.shape[1], column_names(X), named_by_text=named_by_text)


def table_to_score(estimator: BaseEstimator, X: TableLike, fitted: Columns) -> CheckedTable:
    """Check new rows, and put their columns in the order of the training rows."""
    cells = only_numbers(with_columns(X, fitted.names))
    if _has_other_labels_than_text(cells):
        cells = _relabelled(cells, getattr(estimator, "feature_names_in_", None))
    elif fitted.names and not fitted.named_by_text and column_labels(cells):
        cells = np.asarray(cells)  # These labels match, but scikit-learn recorded none.
    return _validated(estimator, cells, reset=False)


def checked_scores(scores: TableLike) -> Array:
    """A table of scores, which has no columns if the flat is a point."""
    with as_data_error():
        return check_array(only_numbers(scores), ensure_min_features=0)


def _has_other_labels_than_text(table: TableLike) -> bool:
    """scikit-learn refuses labels of mixed types, and knows only those that are text."""
    return not all(isinstance(label, str) for label in column_labels(table) or ())


def _relabelled(frame: Any, names: Iterable[str] | None) -> TableLike:
    return frame.set_axis(range(frame.shape[1]) if names is None else names, axis=1)


def _validated(estimator: BaseEstimator, table: TableLike, reset: bool) -> CheckedTable:
    with as_data_error():
        if is_dask(table):
            return _validated_lazily(estimator, table, reset)
        return validate_data(
            estimator, table, reset=reset, accept_sparse="csr", ensure_all_finite=False
        )


def _validated_lazily(estimator: BaseEstimator, table: DaskArray, reset: bool) -> DaskArray:
    """Each chunk of the result has whole rows, and at least one."""
    if table.ndim != 2:
        raise DataError(f"expected a table with rows and columns, not shape {table.shape}")
    if table.dtype.kind not in "biuf":
        raise DataError(f"expected a table of numbers, not of type {table.dtype}")
    known = table.compute_chunk_sizes() if np.isnan(table.shape).any() else table
    validate_data(estimator, known, reset=reset, skip_check_array=True)
    return known.rechunk({0: tuple(filter(None, known.chunks[0])), 1: -1})
