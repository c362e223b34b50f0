"""How much a formula can round: its error is a few epsilons times its magnitude."""

from functools import lru_cache

import sympy as sp

from symgeo.codegen.nodes import Call, Group, Peak, Product, call, group, operation_of
from symgeo.symbolic.algebra.vectors import Total, total


def _size(expr: sp.Expr) -> sp.Expr:
    coefficient, rest = expr.as_coeff_Mul()
    plain = (
        rest.is_nonnegative
        or (isinstance(rest, Call) and rest.operation == "exp")
        or (rest.is_Pow and rest.exp.is_integer is False)
    )
    return abs(coefficient) * (rest if plain else call("absolute", rest))


@lru_cache(maxsize=1 << 14)
def magnitude(expr: sp.Expr, on_boundary: bool = False) -> sp.Expr:
    """A running error bound, in which sums that cancel count at the size of their terms.

    With `on_boundary`, the bound stays finite where the base of a power is zero.
    """

    def of(part: sp.Expr) -> sp.Expr:
        return magnitude(part, on_boundary)

    if expr.is_Add:
        return sp.Add(*map(of, expr.args))
    if expr.is_Mul:
        return sp.Mul(*(group(of(factor)) for factor in expr.args))
    if isinstance(expr, Total):
        return total(of(expr.args[0]))
    if isinstance(expr, Group):
        return of(expr.args[0])
    if expr.is_Atom or expr.is_number or isinstance(expr, Peak):
        return _size(expr)
    name, argument = operation_of(expr), expr.args[0]
    if name in ("log", "log_product"):
        return _size(expr) + _amplification(argument, on_boundary)
    if name == "log1p":
        return _size(expr) + group(of(argument)) / (1 + argument)
    if name in ("loggamma", "sin", "cos"):
        return _size(expr) + 30 * of(argument) + 30
    if name == "exp":
        return _size(expr) * (1 + of(argument))
    if expr.is_Pow:
        # Only a positive number has a fractional power. Other bases may pass through zero.
        error = _amplification(argument, on_boundary or expr.exp.is_integer is not False)
        return sp.Add(*(_size(expr) * term for term in sp.Add.make_args(error)))
    return _size(expr)


def _amplification(expr: sp.Expr, may_vanish: bool) -> sp.Expr:
    """The relative error of an expression, in epsilons. Unless it may vanish, it is positive."""
    if isinstance(expr, Product):
        return total(_amplification(expr.args[0], may_vanish))
    if operation_of(expr) in ("multiplied", "as_factor"):
        return sp.Add(*(_amplification(factor, may_vanish) for factor in expr.args))
    bound = magnitude(expr, may_vanish)
    if bound in (expr, _size(expr)) or expr.is_positive:
        return sp.S.One
    if not may_vanish:
        constant, term = expr.as_coeff_Add()
        # |a| + |x| is within a factor of two of |a| + |a + x|, which takes fewer operations.
        simple = magnitude(term, False) == _size(term)
        return 1 + abs(constant) / expr if simple else group(bound) / expr
    # A sum that is exactly zero has no error to pass on.
    return group(bound) / call(
        "maximum", _size(expr), group(bound) / 10**16 + sp.Rational(1, 10**30)
    )
