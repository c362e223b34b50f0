"""The geometry of an unspecified potential, in every dimension at once.

Four constant directions, numbered 0 to 3, span a slice of the domain. On it the divergence is
the divergence of the restricted potential, and the derivatives of φ along the directions (its
jets) can take any values. So an identity between polynomials in the jets holds for every φ, every
d and every choice of the directions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import sympy as sp

from symgeo.symbolic.algebra.vectors import LENGTH
from symgeo.symbolic.geometry.potential import log_pairing
from symgeo.symbolic.geometry.tensor_kinds import CHRISTOFFEL, METRIC, RICCI, RIEMANN, TensorKind

DIRECTIONS = range(4)
LETTERS = "ijkl"
ALPHA = sp.Symbol("alpha", real=True)

VectorField = Mapping[int, sp.Expr]
"""A vector field, as its coefficient along each direction."""


class Jet(sp.Symbol):
    """A derivative of φ, at the first point of the divergence or at the second."""

    __slots__ = ()

    @property
    def directions(self) -> tuple[int, ...]:
        """The directions of differentiation."""
        return tuple(map(LETTERS.index, self.name.partition("_")[2]))

    @property
    def primed(self) -> bool:
        """Whether it is taken at the second point."""
        return "prime" in self.name


def jet(*directions: int, primed: bool = False) -> Jet:
    """The derivative of φ along some directions."""
    letters = "".join(sorted(LETTERS[a] for a in directions))
    return Jet(f"phi{'prime' * primed}{'_' * bool(letters)}{letters}", real=True)


def gap(direction: int) -> sp.Symbol:
    """A coordinate of θ − θ′ in the slice."""
    return sp.Symbol(f"Delta_{LETTERS[direction]}", real=True)


def along(expr: sp.Expr, direction: int, primed: bool = False) -> sp.Expr:
    """Differentiate along a direction, moving the first point or the second."""
    moving = (symbol for symbol in expr.atoms(Jet) if symbol.primed == primed)
    through_jets = (expr.diff(s) * jet(*s.directions, direction, primed=primed) for s in moving)
    return sp.Add(expr.diff(gap(direction)) * (-1 if primed else 1), *through_jets)


def relabel(expr: sp.Expr, labels: Mapping[int, int]) -> sp.Expr:
    """Put other directions in the place of some."""
    return expr.xreplace(
        {s: jet(*(labels.get(a, a) for a in s.directions)) for s in expr.atoms(Jet)}
    )


def combine(*terms: tuple[sp.Expr | int, VectorField]) -> dict[int, sp.Expr]:
    """A linear combination of vector fields, without its zero coefficients."""
    total: dict[int, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for weight, field in terms:
        for direction, coefficient in field.items():
            total[direction] += weight * coefficient
    return {a: expanded for a, value in total.items() if (expanded := sp.expand(value)) != 0}


@dataclass(frozen=True)
class Jets:
    """What Eguchi's relations make of the divergence."""

    alpha: sp.Expr

    @cached_property
    def divergence(self) -> sp.Expr:
        """L_φ[θ : θ′] on the slice."""
        tangent = sp.Add(*(jet(a, primed=True) * gap(a) for a in DIRECTIONS))
        return log_pairing(self.alpha, tangent) - jet() + jet(primed=True)

    def metric(self, i: int, j: int) -> sp.Expr:
        """g_ij = −∂_i ∂′_j D."""
        return _eguchi(self.divergence, (i,), (j,))

    def lowered(self, i: int, j: int, k: int) -> sp.Expr:
        """Γ_{ij,k} = −∂_i ∂_j ∂′_k D."""
        return _eguchi(self.divergence, (i, j), (k,))

    def dual_lowered(self, i: int, j: int, k: int) -> sp.Expr:
        """Γ*_{ij,k} = −∂′_i ∂′_j ∂_k D."""
        return _eguchi(self.divergence, (k,), (i, j))

    def inner(self, field: VectorField, direction: int) -> sp.Expr:
        """The metric between a vector field and a direction."""
        return sp.expand(sum(value * self.metric(a, direction) for a, value in field.items()))

    def connection(self, i: int, j: int) -> VectorField:
        """∇_i ∂_j."""
        labels = {0: i, 1: j}
        return combine(
            *((relabel(c, labels), {labels[a]: sp.S.One}) for a, c in self._raised.items())
        )

    def riemann(self, i: int, j: int, k: int) -> VectorField:
        """R(∂_i, ∂_j)∂_k = ∇_i ∇_j ∂_k − ∇_j ∇_i ∂_k."""
        return _riemann(self, i, j, k)

    def ricci(self) -> sp.Expr:
        """Ric(∂_0, ∂_1): the trace of X ↦ R(X, ∂_0)∂_1, in d dimensions."""
        from_identity = {2: LENGTH}
        terms = self.riemann(2, 0, 1).items()
        return sp.expand(sum(from_identity.get(a, 1) * relabel(c, {2: a}) for a, c in terms))

    def form(self, kind: TensorKind) -> sp.Expr | VectorField:
        """A tensor of the primal connection, with the directions 0, 1, … in its lower places."""
        by_kind: dict[TensorKind, Callable[[], sp.Expr | VectorField]] = {
            METRIC: lambda: self.metric(0, 1),
            CHRISTOFFEL: lambda: self.connection(0, 1),
            RIEMANN: lambda: self.riemann(0, 1, 2),
            RICCI: self.ricci,
        }
        return by_kind[kind]()

    def scalar_curvature(self) -> sp.Expr:
        """The trace of the Ricci tensor, which is a multiple of the metric, in d dimensions."""
        return LENGTH * sp.factor(self.ricci() / self.metric(0, 1))

    def sectional_curvature(self) -> sp.Expr:
        """The curvature of the plane of directions 0 and 1."""
        area = self.metric(0, 0) * self.metric(1, 1) - self.metric(0, 1) ** 2
        return sp.cancel(self.inner(self.riemann(0, 1, 1), 0) / area)

    @cached_property
    def _raised(self) -> VectorField:
        """Solve g(V, ∂_2) = Γ_{01,2} for V. Each φ_a2 stands in just one entry g_a2."""
        lowered = self.lowered(0, 1, 2)
        field = {a: lowered.diff(jet(a, 2)) / self.metric(a, 2).diff(jet(a, 2)) for a in (0, 1)}
        if sp.expand(self.inner(field, 2) - lowered) != 0:
            raise ArithmeticError("the connection leaves the plane of its two arguments")
        return field


@cache
def jets_for(flat: bool) -> Jets:
    """The jets for α ≠ 0, or for the Bregman divergence."""
    return Jets(sp.S.Zero if flat else ALPHA)


@cache
def _riemann(jets: Jets, i: int, j: int, k: int) -> VectorField:
    def twice(i: int, j: int) -> VectorField:
        inner = jets.connection(j, k)
        return combine(
            (1, {a: along(value, i) for a, value in inner.items()}),
            *((value, jets.connection(i, a)) for a, value in inner.items()),
        )

    return combine((1, twice(i, j)), (-1, twice(j, i)))


@cache
def _eguchi(divergence: sp.Expr, first: tuple[int, ...], second: tuple[int, ...]) -> sp.Expr:
    unused = {gap(a): 0 for a in DIRECTIONS if a not in (*first, *second)}
    value = divergence.xreplace(unused)
    for direction in first:
        value = along(value, direction)
    for direction in second:
        value = along(value, direction, primed=True)
    diagonal = {s: jet(*s.directions) for s in value.atoms(Jet)} | {gap(a): 0 for a in DIRECTIONS}
    return sp.expand(-value.xreplace(diagonal))
