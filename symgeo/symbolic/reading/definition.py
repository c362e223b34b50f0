"""From what a user writes to a smooth formula on a domain that is not empty."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symgeo.audit import balls
from symgeo.audit.counterexamples import CHECK, audit_convexity
from symgeo.audit.dual_numbers import scalar
from symgeo.audit.evaluation import entries
from symgeo.audit.local_geometry import WrittenPotential
from symgeo.audit.points import sample
from symgeo.audit.region import WrittenRegion
from symgeo.errors import FormulaError
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE, ZERO
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Space, varies
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import denominators_of, natural_conditions
from symgeo.symbolic.domains.transcription import transcribe
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.reading.conditions import (
    empty_domain,
    margins_of,
    resolve_corners,
    whole_numbers,
)
from symgeo.symbolic.reading.declarations import (
    Condition,
    Conditions,
    Expression,
    Names,
    Parameters,
    Scope,
)
from symgeo.symbolic.reading.reader import Reading
from symgeo.symbolic.time_limits import or_refuse
from symgeo.syntax.tree import Inequality

_POINTS_FOR_A_DENOMINATOR = 150
_MOST_RELATED_CONDITIONS = 6


class Settled(NamedTuple):
    """Formulas without corners, the open set on which they are smooth, and that set as written."""

    formulas: list[sp.Expr]
    domain: Domain
    region: WrittenRegion


def define_potential(
    formula: Expression,
    coords: Names | None,
    alpha: Expression,
    domain: Conditions,
    parameters: Parameters,
) -> Potential:
    """Read a potential, and refuse it unless it is a smooth scalar on its domain."""

    def define() -> Potential:
        scope = Scope(coords, parameters)
        if not scope.coords:
            raise FormulaError("coords is empty; leave it out to use the vector theta")
        constant = scope.alpha(alpha)
        return potential_of(
            scope, scope.read(formula, "the potential"), constant, scope.conditions(domain)
        )

    return or_refuse(define, "reading the potential")


def potential_of(
    scope: Scope, phi: Reading, alpha: Reading, stated: Sequence[Condition]
) -> Potential:
    """The potential that has been read in a scope."""
    if varies(phi.value):
        raise FormulaError("the potential has a value for each coordinate; add them with sum(...)")
    if not phi.value.has(*scope.coords):
        raise FormulaError(f"the potential {phi.value} does not depend on the coordinates")
    (value, constant), domain, region = settle(scope, [phi, alpha], stated)
    if domain.sign(constant) not in (POSITIVE, NEGATIVE, ZERO):
        raise FormulaError(f"the sign of alpha = {constant} is not known; state it in the domain")
    if domain.sign(constant) == ZERO:
        constant = sp.S.Zero
    space = Space(domain.symbols[-len(scope.coords) :])
    written = WrittenPotential(phi.tree, alpha.tree, tuple(x.name for x in space.coords), region)
    if not all(map(space.is_affine, domain.conditions)):
        _require_convex(written)
    return Potential(space, value, constant, domain, as_given=written)


def settle(scope: Scope, formulas: Sequence[Reading], stated: Sequence[Condition]) -> Settled:
    """Find where formulas are smooth, within the stated conditions, and remove their corners."""
    stated = [*scope.assumed(), *stated]
    readings = [*(condition.reading for condition in stated), *formulas]
    margins = [margin for condition in stated for margin in margins_of(condition, scope.constants)]
    natural = [need.margin for reading in readings for need in reading.needs]
    natural += [c for reading in readings for c in natural_conditions(reading.value)]

    # Symbols that were typed learn their sign, which helps users who go on in sympy.
    symbols, positive = [*scope.parameters, *scope.coords], {*(m for m, _ in margins), *natural}
    renamed = scope.release([*(reading.value for reading in readings), *natural]) | {
        s: type(s)(s.name, positive=True)
        for s in symbols
        if s.name in scope.typed and s in positive
    }
    signed = [renamed[s] for s in symbols if s in renamed]
    domain = Domain(
        tuple(renamed.get(symbol, symbol) for symbol in symbols),
        _open([*signed, *(margin.xreplace(renamed) for margin, _ in margins)]),
        tuple(scope.constants.items()),
    )
    domain = _within(domain, _open([condition.xreplace(renamed) for condition in natural]))
    if not domain.samples:
        raise empty_domain(domain)
    region = replace(
        scope.region((f.tree for f in formulas), (_opened(c, scope) for c in stated)),
        smooth=True,
        starts=domain.starts,
    )

    values = [resolve_corners(formula.value.xreplace(renamed), domain) for formula in formulas]
    written = [base.xreplace(renamed) for formula in formulas for base in formula.denominators]
    derived = [base for value in values for base in denominators_of(value)]
    coords = set(domain.symbols[len(scope.parameters) :])
    for base in dict.fromkeys([*written, *derived]):
        if symbols_of(base) & coords and not domain.keeps_its_sign(base):
            domain = domain.restricted([_oriented(resolve_corners(base, domain), domain, region)])
    return Settled(values, replace(domain, examples=tuple(values)), region)


def _opened(condition: Condition, scope: Scope) -> Inequality:
    """A potential's domain is open, so x ≥ 0 is x > 0. But d ≥ 2 does allow d = 2."""
    if condition.allows_zero and not whole_numbers(condition.reading.value, scope.constants):
        return condition.written._replace(relation=">")
    return condition.written


def _open(conditions: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
    for condition in conditions:
        if condition.is_number and not condition.is_positive:
            raise FormulaError(f"the domain is empty: a condition becomes {condition} > 0")
    return tuple(dict.fromkeys(c for c in conditions if not c.is_number))


def _within(domain: Domain, conditions: Sequence[sp.Expr]) -> Domain:
    """Add the conditions that the domain does not yet imply."""
    # A new domain learns all its signs again, so conditions on other symbols are added together.
    waiting: list[sp.Expr] = []
    touched: set[sp.Symbol] = set()
    for condition in conditions:
        if symbols_of(condition) & touched:
            domain, waiting, touched = domain.restricted(waiting), [], set()
        smooth = resolve_corners(condition, domain)
        # One condition too many does no harm, and a long chain of them would slow the search.
        related = sum(1 for other in domain.conditions if symbols_of(other) & symbols_of(smooth))
        is_chain = related - len(symbols_of(smooth)) > _MOST_RELATED_CONDITIONS
        if is_chain or not domain.is_positive(smooth):
            waiting.append(smooth)
            touched |= symbols_of(smooth)
    return domain.restricted(waiting) if waiting else domain


def _oriented(denominator: sp.Expr, domain: Domain, region: WrittenRegion) -> sp.Expr:
    """A denominator or its negative, whichever is seen to be positive throughout the region."""
    shown = reveal(denominator, dict(domain.constants))
    node, signs = transcribe(shown), set()
    with balls.precision(region.bits):
        for point in sample(region, _POINTS_FOR_A_DENOMINATOR):
            with suppress(balls.NoValue):
                signs |= {balls.sign(scalar(x)) for x in entries(region.evaluator(point)(node))}
    if signs - {None} not in ({1}, {-1}):
        raise FormulaError(
            f"the formula divides by {shown}, which passes through zero; "
            f"give a domain, such as {shown} > 0"
        )
    return denominator if 1 in signs else -denominator


def _require_convex(potential: WrittenPotential) -> None:
    """Refuse a domain in which two points are seen not to be joined."""
    gap, _ = audit_convexity(potential, CHECK)
    if gap is not None:
        first, second, outside = (
            ", ".join(f"{name} = {point[name]}" for name in potential.coords) for point in gap
        )
        raise FormulaError(
            f"the domain must be convex, but it holds ({first}) and ({second}) and not ({outside}) "
            "between them; add conditions that single out one convex piece"
        )
