"""Interior-point searches, for when the boundary of the domain is in the way."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.results import BOUNDARY, CONVERGED, IMPRECISE, MISSES_DOMAIN, RUNNING, Flat
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.newton import (
    Found,
    NewtonStep,
    Tolerances,
    Trial,
    default_tolerances,
    found_by,
    minimise,
)

# The barrier's weight falls by this factor in each of these rounds, to 4e-11 of the first.
BARRIER_DECAY, BARRIER_ROUNDS = 20.0, 8
# The first weight is this share of the gain that was still predicted, or else the second number.
_SHARE_OF_GAIN, _FIRST_WEIGHT = 0.1, 1e-3
# In crossing a hyperplane, the push grows by this factor, until it has outgrown the 24 orders of
# magnitude by which the point may have to approach the boundary.
_PUSH_GROWTH, _GREATEST_PUSH = 8.0, 1e24
_RIDGE = 1e-8  # Keeps a step finite if the directions are nearly dependent.


def rough_tolerances(side: Side) -> Tolerances:
    """For one round of a method whose next round corrects it."""
    return default_tolerances(side, 60)._replace(decrement=1e-3, step_share=1e30)


class _BarrierPath(NamedTuple):
    status: Array
    rounds: Array
    coordinates: Array
    targets: Array
    weight: Array


def retry_with_barrier(
    side: Side,
    newton_step: Callable[..., NewtonStep],
    place: Callable[[Array], Array],
    start: Array,
    targets: Array,
    found: Found,
    tolerances: Tolerances,
) -> Found:
    """Search again for the rows that ran into the boundary, or had no finite value at the start.

    Where the potential is not steep at the boundary, that can stop Newton's method short of a
    minimum that lies inside. A barrier whose weight falls to zero leads past it.

    Args:
        newton_step: Takes a function like `side.local`, coordinates and targets.
        place: From coordinates to points.
    """
    xp, alpha_is_negative = side.xp, side.formulas.alpha_sign < 0

    def with_barrier(u: Array, targets: Array, weight: Array) -> NewtonStep:
        step = newton_step(lambda x: side.local(x).plus(weight, side.barrier(x)), u, targets)
        value, magnitude, decrement, size = step.trial
        return step._replace(
            trial=Trial(value / weight, magnitude / weight, decrement / weight, size)
        )

    def advance(path: _BarrierPath) -> _BarrierPath:
        data = path.targets, path.weight
        u, _ = minimise(side, with_barrier, path.coordinates, data, rough_tolerances(side))
        status = xp.where(path.rounds < BARRIER_ROUNDS, RUNNING, CONVERGED)
        return _BarrierPath(status, path.rounds + 1, u, path.targets, path.weight / BARRIER_DECAY)

    def retry(rows: Array, status: Array, decrement: Array, magnitude: Array) -> Found:
        columns, zero = rows.T, xp.zeros(len(rows))
        gain = xp.minimum(decrement, magnitude)
        weight = xp.where(status == BOUNDARY, _SHARE_OF_GAIN * gain, _FIRST_WEIGHT)
        u = start[:, None] + zero
        if alpha_is_negative:
            u = _at_finite_divergence(side, place, u, columns)
        path = side.backend.iterate(advance, _BarrierPath(zero + RUNNING, zero, u, columns, weight))
        plain_step = partial(newton_step, side.local)
        u, search = minimise(side, plain_step, path.coordinates, (columns,), tolerances)
        unchecked = (search.status == CONVERGED) & (tolerances.check > 0.0)
        status = xp.where(unchecked, IMPRECISE, search.status)
        return found_by(search, u, place(u))._replace(status=status)

    if not side.backend.is_tracing(found.status) and not found.status.any():
        return found
    has_more_to_gain = found.decrement > tolerances.invisible * (1.0 + found.magnitude)
    needed = (found.status == BOUNDARY) & has_more_to_gain
    needed = needed | ((found.status == MISSES_DOMAIN) & alpha_is_negative)
    given = targets, found.status, found.decrement, found.magnitude
    return Found(*side.backend.where_needed(needed, retry, given, found))


def _at_finite_divergence(
    side: Side, place: Callable[[Array], Array], u: Array, targets: Array
) -> Array:
    """For α < 0, move to where Π = 1 + α x·target is positive."""
    origin = place(side.xp.zeros((len(u), 1)))
    basis = (place(side.xp.eye(len(u))) - origin).T
    offset = 1.0 + side.alpha * (origin * targets).sum(axis=0)
    return cross_hyperplane(
        side, Flat(origin[:, 0], basis), u, -offset, -side.alpha * basis @ targets
    )


class _Crossing(NamedTuple):
    status: Array
    push: Array
    coordinates: Array
    offset: Array
    normal: Array
    first: Array  # The point from which the row started,
    spring: Array  # and the stiffness with which each coordinate is held to it.


def cross_hyperplane(side: Side, flat: Flat, u: Array, offset: Array, normal: Array) -> Array:
    """From coordinates u inside the domain, seek offset + normal·u < 0 without leaving it.

    It minimises an ever larger multiple of normal·u, less the barrier. A spring keeps that
    minimum finite in a domain that is not bounded.
    """
    xp, origin, basis = side.xp, flat.origin[:, None], flat.basis

    def evaluate(u: Array, force: Array, first: Array, spring: Array) -> NewtonStep:
        points = origin + basis.T @ u
        near, gap = side.barrier(points), points - first
        slope, form = near._replace(diagonal=near.diagonal + spring).restrict(basis)
        descent = slope - force - basis @ (spring * gap)
        move = solve_positive(form + _RIDGE * xp.eye(len(basis))[:, :, None] * form, descent)
        linear = (force * u).sum(axis=0)
        value = linear + 0.5 * (spring * gap * gap).sum(axis=0) - near.value
        decrement, size = (descent * move).sum(axis=0), abs(move).max(axis=0)
        return NewtonStep(
            Trial(value, abs(linear) + near.magnitude, decrement, size), move, 0.0 * value
        )

    def judged(state: _Crossing) -> Array:
        crossed = state.offset + (state.normal * state.coordinates).sum(axis=0) < 0.0
        return xp.where(
            crossed, CONVERGED, xp.where(state.push < _GREATEST_PUSH, RUNNING, MISSES_DOMAIN)
        )

    def advance(state: _Crossing) -> _Crossing:
        data = state.push * state.normal / (1.0 + abs(state.offset)), state.first, state.spring
        moved, _ = minimise(side, evaluate, state.coordinates, data, rough_tolerances(side))
        state = state._replace(
            coordinates=xp.where(state.status == RUNNING, moved, state.coordinates)
        )
        return state._replace(status=judged(state), push=_PUSH_GROWTH * state.push)

    first, one = origin + basis.T @ u, xp.ones(u.shape[1])
    lengths = abs(first) + abs(origin) + side.local(first).diagonal ** -0.5
    state = _Crossing(one, one, u, offset, normal, first, lengths**-2.0)
    return side.backend.iterate(advance, state._replace(status=judged(state))).coordinates
