"""A bounded search for a chain of rules that ends in normal forms of 0."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp

from symgeo.proofs.identities.angles import by_adding_angles
from symgeo.proofs.identities.constancy import by_derivatives
from symgeo.proofs.identities.entries import by_entries, by_one_entry
from symgeo.proofs.identities.gamma import by_multiplication, by_reflection
from symgeo.proofs.identities.logarithms import by_exponentiating
from symgeo.proofs.identities.radicals import by_squaring
from symgeo.proofs.identities.trade import Rule, Trade
from symgeo.proofs.verdicts import Step
from symgeo.symbolic.algebra.polynomials import TooLargeError
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.domains.domain import Domain

NormalForm = Callable[[sp.Expr, Domain], sp.Expr]

_POINTWISE: tuple[Rule, ...] = (
    *(by_entries, by_one_entry, by_reflection, by_multiplication),
    *(by_adding_angles, by_exponentiating, by_squaring),
)
# Enough for a sum, its entry, a function of that, and two squarings.
_LONGEST_CHAIN = 5
# In nodes. A textbook's identity has under 100, and a false claim pays for the whole search.
_LARGEST_DIFFERENCE = 200


def vanishing(rest: sp.Expr, domain: Domain, normal_form: NormalForm) -> list[Step] | None:
    """The steps which show that a difference in normal form is zero, or None."""

    def search(
        expr: sp.Expr, where: Domain, rules: tuple[Rule, ...], left: int
    ) -> list[Step] | None:
        if expr == 0:
            return []
        if not left or size(expr) > _LARGEST_DIFFERENCE:
            return None
        for reduction in _reductions(expr, where, rules):
            with suppress(TooLargeError):
                steps = [reduction.step]
                for goal in reduction.goals:
                    form = normal_form(goal, reduction.domain)
                    if (found := search(form, reduction.domain, _POINTWISE, left - 1)) is None:
                        break
                    steps += found
                else:
                    return steps
        return None

    # Derivatives are taken once only: each further one would repeat the whole search.
    return search(rest, domain, (*_POINTWISE, by_derivatives), _LONGEST_CHAIN)


def _reductions(product: sp.Expr, domain: Domain, rules: tuple[Rule, ...]) -> Iterator[Trade]:
    """A finite product vanishes with any one factor. Side condition: its exponent is positive."""
    for factor in sp.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_Rational and exponent > 0:
            for rule in rules:
                with suppress(TooLargeError):
                    yield from rule(base, domain)
