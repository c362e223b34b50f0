"""Simpler inequalities that imply a given one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.inequalities.continuity import is_analytic
from symgeo.proofs.inequalities.guidance import root_of
from symgeo.proofs.verdicts import Step, argued
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.domains.domain import Domain

# Each is strictly increasing on the one interval where it is real.
_INCREASING = (sp.exp, sp.log, sp.atan, sp.asin, sp.sinh, sp.tanh, sp.asinh, sp.atanh, sp.erf)


class SimplerGap(NamedTuple):
    """A gap whose sign on its domain gives that of the original, and the reason."""

    gap: sp.Expr
    domain: Domain
    reason: Step


def reductions(gap: sp.Expr, domain: Domain) -> Iterator[SimplerGap]:
    """Without an outer function, or with an inner formula as the variable."""
    if gap.is_Add and len(gap.args) == 2:
        for first, second in gap.args, gap.args[::-1]:
            if isinstance(first, _INCREASING) and (-second).func == first.func:
                inner = first.args[0] - (-second).args[0]
                yield SimplerGap(inner, domain, argued("{} has the sign of {}.", gap, inner))
    arguments = {call.args[-1] for call in gap.atoms(sp.Function) if call.args}
    for inner in sorted(arguments, key=sp.default_sort_key):
        x = next((s for s in domain.symbols if inner.has(s)), None)
        if x is not None and inner != x and (found := _in_terms_of(inner, x, gap, domain)):
            yield found


def _in_terms_of(inner: sp.Expr, x: sp.Symbol, gap: sp.Expr, domain: Domain) -> SimplerGap | None:
    """Take u = inner(x) in place of x, on a domain that contains all its values.

    Side conditions: putting `inner` back for u restores the gap and each condition that is kept,
    and they are analytic in u. So the inverse that suggests them may be any branch.
    """
    u = sp.Symbol(f"{x.name}'", real=True)
    if any(s.name == u.name for s in domain.symbols) or (inverse := root_of(inner - u, x)) is None:
        return None

    def rewritten(expr: sp.Expr) -> sp.Expr | None:
        new = expr.xreplace({inner: u}).xreplace({x: inverse})
        for form in sp.expand_mul(new), new:
            if not form.has(x) and sp.expand_mul(form.xreplace({u: inner}) - expr) == 0:
                return form
        return None

    def kept(margins: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
        forms = (rewritten(m) if m.has(x) else m for m in margins)
        return tuple(
            m for m in forms if m is not None and (not m.has(u) or m.is_polynomial(*m.free_symbols))
        )

    # A change that shortens nothing could be undone by the next, as with p and 1 − p.
    if (new := rewritten(gap)) is None or size(new) >= size(gap):
        return None
    image = replace(
        domain,
        symbols=(*(s for s in domain.symbols if s != x), u),
        conditions=kept(domain.conditions) + (u,) * domain.is_positive(inner),
        nonnegative=kept(domain.nonnegative) + (u,) * domain.is_nonnegative(inner),
    )
    if not is_analytic(new, image):
        return None
    return SimplerGap(new, image, argued("with {} for {}, the gap is {}.", u, inner, new))
