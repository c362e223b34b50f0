"""Names for the values of generated code: their meaning if it is known, or else how they arise."""

from __future__ import annotations

import builtins
import keyword
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LONGEST = 18  # With a number after it, this leaves room on the line for the expression.
_PREFIXES = {
    "absolute": "abs",
    "reciprocal": "inverse",
    "total": "sum",
    "peak": "max",
    "maximum": "max",
    "minimum": "min",
    "every": "all",
    "where": "chosen",
}


class Meaning(NamedTuple):
    """What a value is. One with a comment always gets a line of its own."""

    name: str
    comment: str = ""


def of_operation(operation: str, operand: str) -> str:
    """As in `log_p`."""
    prefix = _PREFIXES.get(operation, operation)
    return _first_that_fits(f"{prefix}_{operand}" if operand else prefix, prefix)


def of_combination(parts: Sequence[str], otherwise: str) -> str:
    """As in `p_minus_q`, from the operands' names and the words between them."""
    return _first_that_fits("_".join(parts) if all(parts) else otherwise, otherwise)


def _first_that_fits(wanted: str, otherwise: str) -> str:
    return wanted if len(wanted) <= _LONGEST else otherwise


class Namer:
    """Makes names distinct, from each other and from those that the code has other uses for."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._reserved = {*reserved, *keyword.kwlist, *dir(builtins)}
        self._taken = set(self._reserved)
        self._counts: Counter[str] = Counter()

    def __call__(self, wanted: str) -> str:
        wanted += "_value" * (wanted in self._reserved)
        while True:
            self._counts[wanted] += 1
            count = self._counts[wanted]
            name = wanted if count == 1 else f"{wanted}_{count}"
            if name not in self._taken:
                self._taken.add(name)
                return name
