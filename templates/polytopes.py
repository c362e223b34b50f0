"""Projection on a convex polytope: first a point in it, and then the active-set method."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .active_set import (
    _ROUNDINGS,
    _certified,
    _Face,
    _minimise_in_region,
    _Minimum,
    _Model,
    _projection_model,
)
from .arguments import _bind, _points, _real, _report, _require_not_negative, _rows
from .echelon import _echelon
from .exact_sums import _sum_of_products
from .flats import _as_projection
from .formulas import _ALPHA_SIGN
from .local import _combine, _Local, _times
from .newton import _Found, _minimise, _solve_positive, _tiny, _Trial
from .numpy_backend import _concrete, _in_blocks, _iterate, _quietly, _staged, _where_needed, xp
from .projection import _conclude
from .results import (
    _BOUNDARY,
    _CONVERGED,
    _INF,
    _MAX_STEPS,
    _MISSES_DOMAIN,
    _RUNNING,
    _STEP_LIMIT,
    Array,
    DomainError,
    Projection,
)
from .sides import _Side
from .special import _epsilon, _pairing
from .walls import _rough_limits

# A face is guessed in this many rounds, with a penalty that grows by this factor in each.
_GUESSING_ROUNDS, _PENALTY_GROWTH = 7, 5.0
_STEPS_FROM_GUESS = 20  # A right guess takes three or four.
# In the search for a first point, the cost of the violations grows by this factor in each round.
_COST_GROWTH = 1e4
# It ends at this power of 1/ε, where the point has moved 1/ε² times as far as at first.
_MOST_COST = 4
# Past a wall that is not steep, the barrier's weight falls by this factor in each of these rounds.
_BARRIER_DECAY, _BARRIER_ROUNDS = 20.0, 8
_BARRIER_STEPS = 20  # A round only has to get near its minimum.


class _Polytope(NamedTuple):
    """The points with matrix @ x <= bound."""

    matrix: Array  # (m, d)
    bound: Array  # (m,)

    def face(self, points: Array, stiffness: Array, working: Array) -> _Face:
        """Each working constraint is solved for the softest coordinate that it has."""
        count, size = self.matrix.shape
        chosen = xp.argsort(~working, axis=0, stable=True)[: min(count, size + 1)]
        is_used = xp.take_along_axis(working, chosen, axis=0)
        normals = xp.where(is_used[:, None], self.matrix[chosen].swapaxes(1, 2), 0.0)
        bounds = xp.where(is_used, self.bound[chosen], 0.0)
        softness = 1.0 / xp.sqrt(stiffness + _tiny())
        reduced = _echelon(normals, softness)
        slack = _sum_of_products(-normals.swapaxes(0, 1), points[:, None], bounds)
        correction = _combine(_times(reduced.mixing, slack), reduced.pivots)
        unsure = _times(xp.abs(reduced.mixing), _epsilon() * xp.abs(slack))
        unsure = unsure + _times(xp.abs(reduced.rows), _epsilon() * xp.abs(points))
        solved_for = xp.einsum("ain,ajn->ijn", reduced.rows, reduced.pivots)

        def release(descent: Array, error: Array) -> Array:
            multipliers = _combine(reduced.at_pivots(descent), reduced.mixing)
            noise = _combine(reduced.at_pivots(error), xp.abs(reduced.mixing))
            pull = -multipliers * (xp.abs(normals) * softness).max(axis=1)
            pull = xp.where(is_used & (multipliers < -noise), pull + _tiny(), 0.0)
            # A constraint that the others imply has no multiplier, and only takes up room.
            pull = xp.where(is_used & ~reduced.pivots.any(axis=1), _INF, pull)
            strongest = xp.take_along_axis(chosen, pull.argmax(axis=0)[None], axis=0)
            return (xp.arange(count)[:, None] == strongest) & (pull.max(axis=0) > 0.0)

        directions = xp.eye(size)[:, :, None] - solved_for
        return _Face(directions, correction, _combine(unsure, reduced.pivots), release)

    def room(self, points: Array, step: Array, error: Array, working: Array) -> tuple[Array, Array]:
        """The ratio test. A constraint is passed over if the step runs along it, to rounding."""
        slack, rate = self.bound[:, None] - self.matrix @ points, self.matrix @ step
        rounding = _ROUNDINGS * _epsilon() * (xp.abs(self.matrix) @ xp.abs(step))
        approached = ~working & (rate > rounding)
        ratios = xp.where(approached, xp.maximum(slack, 0.0) / rate, _INF)
        nearest = xp.arange(len(ratios))[:, None] == ratios.argmin(axis=0)
        return ratios.min(axis=0), nearest & approached

    def holds(self, points: Array) -> Array:
        """Whether each point meets all the constraints, to rounding."""
        terms = xp.abs(self.matrix) @ xp.abs(points) + xp.abs(self.bound[:, None])
        excess = self.matrix @ points - self.bound[:, None]
        return (excess <= 4.0 * _ROUNDINGS * (_epsilon() * terms + _tiny())).all(axis=0)


def _feasible_points(
    side: _Side, polytope: _Polytope, starts: Array, targets: Array, max_steps: Any
) -> _Minimum:
    """Phase one: from points of the domain, reach the polytope at a finite divergence.

    Each constraint is relaxed by a further coordinate τ >= 0, whose cost grows until it is zero.
    A barrier keeps the point inside the domain, and a spring keeps it from running away.
    """
    matrix, bound = polytope
    widths, only_tau = xp.abs(matrix).max(axis=1, keepdims=True), xp.eye(side.size + 1)[-1:]
    relaxed = _Polytope(xp.vstack([xp.hstack([matrix, -widths]), -only_tau]), xp.append(bound, 0.0))
    violations = xp.maximum(matrix @ starts - bound[:, None], 0.0)
    first = xp.vstack([starts, (violations / widths).max(axis=0)])
    lengths = xp.abs(starts) + xp.minimum(side.local(starts).diagonal ** -0.5, 1.0 + xp.abs(starts))

    def objective(points: Array, cost: Array, first: Array, lengths: Array, y: Array) -> _Model:
        barrier = _finite_divergence_barrier(side, points[:-1], y)
        springs = xp.vstack([lengths**-2.0, cost / first[-1] ** 2])
        gap = points - xp.vstack([first[:-1], -first[-1]])
        energy = 0.5 * (springs * gap * gap).sum(axis=0)
        near = barrier._replace(
            diagonal=xp.pad(barrier.diagonal, ((0, 1), (0, 0))) + springs,
            factors=xp.pad(barrier.factors, ((0, 0), (0, 1), (0, 0))),
        )
        terms = xp.abs(near.gradient) + springs * (xp.abs(points) + xp.abs(first))
        magnitude = energy + near.magnitude + (terms * xp.abs(points)).sum(axis=0)
        descent = near.gradient - springs * gap
        return _Model(energy - near.value, magnitude, descent, terms, 0.0 * gap, near)

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        status, points, working, growth, cost, *rest = state
        start, data = _Minimum(status, points, working), (growth * cost, *rest)
        found = _minimise_in_region(objective, relaxed, start, data, max_steps)
        ended = xp.where(growth > _epsilon() ** -_MOST_COST, _MISSES_DOMAIN, _RUNNING)
        ended = xp.where(found.status == _STEP_LIMIT, _STEP_LIMIT, ended)
        ended = xp.where(polytope.holds(found.points[:-1]), _CONVERGED, ended)
        status = xp.where(status == _RUNNING, ended, status)
        return status, found.points, found.working, _COST_GROWTH * growth, cost, *rest

    # At this cost the springs would give way to the worst violation, were it the only one.
    cost = 1.0 + (violations / (xp.abs(matrix) @ lengths)).max(axis=0) ** 2
    status = xp.where(polytope.holds(starts), _CONVERGED, _RUNNING) * 1.0
    working, growth = xp.zeros((len(bound) + 1, len(status))), xp.full(len(status), _COST_GROWTH)
    state = status, first, working, growth, cost, first, lengths, targets
    status, points, working, *_ = _iterate(advance, state)
    return _Minimum(status, points[:-1], working[:-1])


def _finite_divergence_barrier(side: _Side, points: Array, targets: Array) -> _Local:
    """The domain's barrier. For α < 0 it also has log Π, since Π > 0 is then a condition."""
    barrier = side.local(points, "barrier")
    if _ALPHA_SIGN >= 0:
        return barrier
    pairing = 1.0 + side.alpha * (points * targets).sum(axis=0)
    one, slope = xp.ones((1, len(pairing))), side.alpha * targets / pairing
    value = xp.log(pairing)
    return barrier.plus(1.0, _Local(value, xp.abs(value), 0.0 * slope, slope[None], one, one[None]))


def _objective(side: _Side, points: Array, targets: Array, weight: Array = None) -> _Model:
    """c − φ, less this multiple of the domain's barrier if there is one."""
    near = side.local(points)
    near = near if weight is None else near.plus(weight, side.local(points, "barrier"))
    return _projection_model(side.alpha, near, points, targets)


def _descend_in_polytope(
    side: _Side, polytope: _Polytope, feasible: _Minimum, targets: Array, max_steps: Any
) -> _Minimum:
    """Phase two. Rows that run into a wall that is not steep try again, behind a barrier."""

    objective = partial(_objective, side)
    descend = partial(_minimise_in_region, objective, polytope)
    start = feasible._replace(
        status=xp.where(feasible.status == _CONVERGED, _RUNNING, feasible.status)
    )
    found = descend(start, (targets,), max_steps)

    def past_walls(points: Array, working: Array, rows: Array) -> tuple[Array, ...]:
        running = xp.full(len(rows), float(_RUNNING))

        def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
            status, rounds, points, working, targets, weight = state
            moved = descend(_Minimum(status, points, working), (targets, weight), _BARRIER_STEPS)
            status = xp.where(rounds + 1 < _BARRIER_ROUNDS, _RUNNING, _CONVERGED)
            return status, rounds + 1, moved.points, moved.working, targets, weight / _BARRIER_DECAY

        weight = objective(points.T, rows.T).magnitude / _BARRIER_DECAY
        state = running, 0.0 * running, points.T, working.T, rows.T, weight
        _, _, points, working, *_ = _iterate(advance, state)
        return tuple(x.T for x in descend(_Minimum(running, points, working), (rows.T,), max_steps))

    given = start.points.T, start.working.T, targets.T
    rows = _where_needed(found.status == _BOUNDARY, past_walls, given, tuple(x.T for x in found))
    found = _Minimum(*(x.T for x in rows))
    return found._replace(status=_certified(objective, polytope, found, (targets,)))


def _guess_face(side: _Side, polytope: _Polytope, starts: Array, targets: Array) -> _Minimum:
    """A few rounds of the method of multipliers, which can take on many constraints in one step.

    It minimises c − φ + Σ ρ/2·max(0, a·x − b + λ/ρ)², and updates the multipliers λ.
    """
    matrix, bound, axes = polytope.matrix, polytope.bound[:, None], xp.eye(side.size)
    products = (matrix.T[:, None] * matrix.T).reshape(side.size**2, len(matrix))

    def evaluate(x: Array, targets: Array, multipliers: Array, penalty: Array) -> _Trial:
        model = _projection_model(side.alpha, side.local(x), x, targets)
        force = xp.maximum(multipliers + penalty * (matrix @ x - bound), 0.0)
        form = model.near.restrict(axes)[1]
        form = form + (products @ xp.where(force > 0.0, penalty, 0.0)).reshape(form.shape)
        descent = model.descent - matrix.T @ force
        step, energy = _solve_positive(form, descent), (0.5 * force * force / penalty).sum(axis=0)
        decrement, stride = (descent * step).sum(axis=0), xp.abs(step).max(axis=0)
        return _Trial(model.value + energy, model.magnitude, decrement, stride, step, 0.0 * energy)

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        _, rounds, x, multipliers, targets = state
        penalty = _PENALTY_GROWTH**rounds / (matrix**2 @ (1.0 / side.local(x).diagonal))
        x = _minimise(evaluate, x, 0.0 * x, (targets, multipliers, penalty), _rough_limits())[0]
        multipliers = xp.maximum(multipliers + penalty * (matrix @ x - bound), 0.0)
        status = xp.where(rounds + 1 < _GUESSING_ROUNDS, _RUNNING, _CONVERGED)
        return status, rounds + 1, x, multipliers, targets

    zero = xp.zeros(starts.shape[1])
    state = zero + _RUNNING, zero, starts, zero + 0.0 * bound, targets
    _, _, points, multipliers, _ = _iterate(advance, state)
    return _Minimum(zero + _RUNNING, points, (multipliers > 0.0) * 1.0)


@_staged
def _from_guess(
    side: _Side, polytope: _Polytope, starts: Array, rows: Array, max_steps: Any
) -> tuple[Array, Array]:
    """The points and statuses of a short descent from a guessed face, which may be infeasible."""
    objective, guess = partial(_objective, side), _guess_face(side, polytope, starts.T, rows.T)
    steps = xp.minimum(max_steps, _STEPS_FROM_GUESS)
    found = _minimise_in_region(objective, polytope, guess, (rows.T,), steps)
    status = _certified(objective, polytope, found, (rows.T,))
    # `face` has room for no more constraints than this, and would have overlooked the others.
    is_valid = polytope.holds(found.points) & (found.working.sum(axis=0) <= side.size)
    return found.points.T, xp.where(is_valid, status, _STEP_LIMIT)


@_staged
def _in_two_phases(
    side: _Side, polytope: _Polytope, starts: Array, rows: Array, max_steps: Any
) -> tuple[Array, Array]:
    """The same by a descent that stays feasible. It takes on one constraint in each step."""
    feasible = _feasible_points(side, polytope, starts.T, rows.T, max_steps)
    found = _descend_in_polytope(side, polytope, feasible, rows.T, max_steps)
    return found.points.T, found.status


def _nearest_in_polytope(
    side: _Side, targets: Array, polytope: _Polytope, max_steps: Any
) -> tuple[Array, ...]:
    """Return the nearest points, their images, slacks, divergences and statuses."""

    def block(rows: Array) -> tuple[Array, ...]:
        own, inside = side.other.apply("map", rows)
        starts = xp.where(inside[:, None], own, side.anchor)
        points, status = _from_guess(side, polytope, starts, rows, max_steps)
        if (known := _concrete(status)) is None or known.any():
            safely = partial(_in_two_phases, side, polytope, max_steps=max_steps)
            points, status = _where_needed(status != 0, safely, (starts, rows), (points, status))
        x = points.T
        near, cost = side.local(x), _pairing(side.alpha, (x * rows.T).sum(axis=0))
        magnitude = xp.abs(cost) + near.magnitude
        found = _Found(x.T, x.T, status, cost - near.value, magnitude, 0.0 * cost)
        slacks = polytope.bound - x.T @ polytope.matrix.T
        return x.T, side.apply("map", x.T)[0], slacks, *_conclude(side, rows, found)

    return _in_blocks(block, targets, weight=side.size)


def _projection_on_polytope(
    name: str, given: ArrayLike, faces: Any, max_steps: int, on_failure: str, parameters: Any
) -> Projection:
    shape, targets = _rows(**{name: given})
    matrix, bound = _points("matrix", faces[0], targets.shape[1]), _real("bound", faces[1])
    if matrix.ndim != 2 or bound.shape != matrix.shape[:1] or not len(bound):
        raise DomainError(
            f"matrix and bound must have shapes (m, d) and (m,), not {matrix.shape} and "
            f"{bound.shape}"
        )
    if not (
        np.isfinite(matrix).all() and np.isfinite(bound).all() and np.any(matrix, axis=1).all()
    ):
        raise DomainError("matrix and bound must be finite, and no row of matrix may be zero")
    with _quietly():
        side = _bind(targets.shape[1], parameters, dual=name == "theta")
        results = _nearest_in_polytope(side, targets, _Polytope(matrix, bound), max_steps)
    _report(results[-1], on_failure, side.other, name, targets, shape)
    _require_not_negative(results[-2], shape)
    return _as_projection(side, results, shape)


def dual_projection_on_polytope(
    eta: ArrayLike,
    matrix: ArrayLike,
    bound: ArrayLike,
    *,
    max_steps: int = _MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """The Q with matrix @ θ_Q <= bound that minimises D[Q : P]. `coordinates` holds the slacks."""
    return _projection_on_polytope("eta", eta, (matrix, bound), max_steps, on_failure, parameters)


def primal_projection_on_polytope(
    theta: ArrayLike,
    matrix: ArrayLike,
    bound: ArrayLike,
    *,
    max_steps: int = _MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """The Q with matrix @ η_Q <= bound that minimises D[P : Q]. `coordinates` holds the slacks."""
    return _projection_on_polytope(
        "theta", theta, (matrix, bound), max_steps, on_failure, parameters
    )
