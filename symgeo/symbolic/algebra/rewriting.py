"""Rewrites of expressions that need no knowledge of signs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from symgeo.symbolic.algebra.polynomials import TooLargeError
from symgeo.symbolic.algebra.rational import factorize, merged, product
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Total, varies

_MAX_SUMMANDS = 200


@lru_cache(maxsize=1 << 16)
def size(expr: sp.Basic) -> int:
    """The number of nodes in an expression: the measure of what is simpler."""
    return 1 + sum(map(size, expr.args))


def rebuild(expr: sp.Expr, transform: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Apply a function to the arguments of an expression."""
    if expr.is_Atom or isinstance(expr, sp.Indexed):
        return expr
    arguments = tuple(map(transform, expr.args))
    if arguments == expr.args:
        return expr
    return absolute(*arguments) if isinstance(expr, sp.Abs) else expr.func(*arguments)


def absolute(expr: sp.Expr) -> sp.Expr:
    """|expr|. Unless sympy knows that it is real, it would write that with re and im."""
    return sp.Abs(expr, evaluate=bool(expr.is_real))


def merge_powers(expr: sp.Expr) -> sp.Expr:
    """Write x**a * x**b as one power."""
    if not expr.is_Mul:
        return expr
    numbers = [factor for factor in expr.args if factor.is_Rational]
    powers = merged(factor.as_base_exp() for factor in expr.args if not factor.is_Rational)
    return sp.Mul(*numbers, *(base ** tidy_exponent(power) for base, power in powers.items()))


def product_of(expr: sp.Expr) -> sp.Expr:
    """Cancel and factor, with no use of signs."""
    try:
        coefficient, powers = factorize(expr)
        return coefficient * product(powers)
    except (TooLargeError, ZeroDivisionError):
        return expr


def multiplied_in(factored: sp.Expr) -> sp.Expr:
    """Multiply the roots of a product into its one sum, where they may cancel."""
    factors = sp.Mul.make_args(factored)
    sums = [factor for factor in factors if factor.is_Add]
    if len(sums) != 1 or not any(f.is_Pow and not f.exp.is_Integer for f in factors):
        return factored
    inside = {base for term in sums[0].args for base in term.as_powers_dict()}
    moved = sp.Mul(*(f for f in factors if not f.is_Number and f.as_base_exp()[0] in inside))
    rest = sp.Mul(*(f for f in factors if f != sums[0])) / moved
    return rest * sp.Add(*(merge_powers(term * moved) for term in sums[0].args))


def kernels_of(expr: sp.Expr) -> list[sp.Expr]:
    """The varying functions, roots and denominators in which an expression is a polynomial."""
    if not varies(expr) or expr.is_Atom:
        return []
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and is_whole(expr.exp)):
        return [kernel for argument in expr.args for kernel in kernels_of(argument)]
    return [expr]


def substitute(expr: sp.Expr, base: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """Put a symbol for a subexpression, outside the totals only."""
    return expr.xreplace({**{node: node for node in expr.atoms(Total)}, base: symbol})


def log_of(positive: sp.Expr) -> sp.Expr:
    """The logarithm, split over primes if it is that of a number."""
    if positive.is_Rational and positive > 0:
        return sp.Add(*(n * sp.log(p) for p, n in sp.factorrat(positive, limit=1000).items()))
    return sp.log(positive)


def looks_negative(polynomial: sp.Expr) -> bool:
    """Of p and −p, this is true for exactly one."""
    constant = polynomial.as_coeff_Add()[0]
    return bool(constant < 0 if constant else polynomial.could_extract_minus_sign())


def is_whole(exponent: sp.Expr) -> bool:
    """Whether an exponent is a positive integer."""
    return bool(exponent.is_Integer and exponent > 0)


def may_be_whole(exponent: sp.Expr) -> bool:
    """Whether a power with this exponent may be real although its base is negative.

    That includes d/2: splitting the whole exponent d(d + 1)/2 into terms gives such powers.
    """
    if exponent.is_number:
        return bool(exponent.is_integer)
    return all(symbol.is_integer for symbol in symbols_of(exponent))


@lru_cache(maxsize=4096)
def tidy_exponent(exponent: sp.Expr) -> sp.Expr:
    """The shorter of an exponent and its factored form."""
    if exponent.is_Atom:
        return exponent
    return min(product_of(exponent), exponent, key=size)


def distribute(expr: sp.Expr, matters: Callable[[sp.Expr], bool]) -> dict[sp.Expr, sp.Expr]:
    """Expand into products of the factors that matter, each with the weight of the others."""
    if not matters(expr):
        return {sp.S.One: expr}
    groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    if expr.is_Add:
        for term in expr.args:
            for part, weight in distribute(term, matters).items():
                groups[part] += weight
        return groups
    if expr.is_Mul:
        left, right = expr.as_two_terms()
    elif expr.is_Pow and expr.base.is_Add and is_whole(expr.exp) and expr.exp <= 8:
        left, right = expr.base, expr.base ** (expr.exp - 1)
    else:
        return {expr: sp.S.One}
    firsts, seconds = distribute(left, matters), distribute(right, matters)
    if len(firsts) * len(seconds) > _MAX_SUMMANDS:
        raise TooLargeError
    for first, a in firsts.items():
        for second, b in seconds.items():
            groups[merge_powers(first * second)] += a * b
    return groups
