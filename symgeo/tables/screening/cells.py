"""Cells that cannot be fitted, and the row or the column to leave out for each."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgeo.tables import numbers
from symgeo.tables.lines import MaskedCell, StoredText
from symgeo.tables.number_block import NumberBlock
from symgeo.tables.numbers import Array

# A few cells of a column show what is wrong with it. The other rows are only listed.
_CELLS_QUOTED = 3
# What loggers and surveys write for a missing value, chosen to be far outside the data.
_PLACEHOLDERS = (999, 9999, 99999, 999999, 999.9, 9999.9, 999.99, 9999.99)
_FAR_OUTSIDE = 10


class Faults(NamedTuple):
    """The first bad cell of each row and each column that has to go."""

    rows: dict[int, str]
    columns: dict[int, str]


def rows_without_numbers(block: NumberBlock) -> dict[int, str]:
    """Units, footnotes and empty samples."""
    blank = np.isnan(block.values).all(axis=1)
    if blank.all() or len(block.columns) < 2:
        return {}  # Then it tells more to name a cell.
    return {
        i: "has no numbers"
        for i in np.flatnonzero(blank).tolist()
        if not any(numbers.looks_numeric(block.cell(i, j)) for j in range(len(block.columns)))
    }


def rows_of_zeros(block: NumberBlock) -> dict[int, str]:
    """Samples in which nothing was found, which have no proportions."""
    if not block.compositional or len(block.columns) < 2:
        return {}
    return dict.fromkeys(np.flatnonzero(~block.values.any(axis=1)).tolist(), "every part is zero")


def faults(block: NumberBlock, vouched_columns: set[int]) -> Faults:
    """For the bad cells of a column, leave out the column or their rows, whichever loses less."""
    if not block.values.size:
        return Faults({}, {})
    optional = np.array([column not in vouched_columns for column in block.columns])
    bad = (
        np.isnan(block.values) | _odd_percentages(block) | (_placeholders(block.values) & optional)
    )
    if block.compositional:
        bad |= block.values < 0
    height, width = bad.shape
    # A row that is mostly bad goes in any case, so it is not held against the columns.
    counts = bad[2 * bad.sum(axis=1) <= width].sum(axis=0)
    leaving = optional & ((counts * width > height) | bad.all(axis=0))
    columns = {}
    for j in np.flatnonzero(leaving).tolist():
        first, others = int(bad[:, j].argmax()), int(bad[:, j].sum()) - 1
        place = block.grid.places[block.rows[first]]
        more = f" ({others} more of its cells cannot be used)" if others else ""
        columns[j] = f"at {place}, {_problem(block, first, j)}{more}"
    bad[:, leaving] = False
    rows_by_column = defaultdict(list)
    for i in np.flatnonzero(bad.any(axis=1)).tolist():
        rows_by_column[int(bad[i].argmax())].append(i)
    rows: dict[int, str] = {}
    for j, faulty in rows_by_column.items():
        where = f"in column {block.grid.names[block.columns[j]]!r}"
        rows |= {i: f"{where}, {_problem(block, i, j)}" for i in faulty[:_CELLS_QUOTED]}
        rows |= dict.fromkeys(faulty[_CELLS_QUOTED:], f"{where}, more cells cannot be used")
    return Faults(rows, columns)


def _placeholders(values: Array) -> NDArray[np.bool_]:
    """Nines that dwarf the rest of their column. A count can do so, unless it is negative."""
    sizes = np.nan_to_num(np.abs(values))
    nines = np.isin(sizes, _PLACEHOLDERS)
    if not nines.any():
        return nines
    rest = np.where(nines, 0, sizes)
    has_decimals = (rest != np.round(rest)).any(axis=0)
    is_far = (sizes > _FAR_OUTSIDE * rest.max(axis=0)) & rest.any(axis=0)
    return nines & is_far & (has_decimals | (values < 0))


def _odd_percentages(block: NumberBlock) -> NDArray[np.bool_]:
    """12% is 0.12, which is wrong beside a 12 that means the same. The rarer form is marked."""
    odd = np.zeros(block.values.shape, dtype=bool)
    for i, row in enumerate(block.rows):
        cells = block.grid.rows[row]
        if "%" in "".join(cells):
            odd[i] = [cells[j].endswith("%") for j in block.columns]
    return ~odd & (block.values != 0) if 2 * odd.sum() > odd.size else odd


def _problem(block: NumberBlock, row: int, column: int) -> str:
    cell, value = block.cell(row, column), block.values[row, column]
    if isinstance(cell, MaskedCell):
        return "the cell is hidden, or covered by a merged one"
    if not cell:
        in_workbook = block.grid.separator is None
        return "the cell is empty" + (
            ", or is a formula with no saved value" if in_workbook else ""
        )
    if isinstance(cell, StoredText) and numbers.looks_numeric(cell):
        return f"{cell!r} is stored as text, not as a number"
    if np.isnan(value):
        return f"{cell!r} is not a number"
    if value < 0 and block.compositional:
        return f"{cell} is negative, which no part can be"
    if abs(value) in _PLACEHOLDERS and not cell.endswith("%"):
        return f"{cell} seems to stand for a missing value"
    if cell.endswith("%"):
        return f"{cell!r} is a percentage, but other cells are not"
    return f"{cell!r} is not a percentage, but other cells are"
