"""The two hypotheses about a potential: concavity and regularity."""

from __future__ import annotations

import itertools
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy as sp

from symgeo.errors import HypothesisError
from symgeo.proofs.composition import by_composition
from symgeo.proofs.definiteness import by_pivots, find_weak_direction
from symgeo.proofs.search import find_point, shown_point
from symgeo.proofs.verdicts import Prose, Step, Verdict, argued, computed, noted, observed
from symgeo.symbolic.evaluation import Evaluator, entries
from symgeo.symbolic.manifold import Manifold
from symgeo.symbolic.positivity import NONNEGATIVE
from symgeo.symbolic.potential import Potential
from symgeo.symbolic.rewriting import size

CONCAVITY = Prose("The metric g = −D²φ − α DφDφᵀ is positive definite on the domain.")
REGULARITY = Prose("1 − α Dφ·θ > 0 on the domain.")

_MOST_FACTORS = 3
_MOST_PIVOTS = 6


@lru_cache(maxsize=256)
def concavity(potential: Potential) -> Verdict:
    """Decide whether g is positive definite. Every step is bounded by a count, not by a clock."""
    provers = (_by_structure, by_composition)[:: 1 if potential.space.any_length else -1]
    steps = next(filter(None, (prover(potential) for prover in provers)), None)
    if steps is None:
        effort = max(20, min(400, 200_000 // size(potential.phi) // len(potential.coords)))
        refutation, tried = _refute_concavity(potential, effort)
        if refutation is not None:
            return refutation
        if not potential.space.any_length and len(potential.coords) <= _MOST_PIVOTS:
            steps = by_pivots(_metric_at(potential, lambda expr: expr), potential.domain)
        if steps is None:
            reasons = (
                noted("neither the composition rules nor exact signs settle this potential."),
                observed(f"g is positive definite at all {tried} points that were tried."),
            )
            return Verdict("undecided", CONCAVITY, reasons, name="concavity")
    return Verdict("proved", CONCAVITY, tuple(steps), name="concavity")


@lru_cache(maxsize=256)
def regularity(potential: Potential) -> Verdict:
    """Decide whether the dual coordinates exist everywhere."""
    domain, value = potential.domain, potential.regularity
    step = computed("1 − α Dφ·θ is {}.", value)
    verdict = Verdict("proved", REGULARITY, name="regularity")
    if domain.is_positive(value):
        return replace(verdict, steps=(step, computed("that is positive on the domain.")))
    if (
        domain.sign(potential.alpha) <= NONNEGATIVE
        and _reaches_origin(potential)
        and concavity(potential)
    ):
        return replace(
            verdict,
            steps=(
                computed("with each θ, the domain holds tθ for 0 < t < 1."),
                argued(
                    "Φ = exp(αφ) is positive and strictly concave there, so its tangent at θ is "
                    "positive at 0, where it equals Φ(θ)(1 − α Dφ·θ)."
                ),
            ),
        )
    point, tried = find_point(value, domain, lambda x: x < 1e-100, {-1, 0}, count=300)
    if point is None:
        return replace(
            verdict,
            status="undecided",
            steps=(step, observed(f"it is positive at all {tried} points that were tried.")),
        )
    found = computed("at the point given it is not positive, so η is undefined there.")
    return replace(
        verdict, status="refuted", steps=(step, found), counterexample=shown_point(point, domain)
    )


def decide(geometry: Manifold, name: str) -> Verdict:
    """Decide one of `HYPOTHESES` for a geometry."""
    verdict = HYPOTHESES[name](geometry.source)
    # What fails or is open in some dimension may still hold in this one.
    if not verdict and geometry.length is not None:
        verdict = HYPOTHESES[name](geometry.source.at(geometry.length))
    if verdict and geometry.swapped:
        step = argued(
            "that is for the conjugate. By self-duality both sides have the same metric, and 1 − "
            "α Dψ·η = 1 − α Dφ·θ."
        )
        return replace(verdict, steps=(*verdict.steps, step))
    return verdict


HYPOTHESES = {"concavity": concavity, "regularity": regularity}


def require_sound(geometry: Manifold) -> None:
    """Refuse a geometry whose hypotheses are refuted."""
    for name in HYPOTHESES:
        verdict = decide(geometry, name)
        if verdict.status == "refuted":
            place = Prose("{}", verdict.counterexample)
            reasons = " ".join(step.partition(": ")[2] for step in verdict.steps)
            raise HypothesisError(f"{verdict.name} is refuted at {place}: {reasons}")


def _by_structure(potential: Potential) -> list[Step] | None:
    """g = D + UᵀCU is definite just when D is, and the small matrix I + CUD⁻¹Uᵀ has positive
    eigenvalues.
    """
    form, domain = potential.structure, potential.domain
    if not all(map(domain.is_positive, form.diagonal)):
        return None
    distinct = list(dict.fromkeys(form.diagonal))[:4]
    if all(entry == 0 for row in form.core for entry in row):
        return [computed("g is diagonal, with positive entries such as {}.", distinct)]
    rank = len(form.factors)
    if form.dense or rank > _MOST_FACTORS:
        return None
    coupling = sp.Matrix(form.coupling()).applyfunc(domain.algebra.factor)
    invariants = [
        domain.simplify(
            sum(
                coupling[list(s), list(s)].det(method="laplace")
                for s in itertools.combinations(range(rank), k)
            )
        )
        for k in range(1, rank + 1)
    ]
    if not all(map(domain.is_positive, invariants)):
        return None
    return [
        computed(
            f"g = D + UᵀCU, where U has rank at most {rank} and D is diagonal, with positive "
            f"entries such as {{}}.",
            distinct,
        ),
        argued(
            "the eigenvalues of D⁻¹g are real. Those other than 1 belong to I + CUD⁻¹Uᵀ, and are "
            "positive if its sums of principal minors are."
        ),
        computed("these are {}: positive on the domain.", invariants),
    ]


def _metric_at(potential: Potential, value_of: Any, length: int = 0) -> list[list[Any]]:
    """The matrix g from its structure, with each part passed through `value_of`."""
    form = potential.structure

    def vector(parts: tuple[sp.Expr, ...]) -> list[Any]:
        values = [value for part in parts for value in entries(value_of(part))]
        return values * length if len(values) < length else values

    diagonal, factors = vector(form.diagonal), list(map(vector, form.factors))
    core = [[value_of(entry) for entry in row] for row in form.core]
    axes = range(len(diagonal))
    pushed = [[sum(c * f[j] for c, f in zip(row, factors)) for j in axes] for row in core]
    return [
        [
            sum(f[i] * p[j] for f, p in zip(factors, pushed)) + (diagonal[i] if i == j else 0)
            for j in axes
        ]
        for i in axes
    ]


def _refute_concavity(potential: Potential, effort: int) -> tuple[Verdict | None, int]:
    space, direction = potential.space, potential.fresh_vector("v")
    slope = space.derivative(potential.phi, direction)
    bend = space.derivative(slope, direction)

    def matrix(value_of: Evaluator, length: int) -> list[list[Any]]:
        return _metric_at(potential, value_of, length if space.any_length else 0)

    form = -bend - potential.alpha * slope**2
    found, tried = find_weak_direction(matrix, form, direction, potential.domain, effort)
    if found is None:
        return None, tried
    point, vector, sign = found
    steps = [
        computed(
            f"g(v, v) is {'negative' if sign else 'zero, so the metric is singular,'} for v = "
            f"{{}}.",
            vector,
        )
    ]
    if set(potential.parameters) - potential.alpha.free_symbols:
        steps.append(noted("if the parameters cannot take these values, say so in the domain."))
    if Evaluator(point)(bend) > 0:
        steps.append(
            noted(
                "φ is convex along v. Potentials are concave here: if yours follows the convex "
                "convention, use −φ."
            )
        )
    elif potential.alpha != 0:
        steps.append(
            noted(
                "φ is concave along v, but not enough for this α. Lower α, scale φ down, or "
                "shrink the domain."
            )
        )
    return Verdict(
        "refuted", CONCAVITY, tuple(steps), shown_point(point, potential.domain), name="concavity"
    ), tried


def _reaches_origin(potential: Potential) -> bool:
    domain, t = potential.domain, sp.Symbol("<t>", positive=True)
    wider = replace(domain, symbols=(t, *domain.symbols)).restricted([1 - t])
    scaled = [t * x for x in potential.coords]
    return all(wider.is_positive(potential.space.at(c, scaled)) for c in domain.conditions)
