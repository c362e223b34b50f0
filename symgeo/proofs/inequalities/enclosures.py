"""Balls that hold every value of a sympy expression on a box. The audit has its own evaluator."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import reduce

import sympy as sp
from flint import arb, fmpq

_NO_BOUND = arb("nan")
_SAME_NAME = "exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"
# Each is not finite on a ball that holds a pole, or a point at which it is not real.
_SMOOTH: dict[type, Callable[[arb], arb]] = {
    getattr(sp, name): getattr(arb, name) for name in _SAME_NAME.split()
}
_CORNERS: dict[type, Callable[..., arb]] = {
    sp.Abs: abs,
    sp.Max: lambda *balls: reduce(arb.max, balls),
    sp.Min: lambda *balls: reduce(arb.min, balls),
}


def enclose(expr: sp.Expr, box: Mapping[sp.Expr, arb], smooth: bool = False) -> arb:
    """A ball with all the real values on a box. It is not finite if none is known.

    With `smooth` it is finite only if the formula is real on the whole box, and has no corner.
    """
    if expr in box:
        return box[expr]
    if expr.is_Rational:
        return arb(fmpq(expr.p, expr.q))
    if expr in (sp.pi, sp.E):
        return arb.pi() if expr == sp.pi else arb(1).exp()
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function):
        return _NO_BOUND
    balls = [enclose(argument, box, smooth) for argument in expr.args]
    if not all(ball.is_finite() for ball in balls):
        return _NO_BOUND
    if expr.is_Add:
        return sum(balls, arb(0))
    if expr.is_Mul:
        return math.prod(balls, start=arb(1))
    if expr.is_Pow and expr.exp.is_Integer:
        return _whole_power(balls[0], int(expr.exp))
    if expr.is_Pow:
        base, exponent = balls
        if base > 0:
            return (exponent * base.log()).exp()
        # A root is real only where its base is not negative, and increases from 0 there.
        is_root = expr.exp.is_Rational and expr.exp > 0 and base.upper() > 0 and not smooth
        return (exponent * base.upper().log()).exp().union(arb(0)) if is_root else _NO_BOUND
    if isinstance(expr, sp.loggamma):
        return balls[0].lgamma() if balls[0] > 0 else _NO_BOUND
    if isinstance(expr, sp.polygamma) and expr.args[0] == 0:
        return balls[1].digamma() if balls[1] > 0 else _NO_BOUND
    function = _SMOOTH.get(type(expr)) or (None if smooth else _CORNERS.get(type(expr)))
    return function(*balls) if function else _NO_BOUND


def _whole_power(base: arb, exponent: int) -> arb:
    """By repeated squaring, since flint's power is not finite on a ball about zero."""
    if exponent < 0:
        return _whole_power(1 / base, -exponent)
    result = arb(1)
    for bit in bin(exponent)[2:]:
        result = result * result * base if bit == "1" else result * result
    return result
