"""The rows and columns that the user's options pick."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from symgeo.errors import DataError
from symgeo.tables import numbers
from symgeo.tables.grid import Grid


class Selection(NamedTuple):
    """The options as given: each a list of comma-separated names and ranges."""

    columns: list[str] | None = None
    exclude: list[str] | None = None
    drop_rows: list[str] | None = None
    keep_rows: list[str] | None = None


class Choice(NamedTuple):
    """The options as places in the grid. What the user vouches for is never suspected."""

    rows: list[int]
    columns: list[int]
    vouched_rows: set[int]
    vouched_columns: set[int]


class _Picked(NamedTuple):
    places: list[int]
    singly: set[int]  # Those that were named by themselves, and not by a range.


def choose(grid: Grid, selection: Selection) -> Choice:
    """Look up the names and ranges of every option."""
    by_name = defaultdict(list)
    for j, name in enumerate(grid.names):
        by_name[name].append(j)

    def columns(options: list[str] | None, flag: str) -> _Picked:
        return _expand(options, lambda word: by_name.get(word, []), flag, grid.names)

    def rows(options: list[str] | None, flag: str) -> set[int]:
        return set(_expand(options, lambda word: _rows_called(grid, word), flag).places)

    listed = columns(selection.columns, "--columns")
    excluded = set(columns(selection.exclude, "--exclude").places)
    dropped = rows(selection.drop_rows, "--drop-rows")
    if grid.is_transposed_header:
        if 0 in listed.singly:
            raise DataError(f"{grid.names[0]!r} holds the names of the samples, which are not data")
        excluded.add(0)
    return Choice(
        rows=[i for i in range(len(grid.rows)) if i not in dropped],
        columns=[j for j in listed.places or range(len(grid.names)) if j not in excluded],
        vouched_rows=rows(selection.keep_rows, "--keep-rows"),
        vouched_columns=listed.singly,
    )


def _expand(
    options: list[str] | None,
    find: Callable[[str], list[int]],
    flag: str,
    known: list[str] | None = None,
) -> _Picked:
    picked: list[int] = []
    singly: set[int] = set()
    for option in (unicodedata.normalize("NFC", option) for option in options or ()):
        for word in [option] if find(option) else filter(None, map(str.strip, option.split(","))):
            first, colon, last = map(str.strip, word.partition(":"))
            if found := find(word):
                picked += found
                singly.update(found)
            elif colon and find(first) and find(last):
                start, end = sorted((find(first)[0], find(last)[-1]))
                picked += range(start, end + 1)
            else:
                missing = word if not colon else last if find(first) else first
                close = difflib.get_close_matches(missing, known or [], n=1)
                hint = f"; did you mean {close[0]!r}?" if close else ""
                raise DataError(
                    f"the table has no {'row' if known is None else 'column'} {missing!r} "
                    f"({flag}){hint}"
                )
    return _Picked(list(dict.fromkeys(picked)), singly)


def _rows_called(grid: Grid, word: str) -> list[int]:
    """Row numbers come before labels, so that 10:15 is a range even beside a column of times."""
    parts = re.split("[,:]", word)
    if all(part.isdecimal() and 1 <= int(part) <= len(grid.rows) for part in parts):
        return [int(word) - 1] if len(parts) == 1 else []
    is_number = numbers.looks_numeric(word)
    return [i for i, row in enumerate(grid.rows) if word in (row[:1] if is_number else row)]
