"""From what a user writes to a smooth formula on a domain that is not empty."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symgeo.errors import FormulaError
from symgeo.symbolic import sampling
from symgeo.symbolic.declarations import Conditions, Expression, Names, Parameters, Scope
from symgeo.symbolic.domain import Domain, natural_conditions
from symgeo.symbolic.evaluation import UNDEFINED, entries, evaluate
from symgeo.symbolic.positivity import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO
from symgeo.symbolic.potential import Potential
from symgeo.symbolic.rewriting import rebuild
from symgeo.symbolic.vectors import LENGTH, Entry, Space, varies

_CORNERS = (sp.Abs, sp.Min, sp.Max)


def define_potential(
    formula: Expression,
    coords: Names | None,
    alpha: Expression,
    domain: Conditions,
    parameters: Parameters,
) -> Potential:
    """Read a potential, and refuse it unless it is a smooth scalar on its domain."""
    scope = Scope(coords, parameters)
    if not scope.coords:
        raise FormulaError("coords is empty; leave it out to use the vector theta")
    constant = scope.alpha(alpha)
    phi = scope.expression(formula, "the potential")
    if varies(phi):
        raise FormulaError("the potential has a value for each coordinate; add them with sum(...)")
    if not phi.has(*scope.coords):
        raise FormulaError(f"the potential {phi} does not depend on the coordinates")
    (phi, constant), region = settle(scope, [phi, constant], scope.conditions(domain))
    if region.sign(constant) not in (POSITIVE, NEGATIVE, ZERO):
        raise FormulaError(f"the sign of alpha = {constant} is not known; state it in the domain")
    space = Space(region.symbols[-len(scope.coords) :])
    _require_convex(region, space)
    return Potential(space, phi, constant, region)


def settle(
    scope: Scope, formulas: Sequence[sp.Expr], stated: Sequence[sp.Expr]
) -> tuple[list[sp.Expr], Domain]:
    """Find where formulas are smooth, within the stated conditions, and remove their corners."""
    symbols = [*scope.parameters, *scope.coords]
    conditions = [smooth for condition in stated for smooth in without_corners(condition)]
    natural = [c for formula in (*conditions, *formulas) for c in natural_conditions(formula)]
    # Symbols that were typed learn their sign, which helps users who go on in sympy.
    renamed = scope.release([*formulas, *conditions]) | {
        s: type(s)(s.name, positive=True)
        for s in symbols
        if s.name in scope.written and s in [*conditions, *natural]
    }
    formulas = [formula.xreplace(renamed) for formula in formulas]
    symbols = [renamed.get(symbol, symbol) for symbol in symbols]
    assumed = [
        s if s.is_nonnegative else -s for s in symbols if s.is_nonnegative or s.is_nonpositive
    ]
    domain = Domain(
        tuple(symbols),
        _open([*assumed, *(condition.xreplace(renamed) for condition in conditions)]),
        tuple(scope.constants.items()),
    )
    for condition in _open([condition.xreplace(renamed) for condition in natural]):
        condition = resolve_corners(condition, domain)
        if not domain.is_positive(condition):
            domain = domain.restricted([condition])
    _check_vectors(domain)
    if not domain.samples:
        listed = ", ".join(f"{condition} > 0" for condition in domain.conditions)
        raise FormulaError(f"no point was found in the domain {listed}; it seems to be empty")
    formulas = [resolve_corners(formula, domain) for formula in formulas]
    for formula in formulas:
        domain = _exclude_poles(formula, domain, symbols[len(scope.parameters) :])
    return formulas, replace(domain, examples=tuple(formulas))


def _open(conditions: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
    for condition in conditions:
        if condition.is_number and not condition.is_positive:
            raise FormulaError(f"the domain is empty: a condition becomes {condition} > 0")
    return tuple(dict.fromkeys(c for c in conditions if not c.is_number))


def _check_vectors(domain: Domain) -> None:
    known = {s: value for s, value in domain.constants if isinstance(s, Entry)}
    for condition in domain.conditions:
        if known and condition.has(*known) and not condition.has(*domain.symbols):
            point = {LENGTH: domain.length, **dict(domain.constants)}
            if min(entries(evaluate(condition, point))) <= 0:
                raise FormulaError(f"the parameters must satisfy {condition} > 0")


def _require_convex(domain: Domain, space: Space) -> None:
    """Refuse a domain in which two sample points are seen not to be joined."""
    curved = (
        c for c in domain.conditions if space.derivative(c, space.vector("<v>")).has(*space.coords)
    )
    if next(curved, None) is None:
        return
    points = list(itertools.islice(sampling.points(domain, spread=1), 18))
    for first, second in itertools.combinations(points, 2):
        other = {**first, **{x: second[x] for x in space.coords}}
        if first[LENGTH] != second[LENGTH] or sampling.violation(domain, other):
            continue
        middle = {**first, **{x: _halfway(first[x], other[x]) for x in space.coords}}
        if sampling.violation(domain, middle):
            a, b = (
                ", ".join(f"{x} = {point[x]}" for x in space.coords) for point in (first, other)
            )
            raise FormulaError(
                f"the domain must be convex, but it holds ({a}) and ({b}) and not their midpoint; "
                "add conditions that single out one convex piece"
            )


def _halfway(a: Any, b: Any) -> Any:
    return tuple(map(_halfway, a, b)) if isinstance(a, tuple) else (a + b) / 2


def _branches(corner: sp.Expr) -> Sequence[sp.Expr]:
    return (corner.args[0], -corner.args[0]) if isinstance(corner, sp.Abs) else corner.args


def without_corners(condition: sp.Expr) -> Iterator[sp.Expr]:
    """Write |x| < 1, or min(x, y) > 0, as two conditions."""
    for term in sp.Add.make_args(condition):
        weight, corner = term.as_coeff_Mul()
        if isinstance(corner, _CORNERS) and (weight > 0) == isinstance(corner, sp.Min):
            for branch in _branches(corner):
                yield from without_corners(condition - term + weight * branch)
            return
    if corners := condition.atoms(*_CORNERS):
        term = min(corners, key=sp.default_sort_key)
        raise FormulaError(f"the domain must be convex and smooth, but it has the corner {term}")
    yield condition


def resolve_corners(expr: sp.Expr, domain: Domain, strict: bool = True) -> sp.Expr:
    """Replace Abs, Min and Max by the branch that holds throughout the domain."""
    if not expr.has(*_CORNERS):
        return expr
    expr = rebuild(expr, lambda argument: resolve_corners(argument, domain, strict))
    if not isinstance(expr, _CORNERS):
        return expr
    wins = NONPOSITIVE if isinstance(expr, sp.Min) else NONNEGATIVE
    for branch in _branches(expr):
        if all(domain.sign(branch - other) <= wins for other in _branches(expr)):
            return branch
    if not strict:
        return expr
    raise FormulaError(
        f"{expr} has a corner in the domain, but the formula must be smooth; "
        "give a domain that lies on one side of it"
    )


def _exclude_poles(expr: sp.Expr, domain: Domain, coords: Sequence[sp.Symbol]) -> Domain:
    """Require each denominator to keep the sign that it is seen to have."""
    powers = (p for p in expr.atoms(sp.Pow) if p.exp.is_Integer and p.exp < 0)
    for base in sorted({p.base for p in powers if p.has(*coords)}, key=sp.default_sort_key):
        if domain.sign(base) in (POSITIVE, NEGATIVE):
            continue
        signs = _sampled_signs(base, domain)
        if len(signs) != 1 or 0 in signs:
            raise FormulaError(
                f"the formula divides by {base}, which passes through zero; "
                f"give a domain, such as {base} > 0"
            )
        domain = domain.restricted([signs.pop() * base])
    return domain


def _sampled_signs(expr: sp.Expr, domain: Domain) -> set[int]:
    signs = set()
    for _, point in zip(range(40), sampling.points(domain, spread=2)):
        try:
            signs |= {(value > 0) - (value < 0) for value in entries(evaluate(expr, point))}
        except UNDEFINED:
            continue
    return signs
