"""How often clean counts show a pattern by chance.

Small counts repeat, rise and add up far more often than measurements do. They are taken to be
Poisson, the least that counts vary, which makes a pattern about as likely as it can be.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from symgeo.tables.numbers import Array

# Few columns have just the mean that favours a pattern, so far fewer tables are stopped than this.
_RARE = 5e-4
# Species side by side often differ this much in abundance.
_RATIO_OF_PEERS = 2
# Fewer of the cells than this may be those of a second code.
_SHARE_OF_PEERS = 0.4


def is_rare(chance: float, rivals: int) -> bool:
    """Whether a pattern is notable, when any of `rivals` columns could have shown it."""
    return chance * rivals < _RARE


def are_counts(values: Array) -> bool:
    """Whether all the values are whole, and none is negative."""
    return bool(((values == np.round(values)) & (values >= 0)).all())


def blends_in(values: Array, column: int) -> bool:
    """Whether a column is counts beside counts of its size, so that only a pattern marks it."""
    own, others = values[:, column], np.delete(values, column, axis=1)
    if not others.size or not are_counts(values):
        return False
    has_small_peers = (others <= _RATIO_OF_PEERS * own.max()).mean() >= _SHARE_OF_PEERS
    return bool(has_small_peers and _RATIO_OF_PEERS * others.max() >= own.min())


def of_levels(counts: Array) -> float:
    """That counts take no values but those that these take."""
    levels, mean = np.unique(counts), counts.mean()
    masses = np.exp(special.xlogy(levels, mean) - mean - special.gammaln(levels + 1))
    return float(masses.sum() ** len(counts))


def of_even_steps(counts: Array) -> float:
    """That so many steps from one count to the next are the same."""
    steps = np.diff(counts)
    sizes, repeats = np.unique(steps, return_counts=True)
    # The difference of two Poisson counts has Skellam's distribution.
    of_one_step = special.ive(abs(sizes[repeats.argmax()]), 2 * counts.mean())
    return float(special.bdtrc(repeats.max() - 1, len(steps), of_one_step))


def of_rising(counts: Array) -> float:
    """That so many values are in rising order, which is one of their n! orders."""
    return math.exp(-math.lgamma(len(counts) + 1))


def of_agreement(misses: Array, variance: float) -> float:
    """That a sum of unrelated counts, of this variance, misses its mark so little in each row."""
    width = 2 * np.abs(misses).max() + 1
    return float(min(1, width / np.sqrt(2 * np.pi * variance)) ** len(misses))
