"""Stated inequalities as smooth margins, and formulas without their corners."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp

from symgeo.errors import FormulaError
from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.sign_sets import NONNEGATIVE, NONPOSITIVE
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.traversal import contains, symbols_of
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, spell_out
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.printing.notation import inequality, text
from symgeo.symbolic.reading.declarations import Condition

CORNERS = (sp.Abs, sp.Min, sp.Max)

# The values of d at which a condition on d alone is tested for equality.
_LENGTHS_TESTED = 1000


class Margin(NamedTuple):
    """An expression that is positive where a condition holds, or else zero if that is allowed."""

    value: sp.Expr
    allows_zero: bool


def margins_of(
    condition: Condition, constants: Mapping[sp.Symbol, Any], smooth: bool = True
) -> Iterator[Margin]:
    """A condition as margins that have no corner, or if not `smooth`, as few as possible."""
    for value in _without_corners(condition.reading.value, smooth):
        if condition.allows_zero and whole_numbers(value, constants):
            known = {s: v for s, v in constants.items() if isinstance(s, Entry)}
            value = reveal(value, constants)
            spelled = spell_out(value, known, max(map(len, known.values()))) if known else [value]
            yield from (Margin(_strictly(entry), False) for entry in spelled)
        else:
            yield Margin(value, condition.allows_zero)


def whole_numbers(margin: sp.Expr, constants: Mapping[sp.Symbol, Any]) -> bool:
    """Whether a margin depends on no real variable, so that zero is more than its boundary."""
    return all(s.is_integer or s in constants for s in symbols_of(margin))


def _strictly(margin: sp.Expr) -> sp.Expr:
    """A margin that is positive at the whole numbers where this one is not negative."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(margin.expand())]
    if margin.is_number:
        return sp.S.One if margin == 0 else margin
    if all(rest.is_integer for _, rest in terms):
        return margin.expand() * math.lcm(*(c.q for c, _ in terms)) + 1
    values = (margin.xreplace({LENGTH: sp.Integer(d)}) for d in range(1, _LENGTHS_TESTED))
    if symbols_of(margin) == {LENGTH} and not any(value.is_zero for value in values):
        return margin
    raise FormulaError(f"write {text(margin)} >= 0 as a polynomial, or as a strict inequality")


def branches(corner: sp.Expr) -> Sequence[sp.Expr]:
    """The smooth pieces of an absolute value, a least or a greatest."""
    return (corner.args[0], -corner.args[0]) if isinstance(corner, sp.Abs) else corner.args


def _without_corners(condition: sp.Expr, smooth: bool) -> Iterator[sp.Expr]:
    """Write |x| < 1, or min(x, y) > 0, as two conditions."""
    for term in sp.Add.make_args(condition):
        weight, corner = term.as_coeff_Mul()
        if isinstance(corner, CORNERS) and (weight > 0) == isinstance(corner, sp.Min):
            for branch in branches(corner):
                yield from _without_corners(condition - term + weight * branch, smooth)
            return
    if smooth and (corners := condition.atoms(*CORNERS)):
        term = min(corners, key=sp.default_sort_key)
        raise FormulaError(f"the domain must be convex and smooth, but it has the corner {term}")
    yield condition


def resolve_corners(expr: sp.Expr, domain: Domain, strict: bool = True) -> sp.Expr:
    """Replace Abs, Min and Max by the branch that holds throughout the domain."""
    if not contains(expr, *CORNERS):
        return expr
    expr = rebuild(expr, lambda argument: resolve_corners(argument, domain, strict))
    if not isinstance(expr, CORNERS):
        return expr
    wins = NONPOSITIVE if isinstance(expr, sp.Min) else NONNEGATIVE
    for branch in branches(expr):
        if all(domain.sign(branch - other) <= wins for other in branches(expr)):
            return branch
    if not strict:
        return expr
    raise FormulaError(
        f"{expr} has a corner in the domain, but the formula must be smooth; "
        "give a domain that lies on one side of it"
    )


def empty_domain(domain: Domain) -> FormulaError:
    """The error for a domain in which no point was found."""
    known = dict(domain.constants)
    conditions = [*domain.conditions, *domain.nonnegative]
    for condition in conditions:
        fixed = contains(condition, Entry) and whole_numbers(condition, known)
        if fixed and not Domain((), constants=domain.constants).is_positive(condition):
            shown = text(inequality(reveal(condition, known)))
            return FormulaError(f"the parameters must satisfy {shown}")
    listed = ", ".join(text(inequality(reveal(c, known))) for c in conditions)
    return FormulaError(f"no point was found in the domain {listed}; it seems to be empty")
