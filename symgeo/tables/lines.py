"""What a text file and a workbook have in common: numbered lines of cells."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

# Digits and the signs of a number, in the full-width forms that East Asian keyboards give too.
_FULL_WIDTH_NUMBER = re.compile(r"[-+.,%\s0-9\uff10-\uff19\uff05\uff0b-\uff0e]+")


class StoredText(str):
    """A cell that a workbook stores as text. It is never fitted, even if it reads as a number."""


class MaskedCell(str):
    """A cell that a sheet hides, or covers by merging. Its value is never fitted."""


class Line(NamedTuple):
    """A line that is not empty."""

    number: int
    cells: list[str]  # Without the empty cells at the end.
    written_width: int  # With them: a trailing separator shows where a name is missing.
    text: str

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


class Source(NamedTuple):
    """The lines of a file, and what the user should hear of how they were read."""

    lines: list[Line]
    separator: str | None  # None for a workbook.
    notes: list[str]


def cleaned(cells: list[str]) -> list[str]:
    """Cells without padding, and with accents in the one form in which people type them."""
    if not "".join(cells).isascii():
        cells = [_narrowed(unicodedata.normalize("NFC", cell)) for cell in cells]
    clean = list(map(str.strip, cells))
    while clean and not clean[-1]:
        clean.pop()
    return clean


def _narrowed(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell) if _FULL_WIDTH_NUMBER.fullmatch(cell) else cell
