"""Tables that are read one block at a time: arrays, memory maps, sparse matrices, Dask arrays."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable
from operator import methodcaller
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from symgeo.codegen.targets import BackendName
from symgeo.geometry import Geometry
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.rows import Rows, RowSource

if TYPE_CHECKING:
    import dask.array
    import pandas as pd

T = TypeVar("T")
Array = NDArray[np.float64]
Indices = NDArray[np.intp]
DaskArray: TypeAlias = "dask.array.Array"
TableLike: TypeAlias = "ArrayLike | pd.DataFrame | sparse.sparray | sparse.spmatrix | DaskArray"
"""A table as a user gives it."""
CheckedTable: TypeAlias = "NDArray[Any] | sparse.csr_array | sparse.csr_matrix | DaskArray"
"""Numbers of any type, in a form that can be cut into blocks of rows."""
RowValues: TypeAlias = "Array | DaskArray"
"""A result for each row of a table. That of a Dask array is a Dask array."""
Convert = Callable[[CheckedTable, int], Array]
"""Turns a block, and the number of its first row, into η."""

_BLOCK_ENTRIES = 1 << 18


class Observations(NamedTuple):
    """A table to fit, with all that is known of its rows and cells."""

    table: CheckedTable
    weights: Array | None = None

    @property
    def entries(self) -> int:
        """The number of cells, zeros included."""
        return self.table.shape[0] * self.table.shape[1]


def is_dask(table: object) -> TypeGuard[DaskArray]:
    """Tell a Dask array from anything else, without importing Dask."""
    return "dask.array" in sys.modules and isinstance(table, sys.modules["dask.array"].Array)


def is_sparse(table: object) -> TypeGuard[sparse.sparray | sparse.spmatrix]:
    """SciPy's test, in a form that a type checker follows."""
    return sparse.issparse(table)


def dense(block: TableLike) -> Array:
    """One block as an array of float64, with NaN in any masked cell."""
    if np.ma.is_masked(block):
        return np.ma.filled(np.ma.asarray(block).astype(float), np.nan)
    return np.asarray(block.toarray() if is_sparse(block) else block, dtype=float)


def over_blocks(table: CheckedTable, function: Callable[[CheckedTable, int], T]) -> list[T]:
    """Call a function on each block and the number of its first row, where the block is."""
    if is_dask(table):
        import dask

        calls = [dask.delayed(function)(chunk.cells, chunk.rows.start) for chunk in _chunks(table)]
        return list(dask.compute(*calls))
    step = max(_BLOCK_ENTRIES // table.shape[1], 1)
    return [
        function(table[first : first + step], first) for first in range(0, table.shape[0], step)
    ]


def map_rows(
    table: CheckedTable, function: Callable[[CheckedTable, int], Array], width: int | None = None
) -> RowValues:
    """Apply a function of rows and the number of the first: to all at once, or lazily by chunk.

    It gives `width` numbers for each row, or with no `width` a flat array of one for each.
    """
    if not is_dask(table):
        return function(table, 0)

    def on_chunk(chunk: CheckedTable, block_info: Any = None) -> Array:
        (first, _), _ = block_info[0]["array-location"]
        return function(chunk, first)

    if width is None:
        return table.map_blocks(on_chunk, meta=np.empty(0), drop_axis=1)
    return table.map_blocks(on_chunk, meta=np.empty((0, 0)), chunks=(table.chunks[0], (width,)))


def row_source(
    geometry: Geometry,
    backend: BackendName,
    observations: Observations,
    convert: Convert,
    size: int,
) -> RowSource:
    """The rows of a table, as a generated module's `fit_pca` takes them."""
    if is_dask(observations.table):
        return _DaskRows(observations, convert, size)
    return geometry.compile(backend).Rows(observations.table, observations.weights, convert)


class _Chunk(NamedTuple):
    """Rows of a Dask array, not yet computed, and their place in it."""

    cells: Any
    rows: slice


class _ChunkState(NamedTuple):
    """What stays with a chunk. Its weights travel once, and are then part of its blocks."""

    weights: Array | None = None
    blocks: list[Block] | None = None


class _DaskRows:
    """A `RowSource` that runs tasks on the workers that hold the chunks, and keeps blocks there."""

    def __init__(self, observations: Observations, convert: Convert, size: int) -> None:
        import dask

        self.shape: tuple[int, int] = observations.table.shape[0], size
        self._chunks, weights = _chunks(observations.table), observations.weights
        states = [_ChunkState(None if weights is None else weights[c.rows]) for c in self._chunks]
        self._convert, *self._states = dask.persist(
            *(dask.delayed(value, traverse=False) for value in [convert, *states])
        )

    def run(self, task: Callable[..., T], side: Side, *arguments: Any) -> list[T]:
        import dask

        call = dask.delayed(methodcaller("run", task, side, *arguments), traverse=False)
        run_on_chunk = dask.delayed(_run_on_chunk, nout=2)
        steps = [
            run_on_chunk(self._convert, chunk.cells, chunk.rows.start, state, call)
            for chunk, state in zip(self._chunks, self._states)
        ]
        self._states, results = dask.persist(
            [state for state, _ in steps], [result for _, result in steps]
        )
        return [result for chunk in dask.compute(*results) for result in chunk]


def _run_on_chunk(
    convert: Convert, cells: CheckedTable, first: int, state: _ChunkState, call: methodcaller
) -> tuple[_ChunkState, list[Any]]:
    rows = Rows(cells, state.weights, convert, first, state.blocks)
    results = call(rows)
    return _ChunkState(blocks=rows.state), results


def _chunks(table: DaskArray) -> list[_Chunk]:
    bounds = itertools.pairwise(itertools.accumulate(map(int, table.chunks[0]), initial=0))
    return [
        _Chunk(cells, slice(first, stop))
        for cells, (first, stop) in zip(table.to_delayed()[:, 0], bounds)
        if stop > first
    ]
