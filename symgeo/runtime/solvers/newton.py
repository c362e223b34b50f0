"""A damped Newton search, with its own step length, stopping test and status for each row.

The objective f = c(·, y) − φ is not convex, but at its minimum its Hessian is the metric g, which
is positive everywhere. So each step is Δ = −g⁻¹∇f, which always descends, and converges
quadratically. It is taken as Δ/(1 − α Dφ·Δ). That follows the geodesic to second order, so the
iterates do not depend on which projective chart the coordinates are.

Each round evaluates one trial point for every row, and `judge` accepts it or shortens the step.
Rows differ only through masks, so the same text runs on arrays and on vector lanes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import (
    INF,
    NAN,
    Array,
    Arrays,
    epsilon,
    maximum,
    minimum,
    tiny,
    where,
)
from symgeo.runtime.core.results import (
    BOUNDARY,
    CONVERGED,
    MAX_STEPS,
    MISSES_DOMAIN,
    RUNNING,
    STEP_LIMIT,
)
from symgeo.runtime.core.side import Side

SUFFICIENT_DECREASE = 1e-4  # Armijo's constant: the share of the predicted gain that is demanded.
# A row that still moves after this many steps with no visible gain is on its way to infinity. It
# is enough to descend an exponential through the 16 digits of the value many times over.
MOST_IDLE_STEPS = 200.0
_VALUE_ROUNDINGS = 4.0  # The rounding error of a value, in ε times its magnitude.
_WARM_START_ROUNDINGS = 1e3  # The same between two ways to compute the value at the origin.
_LEAST_PROGRESS = 0.9  # Near a minimum the decrement is squared. This ratio means that it is noise.
LEAST_SHORTENING = 0.125  # Backtracking halves the step, then quarters it, then divides by 8.
_LONGEST_STEP = 4.0  # A step that failed is cut to this many times the distance travelled.
_LEAST_WARM_SHARE = 0.1  # A warm start that fails at this share of its length is given up.
_HIDDEN_ROUNDINGS = 1e-3  # A gradient that rounds to exactly zero may have been this many ε.


class Tolerances(NamedTuple):
    """When a search ends. The decrement is ∇f·g⁻¹∇f, which is twice the predicted gain."""

    decrement: Any  # A search may end when the decrement is below this,
    step_share: Any  # and the step is below this share of the distance travelled.
    invisible: float  # Gains below this share of the value's magnitude are hard to see in it.
    max_steps: Any
    origin_potential: Any = -INF  # φ at the origin, if warm starts are to be compared with it.
    check: Any = 0.0  # 1 if the final point is to be tested, by `accuracy.checked_status`.


def default_tolerances(side: Side, max_steps: Any = MAX_STEPS) -> Tolerances:
    """In float64 these are 1e-13, 1e-6 and 1e-9. The last step then squares the error."""
    eps = float(np.finfo(side.backend.dtype).eps)
    return Tolerances(eps**0.83, eps**0.38, eps**0.57, max_steps * 1.0)


class Trial(NamedTuple):
    """The objective at a point, and the size of the Newton step from there."""

    value: Array
    magnitude: Array  # The size of the value's terms.
    decrement: Array
    step_size: Array  # The largest entry of the step.


class NewtonStep(NamedTuple):
    trial: Trial
    move: Array
    bend: Array  # α Dφ·move


class Search(NamedTuple):
    """The state of each row's search."""

    status: Array
    length: Array  # The share of the Newton step that is on trial.
    best: Trial  # At the last point accepted. Its value is infinite until there is one.
    travel: Array  # The largest coordinate of any point accepted.
    steps: Array
    idle_steps: Array


class Found(NamedTuple):
    """Where searches ended, with rows along the first axis."""

    coordinates: Array
    points: Array
    status: Array
    value: Array
    magnitude: Array
    decrement: Array


def begin_search(zero: Array) -> Search:
    return Search(
        zero + RUNNING, zero + 1.0, Trial(zero + INF, zero, zero, zero + INF), zero, zero, zero
    )


def geodesic_fraction(length: Array, bend: Array) -> Array:
    """The multiple of Δ to take. It is NaN if the projective step would pass through infinity."""
    return where(length * bend < 1.0, length / (1.0 - length * bend), NAN)


def step_size(move: Array, slope: Array, curvature: Array) -> Array:
    """The size of a step, plus that of one which rounding in the gradient could be hiding."""
    hidden = _HIDDEN_ROUNDINGS * epsilon(move) * abs(slope) + tiny(move) ** 0.5
    return abs(move) + hidden / (abs(curvature) + tiny(move))


def screen_warm_start(search: Search, trial: Trial, cold_value: Array) -> Trial:
    """A warm start that is worse than the origin counts as outside the domain."""
    is_warm_start = (search.best.value == INF) & (search.length > 0.0)
    rounding = _WARM_START_ROUNDINGS * epsilon(trial.value) * trial.magnitude
    value = where(~is_warm_start | (trial.value - rounding <= cold_value), trial.value, NAN)
    return Trial(value, trial.magnitude, trial.decrement, trial.step_size)


def satisfies_armijo(search: Search, trial: Trial) -> Array:
    """The value fell by a share of the predicted gain, as far as its rounding can tell."""
    best = search.best
    rounding = _VALUE_ROUNDINGS * epsilon(best.value) * best.magnitude
    return trial.value <= best.value + (
        rounding - SUFFICIENT_DECREASE * search.length * best.decrement
    )


def is_last_step(search: Search, tolerances: Tolerances) -> Array:
    """The step on trial is a full one, and so short that no other is needed after it."""
    best = search.best
    is_short = best.step_size <= tolerances.step_share * search.travel
    started_there = (search.steps == 1.0) & (best.decrement <= epsilon(best.value) * best.magnitude)
    is_full = (search.length == 1.0) & (best.value < INF)
    return is_full & (best.decrement <= tolerances.decrement) & (is_short | started_there)


def is_at_rounding_floor(search: Search, trial: Trial, tolerances: Tolerances) -> Array:
    """Rounding holds the decrement above its tolerance: a short, full step did not shrink it."""
    best = search.best
    is_short = (best.step_size <= tolerances.step_share * search.travel) & (search.length == 1.0)
    return is_short & (trial.decrement > _LEAST_PROGRESS * best.decrement)


def is_blocked(search: Search, accepted: Array) -> Array:
    """Backtracking has shrunk the step to nothing, so the boundary of the domain is in the way."""
    step = search.length * search.best.step_size
    vanished = (step <= epsilon(step) * search.travel) | (search.length == 0.0)
    return vanished & (~accepted | ((search.best.value < INF) & (search.length < 1.0)))


def shorter_length(search: Search) -> Array:
    """The share of the step to try after a rejection."""
    length, best = search.length, search.best
    backtracked = length * maximum(0.5 * length, LEAST_SHORTENING)
    # Where the curvature has underflowed, a step can be too long by a factor of 1e300.
    within_reach = _LONGEST_STEP * search.travel / best.step_size
    backtracked = where(within_reach > 0.0, minimum(backtracked, within_reach), backtracked)
    # A warm start that fails is usually only just outside: try 0.9, 0.66, 0.25, 0.01 and 0 of it.
    nearer_origin = where(length > _LEAST_WARM_SHARE, 0.9 * length * length * length, 0.0)
    return where(best.value < INF, backtracked, nearer_origin)


def judge(
    search: Search, trial: Trial, reach: Array, tolerances: Tolerances
) -> tuple[Search, Array]:
    """The next state, and which trials are accepted. `reach` is the trial's largest coordinate."""
    best, running = search.best, search.status == RUNNING
    has_started = best.value < INF
    is_usable = running & (abs(trial.value) < INF) & (trial.decrement < INF)
    # When the value is too coarse to show a gain, a smaller decrement shows it.
    is_invisible = best.decrement <= tolerances.invisible * best.magnitude
    improved = satisfies_armijo(search, trial) | (is_invisible & (trial.decrement < best.decrement))
    accepted = is_usable & improved

    at_floor = is_invisible & is_at_rounding_floor(search, trial, tolerances)
    converged = is_usable & (is_last_step(search, tolerances) | at_floor)
    is_idle = running & has_started & (is_invisible | (best.decrement <= tolerances.decrement))
    steps, idle_steps = search.steps + 1.0, search.idle_steps + where(is_idle, 1.0, 0.0)

    # Each of these reasons to end overrides those above it.
    status = where(steps >= tolerances.max_steps, STEP_LIMIT, RUNNING + 0.0 * steps)
    status = where((idle_steps > MOST_IDLE_STEPS) | is_blocked(search, accepted), BOUNDARY, status)
    status = where(~has_started & ~accepted & (search.length == 0.0), MISSES_DOMAIN, status)
    status = where(running, where(converged, CONVERGED, status), search.status)

    length = where(status == RUNNING, where(accepted, 1.0, shorter_length(search)), 0.0)
    best = Trial(
        where(accepted, trial.value, best.value),
        where(accepted, trial.magnitude, best.magnitude),
        where(accepted, trial.decrement, best.decrement),
        where(accepted, trial.step_size, best.step_size),
    )
    travel = where(accepted, maximum(reach, search.travel), search.travel)
    return Search(status, length, best, travel, steps, idle_steps), accepted


class _Iterate(NamedTuple):
    """A search on arrays, with points of shape (k, n)."""

    search: Search
    point: Array
    move: Array
    bend: Array
    cold_value: Array
    data: Arrays

    @property
    def status(self) -> Array:
        return self.search.status


def minimise(
    side: Side,
    evaluate: Callable[..., NewtonStep],
    start: Array,
    data: Arrays,
    tolerances: Tolerances,
    warm_start: Array | None = None,
    cold_value: Array | float = INF,
) -> tuple[Array, Search]:
    """Search from `start + warm_start`, or if that is no better than `cold_value`, from `start`.

    `evaluate(points, *data)` gives the Newton step. All arrays have rows along the last axis.
    """
    xp = side.xp

    def advance(state: _Iterate) -> _Iterate:
        moved = state.point + geodesic_fraction(state.search.length, state.bend) * state.move
        step = evaluate(moved, *state.data)
        trial = screen_warm_start(state.search, step.trial, state.cold_value)
        search, accepted = judge(state.search, trial, abs(moved).max(axis=0, initial=0), tolerances)
        return _Iterate(
            search,
            xp.where(accepted, moved, state.point),
            xp.where(accepted, step.move, state.move),
            xp.where(accepted, step.bend, state.bend),
            state.cold_value,
            state.data,
        )

    zero, first_move = xp.zeros(start.shape[1]), 0.0 * start if warm_start is None else warm_start
    first = _Iterate(begin_search(zero), start, first_move, zero, zero + cold_value, data)
    last = side.backend.iterate(advance, first)
    return last.point, last.search


def found_by(search: Search, coordinates: Array, points: Array) -> Found:
    """The result of a search, whose coordinates and points are columns."""
    best = search.best
    return Found(coordinates.T, points.T, search.status, best.value, best.magnitude, best.decrement)
