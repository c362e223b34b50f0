"""The steps of a fit, each on one block of rows.

A block is a dict: "read" returns its rows as η, "weights" has one for each, "first" is the number
of its first row, and "keep" says whether it may hold its rows in memory. Tasks add their own
entries. What a task returns or stores is a plain tuple: it may be sent to a process that has not
loaded this module, and could not unpickle its classes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arguments import _require_not_negative
from .newton import _Found, _Limits, _limits
from .projection import _conclude, _search_past_walls
from .results import _INF, _MISSES_DOMAIN, Array
from .sides import _Side
from .special import _pairing
from .zeros import ZeroScale, _least_value, _Lift, _lifted, _off_curved_walls, _plan_lift

_Block = dict[str, Any]


class _Survey(NamedTuple):
    """What one block holds. ψ is the potential of the data's side, and y is a row."""

    outside: Array  # The numbers of the rows outside the domain,
    example: Array  # and the first of them.
    weight: float
    conjugates: float  # Σ w ψ(y)
    total: Array  # Σ w y
    on_boundary: int
    least: float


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
    """The same, with any zeros lifted."""
    if "lift" not in block:
        return _observed(side, block)
    targets = block.get("targets")
    if targets is None:
        targets = _lifted(_observed(side, block), _Lift(*block["lift"]))
        if block["keep"]:
            block["targets"] = targets
    return targets


def _survey(side: _Side, block: _Block, with_least: bool) -> tuple[Any, ...]:
    """The fields of a `_Survey`."""
    rows, weights = _observed(side, block), np.ascontiguousarray(block["weights"])
    conjugate, _, place = map(np.asarray, side.other.apply("extended", rows))
    block["on_boundary"] = np.count_nonzero(place == 0)
    outside = np.flatnonzero(place < 0)
    counted = rows if weights.all() else rows[weights > 0]
    survey = _Survey(
        outside=outside + block["first"],
        example=np.asarray(block["read"]())[outside[:1]] if len(outside) else None,
        weight=weights.sum(),
        conjugates=weights @ conjugate,
        total=weights @ rows,
        on_boundary=block["on_boundary"],
        least=_least_value(side.other, counted) if with_least else _INF,
    )
    return tuple(survey)


def _lift_zeros(side: _Side, block: _Block, scale: tuple[Array, float]) -> tuple[float, Array]:
    """Lift the zeros from now on. Return Σ w ψ(y) and Σ w y of the lifted rows."""
    data, sizes = side.other, ZeroScale(*scale)
    if block["on_boundary"]:
        block.pop("targets", None)
        block["lift"] = tuple(_plan_lift(data, _observed(side, block), sizes))
    rows, weights = _targets(side, block), np.ascontiguousarray(block["weights"])
    conjugate, _, place = map(np.asarray, data.apply("extended", rows))
    if len(curved := np.flatnonzero(place == 0)) and "lift" in block:
        block.pop("targets", None)
        block["lift"] = tuple(_off_curved_walls(data, _Lift(*block["lift"]), curved, sizes.mean))
        rows = _targets(side, block)
        conjugate = np.asarray(data.apply("extended", rows)[0])
    return weights @ conjugate, weights @ rows


def _pairings(side: _Side, block: _Block, point: Array) -> tuple[Any, ...]:
    """Σ c, Σ |c|, Σ y/Π and Σ 1/Π at one point."""
    rows, weights = _targets(side, block), np.ascontiguousarray(block["weights"])
    alpha, product = float(side.alpha), rows @ point
    cost, shares = np.asarray(_pairing(alpha, product)), weights / (1.0 + alpha * product)
    cost = np.where(weights > 0, cost, 0.0)
    return weights @ cost, weights @ np.abs(cost), shares @ rows, shares.sum()


def _sample(side: _Side, block: _Block, chosen: Array) -> tuple[Array, Array]:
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
    if "lift" in block:
        costs = (_pairing(side.alpha, (found.points * y).sum(axis=1)) for y in (observed, rows))
        found = found._replace(value=found.value + next(costs) - next(costs))
    divergence, status = _conclude(side, observed, found)
    _require_not_negative(divergence, (block["first"] + len(rows),), block["first"])
    return *map(np.asarray, (found.coordinates, divergence, status)), block["weights"]


_TASKS: dict[str, Callable[..., Any]] = {
    "survey": _survey,
    "lift_zeros": _lift_zeros,
    "pairings": _pairings,
    "sample": _sample,
    "sweep": _sweep,
    "locate": _locate,
}
