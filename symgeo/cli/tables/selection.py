"""Choosing the rows and columns of a table."""

from __future__ import annotations

import difflib
import itertools
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from symgeo.analysis.blocks import Array
from symgeo.cli.tables import numbers, screening
from symgeo.cli.tables.grid import Grid, Layout, read_grid
from symgeo.errors import DataError


class Selection(NamedTuple):
    """The options as given: each a list of comma-separated names and ranges."""

    columns: list[str] | None = None
    exclude: list[str] | None = None
    drop_rows: list[str] | None = None


class Table(NamedTuple):
    """The numbers to analyse, every other column as text, and where each row is in the file."""

    values: pd.DataFrame
    labels: pd.DataFrame
    places: list[str]


def read_table(path: Path, layout: Layout, selection: Selection, compositional: bool) -> Table:
    """Read a table, or stop, naming what is in the way and the option to add."""
    grid = read_grid(path, layout)
    dropped = set(
        _expand(selection.drop_rows, lambda word: _rows_called(grid, word), "--drop-rows")[0]
    )
    kept = [i for i in range(len(grid.rows)) if i not in dropped]
    if not kept:
        raise DataError("no rows are left")
    cells, places = list(zip(*(grid.rows[i] for i in kept))), [grid.places[i] for i in kept]

    def find(word: str) -> list[int]:
        return [j for j, name in enumerate(grid.names) if name == word]

    listed, named = _expand(selection.columns, find, "--columns", grid.names)
    excluded = set(_expand(selection.exclude, find, "--exclude", grid.names)[0])
    used = [
        j
        for j in listed or range(len(cells))
        if j not in excluded and (j in named or _holds_numbers(cells[j]))
    ]
    names = [grid.names[j] for j in used]
    if not used:
        raise DataError(
            "no column of numbers is left; if the samples are in columns, add --transpose"
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(
            f"two columns are named {repeated[0]!r}; rename one, or add --exclude "
            f"{shlex.quote(repeated[0])}"
        )
    values = _parse([cells[j] for j in used], names, places, kept, layout.decimal, grid.separator)
    others = [j for j in range(len(cells)) if j not in set(used)]
    if not named.issuperset(used):
        strays = {
            k: why
            for k, why in screening.stray_columns(values, names, compositional).items()
            if used[k] not in named
        }
        _refuse_columns({names[k]: why for k, why in strays.items()})
    if totals := screening.summary_rows(values, [[grid.rows[i][j] for j in others] for i in kept]):
        option = ",".join(str(kept[i] + 1) for i in totals)
        raise DataError(f"{places[totals[0]]} sums up the other rows; add --drop-rows {option}")
    labels = pd.DataFrame(
        {k: cells[j] for k, j in enumerate(others)}, index=range(len(kept)), dtype=object
    )
    return Table(
        pd.DataFrame(values, columns=names),
        labels.set_axis([grid.names[j] for j in others], axis=1),
        places,
    )


def _expand(
    options: list[str] | None,
    find: Callable[[str], list[int]],
    flag: str,
    known: list[str] | None = None,
) -> tuple[list[int], set[int]]:
    """The places that names and ranges pick, and those of them that were named one by one."""
    picked: list[int] = []
    named: set[int] = set()
    for option in (unicodedata.normalize("NFC", option) for option in options or ()):
        for word in [option] if find(option) else filter(None, map(str.strip, option.split(","))):
            first, colon, last = map(str.strip, word.partition(":"))
            if found := find(word):
                picked, named = picked + found, named | set(found)
            elif colon and find(first) and find(last):
                ends = sorted((find(first)[0], find(last)[-1]))
                picked += range(ends[0], ends[1] + 1)
            else:
                missing = word if not colon else last if find(first) else first
                close = difflib.get_close_matches(missing, known or [], n=1)
                hint = f"; did you mean {close[0]!r}?" if close else ""
                raise DataError(
                    f"the table has no {'row' if known is None else 'column'} {missing!r} "
                    f"({flag}){hint}"
                )
    return list(dict.fromkeys(picked)), named


def _rows_called(grid: Grid, word: str) -> list[int]:
    if word.isdecimal() and 1 <= int(word) <= len(grid.rows):
        return [int(word) - 1]
    return [
        i
        for i, row in enumerate(grid.rows)
        if word in (row[:1] if numbers.looks_numeric(word) else row)
    ]


def _holds_numbers(column: tuple[str, ...]) -> bool:
    """Unless most cells are words, or codes with leading zeros, a bad cell is an error."""
    for mark in ".,":
        if mark in "".join(column) and numbers.parse_plain(column, mark) is not None:
            return True
    counts = Counter(filter(None, column))
    numeric = [cell for cell in counts if numbers.looks_numeric(cell)]
    if all(map(str.isdecimal, numeric)) and any(
        len(cell) > 1 and cell[0] == "0" for cell in numeric
    ):
        return False
    stand_ins = [cell for cell in counts.keys() - numeric if numbers.stands_for_a_number(cell)]
    measured = bool(numeric) or any(cell[0] in "<>≤≥" for cell in stand_ins)
    return measured and 2 * sum(counts[cell] for cell in (*numeric, *stand_ins)) >= counts.total()


def _parse(
    columns: list[tuple[str, ...]],
    names: list[str],
    places: list[str],
    rows: list[int],
    mark: str | None,
    separator: str | None,
) -> Array:
    cells = list(itertools.chain.from_iterable(zip(*columns)))
    mark = mark or numbers.decimal_mark(cells, separator)
    if (plain := numbers.parse_plain(cells, mark)) is not None:
        return plain.reshape(len(places), len(names))
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    parsed = np.array([numbers.parse(cell, mark) for cell in distinct], dtype=float)
    values = parsed[codes].reshape(len(places), len(names))
    wrong, problem = np.isnan(values), "is not a number"
    percent = np.array([cell.endswith("%") for cell in distinct])[codes].reshape(values.shape)
    if not wrong.any() and not percent.all():
        wrong, problem = percent, "is a percentage, but other cells are not"
    if wrong.any():
        i, j = np.argwhere(wrong)[0]
        cell = f"{columns[j][i]!r} {problem}" if columns[j][i] else "the cell is empty"
        raise DataError(
            f"{places[i]}, column {names[j]!r}: {cell}. Put a value there, or add "
            f"--drop-rows {rows[i] + 1} or --exclude {shlex.quote(names[j])}"
        )
    return values


def _refuse_columns(reasons: dict[str, str]) -> None:
    if reasons:
        listed = "; ".join(f"{name!r} {why}" for name, why in list(reasons.items())[:4])
        raise DataError(
            f"some columns do not seem to be data: {listed}. Add --exclude "
            f"{shlex.quote(','.join(reasons))}, or choose with --columns, where a column that is "
            "named by itself is always used"
        )
