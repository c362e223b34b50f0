"""Phase one of a projection on a polytope: a point in it, at a finite divergence from the row."""

from typing import Any, NamedTuple

from symgeo.runtime.core.arrays import Array, Arrays, epsilon
from symgeo.runtime.core.local import Local
from symgeo.runtime.core.results import CONVERGED, MISSES_DOMAIN, RUNNING, STEP_LIMIT
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.active_set import Minimum, Objective, minimise_in_region
from symgeo.runtime.solvers.faces import Polytope

# The cost of violating the constraints grows by this factor in each round.
_COST_GROWTH = 1e4
# It ends at this power of 1/ε, where the point has moved 1/ε² times as far as at first.
_MOST_COST = 4


class _Relaxation(NamedTuple):
    found: Minimum
    growth: Array
    cost: Array
    data: Arrays

    @property
    def status(self) -> Array:
        return self.found.status


def feasible_points(
    side: Side, polytope: Polytope, starts: Array, targets: Array, max_steps: Any
) -> Minimum:
    """From points of the domain, reach the polytope at a finite divergence.

    Each constraint is relaxed by a further coordinate τ >= 0, whose cost grows until it is zero.
    A barrier keeps the point inside the domain, and a spring keeps it from running away.
    """
    xp, (matrix, bound) = side.xp, polytope
    widths, only_tau = abs(matrix).max(axis=1, keepdims=True), xp.eye(side.size + 1)[-1:]
    relaxed = Polytope(xp.vstack([xp.hstack([matrix, -widths]), -only_tau]), xp.append(bound, 0.0))
    violations = xp.maximum(matrix @ starts - bound[:, None], 0.0)
    first = xp.vstack([starts, (violations / widths).max(axis=0)])
    lengths = abs(starts) + xp.minimum(side.local(starts).diagonal ** -0.5, 1.0 + abs(starts))

    def objective(points: Array, cost: Array, first: Array, lengths: Array, y: Array) -> Objective:
        barrier = _finite_divergence_barrier(side, points[:-1], y)
        springs = xp.vstack([lengths**-2.0, cost / first[-1] ** 2])
        gap = points - xp.vstack([first[:-1], -first[-1]])
        energy = 0.5 * (springs * gap * gap).sum(axis=0)
        near = barrier._replace(
            diagonal=xp.pad(barrier.diagonal, ((0, 1), (0, 0))) + springs,
            factors=xp.pad(barrier.factors, ((0, 0), (0, 1), (0, 0))),
        )
        terms = abs(near.gradient) + springs * (abs(points) + abs(first))
        magnitude = energy + near.magnitude + (terms * abs(points)).sum(axis=0)
        descent = near.gradient - springs * gap
        return Objective(energy - near.value, magnitude, descent, terms, 0.0 * gap, near)

    def advance(state: _Relaxation) -> _Relaxation:
        data = state.growth * state.cost, *state.data
        found = minimise_in_region(side, objective, relaxed, state.found, data, max_steps)
        ended = xp.where(state.growth > epsilon(starts) ** -_MOST_COST, MISSES_DOMAIN, RUNNING)
        ended = xp.where(found.status == STEP_LIMIT, STEP_LIMIT, ended)
        ended = xp.where(polytope.holds(found.points[:-1]), CONVERGED, ended)
        found = found._replace(status=xp.where(state.status == RUNNING, ended, state.status))
        return state._replace(found=found, growth=_COST_GROWTH * state.growth)

    # At this cost the springs would give way to the worst violation, were it the only one.
    cost = 1.0 + (violations / (abs(matrix) @ lengths)).max(axis=0) ** 2
    status = xp.where(polytope.holds(starts), CONVERGED, RUNNING) * 1.0
    start = Minimum(status, first, xp.zeros((len(bound) + 1, len(status))))
    state = _Relaxation(start, xp.full(len(status), _COST_GROWTH), cost, (first, lengths, targets))
    found = side.backend.iterate(advance, state).found
    return Minimum(found.status, found.points[:-1], found.working[:-1])


def _finite_divergence_barrier(side: Side, points: Array, targets: Array) -> Local:
    """The domain's barrier. For α < 0 it also has log Π, since Π > 0 is then a condition."""
    barrier = side.barrier(points)
    if side.formulas.alpha_sign >= 0:
        return barrier
    xp, pairing = side.xp, 1.0 + side.alpha * (points * targets).sum(axis=0)
    one, slope = xp.ones((1, len(pairing))), side.alpha * targets / pairing
    value = xp.log(pairing)
    return barrier.plus(1.0, Local(value, abs(value), 0.0 * slope, slope[None], one, one[None]))
