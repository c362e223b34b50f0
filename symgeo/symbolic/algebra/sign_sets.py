"""Signs as sets of the values −1, 0 and 1, and their arithmetic."""

from collections.abc import Callable, Iterable

import sympy as sp

Sign = frozenset[int]
"""The values that sign(x) may take."""
SignOf = Callable[[sp.Expr], Sign]
"""Gives the signs that an expression may have on some domain."""


POSITIVE, NEGATIVE, ZERO = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
UNKNOWN = NONZERO | ZERO


def sign_of_product(signs: Iterable[Sign]) -> Sign:
    """The signs that a product may have."""
    result = POSITIVE
    for sign in signs:
        result = frozenset(a * b for a in result for b in sign)
    return result


def sign_of_sum(signs: Iterable[Sign]) -> Sign:
    """The signs that a sum may have."""
    result = ZERO
    for sign in signs:
        if any(a * b < 0 for a in result for b in sign):
            return UNKNOWN
        result = frozenset(a or b for a in result for b in sign)
    return result


def sign_of_power(sign: Sign, power: int) -> Sign:
    """The signs that a whole power may have, where it is defined."""
    return frozenset(value ** abs(power) for value in sign if value or power > 0)


def negated(sign: Sign) -> Sign:
    """The signs of the negative."""
    return frozenset(-value for value in sign)
