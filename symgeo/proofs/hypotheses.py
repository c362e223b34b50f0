"""Verdicts on the three hypotheses about a potential. The rules speak first, and then the audit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from symgeo.audit.counterexamples import (
    CHECK,
    SEARCH,
    Effort,
    Failure,
    Findings,
    audit_concavity,
    audit_convexity,
    audit_regularity,
)
from symgeo.audit.local_geometry import WrittenPotential
from symgeo.proofs import criteria
from symgeo.proofs.second_opinion import (
    agreement,
    exact_value,
    is_exactly_zero,
    overruled,
    shown_point,
)
from symgeo.proofs.verdicts import Prose, Step, Verdict, argued, computed, noted
from symgeo.symbolic.algebra.vectors import Entry
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import Potential, components, primed_symbols
from symgeo.symbolic.time_limits import sharing


class Refutation(NamedTuple):
    """A counterexample, and what is wrong there."""

    point: dict[sp.Expr, Any]
    steps: tuple[Step, ...]


class Hypothesis(NamedTuple):
    """A statement, with the rules for it and the search for a counterexample.

    Attributes:
        prove: Gives an exact proof, or None.
        refute: Gives a counterexample or None, and the number of points that were tried.
        seen: What holds at those points if there is none.
        last_resort: A proof that is so costly that it is tried only after that search.
    """

    statement: Prose
    prove: Callable[[Potential], list[Step] | None]
    refute: Callable[[Potential, Effort], tuple[Refutation | None, int]]
    seen: str
    last_resort: Callable[[Potential], list[Step] | None] = lambda potential: None


def decide(manifold: Manifold, name: str) -> Verdict:
    """Decide one of `HYPOTHESES` for a geometry."""
    verdict = _decide(HYPOTHESES[name], manifold.sized_source)
    if verdict.counterexample and manifold.length is not None:
        verdict = replace(verdict, counterexample=spelled_out(verdict.counterexample))
    if verdict and manifold.swapped:
        step = argued(
            "that is for ψ, the potential that was written down, and the theorems need no more. By "
            "self-duality both sides have the same metric, and 1 − α Dψ·η = 1 − α Dφ·θ."
        )
        verdict = replace(verdict, steps=(*verdict.steps, step))
    return replace(verdict, name=name)


def decide_all(manifold: Manifold, names: Iterable[str] = ()) -> dict[str, Verdict]:
    """Decide the named hypotheses, or all, within a time that they share."""
    with sharing(2):
        return {name: decide(manifold, name) for name in names or HYPOTHESES}


def spelled_out(point: dict[sp.Expr, Any]) -> dict[sp.Expr, Any]:
    """A point with a symbol for each entry of its vectors."""
    values: dict[sp.Expr, Any] = {}
    for symbol, value in point.items():
        is_vector = isinstance(symbol, Entry)
        values |= dict(zip(components(symbol, len(value)), value)) if is_vector else {symbol: value}
    return values


def _decide(hypothesis: Hypothesis, potential: Potential) -> Verdict:
    statement, steps = hypothesis.statement, hypothesis.prove(potential)
    refutation, tried = _audit(hypothesis, potential, potential.written, CHECK if steps else SEARCH)
    if refutation is not None:
        slip = [overruled(statement, refutation.point)] if steps else []
        return Verdict("refuted", statement, (*refutation.steps, *slip), refutation.point)
    if not tried:
        return Verdict("undecided", statement, (noted("no point of the domain could be tested."),))
    steps, evidence = steps or hypothesis.last_resort(potential), agreement(hypothesis.seen, tried)
    if steps:
        return Verdict("proved", statement, (*steps, evidence))
    return Verdict("undecided", statement, (noted("no rule settles this in time."), evidence))


@lru_cache(maxsize=256)
def _audit(
    hypothesis: Hypothesis, potential: Potential, written: WrittenPotential, effort: Effort
) -> tuple[Refutation | None, int]:
    """`written` is part of the key: two texts that read as one potential are each audited."""
    return hypothesis.refute(potential, effort)


def _certain(findings: Findings, is_zero: Callable[[Failure], bool]) -> Failure | None:
    """A failure that balls showed, or a ball about zero that algebra shows to be exactly zero."""
    return findings.failure or next(filter(is_zero, findings.suspects), None)


def _refute_concavity(potential: Potential, effort: Effort) -> tuple[Refutation | None, int]:
    space, domain = potential.space, potential.domain

    def is_singular(failure: Failure) -> bool:
        direction, vector = space.vector("<v>"), exact_value(failure.direction)
        slope = space.derivative(potential.phi, direction)
        form = space.derivative(slope, direction) + potential.alpha * slope**2
        values = dict(zip(direction, [vector] if space.any_length else vector))
        return is_exactly_zero(form, shown_point(failure.point, domain.symbols) | values, domain)

    findings = audit_concavity(potential.written, effort)
    if (failure := _certain(findings, is_singular)) is None:
        return None, findings.tried
    kind = "negative" if failure.sign == -1 else "zero, so the metric is singular,"
    steps = [computed(f"g(v, v) is {kind} for v = {{}}.", exact_value(failure.direction))]
    if set(potential.parameters) - potential.alpha.free_symbols:
        steps.append(noted("if the parameters cannot take these values, say so in the domain."))
    if failure.is_convex:
        steps.append(
            noted(
                "φ is convex along v. Potentials are concave here: if yours follows the convex "
                "convention, use −φ."
            )
        )
    elif domain.is_positive(potential.alpha):
        steps.append(
            noted(
                "φ is concave along v, but not enough for this α. Lower α, scale φ down, or "
                "shrink the domain."
            )
        )
    return Refutation(shown_point(failure.point, domain.symbols), tuple(steps)), findings.tried


def _refute_regularity(potential: Potential, effort: Effort) -> tuple[Refutation | None, int]:
    space, domain = potential.space, potential.domain

    def is_zero(failure: Failure) -> bool:
        value = 1 - potential.alpha * space.derivative(potential.phi, space.coords)
        return is_exactly_zero(value, shown_point(failure.point, domain.symbols), domain)

    findings = audit_regularity(potential.written, effort)
    if (failure := _certain(findings, is_zero)) is None:
        return None, findings.tried
    step = computed("at the point given, 1 − α Dφ·θ is not positive, so η is undefined there.")
    return Refutation(shown_point(failure.point, domain.symbols), (step,)), findings.tried


def _refute_convexity(potential: Potential, effort: Effort) -> tuple[Refutation | None, int]:
    is_polyhedron = all(map(potential.space.is_affine, potential.domain.conditions))
    gap, tried = audit_convexity(
        potential.written, effort._replace(points=12) if is_polyhedron else effort
    )
    if gap is None:
        return None, tried
    second = shown_point(gap.second, potential.coords).values()
    point = shown_point(gap.first, potential.domain.symbols)
    point |= dict(zip(primed_symbols(potential.coords, potential.names), second))
    step = computed(
        "the domain holds both points given, and not {}, which lies between them.",
        shown_point(gap.outside, potential.coords),
    )
    return Refutation(point, (step,)), tried


HYPOTHESES = {
    "concavity": Hypothesis(
        Prose("The metric g = −D²φ − α DφDφᵀ is positive definite on the domain."),
        criteria.concavity,
        _refute_concavity,
        "no direction with g(v, v) ≤ 0 was found",
        criteria.concavity_by_the_metric,
    ),
    "regularity": Hypothesis(
        Prose("1 − α Dφ·θ > 0 on the domain."),
        criteria.regularity,
        _refute_regularity,
        "1 − α Dφ·θ was not seen to fail",
        criteria.regularity_by_the_metric,
    ),
    "convex_domain": Hypothesis(
        Prose("The domain is convex."),
        criteria.convex_domain,
        _refute_convexity,
        "no segment was seen to leave the domain",
    ),
}
