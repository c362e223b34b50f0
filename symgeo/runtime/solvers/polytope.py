"""Projection on a convex polytope, by the active-set method.

That method takes on one constraint in each step, so it first tries a face that a cruder method
suggests. The rows for which that fails start again from a feasible point.
"""

from functools import partial
from typing import Any, NamedTuple

from symgeo.runtime.core.arrays import Array, Arrays, where
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.results import BOUNDARY, CONVERGED, RUNNING, STEP_LIMIT
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.active_set import (
    Minimum,
    Objective,
    certified,
    minimise_in_region,
    projection_model,
)
from symgeo.runtime.solvers.barrier import BARRIER_DECAY, BARRIER_ROUNDS, rough_tolerances
from symgeo.runtime.solvers.faces import Polytope
from symgeo.runtime.solvers.feasibility import feasible_points
from symgeo.runtime.solvers.flat import Nearest, nearest_of
from symgeo.runtime.solvers.newton import Found, NewtonStep, Trial, minimise

# A face is guessed in this many rounds, with a penalty that grows by this factor in each.
_GUESSING_ROUNDS, _PENALTY_GROWTH = 7, 5.0
_STEPS_FROM_GUESS = 20  # A right guess takes three or four.
_STEPS_WITH_BARRIER = 20  # A round only has to get near its minimum.


def project_on_polytope(side: Side, targets: Array, polytope: Polytope, max_steps: Any) -> Nearest:
    """The coordinates of the result are the slacks."""

    def in_two_phases(starts: Array, rows: Array) -> Arrays:
        return _in_two_phases(side, polytope, starts, rows, max_steps)

    def block(rows: Array) -> Nearest:
        own, inside = side.other.map(rows)
        starts = where(inside[:, None], own, side.anchor)
        points, status = _from_guess(side, polytope, starts, rows, max_steps)
        if side.backend.is_tracing(status) or status.any():
            points, status = side.backend.where_needed(
                status != CONVERGED, in_two_phases, (starts, rows), (points, status)
            )
        near, cost = side.local(points.T), side.pairing((points * rows).sum(axis=1))
        slacks, magnitude = polytope.bound - points @ polytope.matrix.T, abs(cost) + near.magnitude
        return nearest_of(
            side, rows, Found(slacks, points, status, cost - near.value, magnitude, 0.0 * cost)
        )

    return Nearest(*side.backend.in_blocks(block, targets, weight=side.size))


def _objective(side: Side, points: Array, targets: Array, weight: Array | None = None) -> Objective:
    """c − φ, less this multiple of the domain's barrier if there is one."""
    near = side.local(points)
    near = near if weight is None else near.plus(weight, side.barrier(points))
    return projection_model(side, near, points, targets)


class _Multipliers(NamedTuple):
    status: Array
    rounds: Array
    points: Array
    multipliers: Array
    targets: Array


def _guess_face(side: Side, polytope: Polytope, starts: Array, targets: Array) -> Minimum:
    """A few rounds of the method of multipliers, which can take on many constraints in one step.

    It minimises c − φ + Σ ρ/2·max(0, a·x − b + λ/ρ)², and updates the multipliers λ.
    """
    xp, matrix, bound = side.xp, polytope.matrix, polytope.bound[:, None]
    products = (matrix.T[:, None] * matrix.T).reshape(side.size**2, len(matrix))

    def evaluate(x: Array, targets: Array, multipliers: Array, penalty: Array) -> NewtonStep:
        model = _objective(side, x, targets)
        force = xp.maximum(multipliers + penalty * (matrix @ x - bound), 0.0)
        _, form = model.near.restrict(xp.eye(side.size))
        form = form + (products @ xp.where(force > 0.0, penalty, 0.0)).reshape(form.shape)
        descent = model.descent - matrix.T @ force
        move, energy = solve_positive(form, descent), (0.5 * force * force / penalty).sum(axis=0)
        decrement, size = (descent * move).sum(axis=0), abs(move).max(axis=0)
        return NewtonStep(
            Trial(model.value + energy, model.magnitude, decrement, size), move, 0.0 * energy
        )

    def advance(state: _Multipliers) -> _Multipliers:
        softness = matrix**2 @ (1.0 / side.local(state.points).diagonal)
        penalty = _PENALTY_GROWTH**state.rounds / softness
        data = state.targets, state.multipliers, penalty
        points, _ = minimise(side, evaluate, state.points, data, rough_tolerances(side))
        multipliers = xp.maximum(state.multipliers + penalty * (matrix @ points - bound), 0.0)
        status = xp.where(state.rounds + 1 < _GUESSING_ROUNDS, RUNNING, CONVERGED)
        return _Multipliers(status, state.rounds + 1, points, multipliers, state.targets)

    zero = xp.zeros(starts.shape[1])
    last = side.backend.iterate(
        advance, _Multipliers(zero + RUNNING, zero, starts, zero + 0.0 * bound, targets)
    )
    return Minimum(zero + RUNNING, last.points, (last.multipliers > 0.0) * 1.0)


@staged
def _from_guess(
    side: Side, polytope: Polytope, starts: Array, rows: Array, max_steps: Any
) -> Arrays:
    """The points and statuses of a short descent from a guessed face, which may be infeasible."""
    objective, guess = partial(_objective, side), _guess_face(side, polytope, starts.T, rows.T)
    steps = side.xp.minimum(max_steps, _STEPS_FROM_GUESS)
    found = minimise_in_region(side, objective, polytope, guess, (rows.T,), steps)
    status = certified(objective, polytope, found, (rows.T,))
    # `face` has room for no more constraints than this, and would have overlooked the others.
    is_valid = polytope.holds(found.points) & (found.working.sum(axis=0) <= side.size)
    return found.points.T, where(is_valid, status, STEP_LIMIT)


class _BarrierRounds(NamedTuple):
    status: Array
    rounds: Array
    found: Minimum
    targets: Array
    weight: Array


@staged
def _in_two_phases(
    side: Side, polytope: Polytope, starts: Array, rows: Array, max_steps: Any
) -> Arrays:
    """The same by a descent that stays feasible. Rows that meet the boundary get a barrier."""
    xp, objective = side.xp, partial(_objective, side)
    descend = partial(minimise_in_region, side, objective, polytope)

    def advance(state: _BarrierRounds) -> _BarrierRounds:
        start = state.found._replace(status=state.status)
        moved = descend(start, (state.targets, state.weight), _STEPS_WITH_BARRIER)
        status = xp.where(state.rounds + 1 < BARRIER_ROUNDS, RUNNING, CONVERGED)
        return _BarrierRounds(
            status, state.rounds + 1, moved, state.targets, state.weight / BARRIER_DECAY
        )

    def with_barrier(points: Array, working: Array, rows: Array) -> Arrays:
        running = xp.full(len(rows), float(RUNNING))
        weight = objective(points.T, rows.T).magnitude / BARRIER_DECAY
        first = _BarrierRounds(
            running, 0.0 * running, Minimum(running, points.T, working.T), rows.T, weight
        )
        start = side.backend.iterate(advance, first).found._replace(status=running)
        return tuple(x.T for x in descend(start, (rows.T,), max_steps))

    feasible = feasible_points(side, polytope, starts.T, rows.T, max_steps)
    start = feasible._replace(
        status=xp.where(feasible.status == CONVERGED, RUNNING, feasible.status)
    )
    found = descend(start, (rows.T,), max_steps)
    given, current = (start.points.T, start.working.T, rows), tuple(x.T for x in found)
    found = Minimum(
        *(
            x.T
            for x in side.backend.where_needed(
                found.status == BOUNDARY, with_barrier, given, current
            )
        )
    )
    return found.points.T, certified(objective, polytope, found, (rows.T,))
