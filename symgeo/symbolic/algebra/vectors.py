"""Calculus on vectors with explicit coordinates, or of any length.

A vector is a tuple of expressions. With explicit coordinates it has one for each. With any
length it has a single one, its generic entry, and `Total` adds that entry over the coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symgeo.symbolic.algebra.traversal import contains, substitution, symbols_of

Vector = tuple[sp.Expr, ...]

LENGTH = sp.Symbol("d", integer=True, positive=True)


class Entry(sp.Symbol):
    """The generic entry of a vector of any length."""

    __slots__ = ()


class Reduction(sp.Function):
    """One number made from all the entries of a vector."""

    nargs = 1

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_positive or None

    def _eval_is_nonnegative(self) -> bool | None:
        return self.args[0].is_nonnegative or None

    def _eval_evalf(self, prec: int) -> None:
        return None


class Total(Reduction):
    """The sum of an expression over the coordinates: `sum(...)` in a formula."""

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        # By an entry this is the partial derivative, with every total held fixed.
        return sp.S.Zero if isinstance(symbol, Entry) else total(self.args[0].diff(symbol))

    def _sympystr(self, printer: Any) -> str:
        return f"sum({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        summand = printer.parenthesize(indexed(self.args[0], sp.Symbol("m")), 45)
        text = rf"\left(\sum_m {summand}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


@lru_cache(maxsize=1 << 16)
def varies(expr: sp.Basic) -> bool:
    """Tell whether an expression has a value for each coordinate, not just one."""
    if isinstance(expr, Reduction):
        return False
    return isinstance(expr, Entry) or any(map(varies, expr.args))


def total(summand: sp.Expr) -> sp.Expr:
    """Add over the coordinates, with the factors that do not vary taken outside."""
    if not varies(summand):
        return LENGTH * summand
    if summand.is_Add:
        return sp.Add(*map(total, summand.args))
    factors = sp.Mul.make_args(summand)
    outside = [factor for factor in factors if not varies(factor)]
    return sp.Mul(*outside, Total(sp.Mul(*filter(varies, factors))))


def outer_totals(expr: sp.Basic) -> list[Total]:
    """List the totals that lie in no other total, in a fixed order."""
    if isinstance(expr, Total):
        return [expr]
    if not contains(expr, Total):
        return []
    return list(dict.fromkeys(found for arg in expr.args for found in outer_totals(arg)))


def replace_entries(expr: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Substitute outside the totals only."""
    return expr.xreplace({**{node: node for node in expr.atoms(Reduction)}, **values})


def indexed(expr: sp.Expr, index: sp.Expr) -> sp.Expr:
    """Write one entry of a vector: `theta` becomes `theta[index]`."""
    return replace_entries(
        expr,
        {e: sp.IndexedBase(sp.Symbol(e.name, **e.assumptions0))[index] for e in expr.atoms(Entry)},
    )


def spell_out(expr: sp.Expr, entries: Mapping[sp.Expr, Vector], length: int) -> Vector:
    """Give an expression `length` explicit coordinates. A scalar comes back as a 1-tuple."""
    scalars = {
        node: sp.Add(*spell_out(node.args[0], entries, length))
        * (1 if varies(*node.args) else length)
        for node in outer_totals(expr)
    }
    scalars[LENGTH] = sp.Integer(length)
    return tuple(
        expr.xreplace({**scalars, **{entry: values[i] for entry, values in entries.items()}})
        for i in range(length if varies(expr) else 1)
    )


def partial(expr: sp.Expr, node: sp.Expr) -> sp.Expr:
    """Differentiate by a total, as if it were a symbol."""
    symbol = sp.Dummy(real=True)
    others = {other: other for other in outer_totals(expr)}
    return derivative_by(expr.xreplace({**others, node: symbol}), symbol).xreplace({symbol: node})


@lru_cache(maxsize=1 << 15)
def partials(expr: sp.Expr, symbols: frozenset[sp.Symbol]) -> Mapping[sp.Symbol, sp.Expr]:
    """The derivatives by those of some symbols that are in an expression, all in one pass."""
    present = symbols_of(expr) & symbols
    if not present or expr.is_Symbol:
        return dict.fromkeys(present, sp.S.One)
    if not _has_a_chain_rule(expr):
        return {symbol: expr.diff(symbol) for symbol in present}
    terms: dict[sp.Symbol, list[sp.Expr]] = {symbol: [] for symbol in present}
    for place, argument in enumerate(expr.args):
        if inner := partials(argument, symbols):
            outer = _by_argument(expr, place)
            for symbol, slope in inner.items():
                terms[symbol].append(outer * slope)
    return {symbol: sp.Add(*found) for symbol, found in terms.items()}


def _has_a_chain_rule(expr: sp.Expr) -> bool:
    """Whether `_by_argument` applies. It does to everything in a smooth formula but a sum."""
    is_function = isinstance(expr, sp.Function) and not isinstance(expr, Reduction | AppliedUndef)
    return bool(is_function or expr.is_Add or expr.is_Mul or expr.is_Pow)


def _by_argument(expr: sp.Expr, place: int) -> sp.Expr:
    """The derivative of one operation by one of its operands."""
    if expr.is_Add:
        return sp.S.One
    if expr.is_Mul:
        return sp.Mul(*expr.args[:place], *expr.args[place + 1 :])
    if expr.is_Pow:
        return expr * (sp.log(expr.base) if place else expr.exp / expr.base)
    return expr.fdiff(place + 1)


def derivative_by(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """One partial derivative."""
    return partials(expr, frozenset({symbol})).get(symbol, sp.S.Zero)


@lru_cache(maxsize=32)
def _substitution(coords: Vector, point: Vector) -> Callable[[sp.Expr], sp.Expr]:
    return substitution(dict(zip(coords, point)))


@dataclass(frozen=True)
class Space:
    """A coordinate system, and the calculus in it."""

    coords: tuple[sp.Symbol, ...]

    @property
    def any_length(self) -> bool:
        """Whether the coordinates are one vector of any length."""
        return isinstance(self.coords[0], Entry)

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        """The coordinates, as a set."""
        return frozenset(self.coords)

    def involves(self, expr: sp.Expr) -> bool:
        """Whether an expression depends on the coordinates."""
        return not symbols_of(expr).isdisjoint(self.symbols)

    def split_off_constant(self, product: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The factors that are free of the coordinates, and the others."""
        factors = sp.Mul.make_args(product)
        constant = sp.Mul(*(factor for factor in factors if not self.involves(factor)))
        return constant, sp.Mul(*filter(self.involves, factors))

    def terms(self, expr: sp.Expr, weight: sp.Expr = sp.S.One) -> Iterator[sp.Expr]:
        """The terms of a sum, with only constant factors multiplied into brackets."""
        constant, part = self.split_off_constant(expr)
        if part.is_Add:
            for term in part.args:
                yield from self.terms(term, weight * constant)
        else:
            yield sp.Mul(weight, constant, part)

    def is_affine(self, expr: sp.Expr) -> bool:
        """Whether a scalar, or each entry of a vector, has a constant derivative."""
        if self.any_length:
            return not self.involves(self.derivative(expr, self.vector("<v>")))
        return not any(map(self.involves, partials(expr, self.symbols).values()))

    def moved_to(self, point: Iterable[sp.Expr]) -> Callable[[sp.Expr], sp.Expr]:
        """A function that evaluates expressions at another point."""
        return _substitution(self.coords, tuple(point))

    def vector(self, name: str) -> Vector:
        """Make a vector of real symbols."""
        if self.any_length:
            return (Entry(name, real=True),)
        return tuple(sp.Symbol(f"{name}_{i + 1}", real=True) for i in range(len(self.coords)))

    def sum(self, vector: Iterable[sp.Expr]) -> sp.Expr:
        """Add the entries of a vector."""
        added = sp.Add(*vector)
        return total(added) if self.any_length else added

    def dot(self, left: Iterable[sp.Expr], right: Iterable[sp.Expr]) -> sp.Expr:
        """The Euclidean product of two vectors."""
        return self.sum(a * b for a, b in zip(left, right))

    def at(self, expr: sp.Expr, point: Iterable[sp.Expr]) -> sp.Expr:
        """Evaluate an expression at another point."""
        return self.moved_to(point)(expr)

    def derivative(self, expr: sp.Expr, direction: Vector) -> sp.Expr:
        """Differentiate a scalar, or one entry of a vector, along a constant direction."""
        steps = {x: step for x, step in zip(self.coords, direction) if step != 0}

        @cache
        def along(node: sp.Expr) -> sp.Expr:
            if node.is_Symbol or steps.keys().isdisjoint(symbols_of(node)):
                return steps.get(node, sp.S.Zero)
            if isinstance(node, Total):
                return total(along(node.args[0]))
            if not _has_a_chain_rule(node):
                return sp.Add(*(node.diff(x) * steps[x] for x in symbols_of(node) & steps.keys()))
            inner = enumerate(map(along, node.args))
            return sp.Add(
                *(_by_argument(node, place) * slope for place, slope in inner if slope != 0)
            )

        return along(expr)

    def gradient(self, scalar: sp.Expr) -> Vector:
        """The Euclidean gradient."""
        if not self.any_length:
            slopes = partials(scalar, self.symbols)
            return tuple(slopes.get(x, sp.S.Zero) for x in self.coords)
        terms = [partial(scalar, t) * self._gradient_of_total(t) for t in outer_totals(scalar)]
        return (sp.Add(*terms),)

    def _gradient_of_total(self, node: Total) -> sp.Expr:
        summand = node.args[0]
        through_inner = (
            total(partial(summand, inner)) * self._gradient_of_total(inner)
            for inner in outer_totals(summand)
        )
        return sp.Add(derivative_by(summand, self.coords[0]), *through_inner)
