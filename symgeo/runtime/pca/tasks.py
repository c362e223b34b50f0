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

from symgeo.runtime.core.arrays import HOST_EPSILON, INF, Array
from symgeo.runtime.core.checks import not_negative
from symgeo.runtime.core.divergences import divergence_from_data
from symgeo.runtime.core.results import CONVERGED, MISSES_DOMAIN
from symgeo.runtime.core.side import Side
from symgeo.runtime.core.special import resolution
from symgeo.runtime.pca.sweep import sweep_rows
from symgeo.runtime.pca.zeros import (
    Lift,
    ZeroScale,
    least_value,
    lifted_rows,
    plan_lift,
    with_curved_rows,
)
from symgeo.runtime.solvers.flat import divergence_and_status, search_past_boundary
from symgeo.runtime.solvers.newton import Found, Tolerances, default_tolerances

Block = dict[str, Any]
# A row is stiff if a column's curvature at its projection is this many times that at the origin.
# What error its search leaves, magnified so much, would swamp the gradient and the curvature.
STIFF = 1e5
# A loss is resolved if its rounding is below this share of the loss with no components.
RESOLVED = 1e-6
# A row this many median distances from the others would drag their mean away from all of them.
_OUTLYING = 30.0
# So many rows give moments well enough. Multiples of the golden ratio fall in with no period.
_MOMENT_ROWS, _GOLDEN_RATIO = 1024, 0.5 + 1.25**0.5
# A hint beside a wall is drawn toward the origin by this many roundings, so that it stays inside.
_HINT_MARGIN = 16.0


class Survey(NamedTuple):
    """What one block holds. ψ is the potential of the data's side, and y is a row."""

    outside: Array  # The numbers of the rows outside the domain,
    example: Array | None  # and the first of them.
    weight: float
    conjugates: float  # Σ w ψ(y)
    total: Array  # Σ w y
    on_boundary: int
    least: float


class SweepContext(NamedTuple):
    """What a pass knows beside the flat."""

    slope: Array  # α Dφ along the basis, at the origin.
    diagonal: Array  # That part of the metric, at the origin.
    unit: float  # A typical divergence from the centre.
    has_outliers: bool
    improved: bool  # Whether the last pass found the best flat so far.


class SweepResult(NamedTuple):
    """What a pass adds up over the rows, with z = (1, u) for each."""

    loss: float
    noise: float  # The rounding error of the loss.
    gradient: Array  # As in `SweepSums`,
    curvature: Array  # except that stiff rows slide along the flat.
    stiffness: Array  # Each column's curvature with all the rows held still.
    missed: int  # The rows at no finite divergence.
    unfinished: int  # The rows whose search did not converge.
    mean: Array  # Σ z without outliers, in the projective chart that is centred on the origin.
    moments: Array  # Σ z zᵀ


def _observed(side: Side, block: Block) -> Array:
    """The rows in the coordinates that are conjugate to those of the flat."""
    rows = block.get("rows")
    if rows is None:
        rows = np.ascontiguousarray(block["read"](), dtype=float)
        if side.is_dual and not block.get("converted"):
            rows, inside = side.map(rows)
            rows = np.where(inside[:, None], rows, np.nan)
        if block["keep"]:
            block["rows"] = rows
    return rows


def _targets(side: Side, block: Block) -> Array:
    """The same, with any zeros lifted."""
    if "lift" not in block:
        return _observed(side, block)
    targets = block.get("targets")
    if targets is None:
        targets = lifted_rows(_observed(side, block), Lift(*block["lift"]))
        if block["keep"]:
            block["targets"] = targets
    return targets


def _survey(side: Side, block: Block, with_least: bool) -> tuple[Any, ...]:
    """The fields of a `Survey`."""
    rows, weights = _observed(side, block), np.ascontiguousarray(block["weights"])
    conjugate, _, place = map(np.asarray, side.other.extended(rows))
    block["conjugates"] = weights @ conjugate
    block["on_boundary"] = np.count_nonzero(place == 0)
    outside = np.flatnonzero(place < 0)
    counted = rows if weights.all() else rows[weights > 0]
    survey = Survey(
        outside=outside + block["first"],
        example=np.asarray(block["read"]())[outside[:1]] if len(outside) else None,
        weight=weights.sum(),
        conjugates=block["conjugates"],
        total=weights @ rows,
        on_boundary=block["on_boundary"],
        least=least_value(side.other, counted) if with_least else INF,
    )
    return tuple(survey)


def _lift_zeros(side: Side, block: Block, scale: tuple[Array, float]) -> tuple[float, Array]:
    """Lift the zeros from now on. Return Σ w ψ(y) and Σ w y of the lifted rows."""
    data, sizes = side.other, ZeroScale(*scale)
    if block["on_boundary"]:
        block.pop("targets", None)
        block["lift"] = tuple(plan_lift(data, _observed(side, block), sizes))
    rows, weights = _targets(side, block), np.ascontiguousarray(block["weights"])
    conjugate, _, place = map(np.asarray, data.extended(rows))
    if len(curved := np.flatnonzero(place == 0)) and "lift" in block:
        block.pop("targets", None)
        block["lift"] = tuple(with_curved_rows(data, Lift(*block["lift"]), curved, sizes.mean))
        rows = _targets(side, block)
        conjugate = np.asarray(data.extended(rows).value)
    block["conjugates"] = weights @ conjugate
    return block["conjugates"], weights @ rows


def _pairings(side: Side, block: Block, point: Array) -> tuple[Any, ...]:
    """Σ c, Σ |c|, Σ y/Π and Σ 1/Π at one point."""
    rows, weights = _targets(side, block), np.ascontiguousarray(block["weights"])
    alpha, product = float(side.alpha), rows @ point
    cost, shares = np.asarray(side.pairing(product)), weights / (1.0 + alpha * product)
    cost = np.where(weights > 0, cost, 0.0)
    return weights @ cost, weights @ np.abs(cost), shares @ rows, shares.sum()


def _sample(side: Side, block: Block, chosen: Array) -> tuple[Array, Array]:
    local = chosen[(chosen >= block["first"]) & (chosen < block["first"] + len(block["weights"]))]
    return _targets(side, block)[local - block["first"]], block["weights"][local - block["first"]]


def _hints(block: Block, frame: Array, regauge: Array | None) -> Array:
    """Last pass's coordinates in this pass's frame, or zeros."""
    if regauge is None:
        return np.zeros((len(block["weights"]), len(frame) - 1))
    held = block["coordinates"]
    hints = np.dot(held, regauge[1:, 1:]) + regauge[0, 1:]
    hints /= (held @ regauge[1:, 0] + regauge[0, 0])[:, None]
    if block.get("pins"):
        # A stiff row slides along the new flat to where its stiffest columns are as they were.
        stiff, pivots, values = block["pins"]
        slopes = frame[1:].T[pivots]
        gaps = values - frame[0][pivots] - np.einsum("nab,nb->na", slopes, hints[stiff])
        hints[stiff] += np.einsum("nab,nb->na", np.linalg.pinv(slopes), gaps)
        hints[stiff] *= 1.0 - _HINT_MARGIN * HOST_EPSILON
    return hints


def _sweep(
    side: Side,
    block: Block,
    frame: Array,
    regauge: Array | None,
    context: tuple[Any, ...],
    limits: Tolerances,
) -> tuple[Any, ...]:
    """The fields of a `SweepResult`."""
    slope, diagonal, unit, has_outliers, improved = SweepContext(*context)
    # Stiff rows start from where they were on the best flat, not on one that was rejected.
    pins = block.pop("last_pins", None)
    if improved or regauge is None:
        block["pins"] = pins
    rows, weights = _targets(side, block), block["weights"]
    hints = _hints(block, frame, regauge)
    sums = sweep_rows(side, rows, weights, frame, hints, limits)
    if np.any(missed := np.asarray(sums.status) == MISSES_DOMAIN) and side.alpha < 0:
        hints[missed] = search_past_boundary(
            side, rows[missed], frame, hints[missed], limits
        ).coordinates
        sums = sweep_rows(side, rows, weights, frame, hints, limits)
    coordinates, status, (value, magnitude), gradient, curvature = map(np.asarray, sums)
    if "conjugates" not in block:
        block["conjugates"] = weights @ np.asarray(side.other.extended(rows).value)
    loss, noise = value - block["conjugates"], 4.0 * HOST_EPSILON * magnitude
    missed = np.count_nonzero((status == MISSES_DOMAIN) & (weights > 0))
    unfinished = np.count_nonzero((status != CONVERGED) & (weights > 0))
    total, stiffness = weights.sum(), curvature[0]
    swamped = noise > RESOLVED * unit * total
    if has_outliers:
        # A row that is far out along the flat has lost digits too.
        is_far = np.abs(coordinates).max() > STIFF * unit**0.5
        swamped = swamped or is_far or (stiffness > STIFF * total * diagonal).any()
    if swamped and not missed:
        loss, noise, gradient, curvature = _stiff_sums(side, block, frame, coordinates, diagonal)
    block["coordinates"], some = coordinates, _scattered(len(rows))
    z = np.column_stack([np.ones(len(some)), coordinates[some]])
    shares = weights[some] * (len(rows) / len(z))
    projective = 1.0 / np.abs(1.0 + z[:, 1:] @ slope)
    counted = _inliers(z[:, 1:] * projective[:, None]) if has_outliers else True
    mean = (shares * projective * counted) @ z
    moments = (z.T * shares) @ z
    return loss, noise, gradient, curvature, stiffness, missed, unfinished, mean, moments


def _scattered(count: int) -> Array:
    """The numbers of some rows. A fixed stride could meet only one kind in a periodic table."""
    if count <= _MOMENT_ROWS:
        return np.arange(count)
    return (np.arange(_MOMENT_ROWS) * _GOLDEN_RATIO % 1.0 * count).astype(int)


def _inliers(coordinates: Array) -> Array:
    """Which rows lie near enough to the others to count in their mean."""
    distances = np.abs(coordinates - np.median(coordinates, axis=0)).max(axis=1)
    return distances <= _OUTLYING * (np.median(distances) or INF)


def _stiff_sums(
    side: Side, block: Block, frame: Array, coordinates: Array, at_origin: Array
) -> tuple[Any, ...]:
    """The loss, its rounding, gradient and curvature, in forms that stiff rows do not swamp."""
    counted = np.flatnonzero(block["weights"] > 0)
    rows, weights = _targets(side, block)[counted], block["weights"][counted]
    z = np.column_stack([np.ones(len(rows)), coordinates[counted]])
    points = frame[0] + z[:, 1:] @ frame[1:]
    near, products = side.local(points.T), (points * rows).sum(axis=1)
    cost, diagonal = side.pairing(products), np.array(near.diagonal).T
    magnitude = np.asarray(np.abs(cost) + near.magnitude)
    divergence = np.asarray(
        divergence_from_data(side, points, rows, cost - near.value, magnitude)[0]
    )
    residual = rows / (1.0 + float(side.alpha) * products)[:, None] - np.asarray(near.gradient).T
    # The divergence is now exact for the point, so what is left is the rounding of the point.
    blur = HOST_EPSILON * np.abs(z) @ np.abs(frame)
    noise = 4.0 * HOST_EPSILON * np.minimum(magnitude, np.abs(divergence) / resolution(magnitude))
    noise += np.minimum(((np.abs(residual) + diagonal * blur) * blur).sum(axis=1), magnitude)

    stiff = np.flatnonzero((diagonal > STIFF * at_origin).any(axis=1))
    pivots, slides = _pivoted(frame[1:], diagonal[stiff])
    place = stiff[:, None], pivots
    block["last_pins"] = counted[stiff], pivots, points[place]
    # The residual is orthogonal to the flat, so the other columns give that of the stiffest.
    balanced = -np.einsum("nad,nd->na", slides, residual[stiff])
    # What the search has left to gain is as uncertain as rounding.
    noise[stiff] += ((residual[place] - balanced) ** 2 / diagonal[place]).sum(axis=1)
    residual[place] = balanced
    # The row slides along the flat rather than move in those columns: two springs in series.
    sliding = np.einsum("nad,nd->na", slides**2, diagonal[stiff])
    diagonal[place] = 1.0 / (1.0 / diagonal[place] + 1.0 / sliding)
    first, second = np.triu_indices(len(frame))
    pairs = weights * z.T[first] * z.T[second]
    return weights @ divergence, weights @ noise, pairs[: len(frame)] @ residual, pairs @ diagonal


def _pivoted(basis: Array, diagonals: Array) -> tuple[Array, Array]:
    """Gauss-Jordan elimination of the basis for each row, with its stiffest columns as pivots.

    Return the pivots (n, k), and how the other columns move with each along the flat (n, k, d).
    """
    each, slides = np.arange(len(diagonals)), np.tile(basis, (len(diagonals), 1, 1))
    pivots = np.zeros(slides.shape[:2], int)
    for a in range(len(basis)):
        pivots[:, a] = (slides[:, a] ** 2 * diagonals).argmax(axis=1)
        column = slides[each, :, pivots[:, a]]
        unit = slides[:, a] / column[:, a, None]
        slides -= column[:, :, None] * unit[:, None]
        slides[:, a] = unit
    np.put_along_axis(slides, pivots[:, :, None], 0.0, axis=2)
    return pivots, slides


def _locate(side: Side, block: Block, frame: Array, regauge: Array | None) -> tuple[Array, ...]:
    """Each row's coordinates, divergence, status and weight, at full precision."""
    observed, rows, k = _observed(side, block), _targets(side, block), len(frame) - 1
    if k == side.size:
        points = np.asarray(side.other.image(rows))
        zeros = np.zeros(len(rows))
        value, magnitude, _ = side.other.extended(rows)
        coordinates = np.linalg.solve(frame[1:].T, (points - frame[0]).T).T
        found = Found(coordinates, points, zeros, value, magnitude, zeros)
    else:
        found = search_past_boundary(
            side,
            rows,
            frame,
            _hints(block, frame, regauge),
            default_tolerances(
                side,
            ),
        )
        block.pop("coordinates", None)
        doubtful = np.asarray(found.status) != CONVERGED
        if block.get("pins"):
            doubtful[block["pins"][0]] = True
        found = _revalued(side, rows, found, np.flatnonzero(doubtful))
    if "lift" in block:
        costs = (side.pairing((found.points * y).sum(axis=1)) for y in (observed, rows))
        found = found._replace(value=found.value + next(costs) - next(costs))
    divergence, status = divergence_and_status(side, observed, found)
    not_negative(side, divergence, (block["first"] + len(rows),), block["first"])
    return *map(np.asarray, (found.coordinates, divergence, status)), block["weights"]


def _revalued(side: Side, rows: Array, found: Found, chosen: Array) -> Found:
    """Take these rows' values from their points. Beside a wall, the search's own sums cancel."""
    if not len(chosen):
        return found
    points, value = np.asarray(found.points)[chosen], np.array(found.value)
    cost = side.pairing((points * rows[chosen]).sum(axis=1))
    again = np.asarray(cost - side.local(points.T).value)
    value[chosen] = np.where(np.isfinite(again + value[chosen]), again, value[chosen])
    return found._replace(value=value)


TASKS: dict[str, Callable[..., Any]] = {
    "survey": _survey,
    "lift_zeros": _lift_zeros,
    "pairings": _pairings,
    "sample": _sample,
    "sweep": _sweep,
    "locate": _locate,
}
