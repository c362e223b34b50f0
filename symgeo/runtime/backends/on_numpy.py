"""The NumPy back end."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from symgeo.runtime.core.arrays import Array, Arrays
from symgeo.runtime.core.backend import Function, Item
from symgeo.runtime.core.results import RUNNING


class NumpyBackend:
    xp, dtype = np, np.float64
    block_entries = 1 << 16  # A block and its temporaries then fit in the processor's cache.

    def quietly(self) -> Any:
        return np.errstate(all="ignore")

    def on_host(self) -> Any:
        return self.quietly()

    def eagerly(self) -> Any:
        return self.quietly()

    def is_tracing(self, *values: Any) -> bool:
        return False

    def staged(self, function: Any) -> Any:
        return function

    def constant(self, values: Item) -> Item:
        return values

    def differentiated(self, solve: Function, newton_step: Callable[..., Any]) -> Function:
        return solve

    def run_kernel(self, kernel: Any, parameters: Arrays, *rows: Array) -> Arrays:
        def on_block(*block: Array) -> list[Array]:
            return [result.T for result in kernel(*(x.T for x in block), parameters)]

        return self.in_blocks(on_block, *rows)

    def in_blocks(self, compute: Callable[..., Any], *rows: Array, weight: int = 1) -> Arrays:
        count, step = len(rows[0]), max(self.block_entries // (rows[0].shape[1] * weight), 16)
        if count <= step:
            return tuple(compute(*rows))
        samples = compute(*(x[:16] for x in rows))  # These show the results' shapes.
        results = tuple(np.empty((count, *sample.shape[1:]), sample.dtype) for sample in samples)

        def fill(start: int) -> None:
            for result, part in zip(results, compute(*(x[start : start + step] for x in rows))):
                result[start : start + step] = part

        self.each(fill, range(0, count, step))
        return results

    def where_needed(self, needed: Array, compute: Any, rows: Arrays, current: Arrays) -> Arrays:
        if len(chosen := np.flatnonzero(needed)):
            current = tuple(map(np.array, current))
            for array, part in zip(current, compute(*(x[chosen] for x in rows))):
                array[chosen] = part
        return current

    def iterate(self, advance: Callable[[Any], Any], state: Any) -> Any:
        """Once most rows have finished, the others go on alone."""
        while running := np.count_nonzero(state.status == RUNNING):
            if state.status.size > _FEW_ROWS and running < state.status.size / 2:
                return self._finish(advance, state, np.flatnonzero(state.status == RUNNING))
            state = advance(state)
        return state

    def _finish(self, advance: Callable[[Any], Any], state: Any, rows: Array) -> Any:
        def merged(whole: Array, part: Array) -> Array:
            result = np.array(whole)
            result[..., rows] = part
            return result

        finished = self.iterate(advance, _map_arrays(lambda array: array[..., rows], state))
        return _map_arrays(merged, state, finished)

    def columns(self, rows: Array) -> Array:
        return np.ascontiguousarray(rows.T)

    def each(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return list(map(function, items))


_FEW_ROWS = 64  # A step for this many rows costs no more than one for a single row.


def _map_arrays(function: Callable[..., Array], *states: Any) -> Any:
    """Apply a function to the corresponding arrays of nested tuples."""
    first = states[0]
    if not isinstance(first, tuple):
        return function(*states)
    parts = (_map_arrays(function, *items) for items in zip(*states))
    return getattr(first, "_make", tuple)(parts)


def every(test: Array) -> Array:
    """Whether a test holds for all the coordinates of each point. Most often it holds for all."""
    return np.ones(test.shape[1:], bool) if test.all() else np.all(test, axis=0)


def erf_of_array(x: Array) -> Array:
    return np.vectorize(math.erf, otypes=[float])(x)


def erfc_of_array(x: Array) -> Array:
    return np.vectorize(math.erfc, otypes=[float])(x)
