"""From a sheet of a workbook to lines of cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from symgeo.errors import DataError
from symgeo.tables.hidden import hidden_in
from symgeo.tables.lines import Line, MaskedCell, Source, StoredText, cleaned
from symgeo.tables.numbers import looks_numeric

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(path: Path, name: str | None) -> Source:
    """Read the sheet that is named, or else the only one in sight that has a table."""
    try:
        with CalamineWorkbook.from_path(str(path)) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(
                    sheet.name, load_merged_cells=_tells_merges(path)
                )
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and (sheet.visible == SheetVisibleEnum.Visible or sheet.name == name)
            }
            hidden = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Hidden]
    except CalamineError as error:
        raise DataError(
            f"{path} is not a workbook that can be read: {error}. Some programs give that "
            "extension to text; if it opens in a text editor, rename it to end in .txt"
        ) from None
    filled = [title for title, sheet in sheets.items() if sheet.height]
    if not filled and not hidden:
        raise DataError(f"{path} has no rows of data")
    tables = [title for title in filled if _has_table(sheets[title])] or filled
    if name not in sheets and (name or len(tables) != 1):
        raise DataError(f"choose a sheet with --sheet; {path} has: {', '.join(filled + hidden)}")
    notes = [f"skipped the hidden sheet {title!r}" for title in hidden]
    notes += [
        f"skipped the sheet {title!r}, which has no table"
        for title in filled
        if title not in tables
    ]
    return Source(list(_lines(path, sheets[name or tables[0]])), None, [] if name else notes)


def _has_table(sheet: CalamineSheet) -> bool:
    """Whether some row has several numbers, which a page of notes has not."""
    rows: Sequence[Sequence[object]] = sheet.to_python()
    return any(sum(looks_numeric(_shown(cell)) for cell in row) > 1 for row in rows)


def _tells_merges(path: Path) -> bool:
    """The library gives the merged ranges of every format but one."""
    return path.suffix.lower() != ".ods"


def _lines(path: Path, sheet: CalamineSheet) -> Iterator[Line]:
    rows: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    masked = _masked(path, sheet, (len(rows), max(map(len, rows), default=0)))
    for number, (row, masks) in enumerate(zip(rows, masked), 1):
        texts = cleaned(list(map(_shown, row)))
        cells = [
            MaskedCell(text) if is_masked else StoredText(text) if isinstance(stored, str) else text
            for text, stored, is_masked in zip(texts, row, masks)
        ]
        if cells:
            yield Line(number, cells, len(row), " ".join(filter(None, cells)))


def _masked(path: Path, sheet: CalamineSheet, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """Which cells the user cannot see. A merged range shows its first cell only."""
    masked = np.zeros(shape, dtype=bool)
    merged = sheet.merged_cell_ranges if _tells_merges(path) else None
    for (top, left), (bottom, right) in merged or ():
        masked[top : top + 1, left + 1 : right + 1] = True
        masked[top + 1 : bottom + 1, left : right + 1] = True
    hidden = hidden_in(path, sheet.name)
    masked[[number - 1 for number in hidden.rows if number <= len(masked)]] = True
    for numbers in hidden.columns:
        masked[:, numbers.start - 1 : numbers.stop - 1] = True
    return masked


def _shown(stored: object) -> str:
    """Dates, times and truth values come out as text that no one reads as a number."""
    if isinstance(stored, CellError):
        return stored.value
    return str(stored).removesuffix(".0") if isinstance(stored, float) else str(stored)
