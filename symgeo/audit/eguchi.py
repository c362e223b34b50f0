"""The geometry of any divergence at one point, by Eguchi's relations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from flint import fmpq

from symgeo.audit.balls import NoValue, precision, sign
from symgeo.audit.counterexamples import MOST_SUSPECTS, Failure, Findings
from symgeo.audit.definiteness import roundings, weak_direction
from symgeo.audit.dual_numbers import Dual, Real, dot, moving_on_axes, scalar, slope_of
from symgeo.audit.evaluation import Value
from symgeo.audit.local_geometry import Reals, solve
from symgeo.audit.points import sample
from symgeo.audit.region import Assignment, WrittenRegion
from symgeo.syntax.tree import Node

Moved = Literal["first", "second", "both"]
Connection = Literal["primal", "dual", "levi_civita"]

_DUALS: dict[Connection, Connection] = {
    "primal": "dual",
    "dual": "primal",
    "levi_civita": "levi_civita",
}
_HALF = fmpq(1, 2)


@dataclass(frozen=True, eq=False)
class WrittenDivergence:
    """D as the user gave it. In `region` the two points are one, and in `pairs` they are free."""

    formula: Node
    coords: tuple[str, ...]
    primed: tuple[str, ...]
    region: WrittenRegion
    pairs: WrittenRegion


class Diagonal:
    """The derivatives of D where its two points meet."""

    def __init__(self, divergence: WrittenDivergence, point: Mapping[str, Value]) -> None:
        self._divergence, self.point = divergence, point
        self.axes = range(len(divergence.coords))
        self._expansions: dict[tuple[Moved, ...], Real] = {}

    def derivative(self, *moves: tuple[Moved, int]) -> Real:
        """Each move takes one point, or both, along an axis."""
        sides = tuple(side for side, _ in moves)
        if sides not in self._expansions:
            self._expansions[sides] = self._expand(sides)
        value = self._expansions[sides]
        for _, axis in reversed(moves):
            value = slope_of(value, axis)
        return value

    @cached_property
    def metric(self) -> list[list[Real]]:
        """g_ij = −∂_i ∂′_j D."""
        return [
            [-self.derivative(("first", i), ("second", j)) for j in self.axes] for i in self.axes
        ]

    def lowered(self, connection: Connection, i: int, j: int, k: int, *along: int) -> Real:
        """Γ_{ij,k}, or its derivative along an axis."""
        if connection == "levi_civita":
            pair = (self.lowered(each, i, j, k, *along) for each in ("primal", "dual"))
            return dot(pair, [_HALF, _HALF])
        twice: Moved = "first" if connection == "primal" else "second"
        once: Moved = "second" if connection == "primal" else "first"
        outer: list[tuple[Moved, int]] = [("both", axis) for axis in along]
        return -self.derivative((twice, i), (twice, j), (once, k), *outer)

    def christoffel(self, connection: Connection, i: int, j: int) -> Reals:
        """Γ(e_i, e_j)."""
        return solve(self.metric, [[self.lowered(connection, i, j, k) for k in self.axes]])[0]

    def riemann(self, connection: Connection, i: int, j: int, k: int) -> Reals:
        """R(e_i, e_j)e_k, from g(∇_i ∇_j e_k, e_l) = ∂_i Γ_{jk,l} − g(∇_j e_k, ∇*_i e_l)."""
        other = _DUALS[connection]

        def twice(i: int, j: int, m: int) -> Real:
            turned = (self.lowered(other, i, m, n) for n in self.axes)
            return self.lowered(connection, j, k, m, i) - dot(
                self.christoffel(connection, j, k), turned
            )

        return solve(self.metric, [[twice(i, j, m) - twice(j, i, m) for m in self.axes]])[0]

    def _expand(self, sides: tuple[Moved, ...]) -> Real:
        written = self._divergence
        first: Reals = [self.point[name] for name in written.coords]
        second = first
        for side in sides:
            first, second = (
                [Dual(x, {}) for x in point] if side == still else moving_on_axes(point)
                for point, still in ((first, "second"), (second, "first"))
            )
        values = {**self.point, **dict(zip((*written.coords, *written.primed), (*first, *second)))}
        return written.pairs.evaluator(values).real(written.formula)


def diagonals(divergence: WrittenDivergence, count: int) -> Iterator[Diagonal]:
    """Points of the domain, with both arguments there."""
    return (Diagonal(divergence, point) for point in sample(divergence.region, count))


def audit_divergence(divergence: WrittenDivergence, count: int) -> Findings:
    """Seek a point at which D or its gradient is not zero, or g is not positive definite."""
    tried, suspects = 0, []
    with precision(divergence.region.bits):
        for diagonal in diagonals(divergence, count):
            point: Assignment = dict(diagonal.point)
            with suppress(NoValue):
                slopes = [diagonal.derivative(("first", i)) for i in diagonal.axes]
                if any(sign(scalar(x)) in (-1, 1) for x in (diagonal.derivative(), *slopes)):
                    return Findings(Failure(point, -1), [], tried)
                for vector in roundings(weak_direction(diagonal.metric) or []):
                    found = sign(scalar(dot(vector, (dot(row, vector) for row in diagonal.metric))))
                    if found in (-1, 0):
                        return Findings(Failure(point, found, vector), [], tried)
                    suspects += [Failure(point, None, vector)] * (found is None)
                tried += 1
    return Findings(None, suspects[:MOST_SUSPECTS], tried)
