"""Tables from any library: only numbers are data, and columns are matched by their labels."""

from __future__ import annotations

import datetime
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symgeo.analysis.blocks import TableLike, dense
from symgeo.errors import DataError

# NumPy would turn many of these into floats without complaint.
_TIMES = (np.datetime64, np.timedelta64, datetime.date, datetime.time, datetime.timedelta)
_NOT_NUMBERS = (str, bytes, pd.Period, pd.Interval, *_TIMES)
_KINDS_OF_NUMBER = "biufc"


def column_labels(table: TableLike) -> list[Hashable] | None:
    """The labels of a data frame or an Arrow table, or None for an array."""
    if isinstance(table, pd.DataFrame):  # It also shows its columns as attributes.
        return list(table.columns)
    labels = getattr(table, "column_names", getattr(table, "columns", None))
    return None if labels is None else list(labels)


def column_names(table: TableLike) -> tuple[str, ...] | None:
    """The labels as text, which is how a model keeps them."""
    labels = column_labels(table)
    return None if labels is None else tuple(map(_as_text, labels))


def with_columns(table: Any, names: Sequence[str] | None) -> TableLike:
    """The named columns of a table, in that order. Without names on both sides, the table."""
    labels, found = column_labels(table), column_names(table)
    if not names or labels is None or found is None or found == tuple(names):
        return table
    counts = Counter(found)
    if missing := [name for name in names if not counts[name]]:
        raise DataError(f"the table lacks columns that the model was fitted on: {missing}")
    wanted = Counter(names)
    if repeated := [name for name in names if max(counts[name], wanted[name]) > 1]:
        raise DataError(f"two columns are named {repeated[0]!r}, so they cannot be matched by name")
    label_of = dict(zip(found, labels))
    chosen = [label_of[name] for name in names]
    if isinstance(table, pd.DataFrame):
        return table.loc[:, chosen]
    return table.select(chosen) if hasattr(table, "column_names") else table[chosen]


def only_numbers(table: Any) -> TableLike:
    """Refuse text and dates, naming the first such cell. Masked cells become missing ones."""
    if isinstance(table, pd.DataFrame):
        for place, (label, dtype) in enumerate(zip(table.columns, table.dtypes)):
            if dtype.kind not in _KINDS_OF_NUMBER:
                _refuse_non_numbers(table.iloc[:, place].to_numpy(), label)
    elif (labels := column_labels(table)) is not None:
        for label in labels:
            _refuse_non_numbers(np.asarray(table[label]), label)
    elif isinstance(table, list | tuple | np.ndarray):
        try:
            cells = table if isinstance(table, np.ndarray) else _stacked(table)
        except ValueError as error:
            raise DataError(f"the rows must all have the same length: {error}") from None
        if cells.ndim == 2 and cells.dtype.kind not in _KINDS_OF_NUMBER:
            for number, column in enumerate(cells.T):
                _refuse_non_numbers(column, number)
        return dense(cells) if np.ma.is_masked(cells) else np.asarray(cells)
    return table


def _stacked(rows: Sequence[Any]) -> NDArray[Any]:
    """An array of a list of rows, in which masks survive, and numbers stay so beside text."""
    cells = np.ma.array(rows) if any(map(np.ma.isMaskedArray, rows)) else np.asarray(rows)
    return np.asarray(rows, dtype=object) if cells.dtype.kind in "US" else cells


def _as_text(label: Hashable) -> str:
    return " / ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _refuse_non_numbers(column: NDArray[Any], label: Hashable) -> None:
    if column.dtype.kind in _KINDS_OF_NUMBER:
        return
    for row, cell in enumerate(column):
        if isinstance(cell, _NOT_NUMBERS):
            raise DataError(f"{str(cell)!r} is not a number", row=row, column=f"column {label!r}")
