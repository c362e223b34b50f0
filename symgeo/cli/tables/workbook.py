"""From a sheet of a workbook to lines of cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from symgeo.cli.tables.lines import Line, Source, StoredText, cleaned
from symgeo.errors import DataError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(path: Path, name: str | None) -> Source:
    """Read the sheet that is named, or else the only one that the user can see and has filled."""
    try:
        with CalamineWorkbook.from_path(str(path)) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name).to_python(
                    skip_empty_area=False, preserve_errors=True
                )
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and (sheet.visible == SheetVisibleEnum.Visible or sheet.name == name)
            }
            hidden = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Hidden]
    except CalamineError as error:
        raise DataError(f"{path} is not a workbook that can be read: {error}") from None
    filled = [title for title, rows in sheets.items() if rows]
    if not filled and not hidden:
        raise DataError(f"{path} has no rows of data")
    if name not in sheets and (name or len(filled) != 1):
        raise DataError(f"choose a sheet with --sheet; {path} has: {', '.join(filled + hidden)}")
    notes = [] if name else [f"skipped the hidden sheet {title!r}" for title in hidden]
    return Source(list(_lines(sheets[name or filled[0]])), None, notes)


def _lines(rows: Sequence[Sequence[object]]) -> Iterator[Line]:
    for number, row in enumerate(rows, 1):
        cells = [
            StoredText(text) if isinstance(stored, str) else text
            for stored, text in zip(row, cleaned(list(map(_shown, row))))
        ]
        if cells:
            yield Line(number, cells, len(row), " ".join(filter(None, cells)))


def _shown(stored: object) -> str:
    """Dates, times and truth values come out as text that no one reads as a number."""
    if isinstance(stored, CellError):
        return stored.value
    return str(stored).removesuffix(".0") if isinstance(stored, float) else str(stored)
