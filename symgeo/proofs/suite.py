"""The named statements that `verify` decides: what each assumes, and which objects it is about."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from time import monotonic
from typing import Any, NamedTuple

from symgeo.errors import InputError
from symgeo.proofs import bregman_limit, connections, duality, hypotheses
from symgeo.proofs.hypotheses import HYPOTHESES
from symgeo.proofs.public_objects import first_mismatch
from symgeo.proofs.reasoning import ProofLine, conclude
from symgeo.proofs.second_opinion import overruled, shown_point
from symgeo.proofs.subject import Subject
from symgeo.proofs.verdicts import Prose, Report, Step, Verdict, argued, computed, noted, observed
from symgeo.symbolic.geometry.conjugate import dual_space
from symgeo.symbolic.geometry.jets import ALPHA, jets_for
from symgeo.symbolic.time_limits import own_limit, within_limit

# g and the connections in θ exist without η, and what holds at each point needs no convex domain.
_IN_THETA = ("concavity",)
_LOCAL = ("concavity", "regularity")
_GLOBAL = tuple(HYPOTHESES)
# The share of the time limit for writing out one object. Only Γ*, which needs g⁻¹, comes near it.
_MOST_FOR_AN_OBJECT = 0.4


class _Theorem(NamedTuple):
    """Its steps for any potential, what it assumes, and the attributes that it speaks of."""

    steps: Callable[[Any], Iterable[ProofLine]]
    assumes: tuple[str, ...]
    objects: str


_THEOREMS = {
    theorem.steps.__name__: theorem
    for theorem in (
        _Theorem(duality.conjugate, _GLOBAL, "phi eta psi theta domain dual_domain"),
        _Theorem(duality.self_duality, _GLOBAL, "divergence phi eta psi theta"),
        _Theorem(duality.mixed_frames, _LOCAL, "metric inner_product eta"),
        _Theorem(connections.dual_connections, _IN_THETA, "metric christoffel dual_christoffel"),
        _Theorem(connections.projective_flatness, _LOCAL, "christoffel dual_christoffel eta"),
        _Theorem(
            connections.curvature,
            _IN_THETA,
            "alpha metric christoffel riemann ricci scalar_curvature sectional_curvature",
        ),
        _Theorem(
            connections.dual_curvature, _IN_THETA, "metric sectional_curvature dual_christoffel"
        ),
        _Theorem(
            connections.geodesics, _GLOBAL, "phi christoffel geodesic_equation dual_christoffel"
        ),
        _Theorem(duality.pythagoras, _GLOBAL, "divergence metric eta"),
        _Theorem(duality.projection, _GLOBAL, "divergence metric eta"),
        _Theorem(duality.complement, _GLOBAL, "complement divergence metric eta"),
        _Theorem(duality.foliation, _GLOBAL, "complement divergence eta"),
    )
}
_OBJECTS = {name: theorem.objects for name, theorem in _THEOREMS.items()} | {
    "concavity": "alpha phi metric",
    "regularity": "alpha phi",
    "convex_domain": "domain",
    "bregman_limit": "phi divergence",
}
NAMES = (*HYPOTHESES, *_THEOREMS, "bregman_limit")


def check_names(names: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a name that is not a statement."""
    for name in names:
        if name not in known:
            raise InputError(f"there is no statement {name!r}; choose from {', '.join(known)}")


def verify(subject: Subject, names: Sequence[str]) -> Report:
    """Decide statements about one geometry. With no names, all those that apply."""
    check_names(names, NAMES)
    verification = _Verification(subject, names or NAMES)
    constants = dict(subject.manifold.source.domain.constants)
    applicable = (n for n in NAMES if n != "bregman_limit" or verification.limit is not None)
    return Report(
        {
            name: replace(verification.decide(name), name=name).revealed(constants)
            for name in names or applicable
        }
    )


def verify_in_general(names: Sequence[str]) -> Report:
    """Decide the theorems themselves: for every φ, every α and every d."""
    check_names(names, NAMES)
    verdicts = {}
    for name in names or NAMES[len(HYPOTHESES) :]:
        if name in HYPOTHESES:
            depends = noted("this holds for some φ and not for others.")
            verdict = Verdict("undecided", HYPOTHESES[name].statement, (depends,))
        elif name == "bregman_limit":
            fixed = argued(
                "for a φ that does not depend on α, that is the only place where α stands."
            )
            verdict = conclude(bregman_limit.STATEMENT, [bregman_limit.pairing_limit(ALPHA), fixed])
        else:
            verdict, flat = _theorem(name, flat=False), _theorem(name, flat=True)
            repeated = computed("the same steps hold at α = 0, with c(θ, η) = θ·η.")
            verdict = verdict and flat and replace(verdict, steps=(*verdict.steps, repeated))
            verdict = replace(verdict, hypotheses=tuple(map(Prose, _THEOREMS[name].assumes)))
        verdicts[name] = replace(verdict, name=name)
    return Report(verdicts)


def _assumed(name: str) -> tuple[str, ...]:
    """The hypotheses that must be decided for a statement."""
    return (
        (name,) if name in HYPOTHESES else _THEOREMS[name].assumes if name in _THEOREMS else _LOCAL
    )


def _statement(name: str) -> Prose:
    if name == "bregman_limit":
        return bregman_limit.STATEMENT
    return Prose(" ".join((inspect.getdoc(_THEOREMS[name].steps) or "").split()))


@cache
def _theorem(name: str, flat: bool) -> Verdict:
    """The proof for an unspecified potential, at α ≠ 0 or at α = 0."""
    steps, jets = _THEOREMS[name].steps, jets_for(flat)
    if steps.__module__ == connections.__name__:
        return conclude(_statement(name), steps(jets))
    return conclude(
        _statement(name), steps([duality.FreePoint(letter, jets.alpha) for letter in "PQR"])
    )


class _Verification:
    """One call of `verify`, in which each hypothesis and each object is examined once."""

    def __init__(self, subject: Subject, names: Sequence[str]) -> None:
        self._subject, self._manifold = subject, subject.manifold
        self._source = self._manifold.sized_source
        assumed = {hypothesis for name in names for hypothesis in _assumed(name)}
        self._hypotheses = hypotheses.decide_all(
            self._manifold, [h for h in HYPOTHESES if h in assumed]
        )
        self._examine = cache(self._examine_object)
        self._seconds_left = own_limit()

    @property
    def limit(self) -> Any:
        """The potential at α = 0, if there is one."""
        return bregman_limit.limit_at_zero(self._source)

    def decide(self, name: str) -> Verdict:
        if name in HYPOTHESES:
            verdict = self._hypotheses[name]
            # The conjugate's own formulas are not what a hypothesis on the source speaks of.
            return verdict if self._manifold.swapped else self._about_objects(verdict, name)
        needed = [self._hypotheses[hypothesis] for hypothesis in _assumed(name)]
        for failed in (h for h in needed if h.status == "refuted"):
            reason = f"the theorem does not apply, because {failed.name} is refuted at {{}}."
            steps = (noted(reason, failed.counterexample),)
            return Verdict("undecided", _statement(name), steps).assuming(needed)
        return self._about_objects(self._derive(name), name).assuming(needed)

    def _derive(self, name: str) -> Verdict:
        if name == "bregman_limit":
            if self.limit is None:
                reason = "this applies where α is a symbol in which φ is seen to be a power series."
                return Verdict("undecided", _statement(name), (noted(reason),))
            return bregman_limit.decide(self._source, self.limit)
        verdict, own = _theorem(name, self._source.alpha == 0), []
        if name == "conjugate":
            own = self._closed_forms()
        elif name.endswith("curvature") and self._manifold.dimension == 1:
            own = [noted("at d = 1 there are no planes, and both sides are zero.")]
        return replace(verdict, steps=(*verdict.steps, *own))

    def _closed_forms(self) -> list[Step]:
        """`conjugate` is found only by these computations, so they need no repeating."""
        conjugate = self._manifold.conjugate
        if conjugate is None:
            return [noted("no closed form was found for T⁻¹, so it and ψ are defined as above.")]
        return [
            computed("here T(θ) is {}.", list(self._manifold.source.eta)),
            computed("T takes {} to η.", list(conjugate.eta)),
            computed("c − φ there is ψ(η) = {}.", conjugate.phi),
        ]

    def _about_objects(self, verdict: Verdict, name: str) -> Verdict:
        """A statement is about this geometry only if its attributes meet their definitions."""
        if not verdict:
            return verdict
        outcomes = {attribute: self._examine(attribute) for attribute in _OBJECTS[name].split()}
        for attribute, outcome in outcomes.items():
            if isinstance(outcome, dict):
                wrong = Prose(f"The {attribute} of this geometry is what its definition gives.")
                step = computed(
                    f"at the point given, {attribute} is not what its definition gives."
                )
                steps = (step, overruled(wrong, outcome))
                return Verdict("refuted", verdict.statement, steps, outcome)
        agreed = ", ".join(attribute for attribute, outcome in outcomes.items() if outcome)
        skipped = ", ".join(attribute for attribute, outcome in outcomes.items() if not outcome)
        seen = [observed(f"in ball arithmetic, these agree with their definitions: {agreed}.")]
        unseen = [noted(f"these were too long to write out, and so were not compared: {skipped}.")]
        return replace(
            verdict, steps=(*verdict.steps, *seen * bool(agreed), *unseen * bool(skipped))
        )

    def _examine_object(self, attribute: str) -> dict[Any, Any] | bool:
        """A counterexample, or else whether the object could be compared at all."""
        subject, manifold = self._subject, self._manifold
        if manifold.swapped or attribute in ("psi", "theta", "dual_domain"):
            _ = manifold.conjugate  # That search has a limit of its own.
        start = monotonic()
        seconds = min(_MOST_FOR_AN_OBJECT * own_limit(), self._seconds_left)
        outcome = within_limit(lambda: first_mismatch(subject, attribute) or True, seconds)
        self._seconds_left -= monotonic() - start
        if not isinstance(outcome, dict):
            return bool(outcome)
        source = self._source
        in_eta = attribute.endswith("domain") and dual_space(source).coords[0].name in outcome
        coords = dual_space(source).coords if in_eta else source.coords
        point = shown_point(outcome, (*source.parameters, *coords))
        return hypotheses.spelled_out(point) if manifold.length else point
