"""Sums over a vector that cancel entry by entry."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.identities.reduction import Reduction
from symgeo.proofs.verdicts import computed
from symgeo.symbolic.algebra.vectors import LENGTH, Total, varies
from symgeo.symbolic.domains.domain import Domain


def by_entries(difference: sp.Expr, domain: Domain) -> Iterator[Reduction]:
    """a Σf + b Σg + c vanishes if a f + b g + c/d does. Side condition: a, b and c are scalars."""
    if varies(difference):
        return
    entries = []
    for term in sp.Add.make_args(difference):
        node = next((x for x in sp.Mul.make_args(term) if isinstance(x, Total)), None)
        entries.append(term / LENGTH if node is None else term / node * node.args[0])
    if varies(entry := sp.Add(*entries)):
        yield Reduction(computed("{} is the sum of {}.", difference, entry), (entry,), domain)
