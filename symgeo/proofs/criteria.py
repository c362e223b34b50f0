"""The exact proofs of the hypotheses, in the order in which they are tried, each within a limit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symgeo.errors import TooLongError
from symgeo.proofs.composition import by_composition
from symgeo.proofs.convexity import by_conditions
from symgeo.proofs.quadratic_forms import by_pivots, by_structure
from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.algebra.vectors import LENGTH
from symgeo.symbolic.domains.needs import natural_conditions
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.time_limits import own_limit, remembered_search

Proof = list[Step] | None
Prover = Callable[[Potential], Proof]

_MOST_PIVOTS = 6
_LONGEST_SPELLED_OUT = 12
_MOST_LENGTHS = 6


def _first(potential: Potential, *provers: Prover) -> Proof:
    for prover in provers:
        with suppress(TooLongError):
            if steps := prover(potential):
                return steps
    return None


def _in_its_dimensions(prover: Prover, potential: Potential) -> Proof:
    """For a vector that has only a few lengths, a proof with each of them spelled out."""
    domain = potential.domain
    if not potential.space.any_length:
        return None
    if domain.length:
        lengths = [domain.length] if domain.length <= _LONGEST_SPELLED_OUT else []
    elif domain.is_nonnegative(_MOST_LENGTHS - LENGTH):
        fixed = [c for c in domain.conditions if c.free_symbols == {LENGTH}]
        lengths = [
            n
            for n in range(1, _MOST_LENGTHS + 1)
            if not any(c.subs(LENGTH, n).is_nonpositive for c in fixed)
        ]
    else:
        return None
    steps = []
    for length in lengths:
        if (found := _first(potential.at(length), prover)) is None:
            return None
        steps += [computed(f"take d = {length}, with the coordinates spelled out."), *found]
    return steps or None


def _search(prover: Prover) -> Prover:
    """Try a proof for every d, then for this one, and then with the coordinates spelled out."""

    @remembered_search(own_limit)
    def search(potential: Potential) -> Proof:
        general = potential.with_length(None)
        steps = search(general) if general != potential else None
        return steps or _first(potential, prover) or _in_its_dimensions(prover, potential)

    return search


concavity = _search(by_composition)


def _by_structure(potential: Potential) -> Proof:
    return by_structure(potential.structure, potential.domain)


def _by_minors(potential: Potential) -> Proof:
    if potential.space.any_length or len(potential.coords) > _MOST_PIVOTS:
        return None
    return by_pivots(potential.structure.matrix(), potential.domain)


@_search
def concavity_by_the_metric(potential: Potential) -> Proof:
    """By the diagonal-plus-low-rank form of g, or by the signs of its leading minors."""
    return _first(potential, _by_structure, _by_minors)


@_search
def regularity(potential: Potential) -> Proof:
    """By its sign, or from a concavity that the rules have shown."""
    if potential.alpha == 0:
        return [computed("at α = 0 it is 1.")]
    if potential.domain.is_positive(potential.regularity):
        return [
            computed("1 − α Dφ·θ is {}, which is positive on the domain.", potential.regularity)
        ]
    return _from_the_origin(potential, concavity)


@_search
def regularity_by_the_metric(potential: Potential) -> Proof:
    """From a concavity that only the metric itself shows."""
    return _from_the_origin(potential, concavity_by_the_metric)


convex_domain = _search(by_conditions)


def _from_the_origin(potential: Potential, is_concave: Prover) -> Proof:
    """Side conditions: α > 0, g is definite, and the domain holds each point's segment from 0."""
    if not (
        potential.domain.is_positive(potential.alpha)
        and _reaches_origin(potential)
        and is_concave(potential)
    ):
        return None
    return [
        computed("g is positive definite, and with each θ the domain holds tθ for 0 < t < 1."),
        argued(
            "Φ = exp(αφ) is positive and strictly concave there, so its tangent at θ is positive "
            "at 0, where it equals Φ(θ)(1 − α Dφ·θ)."
        ),
    ]


def _reaches_origin(potential: Potential) -> bool:
    domain, t = potential.domain, sp.Symbol("<t>", positive=True)
    wider = replace(domain, symbols=(t, *domain.symbols)).restricted([1 - t])
    shrunk = potential.space.moved_to(t * x for x in potential.coords)
    # The sign search takes a condition to be real, so that is shown first.
    needed = (x for c in domain.conditions for x in (*natural_conditions(c), c))
    return all(wider.is_positive(shrunk(condition)) for condition in needed)
