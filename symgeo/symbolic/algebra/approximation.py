"""Numeric values of expressions, in floats or at high precision. They suggest, and never prove."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp
from sympy.core.function import AppliedUndef

from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total

Point = Mapping[sp.Expr, Any]
"""An exact value for each symbol: a rational, or a tuple of them for a vector."""

UNDEFINED = (ArithmeticError, ValueError, TypeError, AttributeError, NotImplementedError)
"""What evaluation raises outside the real domain, or for a function that a context lacks."""

FLOATS = mpmath.fp
PRECISE = mpmath.MPContext()
PRECISE.dps = 200  # Enough to tell 1 - exp(-300) from 1.
# mpmath would compute exp(10^100) or its sine, however long that took.
_LARGEST_EXPONENT = 10**6
_COSTLY_WHEN_LARGE = ("exp", "sinh", "cosh", "sin", "cos", "tan", "erf", "erfc")

_METHODS = {"Abs": "fabs", "LambertW": "lambertw"}


def evaluate(expr: sp.Expr, point: Point, context: Any = PRECISE) -> Any:
    """The value of a scalar, or the list of values of a vector's entries."""
    return Evaluator(point, context)(expr)


def entries(value: Any) -> list[Any]:
    """A scalar value or the values of a vector, as a list."""
    return value if isinstance(value, list) else [value]


class Evaluator:
    """Evaluates many expressions at one point, sharing what they have in common."""

    def __init__(self, point: Point, context: Any = PRECISE) -> None:
        self._context = context
        self._point = point
        self._values: dict[sp.Expr, Any] = {}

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
        if expr in self._point:
            value = self._point[expr]
            return (
                list(map(self._number, value)) if isinstance(expr, Entry) else self._number(value)
            )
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
            base, exponent = arguments
            if base and abs(exponent * self._context.log(abs(base))) > _LARGEST_EXPONENT:
                raise OverflowError("power")
            value = base**exponent
        elif isinstance(expr, sp.Min | sp.Max):
            value = (min if isinstance(expr, sp.Min) else max)(arguments)
        elif isinstance(expr, sp.polygamma):
            value = self._context.mpf(PRECISE.psi(int(expr.args[0]), arguments[1]))
        else:
            name = type(expr).__name__
            if name in _COSTLY_WHEN_LARGE and abs(arguments[0]) > _LARGEST_EXPONENT:
                raise OverflowError(name)
            value = getattr(self._context, _METHODS.get(name, name))(*arguments)
        if type(value).__name__ in ("complex", "mpc") or value in _infinities(self._context):
            raise ValueError(f"{expr} is not real here")
        return value


@lru_cache
def _infinities(context: Any) -> tuple[Any, Any]:
    return context.inf, context.ninf
