"""The sign of an expression on a domain, decided exactly or not at all.

A sign is a set that holds every value which sign(x) takes at the points where x is real and finite.
For a vector it covers all the entries. A fact about a vector is a fact about any one entry, so it
may be used beside facts about scalars.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import sympy as sp

from symgeo.symbolic.algebra.polynomials import TooLargeError, expand, in_flint
from symgeo.symbolic.algebra.rational import AtomRing
from symgeo.symbolic.algebra.rewriting import may_be_whole, size
from symgeo.symbolic.algebra.sign_sets import (
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    UNKNOWN,
    ZERO,
    Sign,
    negated,
    sign_of_power,
    sign_of_product,
    sign_of_sum,
)
from symgeo.symbolic.algebra.simplifier import Algebra
from symgeo.symbolic.algebra.traversal import contains, symbols_of
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total, spell_out, total, varies
from symgeo.symbolic.domains.elementary_bounds import (
    Known,
    bounds_of,
    sign_of_function,
    sign_of_number,
)
from symgeo.symbolic.domains.positivity import Fact, polynomial_sign
from symgeo.symbolic.domains.sign_memory import Answers

_MAX_ATOMS, _LONGEST = 40, 1500
# Facts are gathered that share a symbol with the question, or with such a fact, and so on.
_LINKS_FOLLOWED = 3
_RADIUS_SCALE = 100  # An irrational radius is rounded up to two decimals.


class Signs:
    """Signs, and the simplifier that rests on them.

    Args:
        stated: Expressions, each with the sign that the domain gives it.
        values: The symbols that stand for known numbers or vectors.
        examples: Formulas whose way of writing sums the simplifier keeps.
        smooth: Whether the argument of every root is positive.
        changes_sign: Tells that an expression is seen to take both signs. That only saves a search.
    """

    def __init__(
        self,
        stated: Mapping[sp.Expr, Sign],
        values: Mapping[sp.Expr, Any],
        examples: Iterable[sp.Expr] = (),
        smooth: bool = True,
        changes_sign: Callable[[sp.Expr], bool] = lambda expr: False,
    ) -> None:
        self._vectors = {s: v for s, v in values.items() if isinstance(s, Entry)}
        self._values = {s: v for s, v in values.items() if s not in self._vectors}
        self._changes_sign, self._stated = changes_sign, dict(stated)
        self._set_facts(stated.items())
        self.algebra = Algebra(self.of_polynomial, smooth)
        written = (sp.log(x, evaluate=False) for x, sign in stated.items() if sign == POSITIVE)
        self.algebra.learn([*examples, *written])
        self._set_facts([fact for item in stated.items() for fact in self._consequences(*item)])

    def of(self, expr: sp.Expr) -> Sign:
        """The signs that an expression may have."""
        return self._answers.get(self._in_factors, expr)

    def of_polynomial(self, polynomial: sp.Expr) -> Sign:
        """The signs that a polynomial in normal atoms may have."""
        return self._answers.get(self._by_search, polynomial)

    def _evident(self, expr: sp.Expr) -> Sign:
        """The sign that shows in the form of an expression."""
        if expr.is_Rational:
            return sign_of_number(expr)
        return self._answers.get(self._stated_or_by_form, expr)

    def _in_factors(self, expr: sp.Expr) -> Iterator[Sign]:
        yield self._evident(expr)
        coefficient, powers = self.algebra.factors(self.algebra.normal(expr))
        signs = [self._of_power(b, e, self.of_polynomial(b)) for b, e in powers.items()]
        yield sign_of_product([self._evident(coefficient), *signs])
        if expr.is_Add or expr.is_Mul:
            yield (sign_of_sum if expr.is_Add else sign_of_product)(map(self.of, expr.args))
        if (
            expr.is_Add
            and any(map(_is_half_power, expr.atoms(sp.Pow)))
            and self._is_worth_a_search(expr)
        ):
            yield self._by_squaring(expr)
        if expr.is_Pow:
            yield self._of_power(expr.base, expr.exp, self.of(expr.base))

    def _by_search(self, polynomial: sp.Expr) -> Iterator[Sign]:
        yield self._evident(polynomial)
        if self._is_worth_a_search(polynomial):
            yield self._search(polynomial)
            yield self._by_squaring(polynomial)
            yield self._by_entries(polynomial)

    def _is_worth_a_search(self, expr: sp.Expr) -> bool:
        is_short = size(expr) <= _LONGEST and len(symbols_of(expr)) <= _MAX_ATOMS
        return is_short and not self._changes_sign(expr)

    def _stated_or_by_form(self, expr: sp.Expr) -> Iterator[Sign]:
        yield self._stated.get(expr, UNKNOWN)
        if expr.is_Add or expr.is_Symbol:
            yield negated(self._stated.get(-expr, UNKNOWN))
        yield self._by_form(expr)

    def _set_facts(self, facts: Iterable[tuple[sp.Expr, Sign]]) -> None:
        self._facts: dict[sp.Symbol, dict[Known, None]] = defaultdict(dict)
        for expr, sign in facts:
            self._stated[expr] = self._stated.get(expr, UNKNOWN) & sign
            for symbol in symbols_of(expr):
                self._facts[symbol][Known(expr, sign)] = None
        self._answers = Answers()

    def _consequences(self, condition: sp.Expr, sign: Sign) -> Iterator[Known]:
        """A stated condition in normal form, and what plainly follows from it."""
        normal = self.algebra.normal(condition)
        yield Known(normal, sign)
        if normal.is_Symbol:
            return
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(normal)]
        if sign == POSITIVE and all(rest.is_integer for _, rest in terms):
            # A positive whole number is at least 1.
            yield Known(normal * math.lcm(*(c.q for c, _ in terms)) - 1, NONNEGATIVE)
        if varies(normal) and normal.is_Add and normal.is_polynomial(*normal.atoms(Entry)):
            yield Known(self.algebra.normal(total(normal)), sign)
        yield from self._box(normal, sign)
        coefficient, powers = self.algebra.factors(normal)
        if list(powers.values()) == [1]:
            return
        signs = {b: self._of_power(b, e, self._evident(b)) for b, e in powers.items()}
        # Side condition: the other factors keep a sign, and unless the product is positive they
        # are nowhere zero. Then an odd power has the sign that is left.
        usable = (NONNEGATIVE, NONPOSITIVE) if sign == POSITIVE else (POSITIVE, negated(POSITIVE))
        unsettled = [b for b in powers if not any(signs[b] <= allowed for allowed in usable)]
        if len(unsettled) == 1 and powers[unsettled[0]].is_odd:
            others = (signs[base] & NONZERO for base in powers if base != unsettled[0])
            yield Known(unsettled[0], sign_of_product([sign, self._evident(coefficient), *others]))

    def _box(self, margin: sp.Expr, sign: Sign) -> Iterator[Known]:
        """From c − a u² − … ≥ 0, bounds on u that are linear, as the search needs.

        Side conditions: the power is even, and each of the other terms is nowhere positive.
        """
        constant, rest = margin.as_coeff_Add()
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(-rest)]
        if not (constant > 0 and all(a > 0 and self._evident(x) <= NONNEGATIVE for a, x in terms)):
            return
        for a, part in terms:
            base, exponent = (part.args[0] if isinstance(part, Total) else part).as_base_exp()
            if exponent.is_Integer and exponent.is_even and exponent > 0:
                scaled = int(sp.ceiling(constant / a * _RADIUS_SCALE**exponent))
                root, is_exact = sp.integer_nthroot(scaled, int(exponent))
                radius = sp.Rational(root + (not is_exact), _RADIUS_SCALE)
                yield from (Known(radius + side * base, sign) for side in (-1, 1))

    def _by_form(self, expr: sp.Expr) -> Sign:
        symbols = symbols_of(expr)
        if symbols & self._vectors.keys() and symbols <= {*self._vectors, *self._values, LENGTH}:
            entries = spell_out(expr, self._vectors, int(self._values[LENGTH]))
            return frozenset().union(*map(self.of, entries))
        if expr.is_Symbol or isinstance(expr, sp.Indexed):
            return _assumed(self._values.get(expr, expr))
        if expr.is_number:
            return sign_of_number(expr)
        if expr.is_Add:
            return sign_of_sum(map(self._evident, expr.args))
        if expr.is_Mul:
            return sign_of_product(map(self._evident, expr.args))
        if expr.is_Pow:
            base_sign = self._evident if expr.exp.is_Integer else self.of
            return self._of_power(expr.base, expr.exp, base_sign(expr.base))
        return sign_of_function(expr, self.of)

    def _of_power(self, base: sp.Expr, exponent: sp.Expr, base_sign: Sign) -> Sign:
        if exponent.is_Integer:
            return sign_of_power(base_sign, int(exponent))
        if base_sign == POSITIVE or base is sp.E:
            return POSITIVE
        if not may_be_whole(exponent):
            # It is real, so its base is not negative. A root of a square is an absolute value.
            never_zero = 0 not in base_sign or exponent.is_negative
            return POSITIVE if never_zero else NONNEGATIVE
        # 0^0 is 1, so a base that may be zero allows that too.
        either = base_sign | POSITIVE | (negated(base_sign) if -1 in base_sign else POSITIVE)
        if exponent.is_even:
            return either & NONNEGATIVE
        return base_sign if exponent.is_odd else either

    def _related(self, polynomial: sp.Expr) -> list[Known]:
        symbols = set(symbols_of(polynomial))
        if contains(polynomial, Total):
            symbols.add(LENGTH)
        related: dict[Known, None] = {}
        for _ in range(_LINKS_FOLLOWED):
            for symbol in sorted(symbols, key=str):
                related |= self._facts.get(symbol, {})
            symbols = symbols.union(*(symbols_of(fact.expr) for fact in related))
            if len(symbols) > _MAX_ATOMS:
                break
        return list(related)

    def _search(self, polynomial: sp.Expr) -> Sign:
        """Treat each atom as a variable, about which only some polynomial facts are known."""
        related = self._related(polynomial)
        # Fewer facts may settle what all of them together are too many for.
        own = [fact for fact in related if symbols_of(fact.expr) <= symbols_of(polynomial)]
        for facts in related, own:
            with suppress(TooLargeError, ZeroDivisionError):
                atoms = AtomRing([polynomial, *(fact.expr for fact in facts)]).atoms
                if len(atoms) <= _MAX_ATOMS:
                    about = [k for atom in atoms for k in self._about(*atom, varies(polynomial))]
                    return self._polynomial_sign(polynomial, [*facts, *about])
        return UNKNOWN

    def _by_squaring(self, polynomial: sp.Expr) -> Sign:
        """a + b√r has the sign of the part with the larger square, or of both if they agree."""
        terms = sp.Add.make_args(polynomial)
        halves = [{x.base for x in sp.Mul.make_args(term) if _is_half_power(x)} for term in terms]
        if len(terms) == 1 or not any(halves):
            return UNKNOWN
        radicand = min(set().union(*halves), key=sp.default_sort_key)
        root = sp.sqrt(radicand)
        with_root = sp.Add(*(term / root for term, own in zip(terms, halves) if radicand in own))
        plain = sp.Add(*(term for term, own in zip(terms, halves) if radicand not in own))
        if plain.has(root) or with_root.has(root):
            return UNKNOWN
        signs = self.of(plain), sign_of_product([self.of(with_root), self._evident(root)])
        if all(len(sign) == 3 for sign in signs):
            return UNKNOWN
        larger = self.of(plain**2 - with_root**2 * radicand)
        for side, sign in zip((NONNEGATIVE, NONPOSITIVE), signs):
            if larger <= side:
                return (sign & NONZERO) | (larger & ZERO)
        return sign_of_sum(signs)

    def _by_entries(self, polynomial: sp.Expr) -> Sign:
        """a Σf + b Σg + c is the sum of the entries a f + b g + c/d, and has a sign if they do.

        Side condition: a, b and c are scalars.
        """
        if varies(polynomial) or not (polynomial.is_Add and contains(polynomial, Total)):
            return UNKNOWN
        entries = []
        for term in polynomial.args:
            node = next((x for x in sp.Mul.make_args(term) if isinstance(x, Total)), None)
            entries.append(term / LENGTH if node is None else term / node * node.args[0])
        entry = sp.Add(*entries)
        return sign_of_function(Total(entry), self.of) if varies(entry) else UNKNOWN

    def _polynomial_sign(self, polynomial: sp.Expr, known: list[Known]) -> Sign:
        known = [k for k in known if k.sign <= NONNEGATIVE or k.sign <= NONPOSITIVE]
        field = AtomRing([polynomial, *(expr for expr, _ in known)])
        facts = [
            Fact(direction * _numerator(field, expr), 0 not in sign)
            for expr, sign in known
            for direction, side in ((1, NONNEGATIVE), (-1, NONPOSITIVE))
            if sign <= side
        ]
        facts += [
            Fact(in_flint(generator), True)
            for generator, (base, exponent) in zip(field.ring.gens, field.atoms)
            if self._evident(base**exponent) == POSITIVE
        ]
        return polynomial_sign(_numerator(field, polynomial), facts)

    def _about(self, base: sp.Expr, exponent: sp.Expr, entrywise: bool) -> Iterator[Known]:
        """What is known of one atom."""
        atom = base**exponent
        yield Known(atom, self._evident(atom))
        if atom in self._values:
            yield Known(atom - self._values[atom], NONNEGATIVE & NONPOSITIVE)
        elif atom in self._vectors:
            yield Known(atom - min(self._vectors[atom]), NONNEGATIVE)
            yield Known(atom - max(self._vectors[atom]), NONPOSITIVE)
        elif isinstance(atom, Total) and symbols_of(atom) <= self._vectors.keys():
            (value,) = spell_out(atom, self._vectors, int(self._values[LENGTH]))
            yield Known(atom - value, NONNEGATIVE & NONPOSITIVE)
        else:
            yield from bounds_of(base, exponent, entrywise, self.of, self.algebra.normal)


def _is_half_power(factor: sp.Expr) -> bool:
    """Whether it is a square root times a whole power that has no pole."""
    is_power = factor.is_Pow and factor.exp.is_Rational and not factor.is_number
    return bool(is_power and factor.exp.q == 2 and factor.exp > 0)


def _numerator(field: AtomRing, expr: sp.Expr) -> Any:
    """A polynomial with the sign of an expression: dividing and multiplying agree in sign."""
    coefficient, factors = field.convert(expr)
    powers = {f: power if power > 0 else 2 - power % 2 for f, power in factors.items()}
    for generator, (base, exponent) in zip(field.ring.gens, field.atoms):
        if (base**exponent).is_positive and len(powers) > 1:
            powers.pop(generator, None)
    return in_flint(expand(field.ring(coefficient), powers))


def _assumed(value: sp.Expr) -> Sign:
    sign = UNKNOWN
    for holds, allowed in (
        (value.is_nonnegative, NONNEGATIVE),
        (value.is_nonpositive, NONPOSITIVE),
        (value.is_nonzero, NONZERO),
    ):
        if holds:
            sign &= allowed
    return sign
