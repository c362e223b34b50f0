"""Rows with zeros: those on the boundary of the domain, whose projection may lie at infinity.

Each zero is lifted a little before the row is projected, and no other cell is touched. A "zero"
is any cell at an end of its range, such as a 1 among binary outcomes. Divergences are measured
from the rows as they were given.
"""

from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import INF, NAN, Array
from symgeo.runtime.core.side import Side

# A zero becomes this share of the least value in the table, or of its column's mean if that is
# less. That is far below what could have been recorded, yet keeps the flat within easy reach.
_LIFT = 1e-3
# On a curved boundary no one cell is at fault. A row goes this share of the way to the mean.
_CURVED_LIFT = 1e-6
# A sum of shares is 1 if it is within this for each term, which is a few roundings.
_ROUNDING = 2e-15


class ZeroScale(NamedTuple):
    """What the training rows say of how small a lifted zero must be."""

    mean: Array  # The mean of the rows, shape (d,).
    least: float  # The least size of a value that is not zero.


class _Replacement(NamedTuple):
    end: Array  # For each column, the value at one end of its range, or NaN if no cell has it.
    lifted: Array  # The value that takes its place.


class Lift(NamedTuple):
    """How one block of rows is lifted."""

    replacements: list[_Replacement]
    of_shares: bool  # Whether the remainder 1 − Ση is one more column.
    curved: Array | None = None  # The numbers of the rows that this leaves on the boundary,
    interior: Array | None = None  # and a point to move them toward.


def _place(data: Side, rows: Array) -> Array:
    """1 inside the domain, 0 on its boundary, and −1 outside."""
    return np.asarray(data.extended(rows).place)


def _holds_shares(data: Side) -> bool:
    """Whether rows are shares of a whole, whose remainder 1 − Ση is then one more column."""
    return data.kernels.domain_shape == "simplex"


def _with_remainder(shares: Array) -> Array:
    remainder = 1.0 - shares.sum(axis=-1, keepdims=True)
    return np.concatenate(
        [shares, np.where(remainder > _ROUNDING * shares.shape[-1], remainder, 0.0)], axis=-1
    )


def least_value(data: Side, rows: Array) -> float:
    """The least size of a cell that is not zero."""
    sizes = np.abs(_with_remainder(rows) if _holds_shares(data) else rows)
    return float(sizes.min(initial=INF) or sizes[sizes > 0.0].min(initial=INF))


def _ends_of_range(data: Side, extremes: Array, most_extreme: int) -> Array:
    """Those of the columns' least, or greatest, values that lie on the boundary; else NaN."""
    # A potential of a vector has one range for all columns, unless a parameter tells them apart.
    alike = data.formulas.dimension is None and not any(map(np.ndim, data.parameters))
    tried = np.array([most_extreme]) if alike else np.arange(data.size)
    probes = np.where(tried[:, None] == np.arange(data.size), extremes, np.asarray(data.anchor))
    on_boundary = _place(data, probes) == 0
    if alike:
        on_boundary = on_boundary & (extremes == extremes[most_extreme])
    return np.where(on_boundary, extremes, NAN)


def plan_lift(data: Side, rows: Array, scale: ZeroScale) -> Lift:
    """Find the cells of a block that are at an end of their range."""
    of_shares = _holds_shares(data)
    least = scale.least if scale.least < INF else 1.0

    def gaps(distances: Array) -> Array:
        """A column that never leaves the boundary has no mean to go by."""
        return _LIFT * np.where(distances > 0.0, np.minimum(distances, least), _LIFT * least)

    if of_shares:
        replacements = [_Replacement(np.zeros(data.size + 1), gaps(_with_remainder(scale.mean)))]
    else:
        lows, highs = rows.min(axis=0), rows.max(axis=0)
        lower = _ends_of_range(data, lows, lows.argmin())
        upper = _ends_of_range(data, highs, highs.argmax())
        # A constant column's value is both its least and its greatest; the anchor tells which.
        anchor = np.asarray(data.anchor)
        ends = np.where(lower < anchor, lower, NAN), np.where(upper > anchor, upper, NAN)
        replacements = [
            _Replacement(end, end + inward * gaps(inward * (scale.mean - end)))
            for end, inward in zip(ends, (1.0, -1.0))
            if not np.isnan(end).all()
        ]
    return Lift(replacements, of_shares)


def with_curved_rows(data: Side, lift: Lift, curved: Array, mean: Array) -> Lift:
    """Add to a lift the rows that it left on the boundary."""
    interior = mean if _place(data, mean[None])[0] > 0 else np.asarray(data.anchor)
    return lift._replace(curved=curved, interior=interior)


def lifted_rows(rows: Array, lift: Lift) -> Array:
    """A copy of the rows that lies inside the domain."""
    cells = _with_remainder(rows) if lift.of_shares else rows
    for end, lifted in lift.replacements:
        cells = np.where(cells == end, lifted, cells)
    if lift.of_shares:
        cells = cells[:, :-1] / cells.sum(axis=1, keepdims=True)
    if lift.curved is not None:
        cells = cells.copy()
        cells[lift.curved] += _CURVED_LIFT * (lift.interior - cells[lift.curved])
    return cells
