"""From a file to a rectangle of cells, with one row for each sample."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from symgeo.errors import DataError
from symgeo.tables import names, workbook
from symgeo.tables.header import aligned_names, find_header, usual_width
from symgeo.tables.lines import Line, Source
from symgeo.tables.numbers import looks_numeric
from symgeo.tables.text import read_text

# Enough of a skipped line to know it by, and enough such lines to show what they are.
_CHARACTERS_QUOTED = 80
_LINES_QUOTED = 10


class Layout(NamedTuple):
    """What the user says of a file, where it cannot be seen."""

    transpose: bool = False
    header_line: int | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None


class Grid(NamedTuple):
    """Cells as text. Every line of the file is the header, a row, or in the notes."""

    names: list[str]
    rows: list[list[str]]
    places: list[str]
    separator: str | None  # None for a workbook.
    notes: list[str]
    unnamed: frozenset[int]  # The columns that have no name, though others have.
    is_transposed_header: bool  # Whether the first column was the file's header.


def read_grid(path: Path, layout: Layout) -> Grid:
    """Read a file, find its header under any title, and turn it if the samples are in columns."""
    if not path.is_file():
        raise DataError(f"there is no file {path}")
    if path.suffix.lower() in workbook.SUFFIXES:
        source = workbook.read_workbook(path, layout.sheet)
    else:
        source = read_text(path, layout.encoding)
    if len(source.lines) < (1 if layout.header_line == 0 else 2):
        raise DataError(f"{path} has no rows of data")
    header = _header(source, layout.header_line)
    body = _without_remarks(
        [line for line in source.lines if not header or line.number > header.number]
    )
    if not body:
        raise DataError(f"{path} has no rows of data")
    used = {line.number for line in (header, *body) if line}
    notes = source.notes + _quoted([line for line in source.lines if line.number not in used])
    heads = aligned_names(header, body, source.separator) if header else []
    width = max(len(heads), header.written_width) if header else usual_width(body)
    columns = _columns(heads, body, width if source.separator else None)
    if layout.transpose:
        titles, *rows = _turned(columns, header is not None)
        places = [
            f"sample {row[0]!r}" if header else f"sample {i}" for i, row in enumerate(rows, 1)
        ]
    else:
        titles, *rows = map(list, zip(*columns))
        places = [f"line {line.number}" for line in body]
    return Grid(
        names=[title.replace("\n", " ") or f"column {j}" for j, title in enumerate(titles, 1)],
        rows=rows,
        places=places,
        separator=source.separator,
        notes=notes,
        unnamed=frozenset(j for j, title in enumerate(titles) if not title)
        if any(titles[1:])
        else frozenset(),
        is_transposed_header=layout.transpose and header is not None,
    )


def _header(source: Source, number: int | None) -> Line | None:
    if number is None:
        return find_header(source)
    if number == 0:
        return None
    for line in source.lines[:-1]:
        if line.number == number:
            return line
    raise DataError(f"--header-line {number}: that line is empty, or has no rows under it")


def _without_remarks(lines: list[Line]) -> list[Line]:
    """Without comments, and without the footnotes under the last row."""

    def is_remark(line: Line) -> bool:
        # A sample may be called #3, and a spreadsheet's errors start with # too.
        is_sentence = line.cells[0] == "#" or " " in line.cells[0]
        numbers = sum(map(looks_numeric, line.cells))
        return (is_sentence or len(line.cells) == 1) and 2 * numbers < len(line.cells)

    kept = [line for line in lines if not (line.is_comment and is_remark(line))]
    while kept and len(kept[-1].cells) == 1 and " " in kept[-1].cells[0] and is_remark(kept[-1]):
        kept.pop()
    return kept


def _quoted(skipped: list[Line]) -> list[str]:
    notes = [
        f"skipped line {line.number}: {line.text[:_CHARACTERS_QUOTED]!r}"
        for line in skipped[:_LINES_QUOTED]
    ]
    if rest := skipped[_LINES_QUOTED:]:
        notes.append(f"skipped also lines {', '.join(str(line.number) for line in rest)}")
    return notes


def _columns(heads: list[str], body: list[Line], width: int | None) -> list[tuple[str, ...]]:
    """Each column under its name. Only one with neither a name nor a cell is left out.

    In text, a row wider than `width` has a stray separator, which has moved its numbers.
    """
    rows = [line.cells for line in body]
    if width is None:
        width = max(map(len, [heads, *rows]))
    for i, line in enumerate(body):
        if len(line.cells) <= width:
            continue
        if 2 * sum(map(looks_numeric, line.cells)) >= min(width, len(line.cells)) - 1:
            raise DataError(
                f"line {line.number} has {len(line.cells)} cells, but the table has {width} "
                "columns. Name the last column, or put quotes around a cell that holds a separator"
            )
        rows[i] = [line.text]  # A sentence, which is reported as a row without numbers.
    padded = (cells + [""] * (width - len(cells)) for cells in (heads, *rows))
    return [column for column in zip(*padded) if any(column)]


def _turned(columns: list[tuple[str, ...]], has_header: bool) -> list[list[str]]:
    """The names, then a row for each sample. The file's header, if any, is the first column."""
    turned = [list(column if has_header else column[1:]) for column in columns]
    if not _holds_names(columns, has_header):
        turned.insert(0, [""] * len(turned[0]))
    if len(turned) < 2:
        raise DataError("with --transpose the samples are in columns, and the table has none")
    return turned


def _holds_names(columns: list[tuple[str, ...]], has_header: bool) -> bool:
    """Whether the first column of a file names its rows, and is not the first sample."""
    head, *cells = columns[0]
    if not all(map(looks_numeric, cells)):
        return True
    if not has_header or len(columns) == 1:
        return False
    if not head or names.heads_labels(head):
        return True
    # Samples are named alike: s1, s2.
    if re.sub(r"\d", "", head) == re.sub(r"\d", "", columns[1][0]) or len(set(cells)) < len(cells):
        return False
    values = [float(cell) for cell in cells if cell.replace(".", "", 1).isdecimal()]
    if len(values) == len(cells) and values == sorted(values):
        return True  # Wavelengths, masses or numbered taxa.
    raise DataError(
        f"the first column, {head!r}, has numbers, which may be names or a sample. Call it 'id' "
        "if they are names, or put a column of names before it"
    )
