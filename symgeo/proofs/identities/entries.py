"""Sums over a vector that cancel entry by entry."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.identities.trade import Trade
from symgeo.proofs.verdicts import computed
from symgeo.symbolic.algebra import vectors
from symgeo.symbolic.algebra.traversal import contains, symbols_of
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total, varies
from symgeo.symbolic.domains.domain import Domain


def by_entries(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """a Σf + b Σg + c vanishes if a f + b g + c/d does. Side condition: a, b and c are scalars."""
    if varies(difference):
        return
    entries = []
    for term in sp.Add.make_args(difference):
        node = next((x for x in sp.Mul.make_args(term) if isinstance(x, Total)), None)
        entries.append(term / LENGTH if node is None else term / node * node.args[0])
    if varies(entry := sp.Add(*entries)):
        yield Trade(computed("{} is the sum of {}.", difference, entry), (entry,), domain)


def by_one_entry(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """A vector vanishes if its entry does as a scalar, whose corners may then split the domain.

    Side condition: it has no sum, which would tie that entry to the others. Conditions that have
    one are dropped, and so are the values of known vectors.
    """
    if not varies(difference) or contains(difference, vectors.Reduction):
        return
    positive, nonnegative = (
        [margin for margin in margins if not contains(margin, vectors.Reduction)]
        for margins in (domain.conditions, domain.nonnegative)
    )
    used = symbols_of(sp.Tuple(difference, *positive, *nonnegative, *domain.symbols))
    entries = sorted((x for x in used if isinstance(x, Entry)), key=sp.default_sort_key)
    scalars = {x: sp.Symbol(f"{x.name}[i]", **x.assumptions0) for x in entries}
    constants = tuple(item for item in domain.constants if not isinstance(item[0], Entry))
    known = [x for x, _ in domain.constants if x in scalars]
    symbols = tuple(scalars.get(x, x) for x in dict.fromkeys([*domain.symbols, *known]))
    one = Domain(symbols, constants=constants, smooth=False).restricted(
        (margin.xreplace(scalars) for margin in positive),
        (margin.xreplace(scalars) for margin in nonnegative),
    )
    step = computed("{} is 0 if its general entry is, taken as a scalar.", difference)
    yield Trade(step, (difference.xreplace(scalars),), one)
