"""The named statements that `verify` decides, and what each assumes."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import sympy as sp

from symgeo.errors import InputError
from symgeo.proofs import closed_forms, connections, duality, hypotheses
from symgeo.proofs.arguments import Line, conclude, refute_in_domain
from symgeo.proofs.verdicts import Prose, Report, Step, Verdict, argued, noted
from symgeo.symbolic.charts import Chart
from symgeo.symbolic.domain import Domain
from symgeo.symbolic.jets import ALPHA, DIRECTIONS, Jets, jet, jets_for
from symgeo.symbolic.manifold import Manifold
from symgeo.symbolic.potential import Potential
from symgeo.symbolic.printing import reveal

_IN_JETS = {
    theorem.__name__: theorem
    for theorem in (
        *(connections.dual_connections, connections.projective_flatness, connections.curvature),
        *(connections.dual_curvature, connections.geodesics),
    )
}
_IN_SUMS = {
    theorem.__name__: theorem
    for theorem in (
        *(duality.conjugate, duality.self_duality, duality.mixed_frames),
        *(duality.pythagoras, duality.projection, duality.complement, duality.foliation),
    )
}
NAMES = (
    *hypotheses.HYPOTHESES,
    *list(_IN_SUMS)[:3],
    *_IN_JETS,
    *list(_IN_SUMS)[3:],
    "bregman_limit",
)
# These speak only of g and the connections in θ, so they do not need η to exist.
_WITHOUT_ETA = ("dual_connections", "curvature", "dual_curvature")


def check_names(names: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a name that is not a statement."""
    for name in names:
        if name not in known:
            raise InputError(f"there is no statement {name!r}; choose from {', '.join(known)}")


def verify(geometry: Manifold, names: Sequence[str]) -> Report:
    """Decide statements about one geometry. With no names, all those that apply."""
    check_names(names, NAMES)
    verdicts = {name: _decide(geometry, name) for name in names or NAMES}
    constants = dict(geometry.source.domain.constants)
    return Report(
        {
            name: _revealed(
                replace(_no_limit() if verdict is None else verdict, name=name), constants
            )
            for name, verdict in verdicts.items()
            if verdict is not None or names
        }
    )


def verify_in_general(names: Sequence[str]) -> Report:
    """Decide the theorems themselves: for every φ, every α and every d."""
    check_names(names, NAMES)
    assumed = tuple(
        Prose(f"{name}, and a convex domain" if name == "regularity" else name)
        for name in hypotheses.HYPOTHESES
    )
    verdicts = {}
    for name in names or NAMES[len(hypotheses.HYPOTHESES) :]:
        if name in hypotheses.HYPOTHESES:
            statement = hypotheses.CONCAVITY if name == "concavity" else hypotheses.REGULARITY
            verdict = Verdict(
                "undecided", statement, (noted("this holds for some φ and not for others."),)
            )
        elif name == "bregman_limit":
            fixed = argued(
                "for a φ that does not depend on α, that is the only place where α stands."
            )
            verdict = conclude(
                closed_forms.BREGMAN_LIMIT, [closed_forms.pairing_limit(ALPHA), fixed]
            )
        else:
            curved, flat = _theorem(name, flat=False), _theorem(name, flat=True)
            repeated = Step.of("computed", "the same steps hold at α = 0, with c(θ, η) = θ·η.")
            verdict = (
                replace(curved, steps=(*curved.steps, repeated))
                if curved and flat
                else curved and flat
            )
            verdict = replace(verdict, hypotheses=assumed[: len(_needs(name))])
        verdicts[name] = replace(verdict, name=name)
    return Report(verdicts)


def _needs(name: str) -> list[str]:
    return ["concavity"] if name in _WITHOUT_ETA else list(hypotheses.HYPOTHESES)


def _statement(theorem: object) -> Prose:
    return Prose(" ".join((inspect.getdoc(theorem) or "").split()))


@cache
def _theorem(name: str, flat: bool) -> Verdict:
    jets = jets_for(flat)
    if name in _IN_JETS:
        return conclude(_statement(_IN_JETS[name]), _IN_JETS[name](jets))
    p, q, r = (duality.Point(letter, jets.alpha) for letter in "PQR")
    return conclude(_statement(_IN_SUMS[name]), _IN_SUMS[name]((p, q, r)))


def _decide(geometry: Manifold, name: str) -> Verdict | None:
    if name in hypotheses.HYPOTHESES:
        return hypotheses.decide(geometry, name)
    source = geometry.source
    if name == "bregman_limit":
        limit = (
            closed_forms.limit_at_zero(source.phi, source.alpha)
            if source.alpha in source.parameters
            else None
        )
        if limit is None:
            return None
        statement = closed_forms.BREGMAN_LIMIT
    else:
        statement = _statement({**_IN_JETS, **_IN_SUMS}[name])
    needed = [hypotheses.decide(geometry, hypothesis) for hypothesis in _needs(name)]
    assumed = tuple(Prose(f"{h.name} ({h.status})") for h in needed)
    for failed in (h for h in needed if h.status == "refuted"):
        reason = noted(
            f"the theorem does not apply, because {failed.name} is refuted at {{}}.",
            failed.counterexample,
        )
        return Verdict("undecided", statement, (reason,), hypotheses=assumed)
    if name == "bregman_limit":
        verdict = conclude(statement, closed_forms.bregman_limit(source, limit))
    elif name in _IN_JETS and geometry.jets is not None:
        verdict = conclude(
            statement,
            _IN_JETS[name](geometry.jets),
            lambda d, _: _refute_jets(d, source, geometry.jets),
        )
    else:
        verdict = _theorem(name, source.alpha == 0)
    if verdict and name in _IN_SUMS:
        own: list[Line] = [closed_forms.dual_coordinates(source)]
        if name == "conjugate":
            own = list(closed_forms.conjugate_formulas(source, geometry.conjugate))
        verdict = conclude(statement, [*verdict.steps, *own])
    if verdict and name.endswith("curvature") and geometry.dimension == 1:
        verdict = replace(
            verdict,
            steps=(*verdict.steps, noted("at d = 1 there are no planes, and both sides are zero.")),
        )
    return replace(verdict, hypotheses=assumed)


def _no_limit() -> Verdict:
    reason = noted(
        "this applies where α is a symbol and φ has a limit, and no such limit was found."
    )
    return Verdict("undecided", closed_forms.BREGMAN_LIMIT, (reason,))


def _refute_jets(
    difference: sp.Expr, potential: Potential, jets: Jets | None
) -> dict[sp.Expr, Any] | None:
    """A difference in jets refutes a statement about φ only if it is not zero for that φ."""
    directions = [potential.fresh_vector(f"e{a + 1}") for a in DIRECTIONS]
    value = Chart(potential, jets).scalar(difference.xreplace({jet(): potential.phi}), directions)
    used = tuple(s for vector in directions for s in vector if value.has(s))
    domain: Domain = replace(potential.domain, symbols=(*used, *potential.domain.symbols))
    return refute_in_domain(value, domain)


def _revealed(verdict: Verdict, constants: dict[sp.Symbol, Any]) -> Verdict:
    """Show the numbers that symbols stood in for."""

    def show(formula: Any) -> Any:
        if isinstance(formula, list):
            return list(map(show, formula))
        return reveal(formula, constants) if isinstance(formula, sp.Expr) else formula

    steps = (
        Step.of(s.kind, s.template.partition(": ")[2], *map(show, s.formulas))
        for s in verdict.steps
    )
    return replace(verdict, steps=tuple(steps)) if constants else verdict
