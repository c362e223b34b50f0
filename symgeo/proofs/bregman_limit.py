"""The limit of the divergence as α → 0."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symgeo.audit.small_alpha import audit_limit
from symgeo.proofs.reasoning import Identity, conclude
from symgeo.proofs.second_opinion import agreement, overruled, shown_point
from symgeo.proofs.verdicts import Prose, Verdict, argued, computed
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.series import Expansion, NoSeries
from symgeo.symbolic.geometry.potential import Potential, log_pairing
from symgeo.symbolic.time_limits import own_limit, remembered_search

STATEMENT = Prose("As α → 0, the divergence tends to the Bregman divergence of the limit of φ.")


@remembered_search(own_limit)
def limit_at_zero(potential: Potential) -> Potential | None:
    """φ at α = 0, if α is a symbol in which φ is a power series there."""
    alpha, domain = potential.alpha, potential.domain
    if alpha not in potential.parameters:
        return None
    try:
        remaining = tuple(symbol for symbol in domain.symbols if symbol != alpha)
        free = tuple(c for c in domain.conditions if not c.has(alpha))
        near = Domain(remaining, free, domain.constants, dimension=domain.dimension)
        # For small α, each condition has the sign of its first term.
        for condition in (c for c in domain.conditions if c.has(alpha)):
            order, leading = Expansion(alpha, near).leading(condition)
            leading *= (-1) ** order if domain.is_positive(-alpha) else 1
            near = near if near.is_positive(leading) else near.restricted([leading])
        limit = near.simplify(Expansion(alpha, near).value_at_zero(potential.phi))
    except NoSeries:
        return None
    return Potential(potential.space, limit, sp.S.Zero, near) if near.samples else None


def pairing_limit(alpha: sp.Symbol) -> Identity:
    """log(1 + αx)/α → x."""
    x = sp.Symbol("<x>", real=True)
    limit = Expansion(alpha, Domain((x,))).value_at_zero(log_pairing(alpha, x))
    return Identity(
        Prose("log(1 + αx)/α is a power series in α that starts with x."), [limit - x], Domain((x,))
    )


def decide(potential: Potential, limit: Potential) -> Verdict:
    """The verdict, given the limit of φ."""
    verdict = conclude(
        STATEMENT,
        [
            computed("φ is a power series in α, and its value at α = 0 is {}.", limit.phi),
            argued(
                "each step of that expansion is analytic in α and θ together, so Dφ converges too."
            ),
            pairing_limit(potential.alpha),
            argued("so L tends to Dφ(θ′)·(θ − θ′) − φ(θ) + φ(θ′)."),
        ],
    )
    side = 1 if potential.domain.is_positive(potential.alpha) else -1
    point, tried = audit_limit(potential.written, potential.alpha.name, side, limit.written)
    if point is not None:
        # No point can refute a limit, but this one is reason enough not to call it proved.
        slip = overruled(STATEMENT, shown_point(point, limit.domain.symbols))
        return Verdict("undecided", STATEMENT, (*verdict.steps, slip))
    return replace(
        verdict,
        steps=(*verdict.steps, agreement("φ and Dφ at a tiny α are near their limits", tried)),
    )
