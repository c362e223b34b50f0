"""The sign of a polynomial on a set given by polynomial inequalities.

Variables are removed one at a time. Between bounds L < v < U, the map v = (L + U t)/(1 + t) turns
the interval into t > 0, where a polynomial has the sign that all its coefficients share.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from flint import fmpq, fmpq_poly
from flint import fmpq_mpoly as Polynomial

from symgeo.symbolic.algebra.polynomials import TooLargeError
from symgeo.symbolic.algebra.sign_sets import (
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    UNKNOWN,
    ZERO,
    Sign,
    negated,
    sign_of_power,
    sign_of_product,
    sign_of_sum,
)

# These bound the work by counts, so that an answer does not depend on the machine.
_SEARCH_STEPS, _MOST_TERMS, _MOST_BOUNDS, _HIGHEST_DEGREE = 200, 2000, 3, 60
_MOST_TERMS_FACTORED = 300


class Fact:
    """A polynomial that is positive, or at least not negative."""

    def __init__(self, polynomial: Polynomial, strict: bool) -> None:
        self.polynomial, self.strict = polynomial, strict
        self.degrees = polynomial.degrees()
        self.sign = POSITIVE if strict else NONNEGATIVE


class _Bound(NamedTuple):
    numerator: Polynomial
    denominator: Polynomial  # positive
    strict: bool


def polynomial_sign(polynomial: Polynomial, facts: Iterable[Fact]) -> Sign:
    """The signs that a polynomial may have where the facts hold."""
    try:
        return _SignSearch().sign(polynomial, _Facts(facts))
    except TooLargeError:
        return UNKNOWN


def _sign_of(number: fmpq) -> Sign:
    return POSITIVE if number > 0 else NEGATIVE


def _coefficients(polynomial: Polynomial, variable: int) -> list[Polynomial]:
    """Of each power of one variable, from the lowest."""
    generator, coefficients = polynomial.context().gen(variable), []
    for _ in range(polynomial.degrees()[variable] + 1):
        polynomial, constant = divmod(polynomial, generator)
        coefficients.append(constant)
    return coefficients


def _product(first: Polynomial, second: Polynomial) -> Polynomial:
    if len(first) * len(second) > _MOST_TERMS**2 // 10 or len(both := first * second) > _MOST_TERMS:
        raise TooLargeError
    return both


class _Facts:
    """Some facts, and the signs that they give to single variables."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        distinct = {(str(f.polynomial), f.strict): f for f in facts if max(f.degrees) > 0}
        self.all = sorted(distinct.values(), key=lambda fact: -len(fact.polynomial))
        self._signs: dict[int, Sign] = {}
        for fact in self.all:
            if len(fact.polynomial) == 1 and sum(fact.degrees) == 1:
                variable, slope = fact.degrees.index(1), fact.polynomial.leading_coefficient()
                sign = sign_of_product([fact.sign, _sign_of(slope)])
                self._signs[variable] = self._signs.get(variable, UNKNOWN) & sign

    def evident_sign(self, polynomial: Polynomial) -> Sign:
        """The sign that shows term by term, or because a fact states it."""
        if polynomial.is_zero():
            return ZERO
        sign = sign_of_sum(itertools.starmap(self._of_term, polynomial.terms()))
        leading, degrees = polynomial.leading_coefficient(), polynomial.degrees()
        for fact in self.all if len(sign) > 1 else ():
            scale = fact.polynomial.leading_coefficient()
            if fact.degrees == degrees and fact.polynomial * leading == polynomial * scale:
                sign &= fact.sign if scale * leading > 0 else negated(fact.sign)
        return sign

    def _of_term(self, degrees: Sequence[Any], coefficient: fmpq) -> Sign:
        powers = ((self._signs.get(i, UNKNOWN), int(n)) for i, n in enumerate(degrees) if n)
        unsettled = (sign_of_power(sign, n) for sign, n in powers if sign != POSITIVE)
        return sign_of_product([_sign_of(coefficient), *unsettled])

    def ties(self, variable: int) -> int:
        """The length of the longest fact that bounds a variable."""
        return next((len(f.polynomial) for f in self.all if f.degrees[variable] == 1), 0)

    def without(self, variable: int) -> tuple[list[_Bound], list[_Bound], _Facts]:
        """The lower and upper bounds on a variable, and what is known of the others.

        Side condition of a bound: the fact is linear in the variable, with a slope of known sign.
        """
        rest = _Facts(fact for fact in self.all if fact.degrees[variable] == 0)
        lowers, uppers = [], []
        for fact in (fact for fact in self.all if fact.degrees[variable] == 1):
            offset, slope = _coefficients(fact.polynomial, variable)
            sign = rest.evident_sign(slope)
            if sign == POSITIVE:
                lowers.append(_Bound(-offset, slope, fact.strict))
            elif sign == NEGATIVE:
                uppers.append(_Bound(offset, -slope, fact.strict))
        lowers, uppers = _most_telling(lowers), _most_telling(uppers)
        gaps = [
            Fact(
                _product(high.numerator, low.denominator)
                - _product(low.numerator, high.denominator),
                low.strict or high.strict,
            )
            for low, high in itertools.product(lowers, uppers)
        ]
        return lowers, uppers, _Facts([*rest.all, *gaps]) if gaps else rest


def _or_none(bounds: list[_Bound]) -> Sequence[_Bound | None]:
    return bounds or (None,)


def _most_telling(bounds: list[_Bound]) -> list[_Bound]:
    """The longest few, which tie the variable to others, and the shortest, which is its sign."""
    return bounds if len(bounds) <= _MOST_BOUNDS + 1 else [*bounds[:_MOST_BOUNDS], bounds[-1]]


class _SignSearch:
    def __init__(self) -> None:
        self._steps_left = _SEARCH_STEPS

    def sign(self, polynomial: Polynomial, facts: _Facts) -> Sign:
        evident = facts.evident_sign(polynomial)
        if len(evident) <= 1 or self._steps_left <= 0:
            return evident
        self._steps_left -= 1
        if polynomial.total_degree() > _HIGHEST_DEGREE:
            return evident
        is_short = len(polynomial) <= _MOST_TERMS_FACTORED
        coefficient, factors = polynomial.factor() if is_short else (fmpq(1), [(polynomial, 1)])
        signs = [sign_of_power(self._eliminate(f, facts), int(power)) for f, power in factors]
        return evident & sign_of_product([_sign_of(coefficient), *signs])

    def _eliminate(self, polynomial: Polynomial, facts: _Facts) -> Sign:
        result = facts.evident_sign(polynomial)
        variables = [i for i, degree in enumerate(polynomial.degrees()) if degree > 0]
        # The variables that others bound go first, as they carry the most information.
        for variable in sorted(variables, key=lambda v: -facts.ties(v)):
            if len(result) <= 1 or self._steps_left <= 0:
                break
            lowers, uppers, rest = facts.without(variable)
            coefficients = _coefficients(polynomial, variable)
            if not (lowers or uppers):
                result &= _sign_by_sturm(coefficients, whole_line=True)
            for low, high in itertools.product(_or_none(lowers), _or_none(uppers)):
                if len(result) > 1 and (low or high) and self._steps_left > 0:
                    result &= self._between(coefficients, variable, low, high, rest)
            if len(result) > 1 and polynomial.degrees()[variable] == 2:
                result &= self._quadratic(coefficients, rest)
        return result

    def _between(
        self,
        coefficients: list[Polynomial],
        variable: int,
        low: _Bound | None,
        high: _Bound | None,
        facts: _Facts,
    ) -> Sign:
        t, first = coefficients[0].context().gen(variable), low or high
        assert first is not None
        if low and high:
            top = low.numerator * high.denominator + high.numerator * low.denominator * t
            bottom = low.denominator * high.denominator * (1 + t)
        else:
            top, bottom = first.numerator + (t if low else -t), first.denominator
        # Horner's rule for bottom^degree · p(top/bottom).
        mapped, scale = coefficients[-1], bottom
        for coefficient in reversed(coefficients[:-1]):
            mapped, scale = (
                _product(mapped, top) + _product(coefficient, scale),
                _product(scale, bottom),
            )
        in_t = [*_coefficients(mapped, variable), *[0 * t] * len(coefficients)][: len(coefficients)]
        signs: list[Sign] = []
        for coefficient in in_t:
            signs.append(self.sign(coefficient, facts))
            if (inside := sign_of_sum(signs)) == UNKNOWN:
                inside = _sign_by_sturm(in_t, whole_line=False)
                break
        # A bound that is not strict adds the value at its end of the interval: t = 0, or t = ∞.
        if not first.strict:
            inside |= signs[0]
        if low and high and not high.strict:
            inside |= signs[-1] if len(signs) == len(in_t) else facts.evident_sign(in_t[-1])
        return inside

    def _quadratic(self, coefficients: list[Polynomial], facts: _Facts) -> Sign:
        """Side conditions: the leading coefficient keeps its sign, and b² − 4ac ≤ 0."""
        c, b, a = coefficients
        leading = self.sign(a, facts)
        if leading not in (POSITIVE, NEGATIVE):
            return UNKNOWN
        margin = self.sign(4 * _product(a, c) - _product(b, b), facts)
        return sign_of_product([leading, margin | POSITIVE]) if margin <= NONNEGATIVE else UNKNOWN


def _sign_by_sturm(coefficients: list[Polynomial], *, whole_line: bool) -> Sign:
    """A polynomial in one variable has its leading sign, if it has no real or no positive root."""
    if not all(coefficient.is_constant() for coefficient in coefficients):
        return UNKNOWN
    numbers = [c.leading_coefficient() if not c.is_zero() else fmpq(0) for c in coefficients]
    single = fmpq_poly(
        numbers if whole_line else list(itertools.dropwhile(lambda c: c == 0, numbers))
    )
    if single.is_zero():
        return ZERO
    chain = [single, single.derivative()]
    while not chain[-1].is_zero():
        chain.append(-(chain[-2] % chain[-1]))
    at_infinity = [p.leading_coefficient() for p in chain[:-1]]
    at_start = [c * (-1) ** p.degree() if whole_line else p(0) for c, p in zip(at_infinity, chain)]
    has_root = _sign_changes(at_start) != _sign_changes(at_infinity)
    return UNKNOWN if has_root else _sign_of(at_infinity[0])


def _sign_changes(values: list[fmpq]) -> int:
    return sum(a * b < 0 for a, b in itertools.pairwise(filter(None, values)))
