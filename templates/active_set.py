"""An active-set Newton method whose tests depend neither on scale nor on a flat's origin.

It holds the point itself, and not its coordinates in a basis that all rows share. A face is
solved when, in every coordinate, the Newton step is within the rounding error of computing it.
The result counts as converged if the metric hardly changes over that error: the quadratic model
is then exact, and the true minimum lies within the error too. A flat is one face with no edges.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from .local import _combine, _Local, _times
from .newton import _IDLE_STEPS, _fraction, _solve_positive, _tiny
from .numpy_backend import _iterate, xp
from .results import _BOUNDARY, _CONVERGED, _IMPRECISE, _INF, _RUNNING, _STEP_LIMIT, Array
from .special import _epsilon, _pairing

# The bounds on rounding errors count one rounding for each term, and formulas make several.
_ROUNDINGS = 8.0
# A step that is this near its bound, and has stopped shrinking, is taken for rounding as well.
_STALLED_ROUNDINGS = 1e4
_SUFFICIENT_DECREASE = 1e-4  # Armijo's constant.
# If the metric changes by this share over the error, a wall or infinity lies within a few errors.
_UNBOUNDED_CHANGE = 1e-2


class _Model(NamedTuple):
    """An objective near some points. Its Hessian at a minimum is the metric of `near`."""

    value: Array  # (n,)
    magnitude: Array  # (n,): the size of the terms of the value
    descent: Array  # (d, n): minus the gradient
    terms: Array  # (d, n): the size of the terms of the gradient
    bend: Array  # (d, n): α Dφ, by which a step is corrected to follow the geodesic
    near: _Local


class _Face(NamedTuple):
    """An affine set near some points."""

    directions: Array  # (k, d, n): they span it. Some may be zero.
    correction: Array  # (d, n): the move that puts the point back on it
    error: Array  # (d, n): a bound on the rounding error of that move
    # From the descent (d, n) and its error, a mask (m, n) of the constraint to let go, if any.
    release: Callable[[Array, Array], Array]


class _Region(Protocol):
    """A set with m linear inequalities, of which those in a mask `working` hold as equalities."""

    def face(self, points: Array, stiffness: Array, working: Array) -> _Face:
        """The face of the working constraints, with directions that suit the metric's diagonal."""

    def room(self, points: Array, step: Array, error: Array, working: Array) -> tuple[Array, Array]:
        """The multiple of a step at which another constraint is met, and a mask of that one."""


class _Step(NamedTuple):
    """Newton's step along a face."""

    move: Array
    decrement: Array
    error: Array  # A bound on its rounding error and that of the point, for each coordinate.
    descent_error: Array
    noise: Array  # A move that rounding could cause, which points along any soft direction.


class _Minimum(NamedTuple):
    """Where the searches ended, with points along the last axis."""

    status: Array
    points: Array
    working: Array


def _projection_model(alpha: Array, near: _Local, points: Array, targets: Array) -> _Model:
    """The objective c(x, y) − φ(x)."""
    product, gradient = (points * targets).sum(axis=0), near.gradient
    cost, pull = _pairing(alpha, product), targets / (1.0 + alpha * product)
    spread = xp.abs(points * pull).sum(axis=0)
    slope_terms = _combine(xp.abs(near.weights), xp.abs(near.factors))
    terms = slope_terms + xp.abs(pull) * (1.0 + xp.abs(alpha) * spread)
    magnitude = xp.abs(cost) + near.magnitude + spread + xp.abs(points * gradient).sum(axis=0)
    return _Model(cost - near.value, magnitude, gradient - pull, terms, alpha * gradient, near)


def _stiffness(near: _Local) -> Array:
    """The size of the terms of the metric's diagonal entries."""
    coupling = xp.einsum("abn,bin->ain", near.core, near.factors) * near.factors
    return xp.abs(near.diagonal) + xp.abs(coupling.sum(axis=0))


def _step_on_face(model: _Model, face: _Face, points: Array) -> _Step:
    near, directions, sizes = model.near, face.directions, xp.abs(face.directions)
    across = xp.einsum("kin,ain->kan", directions, near.factors)
    form = xp.einsum("kin,lin->kln", directions * near.diagonal, directions)
    form = form + xp.einsum("kbn,lbn->kln", xp.einsum("kan,abn->kbn", across, near.core), across)
    slope = _times(directions, model.descent)
    amounts = _solve_positive(form, slope)
    rounding = _epsilon() * xp.abs(points) + face.error
    descent_error = _epsilon() * model.terms + _Local(*map(xp.abs, near)).lower(rounding)
    slope_error = _times(sizes, descent_error)
    # The errors' signs are unknown, so they are tried all alike and each on its own.
    together = _solve_positive(form, slope_error)
    alone = slope_error / (xp.abs(xp.diagonal(form).T) + _tiny())
    error = _combine(xp.abs(together) + alone, sizes) + rounding + _tiny()
    move, noise = _combine(amounts, directions), _combine(together, directions)
    return _Step(move, (slope * amounts).sum(axis=0), error, descent_error, noise)


def _minimise_in_region(
    objective: Callable[..., _Model],
    region: _Region,
    start: _Minimum,
    data: tuple[Array, ...],
    max_steps: Array,
) -> _Minimum:
    """Minimise `objective(points, *data)` for the rows whose status is still running."""

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        status, points, mask, steps, idle, last_excess, *rows = state
        model, working = objective(points, *rows), mask > 0.0
        face = region.face(points, _stiffness(model.near), working)
        step = _step_on_face(model, face, points)
        remaining = xp.abs(step.move) + xp.abs(face.correction)
        excess = (remaining / step.error).max(axis=0)
        stalled = (excess <= _STALLED_ROUNDINGS) & (excess > 0.5 * last_excess)
        solved = (excess <= _ROUNDINGS) | stalled
        unseen = _Local(*map(xp.abs, model.near)).lower(remaining)
        leaving = solved & face.release(model.descent, _ROUNDINGS * step.descent_error + unseen)

        running = status == _RUNNING
        room, blocking = region.room(points, step.move, step.error, working)
        moved, fraction = _backtrack(
            objective, model, points, step, face.correction, room, running & ~solved, rows
        )
        entering = blocking & (fraction >= room)
        changes_face = (leaving | entering).any(axis=0)
        # The point keeps moving while the value no longer falls, or it is pressed against a wall.
        idle = xp.where(changes_face, 0.0, idle + (step.decrement <= _epsilon() * model.magnitude))
        stuck = (idle > _IDLE_STEPS) | ((moved == points).all(axis=0) & ~changes_face)
        ended = xp.where(stuck, _BOUNDARY, xp.where(steps + 1 >= max_steps, _STEP_LIMIT, _RUNNING))
        ended = xp.where(solved & ~changes_face, _CONVERGED, ended)
        return (
            xp.where(running, ended, status),
            moved,
            xp.where(running, (working & ~leaving) | entering, working) * 1.0,
            steps + 1,
            idle,
            xp.where(changes_face, _INF, excess),
            *rows,
        )

    zero = xp.zeros(len(start.status))
    return _Minimum(*_iterate(advance, (*start, zero, zero, zero + _INF, *data))[:3])


def _backtrack(
    objective: Callable[..., _Model],
    model: _Model,
    points: Array,
    step: _Step,
    correction: Array,
    room: Array,
    wanted: Array,
    data: list[Array],
) -> tuple[Array, Array]:
    """The first point along the step that meets Armijo's condition, and its share of the step."""

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        status, length, moved, taken, *fixed = state
        start, move, correction, room, bend, ceiling, decrement, *rows = fixed
        fraction = xp.minimum(_fraction(length, bend), room)
        trial = start + (length * correction + fraction * move)
        value = objective(trial, *rows).value
        accepted = (status == _RUNNING) & (
            value <= ceiling - _SUFFICIENT_DECREASE * fraction * decrement
        )
        gives_up = (trial == start).all(axis=0) | (length < _tiny())
        return (
            xp.where(accepted | gives_up, _CONVERGED, status),
            xp.fmin(length, room) * xp.maximum(0.5 * length, 0.125),
            xp.where(accepted, trial, moved),
            xp.where(accepted, fraction, taken),
            *fixed,
        )

    # Going back onto the face may raise the value, and so may rounding.
    rise = 2.0 * xp.abs(model.descent * correction).sum(axis=0)
    ceiling = model.value + rise + _ROUNDINGS * _epsilon() * model.magnitude
    bend, zero = (model.bend * step.move).sum(axis=0), xp.zeros(len(room))
    status = xp.where(wanted & xp.isfinite(step.decrement), _RUNNING, _CONVERGED)
    fixed = points, step.move, correction, room, bend, ceiling, step.decrement, *data
    _, _, moved, taken, *_ = _iterate(advance, (status, zero + 1.0, points, zero - 1.0, *fixed))
    return moved, taken


def _certified(
    objective: Callable[..., _Model], region: _Region, found: _Minimum, data: tuple[Array, ...]
) -> Array:
    """The statuses, once each minimum has been tested for how well rounding lets it be located."""
    model = objective(found.points, *data)
    stiffness = _stiffness(model.near)
    face = region.face(found.points, stiffness, found.working > 0.0)
    step = _step_on_face(model, face, found.points)
    distance = step.error + xp.abs(step.move) + xp.abs(face.correction)
    probe = objective(found.points + xp.where(step.noise < 0.0, -distance, distance), *data)
    change = (xp.abs(probe.near.diagonal - model.near.diagonal) / (stiffness + _tiny())).max(axis=0)
    # The diagonal does not show a direction in which the low-rank part nearly cancels it.
    soft = step.noise / (xp.abs(step.noise).max(axis=0) + _tiny())
    here, there = ((soft * x.near.lower(soft)).sum(axis=0) for x in (model, probe))
    change = xp.maximum(change, xp.abs(there - here) / (xp.abs(here) + _tiny()))
    bounded = xp.isfinite(probe.value) & (change < _UNBOUNDED_CHANGE)
    verdict = xp.where(change <= _epsilon() ** 0.5, _CONVERGED, _IMPRECISE)
    return xp.where(found.status == _CONVERGED, xp.where(bounded, verdict, _BOUNDARY), found.status)
