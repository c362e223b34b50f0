"""The "auto" back end: NumPy for a job that would end before a compiler did, or else Numba."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

# The entries of the largest argument from which compiling pays, by the work done on each.
_POINTWISE, _SEARCH = 200_000, 100_000
_SEARCHES = ("projection", "pca", "_mixed", "split")


def choose_backend(entries: float, function: str) -> str:
    """The back end for one call of a generated function."""
    threshold = _SEARCH if any(word in function for word in _SEARCHES) else _POINTWISE
    return "numba" if entries >= threshold else "numpy"


class AutoModule(ModuleType):
    """Has the functions of a generated module, and sends each call to the module that suits it."""

    def __init__(self, compile_with: Callable[[str], ModuleType]) -> None:
        plain = compile_with("numpy")
        super().__init__(plain.__name__, plain.__doc__)
        self.__file__, self.__all__ = plain.__file__, plain.__all__
        for name in plain.__all__:
            member = getattr(plain, name)
            is_function = isinstance(member, FunctionType)
            setattr(self, name, _dispatching(member, compile_with) if is_function else member)


def _dispatching(plain: FunctionType, compile_with: Callable[[str], ModuleType]) -> Any:
    @functools.wraps(plain)
    def function(*arguments: Any, **keywords: Any) -> Any:
        sizes = [_entries(value) for value in (*arguments, *keywords.values())]
        work = math.prod(sizes) ** 0.85 if "pairwise" in plain.__name__ else max(sizes, default=0)
        if choose_backend(work, plain.__name__) == "numpy":
            return plain(*arguments, **keywords)
        return getattr(compile_with("numba"), plain.__name__)(*arguments, **keywords)

    return function


def _entries(value: Any) -> int:
    if isinstance(value, list) and value:
        return len(value) * _entries(value[0])
    return int(np.prod(getattr(value, "shape", ())))
