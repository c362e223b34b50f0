"""Calculus on vectors with explicit coordinates, or of any length.

A vector is a tuple of expressions. With explicit coordinates it has one for each. With any
length it has a single one, its generic entry, and `Total` adds that entry over the coordinates.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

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
        node: sp.Add(*spell_out(node.args[0], entries, length)) for node in outer_totals(expr)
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
    return expr.xreplace({**others, node: symbol}).diff(symbol).xreplace({symbol: node})


@dataclass(frozen=True)
class Space:
    """A coordinate system, and the calculus in it."""

    coords: tuple[sp.Symbol, ...]

    @property
    def any_length(self) -> bool:
        """Whether the coordinates are one vector of any length."""
        return isinstance(self.coords[0], Entry)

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
        return expr.xreplace(dict(zip(self.coords, point)))

    def derivative(self, expr: sp.Expr, direction: Vector) -> sp.Expr:
        """Differentiate a scalar, or one entry of a vector, along a constant direction."""
        terms = [expr.diff(x) * step for x, step in zip(self.coords, direction) if step != 0]
        terms += [
            partial(expr, node) * total(self.derivative(node.args[0], direction))
            for node in outer_totals(expr)
        ]
        return sp.Add(*terms)

    def gradient(self, scalar: sp.Expr) -> Vector:
        """The Euclidean gradient."""
        if not self.any_length:
            return tuple(scalar.diff(x) for x in self.coords)
        terms = [partial(scalar, t) * self._gradient_of_total(t) for t in outer_totals(scalar)]
        return (sp.Add(*terms),)

    def _gradient_of_total(self, node: Total) -> sp.Expr:
        summand = node.args[0]
        through_inner = (
            total(partial(summand, inner)) * self._gradient_of_total(inner)
            for inner in outer_totals(summand)
        )
        return sp.Add(summand.diff(self.coords[0]), *through_inner)
