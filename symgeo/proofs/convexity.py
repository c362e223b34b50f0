"""Exact proofs that a domain is convex, one condition at a time.

The conditions accepted so far cut out a convex set, for each value of the parameters. The next is
accepted if it is smooth on that set, and cuts a convex part out of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symgeo.errors import TooLongError
from symgeo.proofs.curvature import Rules
from symgeo.proofs.determinants import positive_matrix
from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Space, derivative_by, partials
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import denominators_of, natural_conditions
from symgeo.symbolic.geometry.potential import Potential

_MOST_DIVISORS = 4
_CONDITIONS_SHOWN = 8


def by_conditions(potential: Potential) -> list[Step] | None:
    """A proof that the domain is convex, or None."""
    space, domain = potential.space, potential.domain
    curved = [condition for condition in domain.conditions if not space.is_affine(condition)]
    if not curved:
        return [computed("every condition is affine in θ, so the domain is a polyhedron.")]
    affine = tuple(condition for condition in domain.conditions if condition not in curved)
    accepted = replace(domain, conditions=affine, examples=())
    steps = [computed("the affine conditions cut out a polyhedron.")]
    while curved:
        reasons = {condition: _reason(condition, space, accepted) for condition in curved}
        if not any(reasons.values()):
            return None
        for condition in filter(reasons.get, reasons):
            words = (
                f"within what came before, {{}} > 0 cuts out a convex set: {reasons[condition]}."
            )
            steps.append(argued(words, condition))
        accepted = accepted.restricted(filter(reasons.get, reasons))
        curved = [condition for condition in curved if not reasons[condition]]
    return steps[: 1 + _CONDITIONS_SHOWN]


def _reason(condition: sp.Expr, space: Space, convex: Domain) -> str | None:
    """Why a condition cuts a convex part out of a convex set, if a rule says so."""
    # Side condition of all the rules: it has no pole, and no edge of its own, in that set.
    is_smooth = all(map(convex.is_positive, natural_conditions(condition))) and all(
        convex.keeps_its_sign(base) for base in denominators_of(condition) if space.involves(base)
    )
    if not is_smooth:
        return None
    if convex.is_positive(condition):
        return "it follows from the others"
    if positive_matrix(condition, space, convex) is not None:
        return "it makes a matrix positive definite"
    rules = Rules(space, convex)
    for margin in dict.fromkeys([condition, _without_signed_factors(condition, convex)]):
        found = rules.one_form(margin)
        if found and convex.keeps_its_sign(derivative_by(margin, found[1])):
            return "it is monotone in one linear form"
        for same_sign in _with_the_same_sign(margin, space, convex):
            with suppress(TooLongError):
                if rules.concave(same_sign):
                    return "it has the sign of a concave function"
    return None


def _without_signed_factors(condition: sp.Expr, domain: Domain) -> sp.Expr:
    """The factors that decide the sign. Side condition: the others are nowhere zero."""
    coefficient, powers = domain.algebra.factors(domain.algebra.normal(condition))
    signs = {base**exponent: domain.sign(base**exponent) for base, exponent in powers.items()}
    unsettled = [factor for factor, sign in signs.items() if sign not in (POSITIVE, NEGATIVE)]
    if len(unsettled) == 1 and unsettled[0].is_Pow and unsettled[0].exp.is_odd:
        unsettled = [unsettled[0].base]
    return sp.Mul(sp.sign(coefficient), (-1) ** list(signs.values()).count(NEGATIVE), *unsettled)


def _with_the_same_sign(margin: sp.Expr, space: Space, domain: Domain) -> Iterator[sp.Expr]:
    """A margin, over positive functions, which straightens a cone, and as a ratio's logarithm."""
    yield margin
    terms = sp.Add.make_args(margin)
    positive = sp.Add(*filter(domain.is_positive, terms))
    if positive != 0 and domain.is_positive(negative := positive - margin):
        yield domain.algebra.normal(sp.log(positive, evaluate=False) - sp.log(negative))
    slopes = [] if space.any_length else list(partials(margin, space.symbols).values())
    walls = [c for c in domain.conditions if symbols_of(c) & symbols_of(margin) & space.symbols]
    divisors = [x for x in dict.fromkeys([*slopes, *walls]) if space.involves(x)]
    for divisor in list(filter(domain.is_positive, divisors))[:_MOST_DIVISORS]:
        yield sp.Add(*(term / divisor for term in terms))
