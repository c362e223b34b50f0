"""A theorem as a list of claims, each either computed exactly or a standard argument."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from symgeo.audit.identities import audit_identities
from symgeo.audit.region import Assignment
from symgeo.proofs.second_opinion import overruled, shown_point
from symgeo.proofs.verdicts import Prose, Step, Verdict, computed, noted
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.transcription import transcribe

_POINTS_TO_CHECK, _POINTS_TO_SEARCH = 12, 120


class Identity(NamedTuple):
    """A step that holds if some expressions vanish identically on a domain."""

    words: Prose
    differences: list[sp.Expr]
    domain: Domain


ProofLine = Identity | Step


def conclude(statement: Prose, lines: Iterable[ProofLine]) -> Verdict:
    """Check each identity, exactly and then by the audit. The first to fail ends the proof."""
    steps = []
    for line in lines:
        if isinstance(line, Step):
            steps.append(line)
            continue
        words, differences, domain = line
        remainder, point = _check(tuple(differences), domain)
        if remainder == 0 and point is None:
            steps.append(computed(words.template, *words.formulas))
            continue
        place = None if point is None else shown_point(point, domain.symbols)
        failure = f"it could not be shown that {words.template} The difference is {{}}."
        last = (
            overruled(words, place)
            if remainder == 0 and place is not None
            else noted(failure, *words.formulas, remainder)
        )
        return Verdict(
            "undecided" if place is None else "refuted", statement, (*steps, last), place
        )
    return Verdict("proved", statement, tuple(steps))


@lru_cache(maxsize=256)
def _check(differences: tuple[sp.Expr, ...], domain: Domain) -> tuple[sp.Expr, Assignment | None]:
    """The first difference that does not reduce to 0, and a point at which one is not 0."""
    differences = tuple(difference for difference in differences if difference != 0)
    if not differences:
        return sp.S.Zero, None
    remainder = next(filter(None, map(domain.algebra.factor, differences)), sp.S.Zero)
    region = replace(domain.region(differences), smooth=True)
    pairs = [(formula, transcribe(sp.S.Zero)) for formula in region.formulas]
    count = _POINTS_TO_CHECK if remainder == 0 else _POINTS_TO_SEARCH
    found = audit_identities(pairs, region, count).difference
    return remainder, found and found.point
