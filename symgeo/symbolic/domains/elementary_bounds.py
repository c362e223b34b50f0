"""The signs of the elementary functions, and the classical bounds on them.

This is all that the sign search knows of them. Each line holds wherever the function is real, or
under the side condition beside it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from symgeo.symbolic.algebra.sign_sets import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    UNKNOWN,
    ZERO,
    Sign,
    SignOf,
    sign_of_power,
    sign_of_product,
)
from symgeo.symbolic.algebra.vectors import LENGTH, Total

_ALWAYS_POSITIVE = (sp.exp, sp.cosh, sp.erfc)
_WITH_THE_SIGN_OF_THE_ARGUMENT = (
    *(sp.erf, sp.atan, sp.asin, sp.sinh, sp.tanh, sp.asinh, sp.atanh, sp.LambertW),
)
# A constant is evaluated to two precisions, and believed only to a third, lower one.
_DIGITS, _MORE_DIGITS, _DIGITS_BELIEVED = 30, 150, 20
_LARGEST = sp.Float("1e1000")  # A larger constant would be too long as a rational.


class Known(NamedTuple):
    """An expression, with the signs that it may have."""

    expr: sp.Expr
    sign: Sign


def sign_of_function(expr: sp.Expr, sign: SignOf) -> Sign:
    """The sign of a function's value, from that of its arguments."""
    if isinstance(expr, _ALWAYS_POSITIVE):
        return POSITIVE
    if not expr.is_Function or not isinstance(expr.args[-1], sp.Expr):
        return UNKNOWN
    x = expr.args[-1]
    if isinstance(expr, sp.log):
        return sign(x - 1)
    if isinstance(expr, sp.Abs):
        return sign_of_power(sign(x), 2)
    if isinstance(expr, sp.acos):
        return sign(1 - x) & NONNEGATIVE
    if isinstance(expr, _WITH_THE_SIGN_OF_THE_ARGUMENT) and len(expr.args) == 1:
        return sign(x)
    if isinstance(expr, Total):
        # Side condition: no two entries have opposite signs. There is at least one entry.
        return UNKNOWN if {-1, 1} <= sign(x) else sign(x)
    if isinstance(expr, sp.Min | sp.Max):
        pick = min if isinstance(expr, sp.Min) else max
        signs = [sign(argument) or UNKNOWN for argument in expr.args]
        return frozenset(range(pick(map(min, signs)), pick(map(max, signs)) + 1))
    if isinstance(expr, sp.sin):
        return sign(x) if _is_within(x, sp.pi, sign) else UNKNOWN
    if isinstance(expr, sp.cos):
        return POSITIVE if _is_within(x, sp.pi / 2, sign) else UNKNOWN
    if isinstance(expr, sp.tan):
        return sign(x) if _is_within(x, sp.pi / 2, sign) else UNKNOWN
    if isinstance(expr, sp.polygamma):
        order = expr.args[0]
        if order.is_Integer and order > 0 and sign(x) == POSITIVE:
            return POSITIVE if order.is_odd else NEGATIVE
    return UNKNOWN


def _is_within(x: sp.Expr, bound: sp.Expr, sign: SignOf) -> bool:
    return sign(bound - x) == POSITIVE == sign(bound + x)


def bounds_of(
    base: sp.Expr,
    exponent: sp.Expr,
    entrywise: bool,
    sign: SignOf,
    normal: Callable[[sp.Expr], sp.Expr],
) -> Iterator[Known]:
    """Inequalities that one atom meets. `entrywise` says that the question is about entries."""
    atom = base**exponent
    if atom == LENGTH:
        yield Known(atom - 1, NONNEGATIVE)
    elif atom.is_number:
        if (rough := _approximate(atom)) is not None and 1 / _LARGEST < abs(rough) < _LARGEST:
            value = sp.Rational(rough)
            error = abs(value) / 10**_DIGITS_BELIEVED
            yield from (
                Known(atom - value + error, POSITIVE),
                Known(atom - value - error, NEGATIVE),
            )
    elif base is sp.E:
        yield Known(atom - 1, sign(exponent))
        yield Known(atom - 1 - normal(exponent), NONNEGATIVE)
    elif isinstance(atom, sp.log):
        x = atom.args[0]
        yield from (Known(x - 1 - atom, NONNEGATIVE), Known(atom - 1 + 1 / x, NONNEGATIVE))
        # exp(t) is above each of its Taylor polynomials of odd degree. This one has t = −log x.
        yield Known(1 / x - 1 + atom - atom**2 / 2 + atom**3 / 6, NONNEGATIVE)
    elif isinstance(atom, Total):
        # A sum of entries of one sign is at least as large as each of them.
        for side in NONNEGATIVE, NONPOSITIVE:
            if entrywise and sign(atom.args[0]) <= side:
                yield Known(atom - atom.args[0], side)
    elif isinstance(atom, sp.sin | sp.cos):
        yield from (Known(1 - atom, NONNEGATIVE), Known(1 + atom, NONNEGATIVE))
    elif isinstance(atom, sp.erf):
        yield from (Known(1 - atom, POSITIVE), Known(1 + atom, POSITIVE))
    elif isinstance(atom, sp.atan):
        yield from (Known(sp.pi / 2 - atom, POSITIVE), Known(sp.pi / 2 + atom, POSITIVE))
        yield from bounds_of(sp.pi, sp.S.One, entrywise, sign, normal)
    elif isinstance(atom, sp.Abs):
        yield from (Known(atom + side * atom.args[0], NONNEGATIVE) for side in (-1, 1))
    elif isinstance(atom, sp.polygamma) and atom.args[0] == 1:
        x = atom.args[1]
        if sign(x) == POSITIVE:  # The series Σ 1/(x + k)² against its integral.
            yield Known(atom - 1 / x - 1 / (2 * x**2), POSITIVE)
            yield Known(atom - 1 / x - 1 / x**2, NEGATIVE)
    elif exponent != 1 and sign(base) == POSITIVE:
        yield Known(atom - 1, sign_of_product([sign(base - 1), sign(exponent)]))


def sign_of_number(number: sp.Expr) -> Sign:
    """The sign of a constant. That it is zero is left for algebra to show."""
    if number.is_Rational:
        return ZERO if number == 0 else POSITIVE if number > 0 else NEGATIVE
    value = _approximate(number)
    return UNKNOWN if value is None else POSITIVE if value > 0 else NEGATIVE


@lru_cache(maxsize=4096)
def _approximate(number: sp.Expr) -> sp.Float | None:
    """A constant to many digits, unless it may be zero or its digits depend on the precision."""
    try:
        rough, fine = (number.evalf(digits, strict=True) for digits in (_DIGITS, _MORE_DIGITS))
    except (ArithmeticError, ValueError):
        return None
    if not (rough.is_Float and fine.is_Float and fine):
        return None
    agree = abs(rough - fine) < abs(fine) / 10 ** (_DIGITS_BELIEVED + 5)
    return rough if agree else None
