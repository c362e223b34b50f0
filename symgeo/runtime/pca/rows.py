"""Data in blocks of rows. A fit touches its data only by running tasks on them.

Anything with `shape` and `run` can stand in for `Rows`, and run the tasks elsewhere.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.tasks import TASKS, Block

_KEPT_ENTRIES = 1 << 24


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
        self.shape = count, self._read(0, 1).shape[1]
        pieces = -(-count // max((1 << 17) // width, 128))
        edges = np.linspace(0, count, pieces + (pieces > 1) * (pieces % 2) + 1).astype(int).tolist()
        weights = np.broadcast_to(1.0, count) if weights is None else weights
        self._spans = list(pairwise(edges))
        self.state = [dict(block) for block in state or ()] or [
            {
                "weights": weights[start:stop],
                "first": first + start,
                "keep": (first + stop) * width <= _KEPT_ENTRIES,
            }
            for start, stop in self._spans
        ]

    @classmethod
    def of_targets(cls, targets: Array, weights: Array) -> Rows:
        """Rows that a task has already converted."""
        rows = cls(targets, weights)
        for block in rows.state:
            block["converted"] = True
        return rows

    def run(self, name: str, side: Side, *arguments: Any) -> list[Any]:
        """Run one step of a fit on each block, and return the results in order."""

        def run_on(index: int) -> Any:
            block = self.state[index]
            block["read"] = partial(self._read, *self._spans[index])
            try:
                with side.backend.on_host():
                    return TASKS[name](side, block, *arguments)
            finally:
                del block["read"]

        return side.backend.each(run_on, range(len(self.state)))

    def _read(self, start: int, stop: int) -> Array:
        rows = self._data[start:stop]
        return self._convert(rows, self._first + start) if self._convert else rows


def run_task(rows: Rows, name: str, side: Side, *arguments: Any) -> list[Any]:
    return rows.run(name, side, *arguments)


def add_up(results: list[Any]) -> list[Any]:
    return [sum(parts) for parts in zip(*results)]


def locate_rows(side: Side, rows: Rows, frame: Array, regauge: Array | None) -> list[Array]:
    return list(map(np.concatenate, zip(*run_task(rows, "locate", side, frame, regauge))))
