"""Identifiers, dates and codes that their values give away.

Counts are whole numbers too, and in a wide table some column shows any pattern by chance. So a
pattern counts only if chance does not explain it, or where codes are put: at the table's edge.
A column that is like the counts beside it needs more evidence than one that stands apart.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from symgeo.tables import names
from symgeo.tables.number_block import NumberBlock
from symgeo.tables.numbers import Array
from symgeo.tables.screening import chance
from symgeo.tables.screening.sums import is_closed

# A pattern that fewer clean tables than this would show is not chance.
_CHANCE = 0.005
# Three values make a pattern too easily.
_FEWEST_VALUES = 4
# How often one small count follows the pattern of those before it, at most.
_CHANCE_OF_A_STEP = 0.3
# In a table of so few columns, even the shortest pattern is notable.
_NARROW_TABLE = 12
# Rows are removed from a numbered table, which leaves gaps.
_SHARE_OF_UNIT_STEPS = 0.7
# A code has a few levels, and measurements take several times as many values.
_MOST_LEVELS = 12
_VARIETY_OF_DATA = 2
# Small counts repeat too, but the largest of them seldom three times.
_LEAST_REPEATS = 3
# A rare species has 0 and 1 too, but mostly 0.
_LEAST_SHARE_OF_A_FLAG = 0.3
# A serial number has at least four digits, and dwarfs the counts beside it.
_LEAST_SERIAL = 1000
_SERIAL_FACTOR = 5
# Out of order, it must dwarf them more than the commonest species would.
_UNORDERED_SERIAL_FACTOR = 200
# The variance of counts is their mean at least. That of forty years is a fifteenth of theirs.
_DISPERSION_OF_YEARS = 0.07
_YEAR, _MONTH, _DAY = r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"{_YEAR}{_MONTH}{_DAY}(\d{{4}}|\d{{6}})?|{_DAY}{_MONTH}{_YEAR}|{_MONTH}{_DAY}{_YEAR}"
)
_MONTH_OF_YEAR = re.compile(_YEAR + _MONTH)


def columns(block: NumberBlock) -> dict[int, str]:
    """The columns that say which sample a row is, and not how much it has of something."""
    values = block.values
    height, width = values.shape
    is_whole = (values == np.round(values)).all(axis=0)
    reasons = _sequences(values)
    if height < _FEWEST_VALUES - 1 or width < 2 or is_closed(values):
        return reasons
    if block.compositional and _is_unlikely(height - 1, width):
        constant = (values == values[0]).all(axis=0) & (values[0] != 0)
        reasons |= {
            j: "the same in every row"
            for j in np.flatnonzero(constant).tolist()
            if _is_beyond_chance(values, j, chance.of_levels, width)
        }
    titles = block.names
    doubtful = [j for j in np.flatnonzero(is_whole).tolist() if not names.is_measurement(titles[j])]
    reasons = _whole_among_decimals(block, is_whole, doubtful) | reasons
    for j in {0, width - 1}.intersection(doubtful) - reasons.keys():
        others = np.delete(values, j, axis=1)
        if _has_few_levels(values[:, j], others) and _is_beyond_chance(values, j, chance.of_levels):
            reasons[j] = "a few repeated levels, like a code"
        elif why := _serial(values, j):
            reasons[j] = why
    for j in set(doubtful) - reasons.keys():
        if _is_design(values[:, j], width):
            reasons[j] = "a few levels in a regular order, like a code"
    return reasons


def samples(block: NumberBlock) -> dict[int, str]:
    """In a turned table, the file's columns that number or date its rows."""
    if not block.grid.is_transposed_header:
        return {}
    return _sequences(block.values.T)


def _is_beyond_chance(
    values: Array, column: int, chance_of: Callable[[Array], float], rivals: int = 1
) -> bool:
    """Whether a column stands apart from counts, or has a pattern that counts seldom show."""
    return not chance.blends_in(values, column) or chance.is_rare(
        chance_of(values[:, column]), rivals
    )


def _sequences(values: Array) -> dict[int, str]:
    """The columns that hold dates or go in even steps."""
    width = values.shape[1]
    reasons = {}
    for j, series in enumerate(values.T):
        if why := _dates(series, width):
            reasons[j] = why
        elif j == 0 and _is_index(series):
            reasons[j] = "counts the rows"
        elif (why := _even_steps(series, width)) and _is_beyond_chance(
            values, j, chance.of_even_steps, width if j else 1
        ):
            reasons[j] = why
    return reasons


def _is_index(series: Array) -> bool:
    """Whether values number the rows from 0 or 1, which is notable even in a short table."""
    is_unbroken = len(series) >= _FEWEST_VALUES and (np.diff(series) == 1).all()
    return bool(is_unbroken and series[0] in (0, 1))


def _is_unlikely(steps: int, rivals: int) -> bool:
    """Whether so many steps that follow a pattern are notable in one of `rivals` columns."""
    is_narrow = rivals <= _NARROW_TABLE and steps >= _FEWEST_VALUES - 1
    return is_narrow or rivals * _CHANCE_OF_A_STEP**steps < _CHANCE


def _dates(series: Array, rivals: int) -> str | None:
    if len(series) > 1 and chance.are_counts(series):
        # A leading zero, as in 05032024, is lost once a spreadsheet has saved the file.
        if all(_DATE.fullmatch(f"{value:08.0f}") for value in series):
            return "holds dates"
        if _is_unlikely(len(series) - 1, rivals) and all(
            _MONTH_OF_YEAR.fullmatch(f"{value:.0f}") for value in series
        ):
            return "holds years and months"
    return None


def _even_steps(series: Array, rivals: int) -> str | None:
    is_whole = bool((series == np.round(series)).all())
    steps = np.diff(series)
    if not _is_unlikely(len(steps), rivals):
        return None
    if is_whole and ((steps == 1).mean() > _SHARE_OF_UNIT_STEPS or (steps == -1).all()):
        return "counts the rows"
    if len(series) > _FEWEST_VALUES and steps[0] > 0 and np.allclose(steps, steps[0], atol=0):
        return "rises in even steps"
    return None


def _whole_among_decimals(
    block: NumberBlock, is_whole: NDArray[np.bool_], doubtful: list[int]
) -> dict[int, str]:
    decimals = block.values[:, ~is_whole]
    if decimals.shape[1] < max(len(doubtful), 2):
        return {}
    # Zeros are whole in any column, and so are some of the values that were rounded.
    measured = decimals[decimals != 0]
    share_whole = (np.count_nonzero(measured == np.round(measured)) + 1) / (len(measured) + 1)
    reasons = {}
    for j in doubtful:
        column = block.values[:, j]
        is_flag = np.isin(column, (0, 1)).all() and _is_balanced(column)
        count = len(column) if is_flag else np.count_nonzero(column)
        is_written_as_decimal = block.cell(0, j).endswith((".0", ",0", ".00", ",00"))
        if len(is_whole) * share_whole**count < _CHANCE and not is_written_as_decimal:
            reasons[j] = "whole numbers among decimals, like an identifier or a code"
    return reasons


def _is_balanced(flags: Array) -> bool:
    return bool(_LEAST_SHARE_OF_A_FLAG <= flags.mean() <= 1 - _LEAST_SHARE_OF_A_FLAG)


def _has_few_levels(column: Array, others: Array) -> bool:
    levels, counts = np.unique(column, return_counts=True)
    if not 2 <= len(levels) <= _MOST_LEVELS or counts.min() < _LEAST_REPEATS:
        return False
    if levels[0] == 0 and not (levels[-1] == 1 and _is_balanced(column)):
        return False
    variety = 1 + np.count_nonzero(np.diff(np.sort(others, axis=0), axis=0), axis=0)
    # One other column may be a code as well.
    is_alike = variety < _VARIETY_OF_DATA * len(levels)
    return bool(is_alike.sum() <= 1 < (~is_alike).sum())


def _is_design(column: Array, rivals: int) -> bool:
    """Whether repeated levels come in blocks (1, 1, 2, 2) or in turn (1, 2, 1, 2)."""
    levels, counts = np.unique(column, return_counts=True)
    if not 2 <= len(levels) <= _MOST_LEVELS or counts.min() < 2:
        return False
    in_blocks = np.count_nonzero(np.diff(column)) == len(levels) - 1
    in_turn = (column[len(levels) :] == column[: -len(levels)]).all()
    # The share of the orders of these values that are so regular.
    log_share = sum(map(math.lgamma, [*(counts + 1), len(levels) + 1])) - math.lgamma(
        len(column) + 1
    )
    is_rare_species = levels[0] == 0 and counts[0] > (1 - _LEAST_SHARE_OF_A_FLAG) * len(column)
    return (
        bool(in_blocks or in_turn)
        and not is_rare_species
        and rivals * math.exp(log_share) < _CHANCE
    )


def _serial(values: Array, edge: int) -> str | None:
    """Why the first or the last column is taken for serial numbers, if it is."""
    column, others = values[:, edge], np.delete(values, edge, axis=1)
    if len(column) < _FEWEST_VALUES:
        return None
    rises = (np.diff(column) > 0).all() and not (np.diff(others, axis=0) > 0).all(axis=0).any()
    stands_out = column.min() >= max(_LEAST_SERIAL, _SERIAL_FACTOR * others.max())
    is_long = chance.of_rising(column) < _CHANCE and _is_beyond_chance(
        values, edge, chance.of_rising
    )
    if rises and edge == 0 and (stands_out or is_long):
        return "rises steadily, like an identifier"
    is_close = column.var() < _DISPERSION_OF_YEARS * column.mean()
    if stands_out and (is_close or column.min() > _UNORDERED_SERIAL_FACTOR * others.max()):
        return "far larger than the rest, like an identifier or a year"
    return None
