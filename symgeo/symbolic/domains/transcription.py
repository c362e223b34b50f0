"""sympy objects as trees, node for node, for the reader and for the audit."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.assumptions import check_assumptions
from sympy.core.function import Application, AppliedUndef

from symgeo.audit.region import Variable
from symgeo.errors import FormulaError
from symgeo.symbolic.algebra.vectors import Entry, Total
from symgeo.syntax import tree
from symgeo.syntax.tree import Inequality, Name, Node, Number, Operation

_OPERATORS = {sp.Add: tree.ADD, sp.Mul: tree.MULTIPLY, sp.Pow: tree.POWER, sp.LambertW: "lambertw"}
# What a symbol can be assumed to be, beyond what a sign and being whole imply.
_SPECIAL = ("even", "odd", "prime", "composite", "irrational", "noninteger")
_ERROR_OF_A_FLOAT = Fraction(1, 10**15)


def exact(value: Any, what: str) -> sp.Rational:
    """The number that was meant: 0.1 + 0.2 is 3/10, and the float nearest to 1/3 is 1/3."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal | sp.Float):
        raise FormulaError(f"{what} must be a real number, not {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise FormulaError(f"{what} must be finite, not {number}")
    near = Fraction(number).limit_denominator(10_000)
    close = abs(near - Fraction(number)) <= 4 * math.ulp(number)
    return sp.Rational(*(near if close else Decimal(repr(number))).as_integer_ratio())


def fraction(number: sp.Rational) -> Fraction:
    """The same number in Python's type."""
    return Fraction(int(number.p), int(number.q))


def transcribe(expr: sp.Expr, entrywise: bool = False) -> Node:
    """The tree of an expression. Symbols go by their names, and floats are made exact.

    With `entrywise`, `theta[i]` stands for the whole vector, as it does inside a sum.
    """
    return Transcriber()(expr, _only_index(expr) if entrywise else None)


class Transcriber:
    """Gives equal subexpressions one node, so that what they share is evaluated once.

    With `rounded`, a float is the result of a computation, and only its leading digits count.
    """

    def __init__(self, rounded: bool = False) -> None:
        self._rounded = rounded
        self._nodes: dict[tuple[sp.Basic, sp.Symbol | None], Node] = {}

    def __call__(self, expr: sp.Basic, index: sp.Symbol | None = None) -> Node:
        """`index` is that of the innermost sum around the expression."""
        if (expr, index) not in self._nodes:
            self._nodes[expr, index] = self._transcribe(expr, index)
        return self._nodes[expr, index]

    def _transcribe(self, expr: Any, index: sp.Symbol | None) -> Node:
        if expr.is_Float and self._rounded:
            value = fraction(sp.Rational(expr))
            return Number(value, error=abs(value) * _ERROR_OF_A_FLOAT)
        if expr.is_Rational or expr.is_Float:
            return Number(fraction(exact(expr, "a number")))
        if isinstance(expr, sp.Indexed) and expr.rank == 1:
            vector, (place,) = Name(expr.base.name), expr.indices
            if place == index:
                return vector
            return Operation(tree.ENTRY, (vector, self(place)), source=expr)
        if isinstance(expr, sp.Symbol):
            return Name(expr.name)
        if expr is sp.pi:
            return Name(tree.PI)
        if expr is sp.E:
            return Operation("exp", (Number(Fraction(1)),), source=expr)
        if isinstance(expr, Total):
            return Operation(tree.SUM, (self(expr.args[0], _only_index(expr)),), source=expr)
        if _is_sum_of_entries(expr):
            return Operation(tree.SUM, (self(expr.function, expr.variables[0]),), source=expr)
        is_function = isinstance(expr, Application) and not isinstance(expr, AppliedUndef)
        if type(expr) in _OPERATORS or (
            is_function and all(isinstance(argument, sp.Expr) for argument in expr.args)
        ):
            operands = tuple(self(argument, index) for argument in expr.args)
            return Operation(_OPERATORS.get(type(expr), type(expr).__name__), operands, source=expr)
        return Operation(f"<{type(expr).__name__}>", (), source=expr)


def _only_index(expr: sp.Expr) -> sp.Symbol | None:
    indices = {entry.indices for entry in expr.free_symbols if isinstance(entry, sp.Indexed)}
    (index, *others), *more = indices or [(None,)]
    return index if isinstance(index, sp.Symbol) and not (others or more) else None


def _is_sum_of_entries(expr: sp.Basic) -> bool:
    """Whether it runs over d entries, and uses its index for nothing but picking them."""
    if not (isinstance(expr, sp.Sum) and len(expr.limits) == 1):
        return False
    index, first, last = expr.limits[0]
    picked = {x: sp.Dummy() for x in expr.function.atoms(sp.Indexed) if x.indices == (index,)}
    unused = index not in expr.function.xreplace(picked).free_symbols
    return unused and str(last - first + 1) == "d"


def as_variable(symbol: sp.Symbol) -> Variable:
    """A symbol for the audit. Its sign is in `assumed_signs`."""
    special = any(symbol.assumptions0.get(name) for name in _SPECIAL)
    admits = partial(_admits, symbol) if special else None
    return Variable(symbol.name, isinstance(symbol, Entry), bool(symbol.is_integer), admits)


def _admits(symbol: sp.Symbol, value: Fraction) -> bool:
    return bool(check_assumptions(sp.Rational(value), symbol))


def assumed_signs(symbol: sp.Symbol) -> Iterator[Inequality]:
    """What a symbol's assumptions say of its sign."""
    name, zero = Name(symbol.name), Number(Fraction(0))
    if symbol.is_nonnegative:
        yield Inequality(name, ">" if symbol.is_positive else ">=", zero)
    if symbol.is_nonpositive:
        yield Inequality(zero, ">" if symbol.is_negative else ">=", name)
    if symbol.is_nonzero and not (symbol.is_positive or symbol.is_negative):
        yield Inequality(name, "!=", zero)
