"""Numbers as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from symgeo.errors import DataError

Array = NDArray[np.float64]

_SPACING = str.maketrans(
    {"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "'": " ", "’": " "}
)
_NUMERIC = re.compile(
    r"[-+]?(\d{1,3}([., ]\d{3})+([.,]\d+)?|\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? ?%?", re.ASCII
)
_NOT_MEASURED = re.compile(
    r"[<>≤≥].*|n\.?[ /]?[ad]\.?|nan|null|none"
    r"|b\.?d\.?l?\.?|lo[dq]|tr(ace|\.)?|-?inf|[-–—.?*]+|#.*[!?A]|#+",
    re.IGNORECASE,
)
# A number with a sign before it, or a flag, a unit or an uncertainty after it: ~3, 4.2 J, 5 ± 1.
_QUALIFIED = re.compile(
    r"[~≈$€£(\[]? ?[-+]?\d+(,\d{3})*([.,]\d+)?( ?(±|\+/?-) ?[\d.,]+| ?\([\d.,]+\)|[^\d]{0,8})"
)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_VALID = {
    mark: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}([ {other}]\d{{3}})+|\d*)(\{mark}\d*)?([eE][-+]?\d+)?", re.ASCII
    )
    for mark, other in (".,", ",.")
}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number under some convention."""
    return bool(
        _NUMERIC.fullmatch(cell if cell.isascii() and "'" not in cell else cell.translate(_SPACING))
    )


def stands_for_a_number(cell: str) -> bool:
    """Whether a cell is what is written in place of a measurement, such as <0.01 or n.d."""
    return bool(_NOT_MEASURED.fullmatch(cell))


def is_qualified(cell: str) -> bool:
    """Whether a cell is a number with something added, such as 4.2 J."""
    return bool(_QUALIFIED.fullmatch(cell))


def decimal_mark(cells: Sequence[str], separator: str | None) -> str:
    """The mark that the numbers of a table use.

    Refuse to guess if 1,234 could be read both ways.
    """
    text = "".join(cells)
    if separator is None or ("," not in text and (separator == "," or "." not in text)):
        return "."
    marked = (cell for cell in cells if "," in cell or "." in cell)
    ambiguous = None
    for cell in filter(looks_numeric, marked):
        last = max(".,", key=cell.rfind)
        if cell.count(last) > 1:
            return "." if last == "," else ","
        if not _GROUPED[last].fullmatch(cell.rstrip(" %")):
            return last
        ambiguous = ambiguous or cell
    if ambiguous is None or ("," not in text and not any(map(str.isdigit, cells))):
        return "."
    raise DataError(
        f"{ambiguous} may be a decimal or a number of thousands; add --decimal . or --decimal ,"
    )


def parse(cell: str, mark: str) -> float | None:
    """The value of a cell, or None if it is not a number. 12% is 0.12."""
    plain = cell.translate(_SPACING).removesuffix("%").strip()
    if not (looks_numeric(cell) and _VALID[mark].fullmatch(plain)):
        return None
    digits = plain.replace(" ", "").replace("." if mark == "," else ",", "").replace(mark, ".")
    return float(digits) / (100 if cell.endswith("%") else 1)


def parse_plain(cells: Sequence[str], mark: str) -> Array | None:
    """What `parse` gives, many times faster, if every cell has only digits, signs and the mark."""
    if re.search(rf"[^-+0-9eE{mark}]", "".join(cells)):
        return None
    try:
        return np.array(cells if mark == "." else [c.replace(mark, ".") for c in cells], float)
    except ValueError:
        return None


def parse_all(cells: Sequence[str], mark: str) -> Array:
    """The values of cells, with NaN for those that are not finite numbers."""
    values = parse_plain(cells, mark)
    if values is None:
        parsed = {cell: parse(cell, mark) for cell in set(cells)}
        values = np.array([parsed[cell] for cell in cells], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)
