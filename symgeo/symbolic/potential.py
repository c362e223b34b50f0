"""A potential on its domain, and what follows from it by differentiation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from symgeo.errors import HypothesisError
from symgeo.symbolic.domain import Domain, Record
from symgeo.symbolic.structure import Structure, derive_structure
from symgeo.symbolic.vectors import LENGTH, Entry, Space, Vector, spell_out


def log_pairing(alpha: sp.Expr, product: sp.Expr) -> sp.Expr:
    """log(1 + α·product)/α, and its limit at α = 0."""
    return product if alpha == 0 else sp.log(1 + alpha * product) / alpha


@dataclass(frozen=True)
class Potential(Record):
    """A function φ, its α and its domain.

    `known_map` is the α-Legendre map, where it was found before the potential was.
    """

    space: Space
    phi: sp.Expr
    alpha: sp.Expr
    domain: Domain
    known_map: Vector | None = None

    @property
    def coords(self) -> tuple[sp.Symbol, ...]:
        """The coordinates θ."""
        return self.space.coords

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that are neither coordinates nor known numbers."""
        return tuple(symbol for symbol in self.domain.symbols if symbol not in self.coords)

    @cached_property
    def gradient(self) -> Vector:
        """Dφ."""
        return tuple(map(self.domain.simplify, self.space.gradient(self.phi)))

    @cached_property
    def regularity(self) -> sp.Expr:
        """1 − α Dφ·θ, which is 1/Π(θ, T(θ))."""
        return self.domain.simplify(1 - self.alpha * self.space.dot(self.gradient, self.coords))

    @cached_property
    def eta(self) -> Vector:
        """The dual coordinates T(θ)."""
        if self.known_map is not None:
            return self.known_map
        if self.regularity == 0:
            raise HypothesisError(
                "1 − α Dφ·θ is zero everywhere, so the metric is singular and η is undefined. "
                "Lower α, or scale the potential down."
            )
        return tuple(self.domain.simplify(slope / self.regularity) for slope in self.gradient)

    @cached_property
    def structure(self) -> Structure:
        """The metric, as a diagonal plus a term of low rank."""
        return derive_structure(self.space, self.phi, self.alpha, self.domain)

    def divergence(self, point: Vector, base: Vector) -> sp.Expr:
        """L_φ[point : base]."""
        slope = [self.space.at(entry, base) for entry in self.gradient]
        tangent = self.space.dot(slope, (p - q for p, q in zip(point, base)))
        rise = self.space.at(self.phi, point) - self.space.at(self.phi, base)
        return log_pairing(self.alpha, tangent) - rise

    def fresh_vector(self, name: str) -> Vector:
        """Make a vector of symbols whose names are not yet in use."""
        taken = {s.name for s in (*self.domain.symbols, *dict(self.domain.constants))}
        while any(symbol.name in taken for symbol in self.space.vector(name)):
            name += "p"
        return self.space.vector(name)

    def explicit(self, expr: sp.Expr, length: int) -> Vector:
        """Spell out an expression in vectors of any length, with `length` entries."""
        known = dict(self.domain.constants)
        entries = {e: known.get(e) or components(e, length) for e in expr.atoms(Entry)}
        return spell_out(expr, entries, length)

    def at(self, length: int) -> Potential:
        """This potential of a vector, with `length` explicit coordinates."""

        def spelled(*exprs: sp.Expr) -> Vector:
            return tuple(entry for expr in exprs for entry in self.explicit(expr, length))

        (phi,) = spelled(self.phi)
        domain = Domain(
            spelled(*self.domain.symbols),
            tuple(c for c in spelled(*self.domain.conditions) if not (c.is_number and c > 0)),
            tuple((s, v) for s, v in self.domain.constants if not isinstance(s, Entry)),
            (phi,),
        )
        known_map = spelled(*self.known_map) if self.known_map else None
        alpha = self.alpha.xreplace({LENGTH: length})
        return Potential(Space(spelled(*self.coords)), phi, alpha, domain, known_map)


def components(entry: Entry, length: int) -> Vector:
    """The symbols theta_1 … theta_d of the vector theta."""
    return tuple(sp.Symbol(f"{entry.name}_{i + 1}", **entry.assumptions0) for i in range(length))
