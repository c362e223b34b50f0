"""Where a formula is analytic, and its limits: the side conditions of calculus."""

from __future__ import annotations

import sympy as sp

from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import denominators_of, needs_of, needs_of_call

# Each is analytic where its needs are met strictly, and continuous wherever it is real.
_ANALYTIC = (
    *(sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan),
    *(sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.acosh, sp.atanh, sp.erf, sp.erfc, sp.loggamma),
)


class _DiscontinuousError(Exception):
    """A part of a formula was not shown to be continuous at a point."""


def is_analytic(expr: sp.Expr, domain: Domain) -> bool:
    """True only if a formula is real and analytic throughout: no pole, corner or branch point."""
    return (
        all(node.is_Atom or isinstance(node, _ANALYTIC) for node in sp.preorder_traversal(expr))
        and not expr.has(sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo)
        and all(domain.is_positive(need.margin) for need in needs_of(expr))
        and has_no_pole(expr, domain)
    )


def has_no_pole(expr: sp.Expr, domain: Domain) -> bool:
    """True only if no denominator vanishes. A sign says nothing of the points where one does."""
    return all(map(domain.keeps_its_sign, denominators_of(expr)))


def value_at(expr: sp.Expr, x: sp.Symbol, point: sp.Expr, others: Domain) -> sp.Expr | None:
    """The value at a point, which is also the limit there from where the formula is real.

    None unless every part is continuous at the point, for all values of the other symbols.
    """

    def value(node: sp.Expr) -> sp.Expr:
        if not node.has(x) or node == x:
            return point if node == x else node
        if not isinstance(node, _ANALYTIC):
            raise _DiscontinuousError
        arguments = list(map(value, node.args))
        if node.is_Pow:
            return _power(arguments[0], arguments[1], bool(node.exp.is_integer), others)
        for need in needs_of_call(type(node), arguments):
            if not (others.is_nonnegative if need.allows_zero else others.is_positive)(need.margin):
                raise _DiscontinuousError
        return node.func(*arguments)

    try:
        return value(expr)
    except _DiscontinuousError:
        return None


def _power(base: sp.Expr, exponent: sp.Expr, is_whole: bool, others: Domain) -> sp.Expr:
    if is_whole:
        is_continuous = exponent.is_nonnegative or others.keeps_its_sign(base)
    elif others.is_positive(exponent) and others.is_nonnegative(base):
        return sp.S.Zero if base == 0 else base**exponent
    else:
        is_continuous = others.is_positive(base)
    if not is_continuous:
        raise _DiscontinuousError
    return base**exponent


def limit_at(
    expr: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, others: Domain
) -> sp.Expr | None:
    """The limit at an end of an interval, from above if `side` is 1. It may be infinite.

    Side condition for sympy's `limit`: there is no other symbol, since its answer may be generic.
    """
    if not end.is_infinite and (value := value_at(expr, x, end, others)) is not None:
        return value
    if expr.free_symbols | end.free_symbols != {x}:
        return None
    if end.is_infinite and expr.has(sp.sin, sp.cos, sp.tan):
        return None  # sympy's algorithm assumes that nothing oscillates.
    try:
        limit = sp.limit(expr, x, end, "+" if side > 0 else "-")
    except Exception:  # sympy has no error of its own for "I cannot".
        return None
    return limit if limit in (sp.oo, -sp.oo) or is_analytic(limit, others) else None
