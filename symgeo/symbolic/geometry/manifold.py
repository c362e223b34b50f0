"""The record behind a `Geometry`, which is what the proofs and the code generator take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.core.function import AppliedUndef

from symgeo.audit.balls import precision
from symgeo.errors import InputError
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Space, Vector
from symgeo.symbolic.domains.constraints import Record
from symgeo.symbolic.geometry.conjugate import (
    conjugate_by_search,
    conjugate_by_structure,
    conjugate_value,
    dual_space,
    implicit_inverse,
)
from symgeo.symbolic.geometry.jets import ALPHA
from symgeo.symbolic.geometry.potential import Potential, components, log_pairing, primed_symbols
from symgeo.symbolic.geometry.potential_jets import ImplicitDualJets, PotentialJets
from symgeo.symbolic.printing.notation import inequality, text
from symgeo.symbolic.time_limits import sharing


@dataclass(frozen=True)
class Manifold(Record):
    """The potential that was given, and the way in which it is seen.

    Formulas here are in the symbols of the derivation: vectors are generic entries, and awkward
    numbers have stand-ins. `show` and `show_all` turn them into what the user sees.

    Attributes:
        source: The potential that was written down.
        length: The number of coordinates, if a potential of a vector is seen with explicit ones.
        swapped: Whether the potential that was written down plays the part of ψ.
    """

    source: Potential
    length: int | None = None
    swapped: bool = False

    @property
    def dimension(self) -> int | None:
        """The number of coordinates, or None if it may be any."""
        if self.source.space.any_length:
            return self.length or self.source.domain.length
        return len(self.source.coords)

    @property
    def alpha(self) -> sp.Expr:
        """The constant α, as the user sees it."""
        return self.show(self.source.alpha)

    @property
    def sized_source(self) -> Potential:
        """The source with d fixed at `length`, and nothing spelled out."""
        return self.source.with_length(self.length)

    def at(self, d: int) -> Manifold:
        """The same with `d` explicit coordinates."""
        if self.dimension not in (None, d):
            raise InputError(f"this geometry has dimension {self.dimension}, not {d}")
        if not self.source.space.any_length:
            return self
        if not self.allows(d):
            source, known = self.source, dict(self.source.domain.constants)
            fixed = (c for c in source.domain.conditions if not c.has(*source.domain.symbols))
            listed = ", ".join(text(inequality(reveal(c, known))) for c in fixed)
            raise InputError(f"this geometry needs {listed}, so d cannot be {d}")
        view = replace(self, length=d)
        names = Counter(symbol.name for symbol in view.show_all(self.source.domain.symbols))
        for name in (name for name, count in names.items() if count > 1):
            raise InputError(
                f"the parameter {name} has the name of an entry of a vector; rename it"
            )
        return view

    def allows(self, d: int) -> bool:
        """Whether the geometry exists with `d` coordinates, by the conditions on d alone."""
        with precision():
            return self.dimension in (None, d) and self.source.written.region.allows_length(d)

    @property
    def dual(self) -> Manifold:
        """The same with θ and η, and φ and ψ, swapped."""
        return replace(self, swapped=not self.swapped)

    @property
    def conjugate(self) -> Potential | None:
        """The conjugate of the source. A search that failed is repeated if given more time."""
        with sharing(1):
            return conjugate_by_structure(self.source) or conjugate_by_search(self.source)

    @property
    def potential(self) -> Potential | None:
        """The potential that plays the part of φ, if it has a formula."""
        return self.conjugate if self.swapped else self.source

    @property
    def space(self) -> Space:
        """The coordinates θ, before they are spelled out."""
        return dual_space(self.source) if self.swapped else self.source.space

    @cached_property
    def primed(self) -> Vector:
        """The coordinates θ′ of a second point, before they are spelled out."""
        return primed_symbols(self.space.coords, self.source.names)

    @cached_property
    def chart(self) -> PotentialJets:
        """The calculus in the coordinates θ."""
        if self.potential is None:
            return ImplicitDualJets(self.source)
        return PotentialJets(self.potential)

    @property
    def phi(self) -> sp.Expr:
        """φ(θ), in terms of the unevaluated map if it has no formula."""
        if (potential := self.potential) is not None:
            return potential.phi
        return conjugate_value(self.source, self.space.coords, implicit_inverse(self.source))

    @property
    def eta(self) -> Vector:
        """T(θ), as unevaluated functions if it has no formula."""
        if (potential := self.potential) is not None:
            return potential.eta
        return implicit_inverse(self.source)

    @property
    def divergence(self) -> sp.Expr:
        """L_φ[θ : θ′]. With no formula for φ, it is c(θ, η′) − φ(θ) − ψ(η′)."""
        if (potential := self.potential) is not None:
            return potential.divergence(self.space.coords, self.primed)
        there = list(map(self.space.moved_to(self.primed), self.eta))
        pairing = log_pairing(self.source.alpha, self.space.dot(self.space.coords, there))
        return pairing - self.phi - self.source.space.at(self.source.phi, there)

    def in_dimension(self, in_jets: sp.Expr) -> sp.Expr:
        """Put this dimension into a formula that holds for every potential."""
        return in_jets.xreplace({LENGTH: self.dimension or LENGTH})

    def show_constant(self, in_jets: sp.Expr) -> sp.Expr:
        """A curvature that depends on α and d alone, as the user sees it."""
        return self.show(self.in_dimension(in_jets).xreplace({ALPHA: self.source.alpha}))

    def show(self, expr: sp.Expr) -> sp.Expr:
        """A scalar as the user sees it: with its known numbers, and its explicit coordinates."""
        return self.show_all([expr])[0]

    def show_all(self, exprs: Sequence[sp.Expr]) -> Vector:
        """The same for several. With explicit coordinates, a vector gives all its entries."""
        if self.length is not None:
            spelled = (x for expr in exprs for x in self.source.explicit(expr, self.length))
            exprs = [_with_all_arguments(expr, self.length) for expr in spelled]
        return tuple(reveal(expr, dict(self.source.domain.constants)) for expr in exprs)


def _with_all_arguments(expr: sp.Expr, length: int) -> sp.Expr:
    """Spelling out gives the entry theta(eta_2) of an implicit map. It is theta_2(eta_1, …)."""
    entries = {}
    for function in expr.atoms(AppliedUndef):
        stem, _, index = function.args[0].name.rpartition("_")
        vector = Entry(stem, **function.args[0].assumptions0)
        entry = sp.Function(f"{function.func.__name__}_{index}", real=True)
        entries[function] = entry(*components(vector, length))
    return expr.xreplace(entries)
