"""The metric and the connections of any smooth divergence, by Eguchi's relations."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import sympy as sp

from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.vectors import Vector, derivative_by
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.linear_systems import solve_columns
from symgeo.symbolic.geometry.tensor_kinds import (
    ASYMMETRIC_RICCI,
    CHRISTOFFEL,
    CUBIC,
    DUAL_MARK,
    LEVI_CIVITA_MARK,
    METRIC,
    PRIMAL_MARK,
    RIEMANN,
    Mark,
    TensorKind,
)
from symgeo.symbolic.geometry.tensors import Tensor
from symgeo.symbolic.printing.notation import Typeset, latex, text


class AffineConnection:
    """A torsion-free connection, given by its lowered symbols Γ_{ij,k}."""

    def __init__(
        self, contrast: Contrast, mark: Mark, lowered: Callable[[int, int, int], sp.Expr]
    ) -> None:
        self._contrast, self._mark, self.lowered = contrast, mark, cache(lowered)
        self.domain, self.dimension = contrast.region, len(contrast.coords)
        self._axes = range(self.dimension)
        self._raised, self._riemann = cache(self._raise), cache(self._derive_riemann)

    @cached_property
    def christoffel(self) -> Tensor:
        """Γ^k_ij, as [k, i, j]."""
        return self._contrast.tensor(CHRISTOFFEL.marked(self._mark), self._raised)

    @cached_property
    def riemann(self) -> Tensor:
        """R^l_ijk, as [l, i, j, k]."""
        return self._contrast.tensor(RIEMANN.marked(self._mark), self._riemann)

    @cached_property
    def ricci(self) -> Tensor:
        """R^l_lij, summed over l."""
        return self._contrast.tensor(ASYMMETRIC_RICCI.marked(self._mark), self._ricci)

    @cached_property
    def scalar_curvature(self) -> sp.Expr:
        """The trace of the Ricci tensor by the metric."""
        inverse = self._contrast.inverse_metric
        return self._contrast.show(
            sum(inverse[i][j] * self._ricci(i, j) for i in self._axes for j in self._axes)
        )

    @cached_property
    def sectional_curvature(self) -> sp.Expr | None:
        """The curvature if it is proved constant. Otherwise None, as at d = 1."""
        if self.dimension == 1:
            return None
        value, slopes, residuals = self.curvature_test
        constant = all(map(self.domain.algebra.is_zero, [*slopes, *residuals]))
        return self._contrast.show(value) if constant else None

    @cached_property
    def curvature_test(self) -> tuple[sp.Expr, list[sp.Expr], list[sp.Expr]]:
        """The curvature K of one plane; then its gradient, and R less the tensor of constant K."""
        g = self._contrast.lowered_metric
        area = g[0][0] * g[1][1] - g[0][1] ** 2
        value = self.domain.simplify(
            sum(self._riemann(m, 0, 1, 1) * g[m][0] for m in self._axes) / area
        )
        residuals = [
            self._riemann(m, i, j, k) - value * (g[j][k] * int(m == i) - g[i][k] * int(m == j))
            for m, i, j, k in itertools.product(self._axes, repeat=4)
            if i < j
        ]
        return value, [value.diff(x) for x in self._contrast.coords], residuals

    def _raise(self, k: int, i: int, j: int) -> sp.Expr:
        if i > j:
            return self._raised(k, j, i)
        inverse = self._contrast.inverse_metric
        return self.domain.algebra.factor(
            sp.Add(*(inverse[k][m] * self.lowered(i, j, m) for m in self._axes))
        )

    def _derive_riemann(self, m: int, i: int, j: int, k: int) -> sp.Expr:
        def twice(i: int, j: int) -> sp.Expr:
            products = (self._raised(m, i, n) * self._raised(n, j, k) for n in self._axes)
            return sp.Add(self._raised(m, j, k).diff(self._contrast.coords[i]), *products)

        return self.domain.algebra.factor(twice(i, j) - twice(j, i))

    def _ricci(self, i: int, j: int) -> sp.Expr:
        return sp.Add(*(self._riemann(m, m, i, j) for m in self._axes))


class Contrast(Typeset):
    """A function D of two points, and the dualistic structure that it induces."""

    def __init__(self, formula: sp.Expr, coords: Vector, primed: Vector, domain: Domain) -> None:
        self._formula, self.coords, self.primed_coords = formula, coords, primed
        self._pairs, self._diagonal = domain, dict(zip(primed, coords))
        conditions = (condition.xreplace(self._diagonal) for condition in domain.conditions)
        self.region = replace(
            domain,
            symbols=tuple(symbol for symbol in domain.symbols if symbol not in primed),
            conditions=tuple(dict.fromkeys(c for c in conditions if not c.is_number)),
            examples=(),
        )
        self._derivative = cache(self._differentiate)
        x, y = coords, primed
        self.primal = AffineConnection(
            self, PRIMAL_MARK, lambda i, j, k: -self.on_diagonal(y[k], x[i], x[j])
        )
        self.dual = AffineConnection(
            self, DUAL_MARK, lambda i, j, k: -self.on_diagonal(x[k], y[i], y[j])
        )
        self.levi_civita = AffineConnection(
            self,
            LEVI_CIVITA_MARK,
            lambda *index: (self.primal.lowered(*index) + self.dual.lowered(*index)) / 2,
        )

    @property
    def formula(self) -> sp.Expr:
        """D, in `coords` and `primed_coords`."""
        return reveal(self._formula, dict(self.region.constants))

    @cached_property
    def metric(self) -> Tensor:
        """g[i, j]."""
        return self.tensor(METRIC, self._metric)

    @cached_property
    def cubic(self) -> Tensor:
        """The cubic tensor C[i, j, k] = Γ*_{ij,k} − Γ_{ij,k}."""
        return self.tensor(
            CUBIC, lambda *index: self.dual.lowered(*index) - self.primal.lowered(*index)
        )

    christoffel = property(lambda self: self.primal.christoffel, doc="Γ^k_ij of ∇.")
    dual_christoffel = property(lambda self: self.dual.christoffel, doc="Γ*^k_ij of ∇*.")
    riemann = property(lambda self: self.primal.riemann, doc="R^l_ijk of ∇.")
    ricci = property(lambda self: self.primal.ricci, doc="The Ricci tensor of ∇.")
    scalar_curvature = property(lambda self: self.primal.scalar_curvature, doc="That of ∇.")
    sectional_curvature = property(
        lambda self: self.primal.sectional_curvature, doc="That of ∇ if it is constant, or None."
    )

    @cached_property
    def lowered_metric(self) -> list[list[sp.Expr]]:
        """All of g."""
        axes = range(len(self.coords))
        return [[self._metric(min(i, j), max(i, j)) for j in axes] for i in axes]

    @cached_property
    def inverse_metric(self) -> list[Vector]:
        """All of g⁻¹."""
        return solve_columns(self.lowered_metric, sp.eye(len(self.coords)).tolist(), self.region)

    def on_diagonal(self, *variables: sp.Symbol) -> sp.Expr:
        """A derivative of D where its two points meet."""
        return self.region.algebra.factor(self._derivative(variables).xreplace(self._diagonal))

    def show(self, expr: sp.Expr) -> sp.Expr:
        """An expression, simplified and with its known numbers."""
        return reveal(self.region.simplify(expr), dict(self.region.constants))

    def tensor(self, kind: TensorKind, component: Callable[..., sp.Expr]) -> Tensor:
        """Wrap a function of indices."""
        return Tensor(kind, len(self.coords), lambda index: self.show(component(*index)))

    def _metric(self, i: int, j: int) -> sp.Expr:
        return -self.on_diagonal(self.primed_coords[j], self.coords[i])

    def _differentiate(self, variables: tuple[sp.Symbol, ...]) -> sp.Expr:
        return (
            derivative_by(self._derivative(variables[:-1]), variables[-1])
            if variables
            else self._formula
        )

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        return [("D", (latex if typeset else text)(self.formula))]
