"""An active-set Newton method whose tests depend neither on scale nor on a flat's origin.

It holds the point itself, and not its coordinates in a basis that all rows share. A face is
solved when, in every coordinate, the Newton step is within the rounding error of computing it.
The result counts as converged if the metric hardly changes over that error: the quadratic model
is then exact, and the true minimum lies within the error too. A flat is one face with no edges.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from symgeo.runtime.core.arrays import INF, Array, Arrays, epsilon, namespace, tiny
from symgeo.runtime.core.linear import combine, solve_positive, times
from symgeo.runtime.core.local import Local
from symgeo.runtime.core.results import BOUNDARY, CONVERGED, IMPRECISE, RUNNING, STEP_LIMIT
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.newton import (
    LEAST_SHORTENING,
    MOST_IDLE_STEPS,
    SUFFICIENT_DECREASE,
    geodesic_fraction,
)

# The bounds on rounding errors count one rounding for each term, and formulas make several.
ERROR_ROUNDINGS = 8.0
# A step that is this near its bound, and has stopped shrinking, is taken for rounding as well.
_STALLED_ROUNDINGS = 1e4
# If the metric changes by this share over the error, the boundary or infinity is very near.
_UNBOUNDED_CHANGE = 1e-2


class Objective(NamedTuple):
    """An objective near some points. Its Hessian at a minimum is the metric of `near`."""

    value: Array  # (n,)
    magnitude: Array  # (n,): the size of the terms of the value
    descent: Array  # (d, n): minus the gradient
    terms: Array  # (d, n): the size of the terms of the gradient
    bend: Array  # (d, n): α Dφ, by which a step is corrected to follow the geodesic
    near: Local


class Face(NamedTuple):
    """An affine set near some points."""

    directions: Array  # (k, d, n): they span it. Some may be zero.
    correction: Array  # (d, n): the move that puts the point back on it
    error: Array  # (d, n): a bound on the rounding error of that move
    # From the descent (d, n) and its error, a mask (m, n) of the constraint to let go, if any.
    release: Callable[[Array, Array], Array]


class Region(Protocol):
    """A set with m linear inequalities, of which those in a mask `working` hold as equalities."""

    def face(self, points: Array, stiffness: Array, working: Array) -> Face:
        """The face of the working constraints, with directions that suit the metric's diagonal."""

    def room(self, points: Array, step: Array, working: Array) -> tuple[Array, Array]:
        """The multiple of a step at which another constraint is met, and a mask of that one."""


class _FaceStep(NamedTuple):
    """Newton's step along a face."""

    move: Array
    decrement: Array
    error: Array  # A bound on its rounding error and that of the point, for each coordinate.
    descent_error: Array
    noise: Array  # A move that rounding could cause, which points along any soft direction.


class Minimum(NamedTuple):
    """Where the searches ended, with points along the last axis."""

    status: Array
    points: Array
    working: Array


def projection_model(side: Side, near: Local, points: Array, targets: Array) -> Objective:
    """The objective c(x, y) − φ(x)."""
    alpha, product, gradient = side.alpha, (points * targets).sum(axis=0), near.gradient
    cost, pull = side.pairing(product), targets / (1.0 + alpha * product)
    spread = abs(points * pull).sum(axis=0)
    slope_terms = combine(abs(near.weights), abs(near.factors))
    terms = slope_terms + abs(pull) * (1.0 + abs(alpha) * spread)
    magnitude = abs(cost) + near.magnitude + spread + abs(points * gradient).sum(axis=0)
    return Objective(cost - near.value, magnitude, gradient - pull, terms, alpha * gradient, near)


def stiffness_of(near: Local) -> Array:
    """The size of the terms of the metric's diagonal entries."""
    coupling = namespace(near.core).einsum("abn,bin->ain", near.core, near.factors) * near.factors
    return abs(near.diagonal) + abs(coupling.sum(axis=0))


def _step_on_face(model: Objective, face: Face, points: Array) -> _FaceStep:
    xp, eps = namespace(points, model.value), epsilon(points)
    near, directions, sizes = model.near, face.directions, abs(face.directions)
    across = xp.einsum("kin,ain->kan", directions, near.factors)
    form = xp.einsum("kin,lin->kln", directions * near.diagonal, directions)
    form = form + xp.einsum("kbn,lbn->kln", xp.einsum("kan,abn->kbn", across, near.core), across)
    slope = times(directions, model.descent)
    amounts = solve_positive(form, slope)
    rounding = eps * abs(points) + face.error
    descent_error = eps * model.terms + near.bound_lowered(rounding)
    slope_error = times(sizes, descent_error)
    # The errors' signs are unknown, so they are tried all alike and each on its own.
    together = solve_positive(form, slope_error)
    alone = slope_error / (abs(xp.diagonal(form).T) + tiny(model.value))
    error = combine(abs(together) + alone, sizes) + rounding + tiny(model.value)
    move, noise = combine(amounts, directions), combine(together, directions)
    return _FaceStep(move, (slope * amounts).sum(axis=0), error, descent_error, noise)


class _Walk(NamedTuple):
    """The state of the search. Masks are held as 0 and 1, and `excess` is step over error."""

    status: Array
    points: Array
    working: Array
    steps: Array
    idle_steps: Array
    excess: Array
    data: Arrays


def minimise_in_region(
    side: Side,
    objective: Callable[..., Objective],
    region: Region,
    start: Minimum,
    data: Arrays,
    max_steps: Any,
) -> Minimum:
    """Minimise `objective(points, *data)` for the rows whose status is still running."""
    xp = side.xp

    def advance(walk: _Walk) -> _Walk:
        points, working, running = walk.points, walk.working > 0.0, walk.status == RUNNING
        model = objective(points, *walk.data)
        face = region.face(points, stiffness_of(model.near), working)
        step = _step_on_face(model, face, points)
        remaining = abs(step.move) + abs(face.correction)
        excess = (remaining / step.error).max(axis=0)
        has_stalled = (excess <= _STALLED_ROUNDINGS) & (excess > 0.5 * walk.excess)
        is_solved = (excess <= ERROR_ROUNDINGS) | has_stalled
        descent_error = ERROR_ROUNDINGS * step.descent_error + model.near.bound_lowered(remaining)
        leaving = is_solved & face.release(model.descent, descent_error)

        room, blocking = region.room(points, step.move, working)
        line = _line(model, points, step, face.correction, room, walk.data)
        moved, fraction = _backtrack(side, objective, line, running & ~is_solved)
        entering = blocking & (fraction >= room)
        changes_face = (leaving | entering).any(axis=0)

        is_idle = step.decrement <= epsilon(points) * model.magnitude
        steps, idle_steps = walk.steps + 1, xp.where(changes_face, 0.0, walk.idle_steps + is_idle)
        is_stuck = (idle_steps > MOST_IDLE_STEPS) | ((moved == points).all(axis=0) & ~changes_face)
        ended = xp.where(is_stuck, BOUNDARY, xp.where(steps >= max_steps, STEP_LIMIT, RUNNING))
        ended = xp.where(is_solved & ~changes_face, CONVERGED, ended)
        return _Walk(
            status=xp.where(running, ended, walk.status),
            points=moved,
            working=xp.where(running, (working & ~leaving) | entering, working) * 1.0,
            steps=steps,
            idle_steps=idle_steps,
            excess=xp.where(changes_face, INF, excess),
            data=walk.data,
        )

    zero = xp.zeros(len(start.status))
    first = _Walk(start.status, start.points, start.working, zero, zero, zero + INF, data)
    last = side.backend.iterate(advance, first)
    return Minimum(last.status, last.points, last.working)


class _SearchLine(NamedTuple):
    """What a line search holds fixed."""

    start: Array
    move: Array
    correction: Array
    room: Array
    bend: Array
    ceiling: Array  # The value that counts as no worse than the start's.
    decrement: Array
    data: Arrays


def _line(
    model: Objective, points: Array, step: _FaceStep, correction: Array, room: Array, data: Arrays
) -> _SearchLine:
    # Going back onto the face may raise the value, and so may rounding.
    rise = 2.0 * abs(model.descent * correction).sum(axis=0)
    ceiling = model.value + rise + ERROR_ROUNDINGS * epsilon(points) * model.magnitude
    bend = (model.bend * step.move).sum(axis=0)
    return _SearchLine(points, step.move, correction, room, bend, ceiling, step.decrement, data)


class _LineSearch(NamedTuple):
    status: Array
    length: Array
    points: Array
    fraction: Array  # The multiple of the step that was taken, or −1.
    line: _SearchLine


def _backtrack(
    side: Side, objective: Callable[..., Objective], line: _SearchLine, wanted: Array
) -> tuple[Array, Array]:
    """The first point along the step that meets Armijo's condition, and its share of the step."""
    xp = side.xp

    def advance(state: _LineSearch) -> _LineSearch:
        line, length = state.line, state.length
        fraction = xp.minimum(geodesic_fraction(length, line.bend), line.room)
        trial = line.start + (length * line.correction + fraction * line.move)
        demanded = line.ceiling - SUFFICIENT_DECREASE * fraction * line.decrement
        accepted = (state.status == RUNNING) & (objective(trial, *line.data).value <= demanded)
        has_vanished = (trial == line.start).all(axis=0) | (length < tiny(trial))
        return _LineSearch(
            status=xp.where(accepted | has_vanished, CONVERGED, state.status),
            length=xp.fmin(length, line.room) * xp.maximum(0.5 * length, LEAST_SHORTENING),
            points=xp.where(accepted, trial, state.points),
            fraction=xp.where(accepted, fraction, state.fraction),
            line=line,
        )

    status, one = (
        xp.where(wanted & xp.isfinite(line.decrement), RUNNING, CONVERGED),
        xp.ones(len(wanted)),
    )
    last = side.backend.iterate(advance, _LineSearch(status, one, line.start, -one, line))
    return last.points, last.fraction


def certified(
    objective: Callable[..., Objective], region: Region, found: Minimum, data: Arrays
) -> Array:
    """The statuses, once each minimum has been tested for how well rounding lets it be located."""
    xp, model = namespace(found.points), objective(found.points, *data)
    stiffness = stiffness_of(model.near)
    face = region.face(found.points, stiffness, found.working > 0.0)
    step = _step_on_face(model, face, found.points)
    distance = step.error + abs(step.move) + abs(face.correction)
    probe = objective(found.points + xp.where(step.noise < 0.0, -distance, distance), *data)
    change = (abs(probe.near.diagonal - model.near.diagonal) / (stiffness + tiny(model.value))).max(
        axis=0
    )
    # The diagonal does not show a direction in which the low-rank part nearly cancels it.
    soft = step.noise / (abs(step.noise).max(axis=0) + tiny(model.value))
    here, there = ((soft * x.near.lower(soft)).sum(axis=0) for x in (model, probe))
    change = xp.maximum(change, abs(there - here) / (abs(here) + tiny(model.value)))
    bounded = xp.isfinite(probe.value) & (change < _UNBOUNDED_CHANGE)
    verdict = xp.where(change <= epsilon(change) ** 0.5, CONVERGED, IMPRECISE)
    return xp.where(found.status == CONVERGED, xp.where(bounded, verdict, BOUNDARY), found.status)
