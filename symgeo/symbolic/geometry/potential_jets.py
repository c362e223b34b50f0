"""The jets of one potential: its metric, connections and curvature on given directions."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.vectors import Space, Vector
from symgeo.symbolic.geometry.jets import ALPHA, Jet, VectorField, jets_for
from symgeo.symbolic.geometry.potential import Potential

# Past this, multiplying out a third derivative takes seconds, and makes it longer.
_LONGEST_SIMPLIFIED = 600


class PotentialJets:
    """The geometry in the coordinates θ of a potential."""

    def __init__(self, potential: Potential) -> None:
        self.potential = potential
        self.space = potential.space
        self.jets = jets_for(potential.alpha == 0)
        self._derivatives: dict[tuple[Vector, ...], sp.Expr] = {}

    def scalar(self, in_jets: sp.Expr, directions: Sequence[Vector]) -> sp.Expr:
        """Put this potential's derivatives into a polynomial in jets."""
        values = {
            symbol: self._derivative(tuple(directions[a] for a in symbol.directions))
            for symbol in in_jets.atoms(Jet)
        }
        return in_jets.xreplace({**values, ALPHA: self.potential.alpha})

    def vector(self, field: VectorField, directions: Sequence[Vector]) -> Vector:
        """The same for a vector field."""
        weights = {a: self.scalar(value, directions) for a, value in field.items()}
        return tuple(
            sp.Add(*(weight * directions[a][i] for a, weight in weights.items()))
            for i in range(len(self.space.coords))
        )

    def lowered_dual_connection(self, first: Vector, second: Vector) -> Vector:
        """The covector Γ*(first, second, ·)."""
        third = self.space.vector("<third>")
        form = self.scalar(self.jets.dual_lowered(0, 1, 2), [first, second, third])
        simplify, entries = self.potential.domain.simplify, Space(third).gradient(form)
        return tuple(x if size(x) > _LONGEST_SIMPLIFIED else simplify(x) for x in entries)

    def dual_connection(self, first: Vector, second: Vector) -> Vector:
        """The vector Γ*(first, second)."""
        return self._raise(self.lowered_dual_connection(first, second))

    def _derivative(self, directions: tuple[Vector, ...]) -> sp.Expr:
        if directions not in self._derivatives:
            *earlier, last = directions
            value = (
                self._along(self._derivative(tuple(earlier)), last)
                if earlier
                else self._slope(last)
            )
            self._derivatives[directions] = value
        return self._derivatives[directions]

    def _slope(self, direction: Vector) -> sp.Expr:
        if self.space.any_length:
            return self.space.dot(self.potential.gradient, direction)
        return self._along(self.potential.phi, direction)

    def _along(self, expr: sp.Expr, direction: Vector) -> sp.Expr:
        return self.space.derivative(expr, direction)

    def _raise(self, covector: Vector) -> Vector:
        return self.potential.structure.solve(covector, self.potential.domain)


class ImplicitDualJets(PotentialJets):
    """The dual geometry in the coordinates η, with no formula for ψ: results are written in θ."""

    def _slope(self, direction: Vector) -> sp.Expr:
        """Dψ = θ/Π."""
        return self.potential.regularity * self.space.dot(self.space.coords, direction)

    def _along(self, expr: sp.Expr, direction: Vector) -> sp.Expr:
        """A step in η is the step −g⁻¹(I − α Dφ θᵀ)/Π of it in θ."""
        potential = self.potential
        shear = potential.alpha * self.space.dot(self.space.coords, direction)
        covector = tuple(step - shear * slope for step, slope in zip(direction, potential.gradient))
        step = super()._raise(tuple(-potential.regularity * entry for entry in covector))
        return self.space.derivative(expr, step)

    def _raise(self, covector: Vector) -> Vector:
        """The inverse metric in η is J g⁻¹ Jᵀ, with J = ∂η/∂θ = −Π(I + αηθᵀ)g."""
        potential = self.potential
        shear = potential.alpha * self.space.dot(potential.eta, covector)
        step = tuple(
            -(w + shear * x) / potential.regularity for w, x in zip(covector, self.space.coords)
        )
        return tuple(self.space.derivative(entry, step) for entry in potential.eta)
