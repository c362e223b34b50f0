"""The sign of a polynomial on a set given by polynomial inequalities.

Variables are removed one at a time. Between bounds L < v < U, the map v = (L + U t)/(1 + t) turns
the interval into t > 0, where a polynomial has the sign that all its coefficients share.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp
from sympy.polys.rings import PolyElement

from symgeo.symbolic.polynomials import TooLargeError, expand, split

Sign = frozenset[int]
"""The values that sign(x) may take."""

POSITIVE, NEGATIVE, ZERO = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
UNKNOWN = NONZERO | ZERO

_SEARCH_STEPS = 150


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


class Fact(NamedTuple):
    """A polynomial that is positive, or at least not negative."""

    polynomial: PolyElement
    strict: bool


class _Bound(NamedTuple):
    numerator: PolyElement
    denominator: PolyElement  # positive
    strict: bool


def polynomial_sign(polynomial: PolyElement, facts: Iterable[Fact]) -> Sign:
    """The signs that a polynomial may have where the facts hold."""
    try:
        return _Search().sign(polynomial, tuple(dict.fromkeys(facts)))
    except TooLargeError:
        return UNKNOWN


def _or_none(bounds: list[_Bound]) -> list[_Bound | None]:
    return [*bounds] if bounds else [None]


def _variables(polynomial: PolyElement) -> list[PolyElement]:
    return [g for g, degree in zip(polynomial.ring.gens, polynomial.degrees()) if degree > 0]


def _evident_sign(polynomial: PolyElement, facts: tuple[Fact, ...]) -> Sign:
    """The sign that shows term by term, or because a fact states it."""
    if not polynomial:
        return ZERO
    signs = [UNKNOWN] * polynomial.ring.ngens
    stated = UNKNOWN
    for fact, strict in facts:
        sign = POSITIVE if strict else NONNEGATIVE
        if len(fact) == 1 and sum(fact.LM) == 1:
            signs[fact.LM.index(1)] &= sign if fact.LC > 0 else negated(sign)
        if len(fact) == len(polynomial) and fact * polynomial.LC == polynomial * fact.LC:
            stated &= sign if fact.LC * polynomial.LC > 0 else negated(sign)
    return stated & sign_of_sum(
        sign_of_product(
            [POSITIVE if coefficient > 0 else NEGATIVE]
            + [sign_of_power(sign, degree) for sign, degree in zip(signs, degrees) if degree]
        )
        for degrees, coefficient in polynomial.items()
    )


class _Search:
    def __init__(self) -> None:
        self._steps_left = _SEARCH_STEPS

    def sign(self, polynomial: PolyElement, facts: tuple[Fact, ...]) -> Sign:
        evident = _evident_sign(polynomial, facts)
        if len(evident) <= 1 or self._steps_left <= 0:
            return evident
        self._steps_left -= 1
        coefficient, factors = split(polynomial)
        signs = [sign_of_power(self._eliminate(f, facts), m) for f, m in factors.items()]
        return evident & sign_of_product([POSITIVE if coefficient > 0 else NEGATIVE, *signs])

    def _eliminate(self, polynomial: PolyElement, facts: tuple[Fact, ...]) -> Sign:
        result = _evident_sign(polynomial, facts)
        # The variables that others bound go first, as they carry the most information.
        for variable in sorted(_variables(polynomial), key=lambda v: -self._ties(v, facts)):
            if len(result) <= 1 or self._steps_left <= 0:
                break
            rest = tuple(fact for fact in facts if fact.polynomial.degree(variable) <= 0)
            lowers, uppers = self._bounds(variable, facts, rest)
            rest += tuple(
                Fact(gap, low.strict or high.strict)
                for low, high in itertools.product(lowers, uppers)
                if not (
                    gap := high.numerator * low.denominator - low.numerator * high.denominator
                ).is_ground
            )
            for low, high in itertools.product(_or_none(lowers), _or_none(uppers)):
                if len(result) > 1:
                    result &= self._between(polynomial, variable, low, high, rest)
            if len(result) > 1 and polynomial.degree(variable) == 2:
                result &= self._quadratic(polynomial, variable, rest)
        return result

    @staticmethod
    def _ties(variable: PolyElement, facts: tuple[Fact, ...]) -> int:
        return max((len(f) for f, _ in facts if f.degree(variable) == 1), default=0)

    @staticmethod
    def _bounds(
        variable: PolyElement, facts: tuple[Fact, ...], rest: tuple[Fact, ...]
    ) -> tuple[list[_Bound], list[_Bound]]:
        lowers, uppers = [], []
        for fact, strict in sorted(facts, key=lambda fact: -len(fact.polynomial)):
            if fact.degree(variable) == 1:
                slope, offset = fact.coeff_wrt(variable, 1), fact.coeff_wrt(variable, 0)
                sign = _evident_sign(slope, rest)
                if sign == POSITIVE:
                    lowers.append(_Bound(-offset, slope, strict))
                elif sign == NEGATIVE:
                    uppers.append(_Bound(offset, -slope, strict))
        return lowers[:3], uppers[:3]

    def _between(
        self,
        polynomial: PolyElement,
        variable: PolyElement,
        low: _Bound | None,
        high: _Bound | None,
        facts: tuple[Fact, ...],
    ) -> Sign:
        t = variable
        if low and high:
            top = low.numerator * high.denominator + high.numerator * low.denominator * t
            bottom = low.denominator * high.denominator * (1 + t)
        elif bound := low or high:
            top, bottom = bound.numerator + (t if low else -t), bound.denominator
        else:
            return _sturm_sign(polynomial, variable, whole_line=True)
        degree = polynomial.degree(variable)
        mapped = polynomial.ring.zero
        for k in range(degree + 1):
            mapped += expand(expand(polynomial.coeff_wrt(t, k), {top: k}), {bottom: degree - k})
        signs: list[Sign] = []
        for k in range(degree + 1):
            signs.append(self.sign(mapped.coeff_wrt(t, k), facts))
            if sign_of_sum(signs) == UNKNOWN:
                signs = [signs[0], _sturm_sign(mapped, t, whole_line=False), UNKNOWN]
                inside, signs[-1] = signs[1], _evident_sign(mapped.coeff_wrt(t, degree), facts)
                break
        else:
            inside = sign_of_sum(signs)
        # A bound that is not strict adds the value at its end of the interval.
        first, last = low or high, low and high
        at_first = signs[0] if first and not first.strict else frozenset()
        at_last = signs[-1] if last and not last.strict else frozenset()
        return inside | at_first | at_last

    def _quadratic(
        self, polynomial: PolyElement, variable: PolyElement, facts: tuple[Fact, ...]
    ) -> Sign:
        c, b, a = (polynomial.coeff_wrt(variable, k) for k in range(3))
        leading = self.sign(a, facts)
        if leading not in (POSITIVE, NEGATIVE):
            return UNKNOWN
        margin = self.sign(expand(4 * a, {c: 1}) - expand(b, {b: 1}), facts)
        return sign_of_product([leading, margin | POSITIVE]) if margin <= NONNEGATIVE else UNKNOWN


def _sturm_sign(polynomial: PolyElement, variable: PolyElement, *, whole_line: bool) -> Sign:
    """Decide a polynomial in one variable by counting its real, or its positive, roots."""
    if _variables(polynomial) != [variable] or polynomial.degree(variable) > 40:
        return UNKNOWN
    single = sp.Poly(polynomial.as_expr(), variable.as_expr())
    roots = single.count_roots() if whole_line else single.terms_gcd()[1].count_roots(0)
    return UNKNOWN if roots else POSITIVE if single.LC() > 0 else NEGATIVE
