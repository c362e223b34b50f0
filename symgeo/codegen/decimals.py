"""A potential as Python text in decimal arithmetic, which has as many digits as are asked for."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symgeo.symbolic.algebra.simplifier import HYPERBOLIC, THROUGH_LOG
from symgeo.symbolic.algebra.vectors import LENGTH, Total
from symgeo.symbolic.geometry.potential import Potential

_FUNCTIONS = {sp.exp: "np.exp", sp.log: "decimal_log", sp.Abs: "abs", Total: "sum"}
_CONSTANT_DIGITS = 40  # Of a constant such as π. No cancellation depends on its last digits.
_MOST_INFIX_TERMS = 20  # Python's compiler recurses once for each + in a row.


class _NotInDecimals(Exception):
    """The decimal module has no such function."""


def in_decimals(potential: Potential, parameters: Mapping[sp.Symbol, str]) -> str | None:
    """φ in terms of an array `point` of decimals, or None if it has a special function."""
    any_length = potential.space.any_length
    coords = {x: "point" if any_length else f"point[{i}]" for i, x in enumerate(potential.coords)}
    names = {LENGTH: "Decimal(len(point))", **parameters, **coords}
    constants = {
        symbol: value for symbol, value in potential.domain.constants if symbol not in names
    }
    try:
        return _text(potential.phi.xreplace(constants), names)
    except _NotInDecimals:
        return None


def _text(expr: sp.Expr, names: Mapping[sp.Symbol, str]) -> str:
    def operand(part: sp.Expr) -> str:
        is_atomic = part.is_Symbol or part.is_Integer or type(part) in _FUNCTIONS
        return _text(part, names) if is_atomic else f"({_text(part, names)})"

    if expr in names:
        return names[expr]
    if expr.is_Rational:
        return f"Decimal({expr.p})" + f" / {expr.q}" * (expr.q != 1)
    if expr.is_Add and len(expr.args) > _MOST_INFIX_TERMS:
        return f"sum([{', '.join(_text(term, names) for term in expr.args)}])"
    if expr.is_Add:
        return " + ".join(_text(term, names) for term in expr.args)
    if expr.is_Mul:
        return " * ".join(map(operand, expr.args))
    if expr.is_Pow:
        return f"{operand(expr.base)} ** {operand(expr.exp)}"
    if isinstance(expr, (*HYPERBOLIC, *THROUGH_LOG)):
        return operand(expr.rewrite(sp.exp if isinstance(expr, HYPERBOLIC) else sp.log))
    if type(expr) in _FUNCTIONS:
        return f"{_FUNCTIONS[type(expr)]}({_text(expr.args[0], names)})"
    if expr.is_number:
        return f'Decimal("{expr.evalf(_CONSTANT_DIGITS)}")'
    raise _NotInDecimals
