"""Statements about the formulas that were derived for one potential."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.arguments import Identity, Line
from symgeo.proofs.verdicts import Prose, argued, computed, noted
from symgeo.symbolic.conjugate import conjugate_value
from symgeo.symbolic.domain import Domain, natural_conditions
from symgeo.symbolic.limits import within_limit
from symgeo.symbolic.potential import Potential, log_pairing
from symgeo.symbolic.vectors import Total, outer_totals, total

BREGMAN_LIMIT = Prose("As α → 0, the divergence tends to the Bregman divergence of the limit of φ.")


def dual_coordinates(potential: Potential) -> Identity:
    """The simplified η is what its definition says."""
    gradient = potential.space.gradient(potential.phi)
    scale = 1 - potential.alpha * potential.space.dot(gradient, potential.coords)
    differences = [y * scale - slope for y, slope in zip(potential.eta, gradient)]
    return Identity(Prose("here T(θ) is {}.", list(potential.eta)), differences, potential.domain)


def conjugate_formulas(potential: Potential, conjugate: Potential | None) -> Iterator[Line]:
    """Substitute the closed forms into the definitions."""
    yield dual_coordinates(potential)
    if conjugate is None:
        yield noted("no closed form was found for T⁻¹, so it and ψ are defined as above.")
        return
    eta, theta, domain = conjugate.coords, conjugate.eta, conjugate.domain
    returned = [potential.space.at(entry, theta) - y for entry, y in zip(potential.eta, eta)]
    yield Identity(Prose("T takes {} to η.", list(theta)), returned, domain)
    value = conjugate_value(potential, eta, theta)
    yield Identity(
        Prose("c − φ there is ψ(η) = {}.", conjugate.phi), [value - conjugate.phi], domain
    )
    yield dual_coordinates(conjugate)._replace(words=Prose("Dψ/(1 − α Dψ·η) is that same point."))


def limit_at_zero(expr: sp.Expr, alpha: sp.Symbol) -> sp.Expr | None:
    """The finite limit as α → 0, or None if there is none, or none is found in time."""

    def limit(expr: sp.Expr) -> sp.Expr | None:
        if not expr.has(alpha):
            return expr
        if isinstance(expr, Total):
            return None if (inner := limit(expr.args[0])) is None else total(inner)
        # Totals are limited first. That is sound if the rest has a limit whatever they are.
        names = {node: sp.Dummy(real=True) for node in outer_totals(expr)}
        limits = {name: limit(node) for node, name in names.items()}
        outer = sp.limit(expr.xreplace(names), alpha, 0, "-" if alpha.is_negative else "+")
        if None in limits.values():
            return None
        value = outer.xreplace(limits)
        return None if value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit, sp.AccumBounds) else value

    try:
        return within_limit(lambda: limit(expr))
    except (NotImplementedError, ValueError, sp.PoleError):
        return None


def pairing_limit(alpha: sp.Symbol) -> Identity:
    """log(1 + αx)/α → x."""
    x = sp.Symbol("x", real=True)
    limit = sp.limit(log_pairing(alpha, x), alpha, 0)
    return Identity(Prose("log(1 + αx)/α tends to x."), [limit - x], Domain((x,)))


def bregman_limit(potential: Potential, limit: sp.Expr) -> Iterator[Line]:
    """The limit of the divergence, given that of φ."""
    yield computed("φ tends to {}.", limit)
    slopes = [limit_at_zero(slope, potential.alpha) for slope in potential.gradient]
    domain = potential.domain.restricted(natural_conditions(limit))
    unknown = sp.Function("limit_not_found")(potential.alpha)
    differences = [
        (unknown if a is None else a) - b for a, b in zip(slopes, potential.space.gradient(limit))
    ]
    yield Identity(Prose("Dφ tends to the gradient of that limit."), differences, domain)
    yield pairing_limit(potential.alpha)
    yield argued(
        "the last limit is uniform for bounded x, so L tends to Dφ(θ′)·(θ − θ′) − φ(θ) + φ(θ′)."
    )
