"""`prove`: a verdict on a user's own identity."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp

from symgeo.audit.identities import Difference, audit_identities
from symgeo.audit.region import WrittenRegion
from symgeo.errors import FormulaError, InputError
from symgeo.proofs.equality import Outcome, by_rules, by_sympy, where_real
from symgeo.proofs.second_opinion import agreement, overruled, shown_point
from symgeo.proofs.verdicts import Prose, Step, Verdict, computed, noted
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.tensors import Tensor
from symgeo.symbolic.printing.notation import inequality
from symgeo.symbolic.reading.conditions import empty_domain, margins_of
from symgeo.symbolic.reading.declarations import Conditions, Parameters, Scope
from symgeo.symbolic.reading.reader import Reading
from symgeo.symbolic.time_limits import current_limit, or_refuse, own_limit, within_limit

# The points for a claim of ordinary size. A long one, such as a tensor, gets fewer.
_POINTS_TO_CHECK, _POINTS_TO_SEARCH, _LEAST_POINTS, _ORDINARY_NODES = 90, 400, 12, 100


class _Claim(NamedTuple):
    """Pairs of formulas, with their domain for the prover and, as written, for the audit."""

    pairs: list[tuple[Reading, Reading]]
    domain: Domain
    region: WrittenRegion


def prove(lhs: Any, rhs: Any, domain: Conditions = None, parameters: Parameters = None) -> Verdict:
    """Decide whether two scalars, or two tensors, are equal on a domain.

    Args:
        lhs: Text, a number, a sympy expression, matrix or array, a tensor, or nested lists.
        rhs: The same, with the same shape. A zero stands for a tensor of zeros.
        domain: Inequalities, as text or sympy objects.
        parameters: Declarations and values, as for `Geometry`. A name that is not declared is a
            real scalar, except that beside a `sum`, `theta` and `eta` are vectors of length `d`.
    """
    (shape, lefts), (other, rights) = _entries(lhs), _entries(rhs)
    if other == () and rights in ([0], ["0"]):
        other, rights = shape, rights * len(lefts)
    if [n for n in shape if n != 1] != [n for n in other if n != 1]:
        raise InputError(f"the two sides have different shapes: {shape} and {other}")
    claim = or_refuse(lambda: _read(lefts, rights, domain, parameters), "reading the claim")
    statement = (
        Prose("{} = {}.", *(side.value for side in claim.pairs[0]))
        if len(claim.pairs) == 1
        else Prose(f"Two tensors of shape {shape} are equal.")
    )
    places = [list(index) for index in itertools.product(*map(range, shape))]
    return _decide(claim, statement, places).revealed(dict(claim.domain.constants))


def _read(
    lefts: list[Any], rights: list[Any], domain: Conditions, parameters: Parameters
) -> _Claim:
    scope = Scope.for_claim([*lefts, *rights], domain, parameters)
    pairs = [
        (scope.read(a, "the left side"), scope.read(b, "the right side"))
        for a, b in zip(lefts, rights)
    ]
    conditions = [*scope.assumed(), *scope.conditions(domain)]
    margins = [m for c in conditions for m in margins_of(c, scope.constants, smooth=False)]
    for margin in (margin for margin in margins if margin.value.is_number):
        if margin.value.is_nonpositive:
            raise FormulaError(f"the domain is empty: a condition becomes {margin.value} > 0")
    symbols = (*scope.parameters, *scope.coords)
    stated = Domain(symbols, constants=tuple(scope.constants.items()), smooth=False).restricted(
        (m.value for m in margins if not (m.allows_zero or m.value.is_number)),
        (m.value for m in margins if m.allows_zero),
    )
    stated = where_real(stated, [need for c in conditions for need in c.reading.needs])
    if not stated.samples:
        raise empty_domain(stated)
    # The audit starts from points at which both sides are real, which may be hard to come upon.
    real = where_real(stated, [need for pair in pairs for side in pair for need in side.needs])
    region = scope.region(
        (side.tree for pair in pairs for side in pair), (c.written for c in conditions)
    )
    return _Claim(pairs, stated, replace(region, starts=real.starts or stated.starts))


def _decide(claim: _Claim, statement: Prose, places: Sequence[list[int]]) -> Verdict:
    """The rules come first, the audit second, and sympy's search only if both are silent."""
    pairs, domain = claim.pairs, claim.domain
    outcomes: list[Outcome] = []
    within_limit(lambda: outcomes.extend(by_rules(*pair, domain) for pair in pairs), own_limit())
    late = Outcome(False, (noted(f"the rules did not end within {own_limit():g} s."),))
    outcomes += [late] * (len(pairs) - len(outcomes))

    wanted = _POINTS_TO_CHECK if all(outcome.proved for outcome in outcomes) else _POINTS_TO_SEARCH
    count = max(_LEAST_POINTS, min(wanted, wanted * _ORDINARY_NODES // len(claim.region.nodes)))
    trees = [(left.tree, right.tree) for left, right in pairs]
    difference, compared = audit_identities(trees, claim.region, count)
    if difference is not None:
        return _refutation(claim, statement, difference, outcomes, places)

    finished = within_limit(lambda: list(map(by_sympy, outcomes)))
    evidence = [agreement("the sides agree", compared)] * bool(compared)
    needs = [need for pair in pairs for side in pair for need in side.needs]
    unstated = within_limit(
        lambda: [n for n in needs if not domain.is_nonnegative(n.margin)], own_limit()
    )
    assumed = _assumptions(where_real(domain, needs if unstated is None else unstated))
    for place, outcome in zip(places, finished or outcomes):
        if not outcome.proved:
            slow = [noted(f"simplifying took more than the time limit of {current_limit():g} s.")]
            steps = (*_entry(place), *outcome.steps, *slow * (finished is None), *evidence)
            return Verdict("undecided", statement, steps, hypotheses=assumed)
    if not (compared or where_real(domain, needs).samples):
        nowhere = noted("no point was found at which both sides are real.")
        return Verdict("undecided", statement, (nowhere,))
    every = computed(f"for each of the {len(pairs)} entries, the difference reduces to 0.")
    steps = (finished or outcomes)[0].steps if len(pairs) == 1 else (every,)
    evidence = evidence or [
        noted("ball arithmetic could not evaluate this, so there is no second opinion.")
    ]
    return Verdict("proved", statement, (*steps, *evidence), hypotheses=assumed)


def _refutation(
    claim: _Claim,
    statement: Prose,
    difference: Difference,
    outcomes: list[Outcome],
    places: Sequence[list[int]],
) -> Verdict:
    place = shown_point(difference.point, claim.domain.symbols, claim.region.any_length)
    found = computed(
        "at the point given, one side is a real number and the other is not. If that is not meant, "
        "state a domain."
        if difference.one_side_is_real
        else "at the point given, ball arithmetic shows that the sides differ."
    )
    slip = [overruled(statement, place)] if outcomes[difference.pair].proved else []
    return Verdict("refuted", statement, (*_entry(places[difference.pair]), found, *slip), place)


def _entry(place: list[int]) -> list[Step]:
    return [noted(f"this concerns the entry {place}.")] * bool(place)


def _assumptions(domain: Domain) -> tuple[Prose, ...]:
    known = dict(domain.constants)
    relations = [inequality(reveal(c, known)) for c in domain.conditions]
    relations += [inequality(reveal(c, known), strict=False) for c in domain.nonnegative]
    return (Prose("{}", relations),) if relations else ()


def _entries(side: Any) -> tuple[tuple[int, ...], list[Any]]:
    if isinstance(side, Tensor):
        side = side.explicit()
    if isinstance(side, str | sp.Expr) and not getattr(side, "is_Matrix", False):
        return (), [side]
    listed = side.tolist() if hasattr(side, "tolist") else side
    if not isinstance(listed, list | tuple | sp.Tuple):
        return (), [listed]
    parts = list(map(_entries, listed))
    if len({shape for shape, _ in parts}) != 1:
        raise InputError("a tensor must be rectangular, and not empty")
    return (len(parts), *parts[0][0]), [entry for _, entries in parts for entry in entries]
