"""What each function needs of its argument to be real."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp


class Need(NamedTuple):
    """A function is real and smooth where `margin` is positive.

    Attributes:
        allows_zero: Whether it is also real at zero, as a square root is.
        is_branch: Whether the need only singles out the smooth branch through 0, as for tan.
    """

    margin: sp.Expr
    allows_zero: bool = False
    is_branch: bool = False


def needs_of_call(function: type, arguments: Sequence[sp.Expr]) -> list[Need]:
    """The needs of one function, without those of its arguments."""
    if function is sp.Pow:
        base, exponent = arguments
        if exponent.is_integer:
            return []
        # 0^a has no value at some a, unless the exponent is a positive number or stands for one.
        return [Need(base, allows_zero=bool(exponent.is_positive))]
    if function in (sp.log, sp.loggamma):
        return [Need(arguments[0])]
    if function in (sp.asin, sp.acos, sp.atanh):
        return [Need(1 + sign * arguments[0], function is not sp.atanh) for sign in (-1, 1)]
    if function is sp.tan:
        return [Need(sp.pi / 2 + sign * arguments[0], is_branch=True) for sign in (-1, 1)]
    if function is sp.acosh:
        return [Need(arguments[0] - 1, allows_zero=True)]
    if function is sp.LambertW:
        return [Need(arguments[0] + sp.exp(-1), allows_zero=True)]
    return []


@lru_cache(maxsize=1 << 14)
def needs_of(expr: sp.Basic) -> tuple[Need, ...]:
    """The needs of an expression, innermost first."""
    inner = [need for argument in expr.args for need in needs_of(argument)]
    own = [need for need in needs_of_call(type(expr), expr.args) if not need.margin.is_number]
    return tuple(dict.fromkeys([*inner, *own]))


def natural_conditions(expr: sp.Expr) -> list[sp.Expr]:
    """What must be positive for an expression to be real and smooth, innermost first."""
    return list(dict.fromkeys(need.margin for need in needs_of(expr)))


def denominators_of(expr: sp.Expr) -> list[sp.Expr]:
    """The bases of its whole powers that may be negative, in a fixed order."""
    powers = (p for p in expr.atoms(sp.Pow) if p.exp.is_integer and not p.exp.is_nonnegative)
    return sorted({power.base for power in powers}, key=sp.default_sort_key)
