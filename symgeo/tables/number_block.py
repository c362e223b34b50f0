"""The block of numbers in a grid: the columns that are meant as measurements, and their values."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from symgeo.errors import DataError
from symgeo.tables import names, numbers
from symgeo.tables.choice import Choice
from symgeo.tables.grid import Grid
from symgeo.tables.lines import MaskedCell, StoredText
from symgeo.tables.numbers import Array

# Labels such as 3a and 1st start with a number too, but have no mark, sign or space.
_NOT_A_LABEL = re.compile(r"\d[.,]\d|[ ~≈$€£±*(]")


class NumberBlock(NamedTuple):
    """Values, with NaN for a cell that is not a number, and their places in the grid."""

    grid: Grid
    rows: list[int]
    columns: list[int]
    values: Array
    label_columns: list[int]
    compositional: bool

    @property
    def names(self) -> list[str]:
        return [self.grid.names[j] for j in self.columns]

    def cell(self, row: int, column: int) -> str:
        """A cell as it was written, by its place in `values`."""
        return self.grid.rows[self.rows[row]][self.columns[column]]

    def labels(self, row: int) -> list[str]:
        """The labels of a row that are not empty, by its place in `values`."""
        cells = self.grid.rows[self.rows[row]]
        return [cells[j] for j in self.label_columns if cells[j]]

    def without(self, rows: Collection[int], columns: Collection[int]) -> NumberBlock:
        """The block that is left, by places in the grid."""
        kept_rows = [i for i, row in enumerate(self.rows) if row not in rows]
        kept_columns = [j for j, column in enumerate(self.columns) if column not in columns]
        return self._replace(
            rows=[self.rows[i] for i in kept_rows],
            columns=[self.columns[j] for j in kept_columns],
            values=self.values[kept_rows][:, kept_columns],
        )


def read_block(grid: Grid, choice: Choice, decimal: str | None, compositional: bool) -> NumberBlock:
    """Tell measurements from labels, and read the measurements."""
    rows = [grid.rows[i] for i in choice.rows]
    # A line of units or a footnote says nothing of what the columns hold.
    first = int(grid.is_transposed_header)
    telling = [row for row in rows if any(map(numbers.looks_numeric, row[first:]))] or rows
    by_column = list(zip(*telling))
    columns = [
        j
        for j in choice.columns
        if j in choice.vouched_columns or _is_measured(by_column[j], grid.names[j], grid.separator)
    ]
    cells = list(itertools.chain.from_iterable([row[j] for j in columns] for row in rows))
    if grid.separator is None:
        decimal = "."  # A workbook's numbers are stored, not written with a mark.
        cells = ["" if isinstance(cell, StoredText | MaskedCell) else cell for cell in cells]
    values = numbers.parse_all(cells, decimal or numbers.decimal_mark(cells, grid.separator))
    if not columns and len(choice.columns) == len(grid.names):
        raise DataError("the table has no column of numbers")
    return NumberBlock(
        grid=grid,
        rows=choice.rows,
        columns=columns,
        values=values.reshape(len(rows), len(columns)),
        label_columns=sorted(set(range(len(grid.names))) - set(columns)),
        compositional=compositional,
    )


def _is_measured(column: Sequence[str], name: str, separator: str | None) -> bool:
    """Whether a column is meant as numbers, so that a cell that is none must be reported."""
    joined = "".join(column)
    if not joined:
        # A workbook shows nothing for a formula whose value was not saved with it.
        return separator is None and not names.heads_labels(name)
    if names.heads_labels(name):
        are_numbers = [
            numbers.looks_numeric(cell) and not isinstance(cell, StoredText) for cell in column
        ]
        # "Cell number" may be a measurement with a bad cell, but "ID" and "notes" never are.
        is_never_measured = names.is_key(name) or names.is_remark(name)
        if 2 * sum(are_numbers) < len(column) or (is_never_measured and not all(are_numbers)):
            return False
    if any(mark in joined and numbers.parse_plain(column, mark) is not None for mark in ".,"):
        return True
    counts = Counter(filter(None, column))
    numeric = set(filter(numbers.looks_numeric, counts))
    if not all(map(str.isdecimal, numeric)):
        return True
    if any(len(cell) > 1 and cell.startswith("0") for cell in numeric):
        return False  # Codes with leading zeros.
    attempts = [
        cell
        for cell in counts.keys() - numeric
        if numbers.stands_for_a_number(cell)
        or (numbers.is_qualified(cell) and (numeric or _NOT_A_LABEL.search(cell)))
    ]
    if not numeric and names.is_circumstance(name):
        return False  # Depths such as "10 cm".
    return 2 * sum(counts[cell] for cell in (*numeric, *attempts)) >= counts.total()
