"""The reader's stages in order: file, grid, the user's choice, numbers, screening, table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from symgeo.errors import DataError
from symgeo.tables import advice
from symgeo.tables.choice import Choice, Selection, choose
from symgeo.tables.grid import Grid, Layout, read_grid
from symgeo.tables.number_block import NumberBlock, read_block
from symgeo.tables.screening import Suspects, screen

# One suspect can hide another, as a total hides subtotals, but never many deep.
_MOST_SCREENINGS = 10


class Table(NamedTuple):
    """The numbers to analyse, every other column as text, and where each row is in the file.

    `notes` says what of the file is in neither: titles, comments, and rows that were dropped.
    """

    values: pd.DataFrame
    labels: pd.DataFrame
    places: list[str]
    notes: Sequence[str] = ()


def read_table(path: Path, layout: Layout, selection: Selection, compositional: bool) -> Table:
    """Read a table, or stop, naming all that is in the way and the options to add."""
    grid = read_grid(path, layout)
    choice = choose(grid, selection)
    if not choice.rows:
        raise DataError("--drop-rows leaves no rows")
    suspects = Suspects({}, {})
    # Read again without the suspects, just as the advised command will, until none is left.
    for _ in range(_MOST_SCREENINGS):
        block = read_block(grid, choice, layout.decimal, compositional)
        # A value near the largest float overflows in the checks, and then matches nothing.
        with np.errstate(all="ignore"):
            found = screen(block, choice)
        if not found.rows and not found.columns:
            return _table_or_advice(block, suspects)
        suspects = Suspects(suspects.rows | found.rows, suspects.columns | found.columns)
        choice = _without(grid, choice, suspects)
        if not choice.rows or not choice.columns:
            break
    raise DataError(advice.describe(grid, suspects))


def _without(grid: Grid, choice: Choice, suspects: Suspects) -> Choice:
    excluded = {grid.names[j] for j in suspects.columns}
    return choice._replace(
        rows=[i for i in choice.rows if i not in suspects.rows],
        columns=[j for j in choice.columns if grid.names[j] not in excluded],
    )


def _table_or_advice(block: NumberBlock, suspects: Suspects) -> Table:
    grid = block.grid
    if suspects.rows or suspects.columns:
        findings = advice.describe(grid, suspects)
        if len(block.columns) < (2 if block.compositional else 1):
            raise DataError(findings)  # No command could work with what is left.
        raise advice.SuspectTableError(
            findings, advice.options_to_leave_out(grid, suspects), block.values
        )
    if not block.columns:
        raise DataError(
            "no column of numbers is left; if the samples are in columns, add --transpose"
        )
    labels = pd.DataFrame(
        [[str(grid.rows[i][j]) for j in block.label_columns] for i in block.rows],
        columns=[grid.names[j] for j in block.label_columns],
        dtype=object,
    )
    notes = list(grid.notes)
    if dropped := sorted(set(range(len(grid.rows))) - set(block.rows)):
        notes.append(f"dropped {', '.join(grid.places[i] for i in dropped)}")
    return Table(
        values=pd.DataFrame(block.values, columns=block.names),
        labels=labels,
        places=[grid.places[i] for i in block.rows],
        notes=notes,
    )
