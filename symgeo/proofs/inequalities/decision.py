"""The verdict on a chain of inequalities, from the prover and the audit."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symgeo.audit.inequalities import audit_inequality
from symgeo.proofs.equality import Outcome, by_rules, where_real
from symgeo.proofs.inequalities.strategy import find_proof
from symgeo.proofs.second_opinion import agreement, shown_point
from symgeo.proofs.stated_claims import Claim, assumptions_of
from symgeo.proofs.verdicts import Prose, Step, Verdict, computed, noted
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import Need
from symgeo.symbolic.reading.reader import Reading
from symgeo.symbolic.time_limits import own_limit, within_limit
from symgeo.syntax.tree import Inequality

# The audit runs once, both to refute and to check, so it takes more points than a check would.
_POINTS = 200


def decide_inequalities(claim: Claim, relations: Sequence[str]) -> Verdict:
    """The audit comes first: it is quick, and a search is longest when there is no proof."""
    written = [
        sp.Rel(left.value, right.value, relation, evaluate=False)
        for (left, right), relation in zip(claim.pairs, relations)
    ]
    statement = Prose("{}.", written)
    links = [
        (*(pair if relation.startswith(">") else pair[::-1]), "=" not in relation)
        for pair, relation in zip(claim.pairs, relations)
    ]
    confirmed = []
    for greater, lesser, strict in links:
        inequality = Inequality(greater.tree, ">" if strict else ">=", lesser.tree)
        violation, count = audit_inequality(inequality, claim.region, _POINTS)
        if violation is not None:
            place = shown_point(violation.point, claim.domain.symbols, claim.region.any_length)
            return Verdict("refuted", statement, (_failure(violation.one_side_is_real),), place)
        confirmed.append(count)

    needs = [need for pair in claim.pairs for side in pair for need in side.needs]
    real = where_real(claim.domain, needs)
    if not (all(confirmed) or real.samples):
        nowhere = noted("no point was found at which both sides are real.")
        return Verdict("undecided", statement, (nowhere,))
    outcomes = within_limit(
        lambda: [prove_inequality(*link, claim.domain) for link in links], own_limit()
    ) or [Outcome(False, (noted(f"the rules did not end within {own_limit():g} s."),))]
    unstated = within_limit(lambda: [n for n in needs if not _is_met(n, claim.domain)], own_limit())
    evidence = (
        agreement("the claim holds", min(confirmed))
        if all(confirmed)
        else noted("ball arithmetic could not confirm this, so there is no second opinion.")
    )
    return Verdict(
        "proved" if all(outcome.proved for outcome in outcomes) else "undecided",
        statement,
        (*(step for outcome in outcomes for step in outcome.steps), evidence),
        hypotheses=assumptions_of(real if unstated is None else where_real(claim.domain, unstated)),
    )


def prove_inequality(greater: Reading, lesser: Reading, strict: bool, domain: Domain) -> Outcome:
    """Show that neither side is real without the other, and that their gap has its sign."""
    # With both values zero, the rules for identities decide only where the sides are real.
    together = by_rules(greater._replace(value=sp.S.Zero), lesser._replace(value=sp.S.Zero), domain)
    if not together.proved:
        return together
    # `where_real` leaves out the zeros of such a base as poles, but 0^a is 0 for a > 0.
    for power in sp.Tuple(greater.value, lesser.value).atoms(sp.Pow):
        is_plain = power.exp.is_integer or power.exp.is_positive or domain.is_positive(-power.exp)
        if not (is_plain or domain.is_positive(power.base)):
            return Outcome(False, (noted("the base of {} was not shown to be positive.", power),))
    gap = greater.value - lesser.value
    steps = find_proof(gap, where_real(domain, [*greater.needs, *lesser.needs]), strict)
    if steps is None:
        return Outcome(False, (noted("no rule found the sign of {}.", gap),))
    return Outcome(True, steps)


def _is_met(need: Need, domain: Domain) -> bool:
    return (domain.is_nonnegative if need.allows_zero else domain.is_positive)(need.margin)


def _failure(one_side_is_real: bool) -> Step:
    return computed(
        "at the point given, one side is a real number and the other is not. If that is not meant, "
        "state a domain."
        if one_side_is_real
        else "at the point given, ball arithmetic shows that the inequality fails."
    )
