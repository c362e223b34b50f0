"""Rows whose values sum up the other rows, whatever they are called."""

from __future__ import annotations

import numpy as np

from symgeo.tables import names
from symgeo.tables.number_block import NumberBlock
from symgeo.tables.numbers import Array

# One of three rows is the sum or the mean of the others too often by chance.
_FEWEST_SUMMED = 3
# Published totals include rounding, and small categories that are not shown.
_TOTAL_TOLERANCE = 0.02
# A sum, a mean, a median, a deviation, a minimum and a maximum.
_MOST_STATISTICS = 6
# A row that agrees with a statistic less often than this by chance is taken for it.
_CHANCE = 1e-4
# Beyond this, a value is taken as unrounded.
_MOST_DECIMALS = 8


def totals(block: NumberBlock) -> dict[int, str]:
    """Rows, anywhere in the table, that are the sum of all the others."""
    values = block.values
    if len(values) <= _FEWEST_SUMMED or values.shape[1] < 2:
        return {}
    rest = values.sum(axis=0) - values
    adds_up = (np.abs(values - rest) <= _TOTAL_TOLERANCE * np.abs(rest)).all(axis=1)
    found = np.flatnonzero(adds_up & values.any(axis=1)).tolist()
    return dict.fromkeys(found, "the total of the other rows")


def statistics(block: NumberBlock) -> dict[int, str]:
    """The last rows, if they equal statistics of the rows above, to the digits written."""
    height = len(block.values)
    for end in range(max(height - _MOST_STATISTICS, _FEWEST_SUMMED), height):
        body = block.values[:end]
        spread = body.std(axis=0, ddof=1)
        known = {
            "total": body.sum(axis=0),
            "mean": body.mean(axis=0),
            "median": np.median(body, axis=0),
            "standard deviation": spread,
            "standard deviation as of a population": body.std(axis=0),
            "standard error": spread / np.sqrt(end),
            "minimum": body.min(axis=0),
            "maximum": body.max(axis=0),
        }
        found = {
            i: f"the {name} of the rows above"
            for i in range(end, height)
            for name, statistic in reversed(known.items())
            if _is_statistic(block, i, statistic, body, spread)
        }
        if end in found:
            return found
    return {}


def _is_statistic(
    block: NumberBlock, row: int, statistic: Array, body: Array, spread: Array
) -> bool:
    values = block.values[row]
    unit = np.full(len(values), 10.0**-_MOST_DECIMALS) * np.abs(values)
    for decimals in reversed(range(_MOST_DECIMALS)):
        unit[(values == np.round(values, decimals)) & (values != 0)] = 10.0**-decimals
    # Half a unit of the last digit, and a little for the rounding of the statistic itself.
    if (np.abs(values - statistic) > 0.501 * unit).any():
        return False
    if any(map(names.may_be_statistic, block.labels(row))):
        return True
    if (body == values).all(axis=1).any():
        return False  # A duplicate of a row, which may well be the least or the middle one.
    telling = (unit < spread) & (values != 0)
    return bool(np.log(unit[telling] / spread[telling]).sum() < np.log(_CHANCE))
