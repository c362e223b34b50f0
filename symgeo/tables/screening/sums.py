"""Columns that are sums of others, or that stand beside parts that already make a whole."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from symgeo.tables import names
from symgeo.tables.number_block import NumberBlock
from symgeo.tables.numbers import Array
from symgeo.tables.screening import chance

# A sum that holds in so many rows is no accident.
_ROWS_SAMPLED = 200
# Parts and their total are rounded separately.
_TOTAL_TOLERANCE = 0.005
# Fractions, percent, per mille and parts per million.
_WHOLES = (1, 100, 1000, 1_000_000)
# Three parts that are rounded to whole percent add up to between 99 and 101.
_WHOLE_TOLERANCE = 0.012
# A few rows of a real table are mistyped.
_SHARE_THAT_CLOSES = 0.9
# Parts make up for each other, so their sum varies far less than that of unrelated columns.
_SPREAD_OF_A_WHOLE = 0.5
# More columns than this beside the parts would be a table of their own.
_MOST_BESIDE = 50


def totals(block: NumberBlock) -> dict[int, str]:
    """Columns that equal the sum of all the others, or of at least two next to them."""
    values = block.values[:_ROWS_SAMPLED]
    width = values.shape[1]
    if width < 3 or not _has_rows_enough(values):
        return {}
    sums = _running_sums(values)
    # Only the run whose mean is nearest to that of a column can add up to it.
    levels, means, places = sums.mean(axis=0), values.mean(axis=0), np.arange(width)
    starts, stops = _nearest(levels, levels[:-1] - means), _nearest(levels, levels[1:] + means)

    def equals(total: Array) -> NDArray[np.bool_]:
        return np.asarray((np.abs(total - values) <= _TOTAL_TOLERANCE * np.abs(values)).all(axis=0))

    is_total = (
        equals(sums[:, -1:] - values)
        | (equals(sums[:, :-1] - sums[:, starts]) & (places - starts >= 2))
        | (equals(sums[:, stops] - sums[:, 1:]) & (stops - (places + 1) >= 2))
    )
    found = np.flatnonzero(is_total & values.all(axis=0)).tolist()
    if chance.are_counts(values):
        # A count and the sum that it is compared with each vary by their mean at least.
        misses = np.zeros(len(values))
        variances = 2 * np.maximum(means, values.var(axis=0, ddof=1))
        found = [j for j in found if chance.is_rare(chance.of_agreement(misses, variances[j]), 1)]
    return dict.fromkeys(found, "the total of other columns")


def beside_a_whole(block: NumberBlock) -> dict[int, str]:
    """What is not of one composition, if some columns add up to 1, 100 or the like."""
    values = block.values[:_ROWS_SAMPLED]
    width = values.shape[1]
    if not block.compositional or width < 3 or not _has_rows_enough(values) or is_closed(values):
        return {}
    for whole in _WHOLES:
        if parts := _parts_of(values, whole):
            return _outside_the_composition(block.names, parts, whole)
    return {}


def is_closed(values: Array) -> bool:
    """Whether all the columns together make a whole."""
    return any(_closes(values.sum(axis=1), whole) for whole in _WHOLES)


def _outside_the_composition(titles: list[str], parts: list[int], whole: int) -> dict[int, str]:
    """All but the parts, unless a longer chemical analysis stands beside them.

    An analysis seldom adds up, since not every element is measured, so only its names show it.
    """
    span = f"{titles[parts[0]]} to {titles[parts[-1]]}"
    others = sorted(set(range(len(titles))) - set(parts))
    chemicals = [j for j in others if names.is_chemical(titles[j])]
    if len(chemicals) <= len(parts) or any(names.is_chemical(titles[j]) for j in parts):
        return dict.fromkeys(others, f"beside parts, {span}, that already add up to {whole}")
    first, last = chemicals[0], chemicals[-1]
    beside = f"beside a chemical analysis, {titles[first]} to {titles[last]}"
    rival = (
        f"a second composition, which adds up to {whole}; to fit it instead, give it to --columns"
    )
    return {j: beside for j in others if not first <= j <= last} | dict.fromkeys(parts, rival)


def _parts_of(values: Array, whole: int) -> list[int] | None:
    width, sums = values.shape[1], _running_sums(values)
    without_each = sums[:, -1:] - values
    if (closing := _closes(without_each, whole)).any():
        parts = np.delete(np.arange(width), closing.argmax()).tolist()
        if _make_up(values[:, parts], whole):
            return parts
    levels = sums.mean(axis=0)
    for start, stop in enumerate(_nearest(levels, levels[:_MOST_BESIDE] + whole).tolist()):
        is_run = stop - start >= max(2, width - _MOST_BESIDE)
        if is_run and _make_up(values[:, start:stop], whole):
            return list(range(start, stop))
    return None


def _make_up(parts: Array, whole: int) -> bool:
    total = parts.sum(axis=1)
    if not _closes(total, whole) or _closes(parts.max(axis=1), whole):
        return False
    misses = total[np.abs(total / whole - 1) <= _WHOLE_TOLERANCE] - whole
    variance = parts.var(axis=0).sum()
    if chance.are_counts(parts) and not chance.is_rare(
        chance.of_agreement(misses, max(variance, whole)), parts.shape[1]
    ):
        return False
    return bool(misses.std() <= _SPREAD_OF_A_WHOLE * np.sqrt(variance))


def _closes(totals: Array, whole: int) -> NDArray[np.bool_]:
    return (np.abs(totals / whole - 1) <= _WHOLE_TOLERANCE).mean(axis=0) >= _SHARE_THAT_CLOSES


def _has_rows_enough(values: Array) -> bool:
    """Among more columns, some sum holds by chance in more rows."""
    height, width = values.shape
    return height >= 1 + 2 * math.ceil(math.log10(width))


def _running_sums(values: Array) -> Array:
    """Column j is the sum of the first j columns."""
    return np.column_stack([np.zeros(len(values)), np.cumsum(values, axis=1)])


def _nearest(levels: Array, targets: Array) -> NDArray[np.intp]:
    """For each target, the place of the level that is nearest to it."""
    order = np.argsort(levels, kind="stable")
    midpoints = (levels[order[1:]] + levels[order[:-1]]) / 2
    return order[np.searchsorted(midpoints, targets)]
