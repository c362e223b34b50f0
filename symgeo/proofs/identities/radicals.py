"""Differences with square roots in them, nested or not."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.identities.trade import Trade
from symgeo.proofs.verdicts import computed
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.sign_sets import NONNEGATIVE, NONPOSITIVE
from symgeo.symbolic.domains.domain import Domain

# The square of a longer sum has more roots than the sum had.
_MOST_TERMS = 8


def by_squaring(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """a = b if a² = b². Side condition: neither is ever negative, or neither is ever positive."""
    terms = sp.Add.make_args(difference)
    radicands = {radicand for term in terms for radicand in _radicands(term)}
    if not radicands or len(terms) > _MOST_TERMS:
        return
    outermost = max(radicands, key=lambda radicand: (size(radicand), sp.default_sort_key(radicand)))
    with_outermost = sp.Add(*(term for term in terms if outermost in _radicands(term)))
    positive = sp.Add(*filter(domain.is_nonnegative, terms))
    tried = {sp.S.Zero, difference}
    for left in with_outermost, positive:
        right = left - difference
        if left not in tried:
            tried |= {left, -right}
            signs = domain.sign(left) | domain.sign(right)
            if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
                words = (
                    "{} and {} never have opposite signs, so they are equal if their squares are."
                )
                squares = left**2 - right**2
                yield Trade(computed(words, left, right), (squares,), domain)


def _radicands(term: sp.Expr) -> list[sp.Expr]:
    """The bases of the square roots that are factors of a term."""
    powers = (factor for factor in sp.Mul.make_args(term) if factor.is_Pow)
    return [power.base for power in powers if power.exp.is_Rational and power.exp.q == 2]
