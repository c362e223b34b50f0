"""Finding the header among titles and comments, and putting each name above its column."""

from __future__ import annotations

import itertools
from collections import Counter
from typing import NamedTuple

from symgeo.errors import DataError
from symgeo.tables import names
from symgeo.tables.lines import Line, Source, StoredText
from symgeo.tables.numbers import looks_numeric, stands_for_a_number

# Enough rows, under any preamble, to show which columns hold numbers and how wide they are.
_LINES_SAMPLED = 400
# Of two numbers, the second is the larger half of the time.
_SHORTEST_RISE = 3


class _Likeness(NamedTuple):
    """How much a line is like a header. The fields are compared in order."""

    names_every_column: bool
    is_not_units: bool
    is_not_comment: bool
    is_as_wide_as_rows: bool
    is_not_prose: bool
    has_distinct_names: bool
    adjoins_next_line: bool


def find_header(source: Source) -> Line:
    """The line above the first numbers that is most like their names."""
    lines = source.lines[:_LINES_SAMPLED]
    votes = Counter(j for line in lines for j, cell in enumerate(line.cells) if looks_numeric(cell))
    if not votes:
        last = lines[-1]
        unsplit = (
            f": line {last.number} is one cell. Cells are separated by commas, semicolons, tabs, "
            "bars or spaces, and a whole line must not be in quotes"
        )
        cause = unsplit if len(last.cells) == 1 else ""
        raise DataError(f"the table has no column of numbers{cause}")
    most_votes = max(votes.values())
    numeric = [j for j, count in votes.items() if 2 * count >= most_votes]
    width = usual_width([line for line in lines if any(map(looks_numeric, line.cells))])
    start = next((i for i, line in enumerate(lines) if _is_row(line, numeric)), len(lines) - 1)
    first_row = lines[start]
    candidates = {
        i: _likeness(lines[i], lines[i + 1], first_row, numeric, width, source.separator)
        for i in range(start)
        if _may_name(lines[i], numeric, width, source.separator)
    }
    best = max(candidates.values(), default=None)
    if not (best and best.names_every_column and best.is_not_comment and best.is_not_prose):
        below = lines[start + 1 :]
        if _has_numbers_for_names(first_row, below, numeric):
            return first_row
        if best and _rises_alone(first_row, below, numeric):
            above = lines[max(candidates, key=candidates.__getitem__)]
            raise _two_headers(above, first_row)
    if best is None:
        raise DataError(
            f"line {first_row.number} has numbers, and no line above it names them all. Add "
            f"--header-line {first_row.number} if they are names, or --header-line 0 if the "
            "table has no names"
        )
    chosen, *rivals = (lines[i] for i, likeness in candidates.items() if likeness == best)
    if rivals and chosen.is_comment:
        return rivals[-1]  # A block of comments ends with the names.
    if rivals:
        raise _two_headers(chosen, rivals[-1])
    return chosen


def usual_width(lines: list[Line]) -> int:
    """The number of cells that most lines have."""
    return Counter(len(line.cells) for line in lines).most_common(1)[0][0]


def aligned_names(header: Line, body: list[Line], separator: str | None) -> list[str]:
    """The names, each at the place of its column. An unnamed column has an empty one."""
    if separator is None:
        return header.cells
    rows = [line for line in body if any(map(looks_numeric, line.cells))] or body
    width = usual_width(rows)
    cells = _uncommented(header.cells, width)
    longest = max(line.written_width for line in rows)
    full_rows = [line for line in rows if len(line.cells) == width]
    if len(cells) == width - 1 and header.written_width < full_rows[0].written_width:
        is_first = _first_column_is_unnamed(cells, [line.cells for line in full_rows])
        if is_first is not None:
            return ["", *cells] if is_first else [*cells, ""]
    elif header.written_width >= width and all(map(names.is_remark, cells[longest:])):
        return cells
    raise DataError(
        f"line {header.number} has {len(cells)} names, but the rows have {width} cells, so it is "
        "not clear which name belongs to which column. Give every column one name, in quotes if "
        f"it holds {separator!r}, or choose another line with --header-line"
    )


def _two_headers(upper: Line, lower: Line) -> DataError:
    return DataError(
        f"line {upper.number} and line {lower.number} could both be the header. Add "
        f"--header-line {upper.number} or --header-line {lower.number}"
    )


def _rises_alone(line: Line, below: list[Line], numeric: list[int]) -> bool:
    """Whether a line alone has rising whole numbers, as years or wavelengths over data do."""

    def rises(cells: list[str]) -> bool:
        if len(cells) < _SHORTEST_RISE or not all(map(str.isdecimal, cells)):
            return False
        return all(float(left) < float(right) for left, right in itertools.pairwise(cells))

    return rises(_cells_at(line, numeric)) and not any(
        rises(_cells_at(other, numeric)) for other in below
    )


def _cells_at(line: Line, columns: list[int]) -> list[str]:
    return [line.cells[j] for j in columns if j < len(line.cells) and line.cells[j]]


def _is_row(line: Line, numeric: list[int]) -> bool:
    """Whether a line has numbers where the table has, unlike a title with a year in it."""
    cells = _cells_at(line, numeric)
    count = sum(looks_numeric(cell) or stands_for_a_number(cell) for cell in cells)
    return 2 * count > len(numeric) and any(map(looks_numeric, cells))


def _may_name(line: Line, numeric: list[int], width: int, separator: str | None) -> bool:
    """Whether a line names the columns of numbers, but for one that may number the rows."""
    if separator == " " and len(_uncommented(line.cells, width)) > width + 1:
        return False  # A sentence, which falls into many cells here.
    missing = len(numeric) - len(_cells_at(line, numeric))
    return missing == 0 or (missing == 1 and len(list(filter(None, line.cells))) > 1)


def _likeness(
    line: Line, below: Line, first_row: Line, numeric: list[int], width: int, separator: str | None
) -> _Likeness:
    cells = _cells_at(line, numeric)
    count = len(_uncommented(line.cells, width))
    pause = f"{separator} "
    is_prose = pause in line.text and pause not in first_row.text and separator != " "
    units = [cell for cell in cells if names.is_only_unit(cell) or stands_for_a_number(cell)]
    return _Likeness(
        # R writes no name above the row names.
        names_every_column=len(cells) == len(numeric) or (count == width - 1 and not is_prose),
        is_not_units=2 * len(units) <= len(cells),
        is_not_comment=not line.is_comment,
        is_as_wide_as_rows=count == width,
        is_not_prose=not is_prose,
        has_distinct_names=len(set(cells)) == len(cells),
        adjoins_next_line=below.number == line.number + 1,
    )


def _has_numbers_for_names(line: Line, below: list[Line], numeric: list[int]) -> bool:
    """Whether a line of numbers shows that it is a header, as "#OTU ID, 101, 102" does."""
    if not below or len(line.cells) < 2:
        return False
    corner, label_below = line.cells[0], below[0].cells[0]
    is_text = [
        all(isinstance(cell, StoredText) for cell in _cells_at(each, numeric))
        for each in (line, below[0])
    ]
    return (
        is_text == [True, False]
        or (line.is_comment and not below[0].is_comment)
        or (not corner and bool(label_below))
        or names.is_heading_of(corner, [other.cells[0] for other in below])
    )


def _uncommented(cells: list[str], width: int) -> list[str]:
    """Without the # that marks a header. Alone above a column, # is that column's name."""
    if cells[0] == "#":
        return cells[1:] if len(cells) > width else cells
    return [cells[0].lstrip("# "), *cells[1:]]


def _first_column_is_unnamed(header: list[str], rows: list[list[str]]) -> bool | None:
    """With one name too few: True for R's row names, False for a last column, None in doubt."""
    first = [row[0] for row in rows]
    first_is_text, second_is_text, last_is_text = (
        not any(looks_numeric(row[j]) for row in rows) for j in (0, 1, -1)
    )
    if len(set(first)) < len(first):
        # Row names never repeat. But a label that holds the separator moves every number along.
        return None if second_is_text and not last_is_text else False
    if not first_is_text and not all(map(str.isdecimal, first)):
        return False if last_is_text else None
    if names.heads_labels(header[0]) and not second_is_text:
        return False if last_is_text else None
    counts_rows = first == [str(number) for number in range(1, len(first) + 1)]
    if last_is_text:
        return True if counts_rows or names.heads_labels(header[-1]) else None
    return True if first_is_text or counts_rows or second_is_text else None
