"""Data in blocks of rows. A fit touches its data only through the tasks here.

A block is a dict: "read" returns its rows as η, "weights" has one for each, "first" is the number
of its first row, and "keep" says whether it may hold its rows in memory. Tasks add their own
entries. Anything with `shape` and `run` can stand in for `Rows`, and run the tasks elsewhere.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .newton import _Found, _Limits, _limits
from .numpy_backend import _on_host
from .parallel import _each
from .projection import _conclude, _search_past_walls
from .results import _MISSES_DOMAIN, Array
from .sides import _Side, _side
from .special import _pairing

_Block = dict[str, Any]
_KEPT_ENTRIES = 1 << 24
_BOUNDARY_PULL = 1e-3


class Pull(NamedTuple):
    """How rows are moved before they are projected. Divergences are from where they were.

    A row on the boundary may have its projection at infinity, so it goes a thousandth of the way
    to `mean`. If a fit needs more digits than float64 has, every row also goes `share` of the way
    to the fit with no components, which is `centre` on the flat's side and `image` on the other.
    """

    mean: Array
    centre: Array
    image: Array
    share: float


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
        weights: Array = None,
        convert: Callable[[Any, int], Array] | None = None,
        first: int = 0,
        state: list[_Block] | None = None,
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

    def run(self, name: str, side: tuple[Any, ...], *arguments: Any) -> list[Any]:
        """Run one step of a fit on each block, and return the results in order."""

        def run_on(index: int) -> Any:
            block = self.state[index]
            block["read"] = partial(self._read, *self._spans[index])
            try:
                with _on_host():
                    return _TASKS[name](_side(*side), block, *arguments)
            finally:
                del block["read"]

        return _each(run_on, range(len(self.state)))

    def _read(self, start: int, stop: int) -> Array:
        rows = self._data[start:stop]
        return self._convert(rows, self._first + start) if self._convert else rows


def _run(rows: Rows, name: str, side: _Side, *arguments: Any) -> list[Any]:
    return rows.run(name, (side.name, side.size, side.parameters, side.alpha), *arguments)


def _add_up(results: list[Any]) -> list[Any]:
    return [sum(parts) for parts in zip(*results)]


def _observed(side: _Side, block: _Block) -> Array:
    """The rows in the coordinates that are conjugate to those of the flat."""
    rows = block.get("rows")
    if rows is None:
        rows = np.ascontiguousarray(block["read"](), dtype=float)
        if side.name == "dual" and not block.get("converted"):
            rows, inside = side.apply("map", rows)
            rows = np.where(inside[:, None], rows, np.nan)
        if block["keep"]:
            block["rows"] = rows
    return rows


def _targets(side: _Side, block: _Block) -> Array:
    """The same, pulled a little way in where the projection would be out of reach."""
    if "pull" not in block:
        return _observed(side, block)
    targets = block.get("targets")
    if targets is None:
        rows, (mean, centre, image, share) = _observed(side, block), block["pull"]
        targets = rows + _BOUNDARY_PULL * block["on_boundary"][:, None] * (mean - rows)
        if share:
            # Mixing with weights 1/Π is the same in every projective chart.
            odds = share * np.abs(
                (1.0 + side.alpha * targets @ centre) / (1.0 + side.alpha * image @ centre)
            )
            targets += np.asarray(odds / (1.0 + odds))[:, None] * (image - targets)
        if block["keep"]:
            block["targets"] = targets
    return targets


def _survey(side: _Side, block: _Block) -> tuple[Any, ...]:
    """The rows outside the domain; and the weight, Σ ψ, Σ y and the count on the boundary."""
    rows, weights = _targets(side, block), np.ascontiguousarray(block["weights"])
    conjugate, _, place = map(np.asarray, side.other.apply("extended", rows))
    block.setdefault("on_boundary", place == 0)
    outside = np.flatnonzero(place < 0)
    example = np.asarray(block["read"]())[outside[:1]] if len(outside) else None
    sums = weights.sum(), weights @ conjugate, weights @ rows, np.count_nonzero(place == 0)
    return outside + block["first"], example, sums


def _pull(side: _Side, block: _Block, *pull: Any) -> tuple[Any, ...]:
    block.pop("targets", None)
    if Pull(*pull).share or block["on_boundary"].any():
        block["pull"] = pull
    return _survey(side, block)[2]


def _pairings(side: _Side, block: _Block, point: Array) -> tuple[Any, ...]:
    """Σ c, Σ |c|, Σ y/Π and Σ 1/Π at one point."""
    rows, weights = _targets(side, block), np.ascontiguousarray(block["weights"])
    alpha, product = float(side.alpha), rows @ point
    cost, shares = np.asarray(_pairing(alpha, product)), weights / (1.0 + alpha * product)
    cost = np.where(weights > 0, cost, 0.0)
    return weights @ cost, weights @ np.abs(cost), shares @ rows, shares.sum()


def _take(side: _Side, block: _Block, chosen: Array) -> tuple[Array, Array]:
    local = chosen[(chosen >= block["first"]) & (chosen < block["first"] + len(block["weights"]))]
    return _targets(side, block)[local - block["first"]], block["weights"][local - block["first"]]


def _hints(block: _Block, k: int, regauge: Array | None) -> Array:
    """Last pass's coordinates in this pass's frame, or zeros."""
    if regauge is None:
        return np.zeros((len(block["weights"]), k))
    held = block["coordinates"]
    return (np.dot(held, regauge[1:, 1:]) + regauge[0, 1:]) / (
        held @ regauge[1:, 0] + regauge[0, 0]
    )[:, None]


def _sweep(
    side: _Side, block: _Block, frame: Array, regauge: Array | None, slope: Array, limits: _Limits
) -> tuple[Any, ...]:
    """The sums of `_Sums`, the count of rows not reached, and the moments of (1, u)."""
    rows, weights = _targets(side, block), block["weights"]
    hints = _hints(block, len(frame) - 1, regauge)
    sums = side.sweep(rows, weights, frame, hints, limits)
    if np.any(missed := np.asarray(sums.status) == _MISSES_DOMAIN) and side.alpha < 0:
        hints[missed] = _search_past_walls(
            side, rows[missed], frame, hints[missed], limits
        ).coordinates
        sums = side.sweep(rows, weights, frame, hints, limits)
    coordinates, status, totals, gradient, curvature = map(np.asarray, sums)
    block["coordinates"], stride = coordinates, 1 + len(rows) // 256
    z = np.column_stack([np.ones(len(rows[::stride])), coordinates[::stride]])
    shares = weights[::stride] * (len(rows) / len(z))
    # These weights take the mean in the projective chart that is centred on the origin.
    mean = (shares / np.abs(1.0 + z[:, 1:] @ slope)) @ z
    missed = np.count_nonzero((status == _MISSES_DOMAIN) & (weights > 0))
    return totals, gradient, curvature, missed, mean, (z.T * shares) @ z


def _locate(side: _Side, block: _Block, frame: Array, regauge: Array | None) -> tuple[Array, ...]:
    """Each row's coordinates, divergence, status and weight, at full precision."""
    observed, rows, k = _observed(side, block), _targets(side, block), len(frame) - 1
    if k == side.size:
        points = np.asarray(side.other.apply("map", rows)[0])
        zeros = np.zeros(len(rows))
        value, magnitude, _ = side.other.apply("extended", rows)
        coordinates = np.linalg.solve(frame[1:].T, (points - frame[0]).T).T
        found = _Found(coordinates, points, zeros, value, magnitude, zeros)
    else:
        found = _search_past_walls(side, rows, frame, _hints(block, k, regauge), _limits())
        block.pop("coordinates", None)
    if rows is not observed and "pull" in block:
        costs = (_pairing(side.alpha, (found.points * y).sum(axis=1)) for y in (observed, rows))
        found = found._replace(value=found.value + next(costs) - next(costs))
    divergence, status = _conclude(side, observed, found)
    return *map(np.asarray, (found.coordinates, divergence, status)), block["weights"]


_TASKS: dict[str, Callable[..., Any]] = {
    "survey": _survey,
    "pull": _pull,
    "pairings": _pairings,
    "take": _take,
    "sweep": _sweep,
    "locate": _locate,
}
