"""One message for all the suspects of a table, and the options that leave them out."""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import Self

from symgeo.errors import DataError
from symgeo.tables.grid import Grid
from symgeo.tables.numbers import Array, looks_numeric
from symgeo.tables.screening import Suspects

# Enough of a label to know its row by.
_CHARACTERS_QUOTED = 40


class SuspectTableError(DataError):
    """Some rows or columns do not seem to be data.

    Attributes:
        findings: The message without the options.
        options: The words to add to the command, to leave them all out.
        remaining: The values that would be analysed then.
    """

    def __init__(self, findings: str, options: list[str], remaining: Array) -> None:
        super().__init__(f"{findings}\nTo leave them out, add: {' '.join(options)}")
        self.findings, self.options, self.remaining = findings, options, remaining

    def __reduce__(self) -> tuple[type[Self], tuple[str, list[str], Array]]:
        # By default an error is rebuilt from its message alone.
        return type(self), (self.findings, self.options, self.remaining)


def describe(grid: Grid, suspects: Suspects) -> str:
    """Every suspect, with those that share a reason on one line."""
    by_reason = defaultdict(list)
    for j, reason in sorted(suspects.columns.items()):
        by_reason[reason].append(f"column {grid.names[j]!r}")
    for i, reason in sorted(suspects.rows.items()):
        by_reason[reason].append(_row_name(grid, i))
    lines = ["some of the table does not seem to be data:"]
    lines += [
        f"  {', '.join(dict.fromkeys(places))}: {reason}" for reason, places in by_reason.items()
    ]
    lines.append(
        "Correct the cells that are wrong. Numbers that are data after all are used if --columns "
        "names their column by itself, or --keep-rows their row."
    )
    return "\n".join(lines)


def options_to_leave_out(grid: Grid, suspects: Suspects) -> list[str]:
    """The words of --exclude and --drop-rows, which add to any that the user gave."""
    names = list(dict.fromkeys(grid.names[j] for j in sorted(suspects.columns)))
    # A name with a comma is understood only as an option's whole value.
    values = [",".join(name for name in names if "," not in name)]
    values += [name for name in names if "," in name]
    options = [word for value in values if value for word in ("--exclude", value)]
    if suspects.rows:
        options += ["--drop-rows", _as_ranges(sorted(i + 1 for i in suspects.rows))]
    return options


def _row_name(grid: Grid, row: int) -> str:
    label = next(filter(None, grid.rows[row]), "")
    if grid.is_transposed_header or not label or looks_numeric(label):
        return grid.places[row]
    return f"{grid.places[row]} ({label[:_CHARACTERS_QUOTED]!r})"


def _as_ranges(numbers: list[int]) -> str:
    """1, 2, 3, 7 as 1:3,7."""
    counter = itertools.count()
    runs = [list(run) for _, run in itertools.groupby(numbers, lambda n: n - next(counter))]
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}:{run[-1]}" for run in runs)
