"""The objects of a geometry at one point, computed from the potential by their definitions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any

from flint import arb_mat

from symgeo.audit.balls import ONE, ZERO, NoValue, sign
from symgeo.audit.dual_numbers import (
    Real,
    divide,
    dot,
    moving,
    moving_on_axes,
    scalar,
    slope_of,
)
from symgeo.audit.elementary_functions import apply
from symgeo.audit.evaluation import LENGTH, Value, entries
from symgeo.audit.points import PointWalk, lengths
from symgeo.audit.region import WrittenRegion
from symgeo.syntax.tree import Node

Reals = Sequence[Real]

_LEAST_POINTS = 6


@dataclass(frozen=True, eq=False)
class WrittenPotential:
    """φ, α and the domain, as the user gave them."""

    phi: Node
    alpha: Node
    coords: tuple[str, ...]
    region: WrittenRegion

    @lru_cache(maxsize=256)  # noqa: B019 (what is found for one potential is kept by its identity)
    def with_length(self, length: int | None) -> WrittenPotential:
        """The same with d fixed, or free."""
        return replace(self, region=replace(self.region, length=length))

    def coordinates(self, point: Mapping[str, Value]) -> list[Real]:
        """θ at a point."""
        return [x for name in self.coords for x in entries(point[name])]

    def moved(self, point: Mapping[str, Value], theta: Reals) -> dict[str, Any]:
        """The point with the same parameters, and these coordinates."""
        values = [list(theta)] if self.region.any_length else theta
        return {**point, **dict(zip(self.coords, values))}

    def walks(self, count: int) -> Iterator[PointWalk]:
        """About `count` points of the domain, in groups that share their parameters and their d."""
        region = self.region
        coords = tuple(variable for variable in region.variables if variable.name in self.coords)
        starts = []
        for length in lengths(region, longest=3):
            found = list(
                PointWalk(region, length, []).points(1 if coords == region.variables else 5)
            )
            starts += [found[0], *found[2:][-1:]] if found else []
        for start in starts:
            walk = PointWalk(region, int(start[LENGTH]), [start], coords)
            walk.explore(max(_LEAST_POINTS, count // len(starts)))
            yield walk


def axis(index: int, size: int) -> list[Real]:
    """A unit vector."""
    return [ONE if i == index else ZERO for i in range(size)]


def solve(rows: Sequence[Reals], columns: Sequence[Reals]) -> list[list[Real]]:
    """The solution of rows·x = column, for each column."""
    try:
        solution = arb_mat(list(map(list, rows))).solve(
            arb_mat(list(map(list, columns))).transpose()
        )
    except ZeroDivisionError:
        raise NoValue from None
    return list(solution.transpose().tolist())


class LocalGeometry:
    """The geometry at one point, in the coordinates θ or η. Subclasses say which.

    Attributes:
        coords: The point in this chart.
        value: The potential of this chart.
        gradient: Its gradient.
        other: The same point in the other chart.
    """

    alpha: Real
    coords: Reals
    value: Real
    gradient: Reals
    other: LocalGeometry

    def metric(self, i: int, j: int) -> Real:
        """g_ij."""
        raise NotImplementedError

    def dual_connection(self, i: int, j: int) -> Reals:
        """Γ*(e_i, e_j)."""
        raise NotImplementedError

    def connection(self, u: Reals, v: Reals) -> list[Real]:
        """Γ(u, v) = −α (Dφ·u v + Dφ·v u)."""
        along_u, along_v = dot(self.gradient, u), dot(self.gradient, v)
        return [-self.alpha * (along_u * b + along_v * a) for a, b in zip(u, v)]

    def cost(self, product: Real) -> Real:
        """log(1 + α·product)/α, which is the product itself at α = 0."""
        if sign(scalar(self.alpha)) == 0:
            return product
        return divide(apply("log1p", self.alpha * product), self.alpha)

    def divergence(self, base: LocalGeometry) -> Real:
        """L[self : base]."""
        step = [a - b for a, b in zip(self.coords, base.coords)]
        return self.cost(dot(base.gradient, step)) - self.value + base.value

    @cached_property
    def metric_rows(self) -> list[list[Real]]:
        """All of g."""
        axes = range(len(self.coords))
        return [[self.metric(i, j) for j in axes] for i in axes]


class PrimalLocalGeometry(LocalGeometry):
    """The coordinates θ, in which the potential was written."""

    def __init__(self, potential: WrittenPotential, point: Mapping[str, Value]) -> None:
        self.potential, self.point = potential, point
        self.coords = potential.coordinates(point)
        self.alpha = potential.region.evaluator(point).real(potential.alpha)
        self._hessian_columns: dict[int, Reals] = {}
        self.dual_connection = cache(self.dual_connection)  # type: ignore[method-assign]

    def phi_at(self, theta: Reals) -> Real:
        """φ at other coordinates, which may be dual numbers."""
        moved = self.potential.moved(self.point, theta)
        return self.potential.region.evaluator(moved).real(self.potential.phi)

    def gradient_at(self, theta: Reals) -> list[Real]:
        """Dφ there."""
        value = self.phi_at(moving_on_axes(theta))
        return [slope_of(value, i) for i in range(len(theta))]

    def eta_at(self, theta: Reals) -> list[Real]:
        """T(θ) = Dφ/(1 − α Dφ·θ) there, which needs that denominator to be positive."""
        gradient = self.gradient_at(theta)
        regularity = ONE - self.alpha * dot(gradient, theta)
        if not scalar(regularity) > 0:
            raise NoValue
        scale = divide(ONE, regularity)
        return [slope * scale for slope in gradient]

    @cached_property
    def value(self) -> Real:  # type: ignore[override]
        """φ."""
        return self.phi_at(self.coords)

    @cached_property
    def gradient(self) -> Reals:  # type: ignore[override]
        """Dφ."""
        return self.gradient_at(self.coords)

    @cached_property
    def other(self) -> LocalGeometry:  # type: ignore[override]
        """The coordinates η."""
        return DualLocalGeometry(self)

    def metric(self, i: int, j: int) -> Real:
        """g_ij = −φ_ij − α φ_i φ_j."""
        return -self._hessian(i, j) - self.alpha * self.gradient[i] * self.gradient[j]

    def metric_on(self, directions: Sequence[Reals]) -> list[list[Real]]:
        """g between each two of some vectors."""
        value = self.phi_at(moving(moving(self.coords, *directions), *directions))
        keys = range(len(directions))
        slopes = [scalar(slope_of(value, a)) for a in keys]
        return [
            [-slope_of(slope_of(value, a), b) - self.alpha * slopes[a] * slopes[b] for b in keys]
            for a in keys
        ]

    def dual_connection(self, i: int, j: int) -> Reals:
        """Duality gives g(Γ*(e_i, e_j), e_k) = ∂_i g_jk − g(Γ(e_i, e_k), e_j)."""
        size, alpha, slope = len(self.coords), self.alpha, self.gradient
        bent = self.gradient_at(moving(moving(self.coords, axis(i, size)), axis(j, size)))
        lowered = [
            -slope_of(slope_of(bent[k]))
            - alpha * (self._hessian(i, j) * slope[k] + slope[j] * self._hessian(i, k))
            + alpha * (slope[i] * self.metric(k, j) + slope[k] * self.metric(i, j))
            for k in range(size)
        ]
        return solve(self.metric_rows, [lowered])[0]

    def _hessian(self, i: int, j: int) -> Real:
        if i not in self._hessian_columns:
            gradient = self.gradient_at(moving(self.coords, axis(i, len(self.coords))))
            self._hessian_columns[i] = list(map(slope_of, gradient))
        return self._hessian_columns[i][j]


class DualLocalGeometry(LocalGeometry):
    """The coordinates η = T(θ). Everything is carried over from θ, so ψ needs no formula."""

    def __init__(self, primal: PrimalLocalGeometry) -> None:
        self._primal = self.other = primal
        self.dual_connection = cache(self.dual_connection)  # type: ignore[method-assign]
        self.alpha, self.coords = primal.alpha, primal.eta_at(primal.coords)
        product = dot(primal.coords, self.coords)
        self.value = self.cost(product) - primal.value
        self.gradient = [divide(x, ONE + self.alpha * product) for x in primal.coords]

    @cached_property
    def _jacobian(self) -> list[list[Real]]:
        """The rows of ∂η/∂θ."""
        eta = self._primal.eta_at(moving_on_axes(self._primal.coords))
        return [[slope_of(y, j) for j in range(len(eta))] for y in eta]

    @cached_property
    def _axes_in_theta(self) -> list[list[Real]]:
        size = len(self.coords)
        return solve(self._jacobian, [axis(i, size) for i in range(size)])

    def metric(self, i: int, j: int) -> Real:
        """The same metric, on the axes of η."""
        u, v = self._axes_in_theta[i], self._axes_in_theta[j]
        return dot(u, (dot(row, v) for row in self._primal.metric_rows))

    def dual_connection(self, i: int, j: int) -> Reals:
        """The primal connection, by the law for a change of coordinates: JΓ(u, v) − D²T(u, v)."""
        u, v = self._axes_in_theta[i], self._axes_in_theta[j]
        bent = self._primal.eta_at(moving(moving(self._primal.coords, u), v))
        turning = self._primal.connection(u, v)
        return [dot(row, turning) - slope_of(slope_of(y)) for row, y in zip(self._jacobian, bent)]
