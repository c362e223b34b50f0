"""One block of rows, and what a fit keeps with it from one task to the next.

A task is a function `task(side, block, ...)`, which runs where the block is. The rows y are in the
coordinates conjugate to those of the flat, and ψ is the potential of those coordinates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.zeros import Lift, lifted_rows


class StiffCells(NamedTuple):
    """The k stiffest coordinates of the projection of each of m stiff rows."""

    rows: Array  # (m,)
    columns: Array  # (m, k)
    values: Array  # (m, k)


class Block:
    """It pickles between tasks, so it can stay on the worker that holds its rows."""

    read: Callable[[], Array]  # Gives the rows as η. It is there only while a task runs.

    def __init__(self, weights: Array, first: int, may_cache: bool) -> None:
        self.weights, self.may_cache = weights, may_cache
        self.first = first  # The number of its first row in the table.
        self.is_converted = False  # Whether `read` gives y already, even if that is not η.
        self.on_boundary = 0  # The number of rows with zeros.
        self.lift: Lift | None = None
        self.conjugates: float | None = None  # Σ w ψ(y) of the targets.
        self.coordinates: Array | None = None  # Of the projections in the last pass.
        self.best_stiff: StiffCells | None = None  # On the best flat so far,
        self.last_stiff: StiffCells | None = None  # and on that of the last pass.
        self._observed: Array | None = None
        self._targets: Array | None = None

    def observed(self, side: Side) -> Array:
        """The rows y as they were given."""
        if (rows := self._observed) is None:
            rows = np.ascontiguousarray(self.read(), dtype=float)
            if side.is_dual and not self.is_converted:
                rows, inside = side.map(rows)
                rows = np.where(inside[:, None], rows, np.nan)
            self._observed = rows if self.may_cache else None
        return rows

    def targets(self, side: Side) -> Array:
        """The rows that are projected: the same, with any zeros lifted."""
        if self.lift is None:
            return self.observed(side)
        if (targets := self._targets) is None:
            targets = lifted_rows(self.observed(side), self.lift)
            self._targets = targets if self.may_cache else None
        return targets

    def set_lift(self, lift: Lift) -> None:
        self.lift, self._targets = lift, None
