"""Numeric values of expressions: in floats, at high precision, or as rigorous intervals."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp
from sympy.core.function import AppliedUndef

from symgeo.symbolic.vectors import LENGTH, Entry, Total

Point = Mapping[sp.Expr, Any]
"""An exact value for each symbol: a rational, or a tuple of them for a vector."""

UNDEFINED = (ArithmeticError, ValueError, TypeError, AttributeError, NotImplementedError)
"""What evaluation raises outside the real domain, or for a function that a context lacks."""

FLOATS = mpmath.fp
PRECISE = mpmath.MPContext()
PRECISE.dps = 200  # Enough to tell 1 - exp(-300) from 1.
INTERVALS = mpmath.ctx_iv.MPIntervalContext()
INTERVALS.dps = 60

_METHODS = {"Abs": "fabs", "LambertW": "lambertw", "polygamma": "psi"}


def evaluate(expr: sp.Expr, point: Point, context: Any = PRECISE) -> Any:
    """The value of a scalar, or the list of values of a vector's entries."""
    return Evaluator(point, context)(expr)


def entries(value: Any) -> list[Any]:
    """A scalar value or the values of a vector, as a list."""
    return value if isinstance(value, list) else [value]


def certain_sign(expr: sp.Expr, point: Point) -> int | None:
    """The sign of a scalar at an exact point, if interval or exact arithmetic settles it."""
    try:
        enclosure = evaluate(expr, point, INTERVALS)
        if enclosure.a > 0 or enclosure.b < 0:
            return 1 if enclosure.a > 0 else -1
        return 0 if enclosure.a == enclosure.b else None
    except UNDEFINED:
        pass
    # Special functions have no intervals in mpmath; sympy's strict evalf bounds its own error.
    try:
        value = expr.xreplace(dict(point)).evalf(30, strict=True)
    except UNDEFINED:
        return None
    return int(sp.sign(value)) if value.is_Float and value != 0 else None


class Evaluator:
    """Evaluates many expressions at one point, sharing what they have in common."""

    def __init__(self, point: Point, context: Any = PRECISE) -> None:
        self._context = context
        self._values: dict[sp.Expr, Any] = {
            symbol: list(map(self._number, value))
            if isinstance(symbol, Entry)
            else self._number(value)
            for symbol, value in point.items()
        }

    def __call__(self, expr: sp.Expr) -> Any:
        if expr not in self._values:
            self._values[expr] = self._compute(expr)
        return self._values[expr]

    def define(self, definitions: Mapping[sp.Expr, sp.Expr]) -> None:
        """Give new symbols the values of some expressions, and forget what used their old ones."""
        values = {symbol: self(expr) for symbol, expr in definitions.items()}
        self._values = {key: value for key, value in self._values.items() if key.is_Symbol} | values

    def _number(self, value: Any) -> Any:
        if isinstance(value, sp.Rational):
            return self._context.mpf(value.p) / value.q
        return self._context.mpf(value)

    def _compute(self, expr: sp.Expr) -> Any:
        if expr.is_Rational:
            return self._number(expr)
        if expr in (sp.pi, sp.E, sp.EulerGamma):
            return +getattr(self._context, {sp.pi: "pi", sp.E: "e"}.get(expr, "euler"))
        if expr.is_Atom or isinstance(expr, AppliedUndef):
            raise ValueError(f"{expr} has no value")
        arguments = list(map(self, expr.args))
        if isinstance(expr, Total):
            (summand,) = arguments
            return sum(summand) if isinstance(summand, list) else summand * self(LENGTH)
        length = max((len(a) for a in arguments if isinstance(a, list)), default=0)
        if not length:
            return self._apply(expr, arguments)
        columns = (a if isinstance(a, list) else [a] * length for a in arguments)
        return [self._apply(expr, list(row)) for row in zip(*columns)]

    def _apply(self, expr: sp.Expr, arguments: list[Any]) -> Any:
        if expr.is_Add:
            return sum(arguments)
        if expr.is_Mul:
            return self._context.fprod(arguments)
        if expr.is_Pow:
            if expr.exp.is_Integer:
                return arguments[0] ** int(expr.exp)
            value = arguments[0] ** arguments[1]
        elif isinstance(expr, sp.Min | sp.Max) and self._context is not INTERVALS:
            value = (min if isinstance(expr, sp.Min) else max)(arguments)
        elif isinstance(expr, sp.polygamma):
            value = _precise("psi", int(expr.args[0]), arguments[1], self._context)
        else:
            name = type(expr).__name__
            if name in ("exp", "sinh", "cosh") and abs(arguments[0]) > 10**6:
                raise OverflowError(name)
            value = getattr(self._context, _METHODS.get(name, name))(*arguments)
        if type(value).__name__ in ("complex", "mpc", "ivmpc") or value in _infinities(
            self._context
        ):
            raise ValueError(f"{expr} is not real here")
        return value


def _precise(name: str, order: int, argument: Any, context: Any) -> Any:
    if context is INTERVALS:
        raise NotImplementedError(name)
    return context.mpf(getattr(PRECISE, name)(order, argument))


@lru_cache
def _infinities(context: Any) -> tuple[Any, Any]:
    return context.inf, context.ninf
