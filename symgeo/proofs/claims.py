"""`prove`: a verdict on a user's own identity or inequality."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.logic.boolalg import BooleanAtom

from symgeo.audit.identities import Difference, audit_identities
from symgeo.errors import InputError
from symgeo.proofs.equality import Outcome, by_rules, by_sympy, where_real
from symgeo.proofs.inequalities.decision import decide_inequalities
from symgeo.proofs.second_opinion import agreement, overruled, shown_point
from symgeo.proofs.stated_claims import Claim, assumptions_of, read_claim
from symgeo.proofs.verdicts import Prose, Step, Verdict, computed, noted
from symgeo.symbolic.geometry.tensors import Tensor
from symgeo.symbolic.reading.declarations import Conditions, Parameters
from symgeo.symbolic.time_limits import current_limit, or_refuse, own_limit, within_limit
from symgeo.syntax.parser import split_comparison

# The points for a claim of ordinary size. A long one, such as a tensor, gets fewer.
_POINTS_TO_CHECK, _POINTS_TO_SEARCH, _LEAST_POINTS, _ORDINARY_NODES = 90, 400, 12, 100


def prove(
    lhs: Any, rhs: Any = None, domain: Conditions = None, parameters: Parameters = None
) -> Verdict:
    """Decide whether a comparison holds on a domain, or two scalars or tensors are equal there.

    Args:
        lhs: Text, a number, a sympy expression, matrix or array, a tensor, or nested lists.
            Without `rhs`, a whole comparison: text such as "log(x) <= x - 1", or a sympy relation.
        rhs: The same, with the same shape. A zero stands for a tensor of zeros.
        domain: Inequalities, as text or sympy objects.
        parameters: Declarations and values, as for `Geometry`. A name that is not declared is a
            real scalar, except that beside a `sum`, `theta` and `eta` are vectors of length `d`.
    """
    if rhs is None:
        sides, relations = _comparison(lhs)
        if relations != ["=="]:
            return _prove_inequalities(sides, relations, domain, parameters)
        lhs, rhs = sides
    (shape, lefts), (other, rights) = _entries(lhs), _entries(rhs)
    if other == () and rights in ([0], ["0"]):
        other, rights = shape, rights * len(lefts)
    if [n for n in shape if n != 1] != [n for n in other if n != 1]:
        raise InputError(f"the two sides have different shapes: {shape} and {other}")
    claim = or_refuse(lambda: read_claim(lefts, rights, domain, parameters), "reading the claim")
    statement = (
        Prose("{} = {}.", *(side.value for side in claim.pairs[0]))
        if len(claim.pairs) == 1
        else Prose(f"Two tensors of shape {shape} are equal.")
    )
    places = [list(index) for index in itertools.product(*map(range, shape))]
    return _decide(claim, statement, places).revealed(dict(claim.domain.constants))


def _comparison(claim: Any) -> tuple[list[Any], list[str]]:
    """The sides of a comparison, and the relations between them."""
    if isinstance(claim, bool | BooleanAtom):
        raise InputError(
            f"the claim was evaluated to {claim} before symgeo saw it; write it as text, or as "
            "sympy.Le(a, b, evaluate=False)"
        )
    sides: list[Any] = []
    relations: list[str] = []
    if isinstance(claim, str):
        sides, relations = split_comparison(claim)
    elif isinstance(claim, sp.Rel):
        sides, relations = [claim.lhs, claim.rhs], [claim.rel_op]
    if not relations:
        raise InputError('give two sides, or one comparison such as "log(x) <= x - 1"')
    return sides, relations


def _prove_inequalities(
    sides: list[Any], relations: list[str], domain: Conditions, parameters: Parameters
) -> Verdict:
    if not set(relations) <= {"<", "<=", ">", ">="}:
        raise InputError("a claim is one equation, or a chain of <, <=, > and >=")
    claim = or_refuse(
        lambda: read_claim(sides[:-1], sides[1:], domain, parameters), "reading the claim"
    )
    return decide_inequalities(claim, relations).revealed(dict(claim.domain.constants))


def _decide(claim: Claim, statement: Prose, places: Sequence[list[int]]) -> Verdict:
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
    assumed = assumptions_of(where_real(domain, needs if unstated is None else unstated))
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
    claim: Claim,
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
