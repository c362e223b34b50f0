"""The greatest or least of the values of one increasing function."""

from __future__ import annotations

import sympy as sp

from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.traversal import contains

# Each increases on the whole of the set where it is real.
_INCREASING = (sp.exp, sp.log, sp.sinh, sp.tanh, sp.asinh, sp.atanh, sp.asin, sp.atan, sp.erf)


def with_corners_inside(expr: sp.Expr) -> sp.Expr:
    """max(f(a), f(b)) is f(max(a, b)), so that both split the domain along the same wall.

    Side condition: f increases wherever it is real. A power does if its exponent is positive, and
    odd or not whole.
    """
    if not contains(expr, sp.Min, sp.Max):
        return expr
    expr = rebuild(expr, with_corners_inside)
    if not isinstance(expr, sp.Min | sp.Max):
        return expr
    first = expr.args[0]
    if not all(x.func == first.func and x.args[1:] == first.args[1:] for x in expr.args):
        return expr
    if not (isinstance(first, _INCREASING) or _is_an_increasing_power(first)):
        return expr
    inner = with_corners_inside(expr.func(*(x.args[0] for x in expr.args)))
    return first.func(inner, *first.args[1:])


def _is_an_increasing_power(expr: sp.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and expr.exp > 0 and not expr.exp.is_even)
