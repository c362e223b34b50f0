"""Symbols that stand in for numbers which sympy could not use as exponents.

Asked for (12x)^0.123456789, sympy forms the exact power of 12, which has 10^8 digits.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.vectors import Entry

MAX_EXPONENT = 10_000
_LONGEST_FRACTION = 100  # in numerator or denominator


def is_long(number: sp.Rational) -> bool:
    """Whether it, or its reciprocal, would be a costly exponent."""
    return max(abs(number.p), number.q) > _LONGEST_FRACTION


def is_awkward(number: sp.Rational) -> bool:
    """Whether it is too long for an exponent. A whole power needs no roots, and may be longer."""
    return abs(number.p) > MAX_EXPONENT if number.is_Integer else is_long(number)


def stand_in(number: sp.Rational, name: str | None = None) -> sp.Symbol:
    """The symbol for a positive number. It keeps the parity, which gives a power its sign."""
    parity = {"odd" if number % 2 else "even": True} if number.is_Integer else {}
    return sp.Symbol(name or f"({number})", positive=True, **parity)  # No user can type that name.


def reveal(expr: sp.Expr, constants: Mapping[sp.Symbol, Any]) -> sp.Expr:
    """Put their values back for the symbols that stand in for numbers."""
    if not (constants and expr.has(*constants)):
        return expr
    if expr.is_Symbol:
        return expr if isinstance(expr, Entry) else constants[expr]
    if expr.is_Pow:
        base, exponent = (reveal(argument, constants) for argument in expr.args)
        return base ** _harmless(exponent, base)
    if isinstance(expr, sp.exp) and expr.has(sp.log):
        # sympy turns exp(c·log(x)) into x^c.
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(reveal(expr.exp, constants)))
        return sp.exp(sp.Add(*(_harmless(c, rest) * rest for c, rest in terms)))
    return rebuild(expr, lambda argument: reveal(argument, constants))


def _harmless(exponent: sp.Expr, base: sp.Expr) -> sp.Expr:
    """A float for an exponent, where sympy would otherwise raise a number to it exactly."""
    bases = [log.args[0] for log in sp.Mul.make_args(base) if isinstance(log, sp.log)]
    has_number = any(abs(b.as_coeff_Mul()[0]) != 1 for b in (base, *bases))
    costly = exponent.is_Rational and is_awkward(exponent) and has_number
    return sp.Float(exponent, 30) if costly else exponent
