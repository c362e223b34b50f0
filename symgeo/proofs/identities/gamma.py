"""The classical functional equations of Γ, other than the recurrence of the normal form."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.identities.trade import Trade
from symgeo.proofs.verdicts import argued
from symgeo.symbolic.domains.domain import Domain

# Gauss's formula for n brings in n terms, and the search looks for each of them.
_LARGEST_MULTIPLE = 6


def by_reflection(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """Γ(u) Γ(1 − u) = π / sin(πu). Side condition: 0 < u < 1."""
    for first, second in itertools.combinations(_log_gammas(difference), 2):
        u, v = first.args[0], second.args[0]
        if domain.algebra.is_zero(u + v - 1) and domain.is_positive(u) and domain.is_positive(v):
            value = sp.log(sp.pi) - sp.log(sp.sin(sp.expand_mul(sp.pi * u))) - first
            step = argued("by Euler's reflection formula, {} = {}.", second, value)
            yield Trade(step, (difference.xreplace({second: value}),), domain)
            return


def by_multiplication(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """Γ(nu) = (2π)^((1 − n)/2) n^(nu − 1/2) Π Γ(u + k/n), over 0 ≤ k < n. Side condition: u > 0.

    It is tried where one of those factors is there already, up to a whole shift.
    """
    pairs = itertools.permutations(_log_gammas(difference), 2)
    for (whole, part), n in itertools.product(pairs, range(2, _LARGEST_MULTIPLE + 1)):
        u = whole.args[0] / n
        if sp.expand_mul(n * (part.args[0] - u)).is_Integer and domain.is_positive(u):
            value = (
                sp.Add(*(sp.loggamma(u + sp.Rational(k, n)) for k in range(n)))
                + (n * u - sp.S.Half) * sp.log(n)
                - sp.Rational(n - 1, 2) * sp.log(2 * sp.pi)
            )
            step = argued("by Gauss's multiplication formula, {} = {}.", whole, value)
            yield Trade(step, (difference.xreplace({whole: value}),), domain)
            return


def _log_gammas(expr: sp.Expr) -> list[sp.Expr]:
    return sorted(expr.atoms(sp.loggamma), key=sp.default_sort_key)
