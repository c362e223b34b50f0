"""Control flow on NumPy."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from .parallel import _BLOCK_ENTRIES, _each
from .results import _RUNNING, Array

xp: Any = np
_F = TypeVar("_F", bound=Callable[..., Any])
_State = tuple[Array, ...]


def _quietly() -> Any:
    """Overflow and NaN are how trial points outside the domain show, and are dealt with."""
    return np.errstate(all="ignore")


_on_host = _eagerly = _quietly


class _remembered:
    """`cached_property` without the lock of Python 3.11, which a forked child may inherit held."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def _staged(function: _F) -> _F:
    return function


def _concrete(array: Array) -> Array | None:
    return array


def _is_tracing(*values: Any) -> bool:
    return False


def _without_derivative(arrays: Any) -> Any:
    return arrays


def _float() -> Any:
    return np.finfo(np.float64)


def _iterate(advance: Callable[[_State], _State], state: _State) -> _State:
    """Advance until no row is running. Rows lie along the last axis, and statuses come first."""
    while running := np.count_nonzero(state[0] == _RUNNING):
        if state[0].size > 64 and running < state[0].size / 2:
            rows = np.flatnonzero(state[0] == _RUNNING)
            finished = _iterate(advance, tuple(array[..., rows] for array in state))
            state = tuple(np.array(array) for array in state)
            for array, part in zip(state, finished):
                array[..., rows] = part
        else:
            state = advance(state)
    return state


def _where_needed(
    needed: Array, compute: Callable[..., Iterable[Array]], rows: _State, current: _State
) -> _State:
    """Compute again, from `rows`, the rows of `current` that need it."""
    if needed.any():
        chosen = np.flatnonzero(needed)
        current = tuple(np.array(array) for array in current)
        for array, part in zip(current, compute(*(array[chosen] for array in rows))):
            array[chosen] = part
    return current


def _in_blocks(compute: Callable[..., Iterable[Array]], *rows: Array, weight: int = 1) -> _State:
    """Apply a function to blocks of rows that fit in the processor's cache."""
    count, size = rows[0].shape
    step = max(_BLOCK_ENTRIES // (size * weight), 16)
    if count <= step:
        return tuple(compute(*rows))
    first = tuple(compute(*(array[:16] for array in rows)))  # These show the results' shapes.
    results = tuple(np.empty((count, *part.shape[1:]), part.dtype) for part in first)

    def fill(start: int) -> None:
        block = slice(start, start + step)
        for result, part in zip(results, compute(*(array[block] for array in rows))):
            result[block] = part

    _each(fill, range(0, count, step))
    return results


def _columns(rows: Array) -> Array:
    """Put the coordinates first, so that each is contiguous."""
    return np.ascontiguousarray(rows.T)


def _every(test: Array) -> Array:
    return np.ones(test.shape[1:], bool) if test.all() else test.all(axis=0)


def _erf(x: Array) -> Array:
    return np.vectorize(math.erf, otypes=[float])(x)


def _erfc(x: Array) -> Array:
    return np.vectorize(math.erfc, otypes=[float])(x)
