"""The faces of a convex polytope, as the active-set method needs them."""

from typing import NamedTuple

from symgeo.runtime.core.arrays import INF, Array, epsilon, namespace, tiny
from symgeo.runtime.core.echelon import echelon
from symgeo.runtime.core.exact_sums import sum_of_products
from symgeo.runtime.core.linear import combine, times
from symgeo.runtime.solvers.active_set import ERROR_ROUNDINGS, Face


class Polytope(NamedTuple):
    """The points with matrix @ x <= bound."""

    matrix: Array  # (m, d)
    bound: Array  # (m,)

    def face(self, points: Array, stiffness: Array, working: Array) -> Face:
        """Each working constraint is solved for the softest coordinate that it has."""
        xp, eps = namespace(points, stiffness), epsilon(points)
        count, size = self.matrix.shape
        chosen = xp.argsort(~working, axis=0, stable=True)[: min(count, size + 1)]
        is_used = xp.take_along_axis(working, chosen, axis=0)
        normals = xp.where(is_used[:, None], self.matrix[chosen].swapaxes(1, 2), 0.0)
        bounds = xp.where(is_used, self.bound[chosen], 0.0)
        softness = 1.0 / xp.sqrt(stiffness + tiny(points))
        reduced = echelon(normals, softness)
        slack = sum_of_products(-normals.swapaxes(0, 1), points[:, None], bounds)
        correction = combine(times(reduced.mixing, slack), reduced.pivots)
        unsure = times(abs(reduced.mixing), eps * abs(slack))
        unsure = unsure + times(abs(reduced.rows), eps * abs(points))
        solved_for = xp.einsum("ain,ajn->ijn", reduced.rows, reduced.pivots)

        def release(descent: Array, error: Array) -> Array:
            multipliers = combine(reduced.at_pivots(descent), reduced.mixing)
            noise = combine(reduced.at_pivots(error), abs(reduced.mixing))
            pull = -multipliers * (abs(normals) * softness).max(axis=1)
            pull = xp.where(is_used & (multipliers < -noise), pull + tiny(points), 0.0)
            # A constraint that the others imply has no multiplier, and only takes up room.
            pull = xp.where(is_used & ~reduced.pivots.any(axis=1), INF, pull)
            strongest = xp.take_along_axis(chosen, pull.argmax(axis=0)[None], axis=0)
            return (xp.arange(count)[:, None] == strongest) & (pull.max(axis=0) > 0.0)

        directions = xp.eye(size)[:, :, None] - solved_for
        return Face(directions, correction, combine(unsure, reduced.pivots), release)

    def room(self, points: Array, step: Array, working: Array) -> tuple[Array, Array]:
        """The ratio test. A constraint is passed over if the step runs along it, to rounding."""
        xp, eps = namespace(points), epsilon(points)
        slack, rate = self.bound[:, None] - self.matrix @ points, self.matrix @ step
        rounding = ERROR_ROUNDINGS * eps * (abs(self.matrix) @ abs(step))
        approached = ~working & (rate > rounding)
        ratios = xp.where(approached, xp.maximum(slack, 0.0) / rate, INF)
        nearest = xp.arange(len(ratios))[:, None] == ratios.argmin(axis=0)
        return ratios.min(axis=0), nearest & approached

    def holds(self, points: Array) -> Array:
        """Whether each point meets all the constraints, to rounding."""
        terms = abs(self.matrix) @ abs(points) + abs(self.bound[:, None])
        excess = self.matrix @ points - self.bound[:, None]
        return (excess <= 4.0 * ERROR_ROUNDINGS * (epsilon(points) * terms + tiny(points))).all(
            axis=0
        )
