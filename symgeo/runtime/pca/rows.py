"""Data in blocks of rows. A fit touches its data only by running tasks on the blocks.

Rows are projected independently, so all that a fit needs is a sum or a list over the blocks.
Threads, memory maps and clusters therefore share one path.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import pairwise
from typing import Any, Protocol, cast

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.backend import Item, Result
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block

_KEPT_ENTRIES = 1 << 24  # So many entries, 128 MB, are cached. The rest are read in each pass.
# A block of 1 MB stays in the processor's cache, but needs enough rows to repay the cost of a task.
_BLOCK_ENTRIES, _LEAST_BLOCK_ROWS = 1 << 17, 128


class RowSource(Protocol):
    """A table on whose blocks tasks can be run, here or on other machines."""

    shape: tuple[int, int]

    def run(self, task: Callable[..., Result], side: Side, *arguments: Any) -> list[Result]:
        """`task(side, block, *arguments)` for each block, in order. Blocks keep their changes."""


class Rows:
    """An array, a memory map or a sparse matrix, read one block at a time.

    Args:
        data: Anything of shape (n, d) whose rows can be sliced.
        weights: One for each row.
        convert: Turns a slice, and the number of its first row, into a dense array of η.
        first: The number of the first row, if these rows are part of a larger table.
        state: The `state` of an earlier instance for the same rows, to go on from.
    """

    def __init__(
        self,
        data: Any,
        weights: Array | None = None,
        convert: Callable[[Any, int], Array] | None = None,
        first: int = 0,
        state: list[Block] | None = None,
    ) -> None:
        self._data, self._convert, self._first = data, convert, first
        count, width = data.shape
        self.shape: tuple[int, int] = count, self._read(0, 1).shape[1]
        pieces = -(-count // max(_BLOCK_ENTRIES // width, _LEAST_BLOCK_ROWS))
        pieces += (pieces > 1) * (pieces % 2)  # An even number keeps two threads equally busy.
        weights = np.broadcast_to(1.0, count) if weights is None else weights
        self._spans = list(pairwise(np.linspace(0, count, pieces + 1).astype(int).tolist()))
        self.state = [copy(block) for block in state or ()] or [
            Block(weights[start:stop], first + start, (first + stop) * width <= _KEPT_ENTRIES)
            for start, stop in self._spans
        ]

    @classmethod
    def of_targets(cls, targets: Array, weights: Array) -> Rows:
        """Rows that a task has already converted."""
        rows = cls(targets, weights)
        for block in rows.state:
            block.is_converted = True
        return rows

    def run(self, task: Callable[..., Result], side: Side, *arguments: Any) -> list[Result]:
        """Run one step of a fit on each block, and return the results in order."""

        def run_on(index: int) -> Result:
            block = self.state[index]
            block.read = partial(self._read, *self._spans[index])
            try:
                with side.backend.on_host():
                    return task(side, block, *arguments)
            finally:
                del block.read

        return side.backend.each(run_on, range(len(self.state)))

    def _read(self, start: int, stop: int) -> Array:
        rows = self._data[start:stop]
        return self._convert(rows, self._first + start) if self._convert else rows


def merged(records: list[Item], merge: Callable[[Any], Any]) -> Item:
    """One named tuple from those of the blocks, with each field merged by `sum` or the like."""
    return cast(Any, records[0])._make(map(merge, zip(*records)))
