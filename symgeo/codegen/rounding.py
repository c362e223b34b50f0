"""How much a formula can round: its error is a few epsilons times its magnitude."""

from functools import lru_cache

import sympy as sp

from symgeo.codegen.nodes import Call, Group, Peak, call, group
from symgeo.symbolic.vectors import Total, total


def _size(expr: sp.Expr) -> sp.Expr:
    coefficient, rest = expr.as_coeff_Mul()
    plain = rest.is_nonnegative or (isinstance(rest, Call) and rest.func.__name__ == "_exp")
    return abs(coefficient) * (rest if plain else call("absolute", rest))


@lru_cache(maxsize=1 << 14)
def magnitude(expr: sp.Expr) -> sp.Expr:
    """A running error bound, in which sums that cancel count at the size of their terms."""
    if expr.is_Add:
        return sp.Add(*map(magnitude, expr.args))
    if expr.is_Mul:
        return sp.Mul(*(group(magnitude(factor)) for factor in expr.args))
    if isinstance(expr, Total):
        return total(magnitude(expr.args[0]))
    if isinstance(expr, Group):
        return magnitude(expr.args[0])
    if expr.is_Atom or expr.is_number or isinstance(expr, Peak):
        return _size(expr)
    name, argument = expr.func.__name__.lstrip("_"), expr.args[0]
    if name == "log":
        return _size(expr) + _amplification(argument)
    if name == "log1p":
        return _size(expr) + group(magnitude(argument)) / (1 + argument)
    if name in ("loggamma", "sin", "cos"):
        return _size(expr) + 30 * magnitude(argument) + 30
    if name == "exp":
        return _size(expr) * (1 + magnitude(argument))
    return _size(expr) * _amplification(argument) if expr.is_Pow else _size(expr)


def _amplification(expr: sp.Expr) -> sp.Expr:
    """The relative error of an expression, in epsilons."""
    bound = magnitude(expr)
    if bound in (expr, _size(expr)) or expr.is_positive:
        return sp.S.One
    # A sum that is exactly zero, as on the boundary, has no error to pass on.
    return group(bound) / call(
        "maximum", _size(expr), group(bound) / 10**16 + sp.Rational(1, 10**30)
    )
