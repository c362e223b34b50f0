"""Verdicts on an F^(α) family."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import sympy as sp

from symgeo.audit.balls import ONE, NoValue, differ, precision
from symgeo.audit.dual_numbers import Real, scalar
from symgeo.audit.evaluation import TreeEvaluator
from symgeo.audit.family_integrals import Member, WrittenFamily
from symgeo.audit.local_geometry import PrimalLocalGeometry, WrittenPotential
from symgeo.audit.region import Assignment
from symgeo.proofs.reasoning import Identity, ProofLine, conclude
from symgeo.proofs.second_opinion import agreement, overruled, shown_point
from symgeo.proofs.suite import check_names
from symgeo.proofs.verdicts import Prose, Report, Verdict, argued, computed, noted
from symgeo.symbolic.domains.transcription import Transcriber
from symgeo.symbolic.geometry.potential import Potential, primed_symbols
from symgeo.symbolic.time_limits import own_limit, within_limit

_STATEMENTS = {
    "normalised": Prose("The density is positive, and has total mass 1."),
    "escort_mean": Prose(
        "η is the mean of h under the escort density, which is proportional to p^(1 + α)."
    ),
    "renyi_identity": Prose("L_φ[θ : θ′] is the Rényi divergence of order 1 + α of p_θ′ from p_θ."),
}
_POINTS_WALKED, _POINTS_INTEGRATED = 24, 2

Equalities = Callable[[Member, Member], Iterator[tuple[Real, Real]]]
"""Gives numbers that should be equal, for one density and a second."""


class Derived(NamedTuple):
    """What was derived for a family.

    Attributes:
        escort: The integrals of 1 and of each h against (1 + α θ·h)^(−1 − 1/α).
        density: As it is shown. So is `escort_mean`.
    """

    potential: Potential
    escort: Sequence[sp.Expr]
    density: sp.Expr
    escort_mean: Sequence[sp.Expr]


def verify(written: WrittenFamily, derived: Derived, names: Sequence[str]) -> Report:
    """Decide the named statements, or all three."""
    check_names(names, list(_STATEMENTS))
    lines, pairs, verdicts = _lines(derived), _pairs(derived), {}
    for name in names or _STATEMENTS:
        late = Verdict(
            "undecided", _STATEMENTS[name], (noted("this was too long to derive in time."),)
        )
        verdict = within_limit(partial(conclude, _STATEMENTS[name], lines[name]), own_limit())
        if verdict:
            verdict = _audited(verdict, written, derived.potential, pairs[name])
        verdict = late if verdict is None else verdict
        verdicts[name] = replace(verdict, name=name).revealed(
            dict(derived.potential.domain.constants)
        )
    return Report(verdicts)


def unnormalised_at(written: WrittenFamily, potential: Potential) -> Assignment | None:
    """A point at which φ is seen not to give a positive density of mass 1."""
    return _mismatch(written, potential.written, lambda p, _: iter([(p.mass(), ONE)]))[0]


def _lines(derived: Derived) -> dict[str, list[ProofLine]]:
    source, (mass, *moments) = derived.potential, derived.escort
    space, alpha, domain, theta = source.space, source.alpha, source.domain, source.coords
    primed = primed_symbols(theta, source.names)
    there = space.moved_to(primed)
    pair = replace(domain, symbols=(*domain.symbols, *primed)).restricted(
        map(there, domain.conditions)
    )
    overlap = there(mass) + alpha * space.dot(theta, map(there, moments))
    tangent = space.dot(map(there, source.gradient), (a - b for a, b in zip(theta, primed)))
    return {
        "normalised": [
            computed("the domain keeps 1 + α θ·h positive on the whole sample space."),
            argued("the density is (1 + α θ·h) times the integrand of the escort mass."),
            Identity(
                Prose("its integral is 1."),
                [(mass + alpha * space.dot(theta, moments)) * sp.exp(source.phi) - 1],
                domain,
            ),
        ],
        "escort_mean": [
            Identity(
                Prose("the escort mean {} equals T(θ).", list(derived.escort_mean)),
                [m / mass - y for m, y in zip(moments, source.eta)],
                domain,
            )
        ],
        "renyi_identity": [
            argued(
                "p_θ′^(1 + α) p_θ^(−α) is exp(αφ(θ′) − αφ(θ)) times exp(φ(θ′)) (1 + α θ·h)(1 "
                "+ α θ′·h)^(−1 − 1/α)."
            ),
            Identity(
                Prose("the second factor integrates to 1 + α Dφ(θ′)·(θ − θ′)."),
                [overlap * sp.exp(there(source.phi)) - 1 - alpha * tangent],
                pair,
            ),
            argued("take logarithms, and divide by α."),
        ],
    }


def _pairs(derived: Derived) -> dict[str, Equalities]:
    transcribe = Transcriber(rounded=True)

    def normalised(p: Member, _: Member) -> Iterator[tuple[Real, Real]]:
        yield p.mass(), ONE
        yield p.shown_mass(transcribe(derived.density), p.chart.point), ONE

    def escort_mean(p: Member, _: Member) -> Iterator[tuple[Real, Real]]:
        mean, evaluate = p.escort_mean(), TreeEvaluator(p.chart.point)
        yield from zip(mean, p.chart.other.coords)
        yield from zip(mean, (evaluate.real(transcribe(x)) for x in derived.escort_mean))

    def renyi_identity(p: Member, q: Member) -> Iterator[tuple[Real, Real]]:
        yield p.renyi_divergence(q), p.chart.divergence(q.chart)

    return {pairs.__name__: pairs for pairs in (normalised, escort_mean, renyi_identity)}


def _audited(
    verdict: Verdict, written: WrittenFamily, potential: Potential, pairs: Equalities
) -> Verdict:
    point, compared = _mismatch(written, potential.written, pairs)
    if point is None:
        return replace(verdict, steps=(*verdict.steps, agreement("the integrals agree", compared)))
    place = shown_point(point, potential.domain.symbols)
    steps = (
        computed("at {}, the integrals give another value.", place),
        overruled(verdict.statement, place),
    )
    if written.ends is None:
        return Verdict("refuted", verdict.statement, steps, place)
    return Verdict("undecided", verdict.statement, steps)


def _mismatch(
    written: WrittenFamily, potential: WrittenPotential, pairs: Equalities
) -> tuple[Assignment | None, int]:
    """Positivity is tested at every point, near the walls too, and integrals at the first few."""
    compared = 0
    with precision(potential.region.bits):
        for walk in potential.walks(_POINTS_WALKED):
            enough = compared + _POINTS_INTEGRATED
            for point, other in zip(walk.inside, [*walk.inside[1:], *walk.inside]):
                with suppress(NoValue):
                    p, q = (
                        Member(written, PrimalLocalGeometry(potential, x)) for x in (point, other)
                    )
                    if p.is_negative_somewhere():
                        return point, compared
                    if compared < enough:
                        if any(differ(scalar(a), scalar(b)) for a, b in pairs(p, q)):
                            return point, compared
                        compared += 1
    return None, compared
