"""A domain seen along one variable: an interval, for each value of the others."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.inequalities.continuity import is_analytic
from symgeo.symbolic.domains.domain import Domain


class End(NamedTuple):
    """An end of an interval. It may depend on the other symbols, or be infinite."""

    value: sp.Expr
    is_closed: bool = False


class Interval(NamedTuple):
    """The values of `x` between two ends, at each point of `others`."""

    x: sp.Symbol
    lower: End
    upper: End
    others: Domain

    def interior(self) -> Domain:
        """The open interval, as a domain in all the symbols."""
        margins = self.x - self.lower.value, self.upper.value - self.x
        whole = replace(self.others, symbols=(*self.others.symbols, self.x))
        return whole.restricted(m for m in margins if not m.has(sp.oo, -sp.oo))

    def inner_point(self) -> sp.Expr:
        """A point of the interior, wherever that is not empty."""
        lower, upper = self.lower.value, self.upper.value
        if lower.is_infinite:
            return sp.S.Zero if upper.is_infinite else upper - 1
        return lower + 1 if upper.is_infinite else (lower + upper) / 2

    def surrounds(self, point: sp.Expr) -> bool:
        """True only if a point is real and in the interior, for all values of the others."""
        return is_analytic(point, self.others) and all(
            end.value.is_infinite or self.others.is_positive(side * (point - end.value))
            for end, side in ((self.lower, 1), (self.upper, -1))
        )

    def halves(self, point: sp.Expr) -> tuple[Interval, Interval]:
        """The parts below and above a point, which is in neither."""
        return self._replace(upper=End(point)), self._replace(lower=End(point))


def interval_around(domain: Domain, symbol: sp.Symbol) -> Interval:
    """An interval that contains the domain, from the conditions that are affine in a symbol.

    Other conditions on the symbol are dropped, so the interval is connected even if the domain is
    not. Its variable is only real, as what is assumed of the symbol need not hold on all of it.
    """
    others = replace(
        domain,
        symbols=tuple(s for s in domain.symbols if s != symbol),
        conditions=tuple(c for c in domain.conditions if not c.has(symbol)),
        nonnegative=tuple(c for c in domain.nonnegative if not c.has(symbol)),
    )
    ends = {1: End(-sp.oo), -1: End(sp.oo)}
    for margin in (*domain.nonnegative, *domain.conditions):
        offset, term = margin.as_independent(symbol, as_Add=True)
        slope = term / symbol
        if not (slope.is_number and others.keeps_its_sign(slope) and is_analytic(offset, others)):
            continue
        side, value = 1 if others.is_positive(slope) else -1, -offset / slope
        is_closed = margin not in domain.conditions
        if symbol.is_integer and value.is_Integer and not is_closed:
            value, is_closed = value + side, True
        old = ends[side].value
        if old.is_infinite or others.is_nonnegative(side * (value - old)):
            ends[side] = End(value, is_closed)
    return Interval(sp.Symbol(symbol.name, real=True), ends[1], ends[-1], others)
