"""Sums of logarithms whose arguments are related through roots or the circle."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.identities.trade import Trade
from symgeo.proofs.verdicts import computed
from symgeo.symbolic.domains.domain import Domain

# The products are multiplied out, so their degree is kept to that of a textbook's formula.
_MOST_FACTORS = 24


def by_exponentiating(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """Σ n log a − Σ m log b + c vanishes if exp(c) Π aⁿ = Π bᵐ, since exp is one-to-one.

    Side condition: the weights are rational, so that a multiple of the sum has whole ones. acosh u
    is log(u + √(u² − 1)) wherever it is real.
    """
    weights: dict[sp.Expr, sp.Rational] = defaultdict(lambda: sp.S.Zero)
    others = []
    for term in sp.Add.make_args(difference):
        weight, function = term.as_coeff_Mul(rational=True)
        if isinstance(function, sp.log):
            weights[function.args[0]] += weight
        elif isinstance(function, sp.acosh):
            weights[function.args[0] + sp.sqrt(function.args[0] ** 2 - 1)] += weight
        else:
            others.append(term)
    if not weights:
        return
    scale = math.lcm(*(weight.q for weight in weights.values()))
    rest = scale * sp.Add(*others)
    if rest.has(sp.log) or scale * sum(map(abs, weights.values())) > _MOST_FACTORS:
        return
    above = sp.exp(rest) * sp.Mul(*(a ** (scale * w) for a, w in weights.items() if w > 0))
    below = sp.Mul(*(a ** (-scale * w) for a, w in weights.items() if w < 0))
    words = "{} is the logarithm of a ratio, so it is 0 if {} = {}."
    yield Trade(computed(words, scale * difference, above, below), (above - below,), domain)
