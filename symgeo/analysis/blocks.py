"""Tables that are read one block at a time: arrays, memory maps, sparse matrices, Dask arrays."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from symgeo.geometry import Geometry

T = TypeVar("T")
Array = np.ndarray[Any, np.dtype[Any]]
Convert = Callable[[Any, int], Array]
"""Turns a block, and the number of its first row, into η."""

_BLOCK_ENTRIES = 1 << 18


def is_dask(table: Any) -> bool:
    """Tell a Dask array from anything else, without importing Dask."""
    return "dask.array" in sys.modules and isinstance(table, sys.modules["dask.array"].Array)


def dense(block: Any) -> Array:
    """One block as an array of float64, with NaN in any masked cell."""
    if np.ma.is_masked(block):
        return np.ma.filled(block.astype(float), np.nan)
    return np.asarray(block.toarray() if sparse.issparse(block) else block, dtype=float)


def over_blocks(table: Any, function: Callable[[Any, int], T]) -> list[T]:
    """Call a function on each block and the number of its first row, where the block is."""
    if is_dask(table):
        import dask

        return list(dask.compute(*(dask.delayed(function)(*pair) for pair in _chunks(table))))
    step = max(_BLOCK_ENTRIES // table.shape[1], 1)
    return [
        function(table[first : first + step], first) for first in range(0, table.shape[0], step)
    ]


def row_source(
    geometry: Geometry, backend: str, table: Any, weights: Array | None, convert: Convert, size: int
) -> Any:
    """The rows of a table, as a generated module's `fit_pca` takes them."""
    if is_dask(table):
        return _DaskRows(geometry, backend, table, weights, convert, size)
    return geometry.compile(backend).Rows(table, weights, convert)


class _DaskRows:
    """Runs each step of a fit on the workers that hold the chunks, and leaves its state there."""

    def __init__(
        self,
        geometry: Geometry,
        backend: str,
        table: Any,
        weights: Array | None,
        convert: Convert,
        size: int,
    ) -> None:
        import dask

        self.shape = table.shape[0], size
        self._chunks = _chunks(table)
        stops = [*(first for _, first in self._chunks[1:]), None]
        shares = [
            None if weights is None else weights[a:b] for (_, a), b in zip(self._chunks, stops)
        ]
        self._setup, *self._states = dask.persist(
            *(
                dask.delayed(value, traverse=False)
                for value in [(geometry, backend, convert), *((w, None) for w in shares)]
            )
        )

    def run(self, *task: Any) -> list[Any]:
        import dask

        packed = dask.delayed(task, traverse=False)
        steps = [
            dask.delayed(_run_on_chunk, nout=2)(self._setup, chunk, first, state, packed)
            for (chunk, first), state in zip(self._chunks, self._states)
        ]
        self._states, results = dask.persist(
            [step[0] for step in steps], [step[1] for step in steps]
        )
        return [result for chunk in dask.compute(*results) for result in chunk]


def _run_on_chunk(
    setup: Any, chunk: Any, first: int, held: Any, task: Any
) -> tuple[Any, list[Any]]:
    (geometry, backend, convert), (weights, state) = setup, held
    rows = geometry.compile(backend).Rows(chunk, weights, convert, first, state)
    results = rows.run(*task)
    return (None, rows.state), results


def _chunks(table: Any) -> list[tuple[Any, int]]:
    sizes = table.chunks[0]
    pairs = zip(table.to_delayed()[:, 0], itertools.accumulate(sizes, initial=0), sizes)
    return [(chunk, int(first)) for chunk, first, size in pairs if size]
