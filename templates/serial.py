"""One thread."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

_P = TypeVar("_P")
_BLOCK_ENTRIES = 1 << 16


def _portable(function: _P) -> _P:
    """Mark text that is written so that it can be compiled, too."""
    return function


def _each(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return list(map(function, items))
