"""Power series in α about 0, by rules that keep each step analytic in α and θ together.

A limit taken piece by piece can be wrong: −α log Σ exp(−θ/α) tends to the least θ, though each of
its exponentials tends to 0 or ∞. Here such a formula simply has no series.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import sympy as sp

from symgeo.symbolic.algebra.vectors import Total, total
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import needs_of_call

# Each division by α uses up one term. Few formulas divide more than twice.
_TERMS = 4


class NoSeries(Exception):
    """The rules do not show that a formula is α to some power times an analytic function."""


class Series(NamedTuple):
    """α^order (terms[0] + terms[1] α + …), where all that is left out is of higher order."""

    order: int
    terms: tuple[sp.Expr, ...]

    def coefficient(self, power: int) -> sp.Expr:
        """Of α^power."""
        return self.terms[power - self.order] if power >= self.order else sp.S.Zero

    @property
    def precision(self) -> int:
        """The first power whose coefficient is not known."""
        return self.order + len(self.terms)


class Expansion:
    """Expands formulas in a symbol, on a domain of the other symbols."""

    def __init__(self, alpha: sp.Symbol, domain: Domain) -> None:
        self._alpha, self._domain = alpha, domain

    def value_at_zero(self, expr: sp.Expr) -> sp.Expr:
        """The limit. Side condition: no negative power is left."""
        return self._analytic(self._series(expr)).coefficient(0)

    def leading(self, expr: sp.Expr) -> tuple[int, sp.Expr]:
        """The first power of α whose coefficient does not reduce to 0, and that coefficient."""
        series = self._series(expr)
        if not series.terms:
            raise NoSeries
        return series.order, series.terms[0]

    def _series(self, expr: sp.Expr) -> Series:
        zeros = (sp.S.Zero,) * (_TERMS - 1)
        if not expr.has(self._alpha):
            return self._trimmed(0, [expr, *zeros])
        if expr == self._alpha:
            return Series(1, (sp.S.One, *zeros))
        if expr.is_Pow and not expr.exp.is_Integer:
            return self._series(
                sp.exp(expr.exp * sp.log(expr.base, evaluate=False), evaluate=False)
            )
        parts = [self._series(argument) for argument in expr.args]
        if expr.is_Add:
            return self._sum(parts)
        if expr.is_Mul:
            return self._product(parts)
        if expr.is_Pow:
            return self._power(parts[0], int(expr.exp))
        if isinstance(expr, Total):
            return self._trimmed(parts[0].order, list(map(total, parts[0].terms)))
        return self._function(expr.func, parts[0])

    def _trimmed(self, order: int, terms: list[sp.Expr]) -> Series:
        reduced = list(map(self._domain.algebra.factor, terms))
        kept = tuple(itertools.dropwhile(lambda term: term == 0, reduced))
        return Series(order + len(reduced) - len(kept), kept)

    def _sum(self, parts: list[Series]) -> Series:
        powers = range(min(part.order for part in parts), min(part.precision for part in parts))
        terms = [sp.Add(*(part.coefficient(power) for part in parts)) for power in powers]
        return self._trimmed(powers.start, terms)

    def _product(self, parts: list[Series]) -> Series:
        order, terms = parts[0]
        for part in parts[1:]:
            count = min(len(terms), len(part.terms))
            products = ((terms[i] * part.terms[k - i] for i in range(k + 1)) for k in range(count))
            order, terms = order + part.order, tuple(sp.Add(*each) for each in products)
        return self._trimmed(order, list(terms))

    def _power(self, base: Series, exponent: int) -> Series:
        """Side condition of a negative power: the leading coefficient is nowhere zero."""
        if not base.terms or (exponent < 0 and not self._domain.keeps_its_sign(base.terms[0])):
            raise NoSeries
        x = sp.Dummy(real=True)
        unit = self._composed(x**exponent, x, Series(0, base.terms))
        return Series(base.order * exponent + unit.order, unit.terms)

    def _function(self, function: type[sp.Function], argument: Series) -> Series:
        """Side conditions: the argument has a limit, at which the function is smooth."""
        start = self._analytic(argument).coefficient(0)
        if not all(
            self._domain.is_positive(need.margin) for need in needs_of_call(function, [start])
        ):
            raise NoSeries
        x = sp.Dummy(real=True)
        return self._composed(function(x), x, argument)

    def _composed(self, outer: sp.Expr, x: sp.Symbol, inner: Series) -> Series:
        """Taylor's formula about the inner series' value at 0."""
        count = min(inner.precision, _TERMS + 1)
        start, step = inner.coefficient(0), [sp.S.Zero, *map(inner.coefficient, range(1, count))]
        terms, power = [sp.S.Zero] * count, [sp.S.One] + [sp.S.Zero] * (count - 1)
        for n in range(count):
            weight = outer.diff(x, n).xreplace({x: start}) / math.factorial(n)
            terms = [term + weight * part for term, part in zip(terms, power)]
            power = [sp.Add(*(power[i] * step[k - i] for i in range(k + 1))) for k in range(count)]
        return self._trimmed(0, terms)

    @staticmethod
    def _analytic(series: Series) -> Series:
        if series.order < 0 or series.precision < 1:
            raise NoSeries
        return series
