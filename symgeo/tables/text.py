"""From a delimited text file to lines of cells."""

from __future__ import annotations

import csv
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path

import bs4

from symgeo.errors import DataError
from symgeo.tables.lines import Line, Source, cleaned
from symgeo.tables.numbers import looks_numeric

# Commas and spaces also occur inside numbers and names, so they count for less.
_SEPARATOR_WEIGHTS = {",": 0.8, ";": 1.0, "\t": 1.0, "|": 1.0, " ": 0.5}
# A separator under which no line can be the header counts for less than any other.
_HEADERLESS_WEIGHT = 0.4
# Enough to get past the preamble that an instrument writes.
_LINES_SAMPLED = 200
# What parts columns that are lined up for the eye. One space may be inside a name.
_GAP = re.compile(r"[ \t]{2,}|\t")

# The library logs that it replaced characters, even in an empty file. Here that is an error.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def read_text(path: Path, encoding: str | None) -> Source:
    """Decode a file and split it by the separator that fits it best."""
    text = _decode(path, encoding)
    texts = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    # Under a wrong separator, or after a stray quote, one field can be as long as the file.
    usual_limit = csv.field_size_limit(len(text) + 1)
    try:
        sample = list(itertools.islice(filter(str.strip, texts), _LINES_SAMPLED))
        separator = max(_SEPARATOR_WEIGHTS, key=lambda tried: _fitness(sample, tried))
        if separator in " \t" and _is_lined_up(sample):
            texts, separator = [_GAP.sub("\t", text.strip()) for text in texts], "\t"
        return Source(list(_split(texts, separator)), separator, notes=[])
    finally:
        csv.field_size_limit(usual_limit)


def _decode(path: Path, encoding: str | None) -> str:
    data = path.read_bytes()
    text: str | None
    try:
        if encoding:
            text, is_lossy = data.decode(encoding).removeprefix("\ufeff"), False
        else:
            decoded = bs4.UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
            text, is_lossy = decoded.unicode_markup, decoded.contains_replacement_characters
    except (LookupError, UnicodeError) as error:
        raise DataError(f"{path} cannot be read with --encoding {encoding}: {error}") from None
    if text is None or "\0" in text:
        raise DataError(
            f"{path} is not a table of text. If it is one, name its --encoding; if it is a "
            "workbook, give it its extension, such as .xlsx"
        )
    if text and is_lossy:
        raise DataError(
            f"{path} has characters that cannot be read as UTF-8, UTF-16 or Windows-1252. Name its "
            "--encoding, such as cp932 (Japanese), gbk (Chinese) or cp1250 (Central European)"
        )
    return text


def _fitness(sample: list[str], separator: str) -> float:
    """The right separator leaves numbers in many lines, under a line of as many names."""
    rows = [next(csv.reader([text], delimiter=separator, skipinitialspace=True)) for text in sample]
    rows = [row for row in map(cleaned, rows) if len(row) > 1]
    has_numbers = [any(map(looks_numeric, row)) for row in rows]
    narrowest = min(map(len, itertools.compress(rows, has_numbers)), default=0)
    has_header = any(len(row) >= narrowest - 1 and not looks_numeric(row[-1]) for row in rows)
    weight = _SEPARATOR_WEIGHTS[separator] * (1 if has_header else _HEADERLESS_WEIGHT)
    return sum(has_numbers) * weight


def _is_lined_up(sample: list[str]) -> bool:
    """Whether gaps, some of them of spaces, part the names and every row into as many cells."""
    rows = [_GAP.split(text.strip()) for text in sample]
    widths = {len(row) for row in rows if any(map(looks_numeric, row))}
    named_widths = {len(row) for row in rows if not any(map(looks_numeric, row))}
    # Two numbers in a cell show that single spaces part columns too.
    is_crowded = any(
        sum(map(looks_numeric, cell.split())) > 1
        for row in rows
        if len(row) in widths
        for cell in row
    )
    has_spaces = any("  " in text.strip() for text in sample)
    # Two tabs in a row enclose an empty cell, and a first one follows an empty name.
    has_empty_cells = any(re.search(r"(^|\t) *\t", text) for text in sample)
    is_even = len(widths) == 1 and widths <= named_widths
    return has_spaces and is_even and not is_crowded and not has_empty_cells


def _split(texts: list[str], separator: str) -> Iterator[Line]:
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=separator, skipinitialspace=True)
    number = 1
    for written in reader:
        if reader.line_num > number and _swallows_rows(written, separator):
            raise DataError(
                f'line {number} opens a quote (") that it does not close, so the rows under it '
                "would be read as one cell. Close the quote or remove it"
            )
        if cells := cleaned(written):
            yield Line(number, cells, len(written), texts[number - 1])
        number = reader.line_num + 1


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines holds rows of the table, and not a note."""
    for cell in cells:
        for text in cell.split("\n") if "\n" in cell.strip() else ():
            fields = text.split(separator)
            count = sum(looks_numeric(field.strip(' "')) for field in fields)
            if count > 1 or (count == 1 and len(fields) >= max(len(cells), 2)):
                return True
    return False
