"""A potential on its domain, and what follows from it by differentiation."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from symgeo.audit.local_geometry import WrittenPotential
from symgeo.errors import HypothesisError
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Space, Vector, spell_out
from symgeo.symbolic.domains.constraints import Record
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.transcription import transcribe
from symgeo.symbolic.geometry.structure import Structure, derive_structure


def log_pairing(alpha: sp.Expr, product: sp.Expr) -> sp.Expr:
    """log(1 + α·product)/α, and its limit at α = 0."""
    return product if alpha == 0 else sp.log(1 + alpha * product) / alpha


@dataclass(frozen=True)
class Potential(Record):
    """A function φ, its α and its domain.

    Attributes:
        known_map: The α-Legendre map, where it was found before the potential was.
        as_given: What the user wrote, before sympy simplified any of it.
    """

    space: Space
    phi: sp.Expr
    alpha: sp.Expr
    domain: Domain
    known_map: Vector | None = None
    as_given: WrittenPotential | None = field(default=None, compare=False, repr=False)

    @cached_property
    def written(self) -> WrittenPotential:
        """The potential for the audit."""
        if self.as_given is not None:
            return self.as_given
        region = replace(self.domain.region([self.phi]), smooth=True)
        names = tuple(x.name for x in self.coords)
        return WrittenPotential(region.formulas[0], transcribe(self.alpha), names, region)

    @property
    def coords(self) -> tuple[sp.Symbol, ...]:
        """The coordinates θ."""
        return self.space.coords

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that are neither coordinates nor known numbers."""
        return tuple(symbol for symbol in self.domain.symbols if symbol not in self.space.symbols)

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
        slope = map(self.space.moved_to(base), self.gradient)
        tangent = self.space.dot(slope, (p - q for p, q in zip(point, base)))
        rise = self.space.at(self.phi, point) - self.space.at(self.phi, base)
        return log_pairing(self.alpha, tangent) - rise

    def fresh_vector(self, name: str) -> Vector:
        """Make a vector of symbols whose names are not yet in use."""
        while any(symbol.name in self.names for symbol in self.space.vector(name)):
            name += "p"
        return self.space.vector(name)

    @cached_property
    def names(self) -> set[str]:
        """The names in use. Beside a parameter `u_1`, there is no room for a vector `u`."""
        names = {s.name for s in (*self.domain.symbols, *dict(self.domain.constants))}
        stems = {name.rpartition("_")[0] for name in names if name.rpartition("_")[2].isdigit()}
        return names | stems if self.space.any_length else names

    def with_length(self, length: int | None) -> Potential:
        """This potential of a vector, with d fixed or free, and nothing spelled out."""
        if not self.space.any_length or self.domain.dimension == length:
            return self
        domain = replace(self.domain, dimension=length)
        return replace(self, domain=domain, as_given=self.written.with_length(domain.length))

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
            tuple(c for c in spelled(*self.domain.conditions) if not c.is_positive or c.is_Symbol),
            tuple((s, v) for s, v in self.domain.constants if not isinstance(s, Entry)),
            (phi,),
        )
        known_map = spelled(*self.known_map) if self.known_map else None
        alpha = self.alpha.xreplace({LENGTH: length})
        return Potential(Space(spelled(*self.coords)), phi, alpha, domain, known_map)


def components(entry: Entry, length: int) -> Vector:
    """The symbols theta_1 … theta_d of the vector theta."""
    return tuple(sp.Symbol(f"{entry.name}_{i + 1}", **entry.assumptions0) for i in range(length))


def primed_symbols(coords: Vector, taken: set[str]) -> Vector:
    """The symbols of a second point: xprime for x, and thetaprime_1 for theta_1."""

    def renamed(suffix: str) -> list[str]:
        parts = (x.name.partition("_") for x in coords)
        return [f"{stem}{suffix}{mark}{index}" for stem, mark, index in parts]

    suffix, taken = "prime", taken | {x.name for x in coords}
    while taken.intersection(renamed(suffix)):
        suffix += "prime"
    return tuple(type(x)(name, **x.assumptions0) for x, name in zip(coords, renamed(suffix)))
