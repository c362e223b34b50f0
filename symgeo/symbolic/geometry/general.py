"""The tensors of an unspecified potential."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import sympy as sp

from symgeo.symbolic.algebra.vectors import LENGTH
from symgeo.symbolic.geometry.jets import ALPHA, Field, Jet, jets_for
from symgeo.symbolic.geometry.tensors import Index, Tensor
from symgeo.symbolic.printing.notation import Typeset


class Unspecified(Typeset):
    """Any φ and any α. In any dimension, `phi[i, j]` stands for a derivative of φ."""

    alpha = ALPHA

    def __init__(self, dimension: int | None = None) -> None:
        self.dimension = dimension
        self.coords = (
            sp.symbols(f"theta_1:{dimension + 1}", real=True)
            if dimension
            else (sp.Symbol("theta"),)
        )
        self.phi = sp.Function("phi")(*self.coords)
        jets, d = jets_for(flat=False), {LENGTH: dimension or LENGTH}
        self.metric = self._tensor(("g", "g"), ("", "ij"), jets.metric(0, 1), (0, 1, 1))
        self.christoffel = self._tensor(
            ("Gamma", r"\Gamma"), ("k", "ij"), jets.connection(0, 1), (1, 2, 1)
        )
        self.riemann = self._tensor(("R", "R"), ("l", "ijk"), jets.riemann(0, 1, 2), (1, 2, -1))
        self.ricci = self._tensor(
            ("Ric", r"\mathrm{Ric}"), ("", "ij"), jets.ricci().xreplace(d), (0, 1, 1)
        )
        self.sectional_curvature = None if dimension == 1 else jets.sectional_curvature()
        self.scalar_curvature = jets.scalar_curvature().xreplace(d)

    def at(self, d: int) -> Self:
        """The same with `d` explicit coordinates, and φ an undefined function of them."""
        return type(self)(d)

    def _tensor(
        self,
        name: tuple[str, str],
        letters: tuple[str, str],
        form: sp.Expr | Field,
        pair: tuple[int, int, int],
    ) -> Tensor:
        def component(index: Index) -> sp.Expr:
            if not isinstance(form, Mapping):
                return self._with_indices(form, index)
            upper, *lower = index
            return sp.Add(
                *(
                    self._with_indices(c, lower) * sp.KroneckerDelta(upper, lower[a])
                    for a, c in form.items()
                )
            )

        return Tensor(name, letters, self.dimension, component, pair)

    def _with_indices(self, expr: sp.Expr, index: Any) -> sp.Expr:
        def derivative(symbol: Jet) -> sp.Expr:
            places = [index[a] for a in symbol.directions]
            if self.dimension is None:
                return sp.IndexedBase("phi")[tuple(sorted(places, key=str))]
            return self.phi.diff(*(self.coords[place] for place in places))

        return sp.factor(expr).xreplace({symbol: derivative(symbol) for symbol in expr.atoms(Jet)})

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        return [
            line
            for tensor in (self.metric, self.christoffel, self.riemann)
            for line in tensor.lines(typeset)
        ]
