"""A theorem as a list of claims, each either computed exactly or a standard argument."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import sympy as sp

from symgeo.proofs.search import find_nonzero, shown_point
from symgeo.proofs.verdicts import Prose, Step, Verdict, computed, noted
from symgeo.symbolic.domain import Domain


class Identity(NamedTuple):
    """A step that holds if some expressions vanish identically on a domain."""

    words: Prose
    differences: list[sp.Expr]
    domain: Domain


Line = Identity | Step
Refuter = Callable[[sp.Expr, Domain], dict[sp.Expr, Any] | None]


def refute_in_domain(difference: sp.Expr, domain: Domain) -> dict[sp.Expr, Any] | None:
    """A point of the identity's own domain at which it fails."""
    point, _ = find_nonzero(difference, domain)
    return None if point is None else shown_point(point, domain)


def conclude(
    statement: Prose, lines: Iterable[Line], refute: Refuter = refute_in_domain
) -> Verdict:
    """Check each identity in turn. The first that is not zero ends the proof."""
    steps = []
    for line in lines:
        if isinstance(line, Step):
            steps.append(line)
            continue
        words, differences, domain = line
        for difference in (d for d in map(domain.algebra.factor, differences) if d != 0):
            failure = noted(
                f"it could not be shown that {words.template} The difference is {{}}.",
                *words.formulas,
                difference,
            )
            point = refute(difference, domain)
            return Verdict(
                "undecided" if point is None else "refuted", statement, (*steps, failure), point
            )
        steps.append(computed(words.template, *words.formulas))
    return Verdict("proved", statement, tuple(steps))
