"""Damped Newton search, with its own step length, stopping test and status for each row.

Each step is Δ = −g⁻¹∇f, taken as Δ/(1 − α Dφ·Δ). That follows the geodesic to second order,
so the iterates do not depend on which projective chart the coordinates are.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from .numpy_backend import _float, _iterate, xp
from .parallel import _portable
from .primitives import _absolute, _maximum, _minimum, _where
from .results import (
    _BOUNDARY,
    _CONVERGED,
    _IMPRECISE,
    _INF,
    _MAX_STEPS,
    _MISSES_DOMAIN,
    _NAN,
    _RUNNING,
    _STEP_LIMIT,
    Array,
)
from .special import _epsilon

_IDLE_STEPS = 200.0


class _Limits(NamedTuple):
    decrement: Any  # A search may end when twice the predicted gain is below this,
    stride: Any  # and the step is below this share of the distance travelled.
    small: float  # Gains below this share of the value's magnitude are too small to see in it.
    steps: Any
    unhinted: Any  # φ where a search would start with no hint, if hints are to be checked.
    checked: Any = 0.0  # 1 if a search on a flat is to end with `_checked_status`.


def _limits(steps: Any = _MAX_STEPS) -> _Limits:
    """In float64 these are 1e-13, 1e-6 and 1e-9. The last step then squares the error."""
    return _Limits(_epsilon() ** 0.83, _epsilon() ** 0.38, _epsilon() ** 0.57, steps * 1.0, -_INF)


class _Search(NamedTuple):
    """The state of each row. All but the first two describe the last point accepted."""

    status: Array
    length: Array
    value: Array
    magnitude: Array
    decrement: Array
    stride: Array
    travel: Array
    steps: Array
    idle: Array


class _Trial(NamedTuple):
    """The objective at a point, and the Newton step from there."""

    value: Array
    magnitude: Array
    decrement: Array
    stride: Array
    step: Array
    bend: Array  # α Dφ·step


class _Found(NamedTuple):
    """Where searches ended, with rows along the first axis."""

    coordinates: Array
    points: Array
    status: Array
    value: Array
    magnitude: Array
    decrement: Array


@_portable
def _begin(zero: Array) -> _Search:
    return _Search(
        zero + _RUNNING, zero + 1.0, zero + _INF, zero, zero, zero + _INF, zero, zero, zero
    )


@_portable
def _fraction(length: Array, bend: Array) -> Array:
    """How much of the step to take. A step through infinity is no step."""
    return _where(length * bend < 1.0, length / (1.0 - length * bend), _NAN)


@_portable
def _under(ceiling: Array, search: _Search, value: Array, magnitude: Array) -> Array:
    """A hint is no use if its value is above the ceiling, which is the value with no hint."""
    unhinted = (search.value < _INF) | (search.length == 0.0)
    return _where(unhinted | (value - 1e3 * _epsilon() * magnitude <= ceiling), value, _NAN)


@_portable
def _is_last_step(search: _Search, limits: _Limits) -> Array:
    settled = search.stride <= limits.stride * search.travel
    started_there = (search.steps == 1.0) & (search.decrement <= _epsilon() * search.magnitude)
    full = (search.length == 1.0) & (search.value < _INF)
    return full & (search.decrement <= limits.decrement) & (settled | started_there)


@_portable
def _judge(
    search: _Search, trial: tuple[Array, ...], reach: Array, limits: _Limits
) -> tuple[_Search, Array]:
    """Accept or reject a trial, choose the next step length, and say which rows are done."""
    value, magnitude, decrement, stride = trial
    running, length, started = search.status == _RUNNING, search.length, search.value < _INF
    usable = running & (_absolute(value) < _INF) & (decrement < _INF)
    small = search.decrement <= limits.small * search.magnitude
    slack = 4.0 * _epsilon() * search.magnitude - 1e-4 * length * search.decrement
    accepted = usable & ((value <= search.value + slack) | (small & (decrement < search.decrement)))

    # Rounding can hold the decrement above its tolerance; then it stops shrinking instead.
    settled = search.stride <= limits.stride * search.travel
    at_floor = small & settled & (length == 1.0) & (decrement > 0.9 * search.decrement)
    converged = usable & (_is_last_step(search, limits) | at_floor)
    # The point keeps moving while the value no longer falls, or it is pressed against a wall.
    stagnant = started & (small | (search.decrement <= limits.decrement))
    idle = search.idle + _where(running & stagnant, 1.0, 0.0)
    blocked = (length * search.stride <= _epsilon() * search.travel) | (length == 0.0)
    steps = search.steps + 1.0
    status = _where(steps >= limits.steps, _STEP_LIMIT, _RUNNING + 0.0 * steps)
    pressed = blocked & (~accepted | (started & (length < 1.0)))
    status = _where((idle > _IDLE_STEPS) | pressed, _BOUNDARY, status)
    status = _where(~started & ~accepted & (length == 0.0), _MISSES_DOMAIN, status)
    status = _where(running, _where(converged, _CONVERGED, status), search.status)

    shorter = length * _maximum(0.5 * length, 0.125)
    # Where the curvature has underflowed, a step can be too long by a factor of 1e300.
    within = 4.0 * search.travel / search.stride
    shorter = _where(within > 0.0, _minimum(shorter, within), shorter)
    # A hint that fails is usually only just outside.
    nearer = _where(length > 0.1, 0.9 * length * length * length, 0.0)
    following = _Search(
        status,
        _where(status == _RUNNING, _where(accepted, 1.0, _where(started, shorter, nearer)), 0.0),
        _where(accepted, value, search.value),
        _where(accepted, magnitude, search.magnitude),
        _where(accepted, decrement, search.decrement),
        _where(accepted, stride, search.stride),
        _where(accepted, _maximum(reach, search.travel), search.travel),
        steps,
        idle,
    )
    return following, accepted


class _Accuracy(NamedTuple):
    """What bounds the error of a projection. D is the diagonal part of the metric there.

    The gradient's entry i has terms of size s_i, so x_i has the natural length s_i/D_i.
    """

    least: Array  # min s²/D: the least of the squared natural lengths, in the metric
    total: Array  # Σ s²/D + D x²: times ε², the decrement that rounding can cause
    flatness: Array  # max |Dφ|/D: times ε, how far x can move before Dφ shows it
    size: Array  # max |x|


@_portable
def _accuracy_of_entry(point: Array, slope: Array, pull: Array, diagonal: Array) -> _Accuracy:
    """The share of one coordinate. One with no terms at all has no error either."""
    terms, softness = _absolute(slope) + _absolute(pull), 1.0 / diagonal
    present, length = terms > 0.0, terms * terms * softness
    return _Accuracy(
        _where(present, length, _INF),
        _where(present, length, 0.0) + diagonal * point * point,
        _where(present, _absolute(slope) * softness, 0.0),
        _absolute(point),
    )


@_portable
def _checked_status(
    status: Array, decrement: Array, accuracy: _Accuracy, cancellation: Array, travel: Array
) -> Array:
    """Keep `CONVERGED` only where it is certain, and leave the other rows to a more careful search.

    `decrement` is Newton's at the final point. `cancellation` is the largest ratio of an entry of
    D on the flat to its pivot, and `travel` is the squared length of the coordinates in D.
    """
    tolerance = _epsilon() ** 0.6
    error = decrement + _epsilon() ** 2 * (accuracy.total * cancellation + travel)
    certain = (error <= tolerance**2 * accuracy.least) & (
        _epsilon() * accuracy.flatness <= tolerance * accuracy.size
    )
    return _where((status == _CONVERGED) & ~certain, _IMPRECISE, status)


@_portable
def _pivot(entry: Array, diagonal: Array) -> Array:
    """Keep a pivot positive, so that the step descends even if the form is nearly singular."""
    return _maximum(_absolute(entry), 50.0 * _epsilon() * _absolute(diagonal) + _tiny())


@_portable
def _stride(step: Array, slope: Array, curvature: Array) -> Array:
    """The size of a step, or of one that rounding in the gradient could be hiding."""
    hidden = 1e-3 * _epsilon() * _absolute(slope) + _tiny() ** 0.5
    return _absolute(step) + hidden / (_absolute(curvature) + _tiny())


def _tiny() -> float:
    return float(_float().tiny)


def _minimise(
    evaluate: Callable[..., _Trial],
    start: Array,
    hint: Array,
    data: tuple[Array, ...],
    limits: _Limits,
    ceiling: Array = _INF,
) -> tuple[Array, _Search]:
    """Search from `start + hint`, or if that is of no use, from nearer to `start`."""
    count = len(_Search._fields)

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        search, (point, step, bend, top, *rows) = _Search(*state[:count]), state[count:]
        moved = point + _fraction(search.length, bend) * step
        trial = evaluate(moved, *rows)
        judged = _under(top, search, *trial[:2]), *trial[1:4]
        search, accepted = _judge(search, judged, xp.abs(moved).max(axis=0, initial=0), limits)
        pairs = (moved, point), (trial.step, step), (trial.bend, bend)
        return (*search, *(xp.where(accepted, new, old) for new, old in pairs), top, *rows)

    zero = xp.zeros(start.shape[1])
    state = _iterate(advance, (*_begin(zero), start, hint, zero, zero + ceiling, *data))
    return state[count], _Search(*state[:count])


def _solve_positive(matrix: Array, right: Array) -> Array:
    """Solve a symmetric positive system for each row, with shapes (k, k, n) and (k, n)."""
    return _solve_with_pivots(matrix, right)[0]


def _solve_with_pivots(matrix: Array, right: Array) -> tuple[Array, list[Array]]:
    """The solution, and the pivots of the elimination."""
    diagonal, eliminated, pivots = [matrix[a, a] for a in range(len(right))], [], []
    for entry in diagonal:
        pivots.append(_pivot(matrix[0, 0], entry))
        inverse = 1.0 / pivots[-1]
        ratios = matrix[0, 1:] * inverse
        eliminated.append((ratios, right[:1] * inverse))
        right = right[1:] - ratios * right[0]
        matrix = matrix[1:, 1:] - ratios[:, None] * matrix[0, 1:]
    for ratios, first in reversed(eliminated):
        right = xp.concatenate([first - (ratios * right).sum(axis=0), right])
    return right, pivots
