"""Exact arithmetic on expressions, as factored rational functions of their atoms.

Work is bounded by counting terms, never by a clock, so results are the same on every machine.
Relations between atoms that are not modelled can hide a zero, but can never invent one.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import sympy as sp
from sympy.polys.rings import PolyElement

from symgeo.symbolic.algebra.polynomials import (
    MAX_DEGREE,
    Factored,
    TooLargeError,
    expand,
    ring_of,
    split,
)
from symgeo.symbolic.algebra.traversal import symbols_of

_MAX_ROOT = 12
_MOST_TERMS, _MOST_TERMS_WRITTEN = 5000, 250
# Each monomial has a degree for every generator, so the work grows with the square of their number.
_MAX_GENERATORS = 1100
# Bringing n terms over n different denominators takes n² products.
_MAX_FACTORS_CLEARED = 2500
# A sum of more terms than this, each with a symbol of its own, is long.
_LONG_SUM = 24
# sympy raises a number to a rational power exactly, in one step that nothing can interrupt.
_MAX_EXPONENT_OF_A_NUMBER = 100_000

Powers = dict[sp.Expr, sp.Expr]
"""A product, as the exponent of each base. `exp(x)` has the base E."""


def merged(*parts: Iterable[tuple[sp.Expr, sp.Expr]]) -> Powers:
    """The table of some powers. A base that comes twice has its exponents added."""
    powers: Powers = {}
    for base, exponent in itertools.chain(*parts):
        powers[base] = powers.get(base, sp.S.Zero) + exponent
    return powers


def product(powers: Powers) -> sp.Expr:
    """Multiply out a table of powers."""
    for base, exponent in powers.items():
        raises_a_number = exponent.is_Rational and abs(base.as_coeff_Mul()[0]) != 1
        if raises_a_number and max(abs(exponent.p), exponent.q) > _MAX_EXPONENT_OF_A_NUMBER:
            raise TooLargeError
    return sp.Mul(*(base**exponent for base, exponent in powers.items()))


def factorize(expr: sp.Expr, most_terms: int = _MOST_TERMS) -> tuple[sp.Rational, Powers]:
    """Cancel and factor. The coefficient is 0 if the expression vanishes identically.

    `most_terms` bounds each polynomial that is met on the way.
    """
    field = AtomRing([expr], most_terms)
    coefficient, factors = field.convert(expr)
    # Writing out a polynomial costs far more than finding it, and a long one simplifies nothing.
    if sum(map(len, factors)) > _MOST_TERMS_WRITTEN + 2 * len(field.atoms):
        raise TooLargeError
    powers: Powers = defaultdict(lambda: sp.S.Zero)
    for polynomial, multiplicity in factors.items():
        if polynomial.is_generator:
            base, exponent = field.atoms[field.ring.gens.index(polynomial)]
        else:
            base, exponent = field.expression(polynomial), sp.S.One
        powers[base] += exponent * multiplicity
    return sp.QQ.to_sympy(coefficient), dict(powers)


class AtomRing:
    """A polynomial ring with a generator for each atom of some expressions."""

    def __init__(self, exprs: Iterable[sp.Expr], most_terms: int = _MOST_TERMS) -> None:
        exprs, self._most_terms = list(exprs), most_terms
        self._whole = _sums_kept_whole(exprs)
        multiples: dict[tuple[sp.Expr, sp.Expr], set[sp.Rational]] = defaultdict(set)
        seen: set[sp.Expr] = set()
        for expr in exprs:
            for base, exponent in self._leaves(expr, seen):
                for unit, multiple in _exponent_parts(exponent):
                    multiples[base, unit].add(multiple)
        if len(multiples) > _MAX_GENERATORS:
            raise TooLargeError
        self._steps = {
            key: _choose_steps(key[1], found, self._is_compound(key[0]))
            for key, found in multiples.items()
        }
        self.atoms: list[tuple[sp.Expr, sp.Expr]] = [
            (base, unit * step) for (base, unit), steps in self._steps.items() for step in steps
        ]
        self.ring = ring_of(len(self.atoms))
        self._generators = dict(zip(self.atoms, self.ring.gens))
        self._roots = {
            generator: (base, exponent.q)
            for (base, exponent), generator in self._generators.items()
            if self._is_compound(base) and exponent.is_Rational and exponent.p == 1
        }
        self._converted: dict[sp.Expr, Factored] = {}

    def convert(self, expr: sp.Expr) -> Factored:
        """Write an expression in the generators."""
        if expr not in self._converted:
            self._converted[expr] = self._convert(expr)
        return self._converted[expr]

    def expression(self, polynomial: PolyElement) -> sp.Expr:
        """Write a polynomial in the atoms again."""
        terms = []
        for degrees, coefficient in polynomial.items():
            powers: Powers = defaultdict(lambda: sp.S.Zero)
            for (base, exponent), degree in zip(self.atoms, degrees):
                if degree:
                    powers[base] += exponent * degree
            terms.append(sp.QQ.to_sympy(coefficient) * product(powers))
        return sp.Add(*terms)

    def _convert(self, expr: sp.Expr) -> Factored:
        if expr.is_Rational:
            return Factored(sp.QQ(expr.p, expr.q), {})
        if expr.is_Add and expr not in self._whole:
            return self._add([self.convert(term) for term in expr.args])
        if expr.is_Mul:
            return self._multiply((self.convert(factor), 1) for factor in expr.args)
        if expr.is_Pow and expr.exp.is_Integer:
            return self._multiply([(self.convert(expr.base), int(expr.exp))])
        return self._multiply(
            part for base, exponent in _atom_powers(expr) for part in self._power(base, exponent)
        )

    def _is_compound(self, base: sp.Expr) -> bool:
        return _is_compound(base) and base not in self._whole

    def _leaves(self, expr: sp.Expr, seen: set[sp.Expr]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        if expr.is_Rational or expr in seen:
            return
        seen.add(expr)
        if _is_arithmetic(expr) and expr not in self._whole:
            for argument in expr.args:
                yield from self._leaves(argument, seen)
            return
        for base, exponent in _atom_powers(expr):
            yield base, exponent
            if self._is_compound(base):
                yield from self._leaves(base, seen)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Iterator[tuple[Factored, int]]:
        for unit, multiple in _exponent_parts(exponent):
            steps = self._steps[base, unit]
            expressed = _express(multiple, steps, unit == 1 and self._is_compound(base))
            if expressed is None or abs(expressed[1]) > _MAX_EXPONENT_OF_A_NUMBER:
                raise TooLargeError
            counts, whole = expressed
            for step, count in counts.items():
                yield Factored(sp.QQ.one, {self._generators[base, unit * step]: 1}), count
            if whole:
                yield self.convert(base), whole

    def _multiply(self, parts: Iterable[tuple[Factored, int]]) -> Factored:
        coefficient = sp.QQ.one
        factors: dict[PolyElement, int] = defaultdict(int)
        for part, power in parts:
            coefficient *= part.coefficient**power
            for polynomial, multiplicity in part.factors.items():
                factors[polynomial] += multiplicity * power
        for root, (base, order) in self._roots.items():
            whole, rest = divmod(factors.get(root, 0), order)
            if whole:
                reduced = Factored(coefficient, {**factors, root: rest})
                return self._multiply([(reduced, 1), (self.convert(base), whole)])
        return Factored(coefficient, {f: m for f, m in factors.items() if m and coefficient})

    def _add(self, terms: list[Factored]) -> Factored:
        terms = [term for term in terms if term.coefficient]
        powers: dict[PolyElement, list[int]] = defaultdict(list)
        for term in terms:
            for factor, power in term.factors.items():
                powers[factor].append(power)
        lowest = {f: min(p) if len(p) == len(terms) else min(0, *p) for f, p in powers.items()}
        common = {factor: power for factor, power in lowest.items() if power}
        if len(common) * len(terms) > _MAX_FACTORS_CLEARED:
            raise TooLargeError
        added = self.ring.zero
        for term in terms:
            left = {f: term.factors.get(f, 0) - common.get(f, 0) for f in term.factors | common}
            added += expand(self.ring(term.coefficient), left)
            if len(added) > self._most_terms:
                raise TooLargeError
        denominators = [f for f, power in common.items() if power < 0 and not f.is_generator]
        parts = [self._reduce(added, denominators), Factored(sp.QQ.one, common)]
        return self._multiply((part, 1) for part in parts)

    def _reduce(self, polynomial: PolyElement, divisors: list[PolyElement]) -> Factored:
        """Replace whole powers of roots by their radicands, then factor."""
        for root, (_, order) in self._roots.items():
            if (degree := polynomial.degree(root)) >= order:
                pieces = [
                    [(split(polynomial.coeff_wrt(root, k)), 1), (Factored(sp.QQ.one, {root: 1}), k)]
                    for k in range(degree + 1)
                ]
                return self._add([self._multiply(piece) for piece in pieces])
        return split(polynomial, divisors)


def _is_compound(base: sp.Expr) -> bool:
    """Whole powers of such a base are polynomials in other generators."""
    return bool(base.is_Add or base.is_Mul or base.is_Rational or base.is_Pow)


def _atom_powers(expr: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    base, exponent = (expr.base, expr.exp) if expr.is_Pow else expr.as_base_exp()
    if isinstance(base, sp.Abs) and _is_compound(square := base.args[0] ** 2):
        return [(square, exponent / 2)]  # so that |x|² and x² are seen to be equal
    if base.is_Rational and base > 0:
        return [(sp.Integer(p), exponent * n) for p, n in sp.factorrat(base, limit=1000).items()]
    return [(base, exponent)]


def _is_arithmetic(expr: sp.Expr) -> bool:
    return bool(expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer))


def _is_long_sum(expr: sp.Expr) -> bool:
    return expr.is_Add and len(expr.args) > _LONG_SUM and len(symbols_of(expr)) > _LONG_SUM


def _sums_kept_whole(exprs: list[sp.Expr]) -> set[sp.Expr]:
    """The long sums inside some short formulas. Each is one atom, as a sum over a vector is.

    Otherwise each entry of a gradient would cost as much as the whole potential.
    """
    found: set[sp.Expr] = set()
    seen, waiting = set(), list(exprs)
    if any(map(_is_long_sum, exprs)):
        return found
    while waiting:
        if (expr := waiting.pop()) not in seen and len(symbols_of(expr)) > _LONG_SUM:
            seen.add(expr)
            if _is_long_sum(expr):
                found.add(expr)
            elif _is_arithmetic(expr) or expr.is_Pow:
                waiting += expr.args
    return found


@lru_cache(maxsize=4096)
def _exponent_parts(exponent: sp.Expr) -> tuple[tuple[sp.Expr, sp.Rational], ...]:
    """Write an exponent as rational multiples of units: r/(r - 1) is 1 + 1/(r - 1)."""
    if exponent.is_Rational:
        return ((sp.S.One, exponent),)
    if sp.count_ops(exponent) < 30 and all(abs(n.exp) < 5 for n in _whole_powers(exponent)):
        divides = any(power.exp < 0 and power.base.is_Add for power in _whole_powers(exponent))
        if divides and len(exponent.free_symbols) == 1 and exponent.is_rational_function():
            terms = sp.Add.make_args(sp.apart(exponent, *exponent.free_symbols))
            exponent = sp.Add(*map(sp.factor, terms))
        else:
            exponent = exponent.expand(power_exp=False, power_base=False, log=False)
    terms = (term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(exponent))
    return tuple((unit, multiple) for multiple, unit in terms)


def _whole_powers(expr: sp.Expr) -> list[sp.Pow]:
    return [power for power in expr.atoms(sp.Pow) if power.exp.is_Integer]


def _choose_steps(
    unit: sp.Expr, multiples: set[sp.Rational], is_compound: bool
) -> list[sp.Rational]:
    """Choose few exponents whose small multiples make up all the exponents of one base."""
    order = math.lcm(*(multiple.q for multiple in multiples))
    compound = unit == 1 and is_compound
    if unit == 1 and order <= _MAX_ROOT:
        return [] if compound and order == 1 else [sp.Rational(1, order)]
    step = sp.Rational(math.gcd(*(multiple.p for multiple in multiples)), order)
    if unit != 1 and max(map(abs, multiples)) <= MAX_DEGREE * step:
        return [step]
    steps = [sp.S.One] if unit == 1 and not compound else []
    for multiple in sorted(multiples, key=lambda value: (abs(value), value)):
        if _express(multiple, steps, compound) is None:
            steps.append(abs(multiple))
    return steps


def _express(
    multiple: sp.Rational, steps: list[sp.Rational], compound: bool
) -> tuple[dict[sp.Rational, int], int] | None:
    """Count the steps in an exponent, and the whole powers of a compound base that are left."""
    if compound and multiple.is_Integer:
        return {}, int(multiple)
    for step in steps:
        count = multiple / step
        if count.is_Integer and (step.p == 1 or abs(count) <= MAX_DEGREE):
            return {step: int(count)}, 0
    if compound or 1 in steps:
        for step in steps:
            for small in (1, -1, 2, -2, 3, -3, 4, -4):
                if (whole := multiple - small * step).is_Integer:
                    if compound:
                        return {step: small}, int(whole)
                    return {step: small, sp.S.One: int(whole)}, 0
    return None
