"""The sign of an expression on a domain, decided exactly or not at all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import sympy as sp

from symgeo.symbolic.algebra import Algebra
from symgeo.symbolic.polynomials import TooLargeError, expand
from symgeo.symbolic.positivity import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    UNKNOWN,
    ZERO,
    Fact,
    Sign,
    negated,
    polynomial_sign,
    sign_of_power,
    sign_of_product,
    sign_of_sum,
)
from symgeo.symbolic.rational import Field
from symgeo.symbolic.vectors import LENGTH, Total, varies

_SIGN_OF_ARGUMENT = (
    Total,
    sp.erf,
    sp.atan,
    sp.asin,
    sp.sinh,
    sp.tanh,
    sp.asinh,
    sp.atanh,
    sp.LambertW,
)
_ALWAYS_POSITIVE = (sp.exp, sp.cosh, sp.erfc, sp.acos)
_MAX_ATOMS = 40


class Signs:
    """Signs, and the simplifier that rests on them, where some expressions are positive."""

    def __init__(
        self,
        positive: Iterable[sp.Expr],
        values: Mapping[sp.Expr, sp.Expr],
        examples: Iterable[sp.Expr] = (),
    ) -> None:
        self._values = values
        self._positive = dict.fromkeys(positive)
        self._known: dict[sp.Expr, Sign] = {}
        self._polynomials: dict[sp.Expr, Sign] = {}
        self._facts = list(self._positive)
        self.algebra = Algebra(self.of_polynomial)
        self.algebra.learn([*examples, *(sp.log(fact, evaluate=False) for fact in self._positive)])
        self._facts = list(dict.fromkeys(map(self.algebra.normal, self._positive)))
        self._known.clear()
        self._polynomials.clear()

    def of(self, expr: sp.Expr) -> Sign:
        """The signs that an expression may have. Each entry of a vector has one of them."""
        if expr not in self._known:
            sign = self._known[expr] = self._evident(expr)
            if len(sign) > 1:
                coefficient, powers = self.algebra.factors(self.algebra.normal(expr))
                signs = [
                    sign_of_power(self.of_polynomial(base), int(exponent))
                    for base, exponent in powers.items()
                    if exponent.is_Integer
                ]
                sign &= sign_of_product([self._evident(coefficient), *signs])
            if len(sign) > 1 and (expr.is_Add or expr.is_Mul):
                combine = sign_of_sum if expr.is_Add else sign_of_product
                sign &= combine(map(self.of, expr.args))
            self._known[expr] = sign
        return self._known[expr]

    def of_polynomial(self, polynomial: sp.Expr) -> Sign:
        """The signs that a polynomial in normal atoms may have."""
        if polynomial not in self._polynomials:
            sign = self._polynomials[polynomial] = self._evident(polynomial)
            if len(sign) > 1:
                self._polynomials[polynomial] = sign & self._search(polynomial)
        return self._polynomials[polynomial]

    def _evident(self, expr: sp.Expr) -> Sign:
        """The sign that shows in the form of an expression."""
        if expr.is_Rational:
            return frozenset({int(sp.sign(expr))})
        if expr in self._positive or isinstance(expr, _ALWAYS_POSITIVE):
            return POSITIVE
        if expr.is_Symbol or expr.is_number or isinstance(expr, sp.Indexed):
            return _assumed(self._values.get(expr, expr))
        if expr.is_Add:
            return (
                NEGATIVE if -expr in self._positive else sign_of_sum(map(self._evident, expr.args))
            )
        if expr.is_Mul:
            return sign_of_product(map(self._evident, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return sign_of_power(self._evident(expr.base), int(expr.exp))
        if expr.is_Pow:
            return POSITIVE if self.of(expr.base) == POSITIVE else NONNEGATIVE
        if isinstance(expr, sp.log):
            return self.of(expr.args[0] - 1)
        if isinstance(expr, sp.Abs):
            return sign_of_power(self.of(expr.args[0]), 2)
        if isinstance(expr, _SIGN_OF_ARGUMENT):
            sign = self.of(expr.args[0])
            return UNKNOWN if {-1, 1} <= sign else sign
        if isinstance(expr, sp.polygamma) and expr.args[0].is_positive:
            alternating = POSITIVE if expr.args[0].is_odd else NEGATIVE
            return alternating if self.of(expr.args[1]) == POSITIVE else UNKNOWN
        return UNKNOWN

    def _search(self, polynomial: sp.Expr) -> Sign:
        symbols = set(polynomial.free_symbols)
        related: dict[sp.Expr, None] = {}
        for _ in range(3):
            related |= {fact: None for fact in self._facts if fact.free_symbols & symbols}
            symbols = symbols.union(*(fact.free_symbols for fact in related))
        try:
            atoms = Field([polynomial, *related]).atoms
            if len(atoms) > _MAX_ATOMS:
                return UNKNOWN
            claims = [(fact, POSITIVE) for fact in related]
            claims += [claim for atom in atoms for claim in self._about(*atom, varies(polynomial))]
            field = Field([polynomial, *(claim for claim, _ in claims)])
            facts = [
                Fact(_numerator(field, claim if sign <= NONNEGATIVE else -claim), 0 not in sign)
                for claim, sign in claims
                if sign <= NONNEGATIVE or sign <= NONPOSITIVE
            ]
            facts += [
                Fact(generator, True)
                for generator, (base, exponent) in zip(field.ring.gens, field.atoms)
                if self._evident(base**exponent) == POSITIVE
            ]
            return polynomial_sign(_numerator(field, polynomial), facts)
        except (TooLargeError, ZeroDivisionError):
            return UNKNOWN

    def _about(
        self, base: sp.Expr, exponent: sp.Expr, entrywise: bool
    ) -> Iterator[tuple[sp.Expr, Sign]]:
        """What is known of one atom, as expressions with their signs."""
        atom = base**exponent
        yield atom, self._evident(atom)
        if atom in self._values:
            yield atom - self._values[atom], NONNEGATIVE
            yield atom - self._values[atom], NONPOSITIVE
        elif atom == LENGTH:
            yield atom - 1, NONNEGATIVE
        elif atom.is_number:
            centre = sp.Rational(atom.evalf(30))
            yield atom - centre + abs(centre) / 10**20, POSITIVE
            yield atom - centre - abs(centre) / 10**20, NEGATIVE
        elif base == sp.E:
            yield atom - 1, self.of(exponent)
            yield atom - 1 - self.algebra.normal(exponent), NONNEGATIVE
        elif isinstance(atom, sp.log):
            yield atom.args[0] - 1 - atom, NONNEGATIVE
            yield atom - 1 + 1 / atom.args[0], NONNEGATIVE
        elif isinstance(atom, Total) and entrywise and self.of(atom.args[0]) <= NONNEGATIVE:
            yield atom - atom.args[0], NONNEGATIVE
        elif isinstance(atom, sp.sin | sp.cos | sp.erf):
            yield 1 - atom, NONNEGATIVE
            yield 1 + atom, NONNEGATIVE
        elif exponent != 1 and self.of(base) == POSITIVE:
            yield atom - 1, sign_of_product([self.of(base - 1), self.of(exponent)])


def _numerator(field: Field, expr: sp.Expr) -> sp.Expr:
    """A polynomial with the sign of an expression: dividing and multiplying agree in sign."""
    coefficient, factors = field.convert(expr)
    powers = {f: power if power > 0 else 2 - power % 2 for f, power in factors.items()}
    for generator, (base, exponent) in zip(field.ring.gens, field.atoms):
        if (base**exponent).is_positive and len(powers) > 1:
            powers.pop(generator, None)
    return expand(field.ring(coefficient), powers)


def _assumed(value: sp.Expr) -> Sign:
    sign = UNKNOWN
    for holds, allowed in (
        (value.is_nonnegative, NONNEGATIVE),
        (value.is_nonpositive, negated(NONNEGATIVE)),
        (value.is_nonzero, UNKNOWN - ZERO),
    ):
        if holds:
            sign &= allowed
    return sign
