"""From a file to a header and rows of cells."""

from __future__ import annotations

import csv
import io
import itertools
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import python_calamine

from symgeo.cli.tables.numbers import looks_numeric
from symgeo.errors import DataError

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
Line = tuple[int, list[str]]


class Layout(NamedTuple):
    """What the user says of a file, where it cannot be seen."""

    transpose: bool = False
    header_line: int | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None


class Grid(NamedTuple):
    """Cells as text. `separator` is None for a workbook."""

    names: list[str]
    rows: list[list[str]]
    places: list[str]
    separator: str | None


def read_grid(path: Path, layout: Layout) -> Grid:
    """Read a file, and find its header under any title."""
    if not path.is_file():
        raise DataError(f"there is no file {path}")
    separator, numbered = (
        (None, _sheet(path, layout.sheet))
        if path.suffix.lower() in _WORKBOOKS
        else _text(path, layout.encoding)
    )
    lines = [(n, cells) for n, raw in numbered if (cells := _trimmed(raw))]
    if len(lines) < 2 - (layout.header_line == 0):
        raise DataError(f"{path} has no rows of data")
    header, body = _split(lines, layout)
    width = max(len(header), Counter(len(cells) for _, cells in body).most_common(1)[0][0])
    if (
        len(header) == width - 1 and not any(looks_numeric(cells[0]) for _, cells in body[:20])
    ) or (len(header) == width - 1 and separator in ("\t", " ") and header[0]):
        header = ["", *header]  # R writes no name above the row names.
    for number, cells in body:
        if len(cells) > width:
            raise DataError(f"line {number} has {len(cells)} cells, but the header has {width}")
    table = [
        cells + [""] * (width - len(cells)) for cells in (header, *(cells for _, cells in body))
    ]
    columns = [column for column in zip(*table) if any(column[1:])]
    if layout.transpose:
        names, rows = list(columns[0]), [list(column) for column in columns[1:]]
        places = [f"sample {row[0]!r}" for row in rows]
    else:
        names, *rows = map(list, zip(*columns))
        places = [f"line {number}" for number, _ in body]
    return Grid(
        [name or f"column {j + 1}" for j, name in enumerate(names)], rows, places, separator
    )


def _text(path: Path, encoding: str | None) -> tuple[str, list[Line]]:
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    decoded = charset_normalizer.from_path(path, cp_isolation=candidates, threshold=1.0).best()
    if decoded is None:
        raise DataError(f"{path} is not text in {' or '.join(candidates)}; name its --encoding")
    text = str(decoded)

    def lines(separator: str) -> Any:
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        return ((reader.line_num, cells) for cells in reader)

    def fitness(separator: str) -> float:
        """The right separator leaves numbers in many cells. A decimal comma breaks that rule."""
        rows = [cells for _, cells in itertools.islice(lines(separator), 60) if len(cells) > 1]
        clean = sum(any(map(looks_numeric, cells)) for cells in rows)
        return clean * {",": 0.8, " ": 0.5}.get(separator, 1)

    try:
        separator = max(",;\t| ", key=fitness)
        return separator, list(lines(separator))
    except csv.Error as error:
        raise DataError(f"{path} is not a table of text: {error}") from None


def _sheet(path: Path, name: str | None) -> list[Line]:
    try:
        book = python_calamine.CalamineWorkbook.from_path(str(path))
        sheets = {title: book.get_sheet_by_name(title) for title in book.sheet_names}
    except python_calamine.CalamineError as error:
        raise DataError(f"{path} is not a workbook that can be read: {error}") from None
    filled = [title for title, sheet in sheets.items() if sheet.height]
    if name not in sheets and (name or len(filled) != 1):
        raise DataError(f"choose a sheet with --sheet; {path} has: {', '.join(filled)}")
    rows = sheets[name or filled[0]].to_python(skip_empty_area=False)
    return [
        (n, [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in row])
        for n, row in enumerate(rows, 1)
    ]


def _trimmed(cells: list[str]) -> list[str]:
    if not "".join(cells).isascii():
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    clean = list(map(str.strip, cells))
    while clean and not clean[-1]:
        clean.pop()
    return clean


def _split(lines: list[Line], layout: Layout) -> tuple[list[str], list[Line]]:
    """The header is the first line with a name above every column of numbers."""
    if layout.header_line == 0:
        return [], lines
    if layout.header_line is not None:
        found = [i for i, (number, _) in enumerate(lines[:-1]) if number == layout.header_line]
        if not found:
            raise DataError(
                f"--header-line {layout.header_line}: that line is empty, or has no rows under it"
            )
        return lines[found[0]][1], lines[found[0] + 1 :]
    votes = Counter(
        j for _, cells in lines[:200] for j, cell in enumerate(cells) if looks_numeric(cell)
    )
    if not votes:
        raise DataError("the table has no column of numbers")
    numeric = sorted(j for j, count in votes.items() if count * 2 >= max(votes.values()))
    for i, (number, cells) in enumerate(lines[:-1]):
        named = [cells[j] for j in numeric if j < len(cells) and cells[j]]
        if len(named) < max(len(numeric) - 1, min(len(numeric), 2)):
            continue
        if sum(map(looks_numeric, named)) * 2 > len(named) and not (
            layout.transpose and not looks_numeric(cells[0])
        ):
            raise DataError(
                f"line {number} should have the column names, but it has numbers. Add "
                "--header-line "
                f"{number} if they are names, or --header-line 0 if the table has no names"
            )
        return cells, lines[i + 1 :]
    raise DataError("no line names all the columns of numbers; give --header-line")
