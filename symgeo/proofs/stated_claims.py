"""A claim and its domain, read once for the prover and once for the audit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from symgeo.audit.region import WrittenRegion
from symgeo.errors import FormulaError
from symgeo.proofs.equality import where_real
from symgeo.proofs.verdicts import Prose
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.printing.notation import inequality
from symgeo.symbolic.reading.conditions import empty_domain, margins_of
from symgeo.symbolic.reading.declarations import Conditions, Parameters, Scope
from symgeo.symbolic.reading.reader import Reading


class Claim(NamedTuple):
    """Pairs of formulas, with their domain for the prover and, as written, for the audit."""

    pairs: list[tuple[Reading, Reading]]
    domain: Domain
    region: WrittenRegion


def read_claim(
    lefts: list[Any], rights: list[Any], domain: Conditions, parameters: Parameters
) -> Claim:
    """Read pairs of sides, and their domain, in one scope."""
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
    return Claim(pairs, stated, replace(region, starts=real.starts or stated.starts))


def assumptions_of(domain: Domain) -> tuple[Prose, ...]:
    """The conditions of a domain, as a verdict shows them."""
    known = dict(domain.constants)
    relations = [inequality(reveal(c, known)) for c in domain.conditions]
    relations += [inequality(reveal(c, known), strict=False) for c in domain.nonnegative]
    return (Prose("{}", relations),) if relations else ()
