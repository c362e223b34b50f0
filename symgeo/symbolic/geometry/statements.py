"""Expressions with which to state claims about a geometry that has explicit coordinates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy as sp

from symgeo.errors import InputError
from symgeo.symbolic.algebra.vectors import Entry
from symgeo.symbolic.domains.transcription import exact
from symgeo.symbolic.geometry.manifold import Manifold


class Statements(Manifold):
    """Vectors are sequences of numbers or sympy expressions."""

    def inner_product(
        self, u: Iterable[Any], v: Iterable[Any], at: Iterable[Any] | None = None
    ) -> sp.Expr:
        """g(u, v) for two vectors in θ components, at the point `at` or at `coords`."""
        product = self._column("u", u).dot(self.metric.explicit() * self._column("v", v))
        return product if at is None else self._at(product, self._column("at", at))

    def geodesic_equation(
        self, curve: Iterable[Any], t: sp.Symbol, dual: bool = False
    ) -> sp.Matrix:
        """θ″ + Γ(θ′, θ′) for a curve θ(t): zero just when it is a geodesic in affine time."""
        path, symbols = (
            self._column("curve", curve),
            self.dual_christoffel if dual else self.christoffel,
        )
        velocity, axes = path.diff(t), range(len(path))
        turning = (
            sum(
                self._at(symbols[k, i, j], path) * velocity[i] * velocity[j]
                for i in axes
                for j in axes
            )
            for k in axes
        )
        return sp.ImmutableMatrix(velocity.diff(t) + sp.Matrix(list(turning)))

    def complement(self, point: Iterable[Any], basis: Iterable[Iterable[Any]]) -> sp.Matrix:
        """The dual complement of the θ-flat through `point` that the rows of `basis` span.

        Returns one expression for each row, affine in `dual_coords`. All are zero on the
        complement.
        """
        theta, eta = self._column("point", point), sp.Matrix(self.dual_coords)
        listed = basis.tolist() if hasattr(basis, "tolist") else basis
        rows = sp.Matrix([self._column("each row of basis", row).T for row in listed])
        image = self._at(self.eta, theta)
        gradient = image / (1 + self.alpha * theta.dot(image))
        return sp.ImmutableMatrix(rows * (eta - (1 + self.alpha * theta.dot(eta)) * gradient))

    def _column(self, name: str, values: Iterable[Any]) -> sp.Matrix:
        if isinstance(self.coords[0], Entry):
            raise InputError(
                "this needs explicit coordinates; fix the dimension with geometry.at(d)"
            )
        entries = [x if isinstance(x, sp.Expr) else exact(x, f"an entry of {name}") for x in values]
        if len(entries) != len(self.coords):
            raise InputError(f"{name} must have {len(self.coords)} entries, not {len(entries)}")
        return sp.Matrix(entries)

    def _at(self, expr: Any, point: sp.Matrix) -> Any:
        return expr.xreplace(dict(zip(self.coords, point)))
