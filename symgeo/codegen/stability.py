"""Rewrites that keep a formula finite and accurate in floating point.

A sum of exponentials is written e^M Σ e^(x − M), with M its largest exponent. The factors e^M then
cancel against the rest of the product, or come out of the logarithm.
"""

from __future__ import annotations

import itertools
from functools import cache
from typing import NamedTuple

import sympy as sp

from symgeo.codegen.nodes import Less, Peak, call, fold, group
from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.sign_sets import NONNEGATIVE
from symgeo.symbolic.algebra.simplifier import HYPERBOLIC
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.algebra.vectors import Total, total
from symgeo.symbolic.geometry.potential import Potential

_MOST_PAIRED_LOGARITHMS = 8  # All pairs are tried, so a long sum is left as it is.


class Term(NamedTuple):
    """weight·exp(exponent), or scale times the total of that over the coordinates."""

    weight: sp.Expr
    exponent: sp.Expr
    scale: sp.Expr | None = None

    def added(self, value: sp.Expr) -> sp.Expr:
        """The term, with `value` in place of its exponential."""
        product = self.weight * value
        return product if self.scale is None else self.scale * total(product)


class Shifted(NamedTuple):
    """A sum of exponentials, as exp(peak) times `rest`."""

    peak: sp.Expr
    rest: sp.Expr
    logarithm: sp.Expr  # of `rest`
    exponentials: dict[sp.Expr, sp.Expr]  # exp(x − peak) for each exponent x


class Stabiliser:
    """Rewrites expressions in the coordinates of one potential."""

    def __init__(self, potential: Potential) -> None:
        self._space, self._domain = potential.space, potential.domain
        self._done: dict[sp.Expr, sp.Expr] = {}
        self._shifted: dict[sp.Expr, Shifted] = {}
        self.terms = cache(self._terms)

    def __call__(self, expr: sp.Expr) -> sp.Expr:
        if expr not in self._done:
            self._done[expr] = self._rewrite(expr)
        return self._done[expr]

    def _terms(self, expr: sp.Expr) -> list[Term] | None:
        """Split a sum in which the coordinates stand in some exponent."""
        if not (expr.is_Add or isinstance(expr, Total)):
            return None
        terms = []
        for term in sp.Add.make_args(expr):
            totals = [f for f in sp.Mul.make_args(term) if isinstance(f, Total) and f.has(sp.exp)]
            if len(totals) == 1 and not self._space.involves(term / totals[0]):
                terms.append(Term(*self._split(totals[0].args[0]), term / totals[0]))
            else:
                terms.append(Term(*self._split(term)))
        return terms if any(term.exponent != 0 for term in terms) else None

    def shift(self, expr: sp.Expr) -> Shifted:
        """Take the largest exponential out of a sum that `terms` can split."""
        if expr not in self._shifted:
            self._shifted[expr] = self._shift(self.terms(expr) or [])
        return self._shifted[expr]

    def _split(self, term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        factors = sp.Mul.make_args(term)
        growing = [f for f in factors if isinstance(f, sp.exp) and self._space.involves(f)]
        weight = sp.Mul(*(factor for factor in factors if factor not in growing))
        return weight, sp.Add(*(factor.args[0] for factor in growing))

    def _rewrite(self, expr: sp.Expr) -> sp.Expr:
        if isinstance(expr, HYPERBOLIC):
            return self(self._domain.algebra.normal(expr))
        if isinstance(expr, sp.log):
            return self._logarithm(expr.args[0])
        if expr.is_Mul or (expr.is_Pow and self.terms(expr.base)):
            return self._product(expr)
        if expr.is_Add and len(expr.args) == 2:
            constant, term = expr.as_coeff_Add()
            if constant != 0 and isinstance(-term / constant, sp.exp):
                return -constant * call("expm1", self((-term / constant).args[0]))
        if expr.is_Add and (merged := self._with_log_ratio(expr)) is not None:
            return merged
        return rebuild(expr, self)

    def _with_log_ratio(self, expr: sp.Add) -> sp.Expr | None:
        """Write log(b + r) − log(b) as log1p(r/b), where r >= 0, so that a small r is not lost."""
        logs = [
            (term, coefficient, rest.args[0])
            for term in expr.args
            for coefficient, rest in [self._space.split_off_constant(term)]
            if isinstance(rest, sp.log)
        ]
        pairs = itertools.permutations(logs, 2) if len(logs) <= _MOST_PAIRED_LOGARITHMS else ()
        constant = sp.Add(*(term for term in expr.args if not self._space.involves(term)))
        for (first, weight, larger), (second, opposite, smaller) in pairs:
            if weight != -opposite or self.terms(larger):
                continue
            # A factor may have left a logarithm as a constant: log(2b + r) − log(b) − log(2).
            for absorbed in dict.fromkeys([constant, sp.S.Zero]):
                scaled = sp.expand_mul(larger * sp.exp(absorbed / weight), deep=False)
                excess = scaled - smaller
                if (
                    set(sp.Add.make_args(scaled)) & set(sp.Add.make_args(smaller))
                    and self._domain.sign(excess) <= NONNEGATIVE
                    and self._domain.is_positive(smaller)
                ):
                    ratio = call("log1p", self(excess) / group(self(smaller)))
                    return self(weight) * ratio + self(expr - first - second - absorbed)
        return None

    def _logarithm(self, argument: sp.Expr) -> sp.Expr:
        if contains(argument, *HYPERBOLIC):
            return self(self._domain.algebra.normal(sp.log(argument)))
        if self.terms(argument):
            shifted = self.shift(argument)
            return group(shifted.peak + shifted.logarithm)
        if argument.is_Add and sp.S.One in argument.args:
            return call("log1p", self(argument - 1))
        return sp.log(self(argument), evaluate=False)

    def _product(self, expr: sp.Expr) -> sp.Expr:
        weight, exponent = self._split(expr)
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(weight)]
        sums = [(base, power) for base, power in powers if self.terms(base)]
        if not sums or (exponent == 0 and [power for _, power in sums] == [1]):
            return rebuild(expr, self)
        shifts = [(self.shift(base), power) for base, power in sums]
        others = (self(base**power) for base, power in powers if (base, power) not in sums)
        rests = (shifted.rest**power for shifted, power in shifts)
        return sp.Mul(*others, *rests, self._exponential(exponent, shifts))

    def _exponential(self, exponent: sp.Expr, shifts: list[tuple[Shifted, sp.Expr]]) -> sp.Expr:
        """exp(exponent + Σ power·peak), from exponentials already computed if it can be."""
        (first, power), *others = shifts
        if not others and power in (-1, -2, -3) and len(first.exponentials) <= 30:
            for chosen in itertools.combinations_with_replacement(first.exponentials, -power):
                if sp.Add(*chosen) == exponent:
                    return sp.Mul(*(first.exponentials[x] for x in chosen))
        value = self(exponent) + sp.Add(*(power * shifted.peak for shifted, power in shifts))
        return call("exp", value) if value != 0 else sp.S.One

    def _shift(self, terms: list[Term]) -> Shifted:
        peak, exponentials = self._peak(terms)
        terms = [term._replace(weight=self(term.weight)) for term in terms]

        def less_one(term: Term) -> sp.Expr:
            gap = self(term.exponent) - peak
            return call("expm1", gap) if gap != 0 else gap

        rest = sp.Add(*(term.added(exponentials[term.exponent]) for term in terms))
        may_vanish = all(t.scale is None for t in terms) and sum(t.weight for t in terms) == 0
        if may_vanish:
            rest = sp.Add(*(term.added(less_one(term)) for term in terms))
        units = [term for term in terms if term.weight == 1 and term.scale is None]
        if len(units) == len(terms) == 2 == len(exponentials):
            logarithm = call("log1p", call("minimum", *exponentials.values()))
        elif units:
            unit = min(units, key=lambda term: term.exponent != 0)
            others = (t.added(exponentials[t.exponent]) for t in terms if t is not unit)
            logarithm = call("log1p", less_one(unit) + group(sp.Add(*others)))
            if may_vanish:  # As 1 − e^−x does at a small x, where only `rest` keeps its digits.
                is_small = Less(group(rest), sp.S.Half)
                logarithm = call("where", is_small, call("log", group(rest)), logarithm)
        else:
            logarithm = call("log", rest)
        return Shifted(peak, group(rest), logarithm, exponentials)

    def _peak(self, terms: list[Term]) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
        plain = list(dict.fromkeys(term.exponent for term in terms if term.scale is None))
        spread = list(dict.fromkeys(term.exponent for term in terms if term.scale is not None))
        candidates = list(plain)
        for exponent in plain if len(plain) <= 4 else ():
            others = (other for other in candidates if other != exponent)
            if any(self._domain.sign(other - exponent) <= NONNEGATIVE for other in others):
                candidates.remove(exponent)
        if len(plain) == len(candidates) == 2 and not spread:
            # One of the two shifted exponentials is 1, so a single call gives both.
            a, b = map(self, plain)
            first_wins = Less(b, a)
            small = call("exp", call("where", first_wins, b - a, a - b))
            values = call("where", first_wins, 1, small), call("where", first_wins, small, 1)
            return call("where", first_wins, a, b), dict(zip(plain, values))
        contenders = [*map(self, candidates), *(Peak(self(x)) if x != 0 else x for x in spread)]
        peak = fold("maximum", contenders)
        gaps = {x: self(x) - peak for x in (*plain, *spread)}
        return peak, {x: call("exp", gap) if gap != 0 else sp.S.One for x, gap in gaps.items()}
