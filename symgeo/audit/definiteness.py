"""A direction in which a symmetric matrix of balls may fail to be positive."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from flint import arb, fmpq

from symgeo.audit.balls import ONE, ZERO, midpoint, rational
from symgeo.audit.dual_numbers import Real, scalar

# A direction is tried with few digits first, so that it is easy to check by hand.
_DIGITS = (1, 3, 12, 60)


def weak_direction(matrix: Sequence[Sequence[Real]]) -> list[fmpq] | None:
    """None if the matrix is certainly positive definite, or else a direction that is suspect.

    Symmetric elimination finds the first pivot that is not certainly positive. The row operations
    that led to it, applied to the identity, give the direction.
    """
    size = len(matrix)
    rows = [
        [*(arb(scalar(x)) for x in row), *(ONE if i == j else ZERO for j in range(size))]
        for i, row in enumerate(matrix)
    ]
    for k, pivot_row in enumerate(rows):
        if not pivot_row[k] > 0:
            return [midpoint(x) for x in pivot_row[size:]]
        for row in rows[k + 1 :]:
            ratio = row[k] / pivot_row[k]
            row[k:] = [a - ratio * b for a, b in zip(row[k:], pivot_row[k:])]
    return None


def roundings(direction: Sequence[fmpq]) -> Iterator[list[fmpq]]:
    """The direction with its largest entry 1, in ever more digits."""
    largest = max(map(abs, direction), default=0)
    if largest:
        ratios = [Fraction(int((x / largest * 10**100).floor()), 10**100) for x in direction]
        for digits in _DIGITS:
            yield [rational(ratio.limit_denominator(10**digits)) for ratio in ratios]
