"""Geodesics: straight lines in θ, or for the dual connection in η, with ds/dt ∝ exp(2αφ)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _checked, _listing, _masked, _real, _rows, _shaped
from .formulas import _ALPHA_SIGN
from .local import _pull_back, _push_forward
from .numpy_backend import _concrete, _in_blocks, _iterate, _quietly, _staged, xp
from .results import _BOUNDARY, _CONVERGED, _INF, _RUNNING, Array, DomainError
from .sides import _Side
from .special import _epsilon

# Two Gauss rules on [0, 1], whose difference estimates the error, and the end of the interval.
_FINE, _COARSE = (np.polynomial.legendre.leggauss(count) for count in (10, 6))
_NODES = np.concatenate([(1 + _FINE[0]) / 2, (1 + _COARSE[0]) / 2, [1.0]])


@_staged
def _march(
    side: _Side, start: Array, direction: Array, end: Array, time: Array
) -> tuple[Array, ...]:
    """Follow start + s·direction at unit initial speed, until s = end or `time` has passed.

    Returns s, the time taken, and whether it got there without leaving the domain.
    """
    if _ALPHA_SIGN == 0:
        reached = xp.minimum(end, time)
        return reached, reached, side.apply("inside", start + reached[:, None] * direction)[0]

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        status, steps, s, elapsed, width, start, direction, end, time, level = state
        width = xp.clip(width, -s, end - s)
        points = start[:, None] + (s + width * _NODES[:, None]) * direction[:, None]
        values, inside = (
            x.reshape(len(_NODES), -1) for x in side.kernel("value", points.reshape(side.size, -1))
        )
        slowness = xp.exp(-2.0 * side.alpha * (values - level))
        fine, coarse = (
            width / 2 * (_FINE[1] @ slowness[:10]),
            width / 2 * (_COARSE[1] @ slowness[10:16]),
        )
        good = (
            inside.all(axis=0)
            & (xp.abs(fine - coarse) <= _epsilon() ** 0.6 * xp.abs(fine))
            & (slowness[-1] > 0)
        )
        good &= status == _RUNNING
        s, elapsed = xp.where(good, s + width, s), xp.where(good, elapsed + fine, elapsed)
        newton = (time - elapsed) / slowness[-1]
        arrived = good & (
            (s >= end * (1 - _epsilon())) & (elapsed <= time)
            | (xp.abs(newton) <= 8 * _epsilon() * s)
            | (xp.abs(time - elapsed) <= 8 * _epsilon() * elapsed)
        )
        reach = 2.0 * xp.abs(width) + xp.where(elapsed > time, s / 4, 0.0)
        width = xp.where(good, xp.clip(newton, -reach, reach), width / 4)
        stuck = (steps > 3000) | (xp.abs(width) <= _epsilon() * s) | (s > _epsilon() ** -15)
        ended = xp.where(arrived, _CONVERGED, xp.where(stuck, _BOUNDARY, _RUNNING))
        return xp.where(status == _RUNNING, ended, status), steps + 1, s, elapsed, width, *state[5:]

    def block(start: Array, direction: Array, end: Array, time: Array) -> tuple[Array, ...]:
        zero, level = xp.zeros(len(start)), side.kernel("value", start.T)[0]
        first = zero + _RUNNING, zero, zero, zero, xp.minimum(end, time)
        status, _, s, elapsed, *_ = _iterate(
            advance, (*first, start.T, direction.T, end, time, level)
        )
        return s, elapsed, status == _CONVERGED

    return _in_blocks(block, start, direction, end, time, weight=len(_NODES))


def _halves(side: _Side, p: Array, q: Array) -> tuple[Array, Array, Array]:
    """The times from each end to the midpoint, and q's unit of time, all in p's unit.

    Each half is measured from its own end, where p + s(q − p) has not lost its digits.
    """
    half, never = xp.full(len(p), 0.5), xp.full(len(p), _INF)
    unit = xp.exp(-2.0 * side.alpha * (side.apply("value", q)[0] - side.apply("value", p)[0]))
    return (
        _march(side, p, q - p, half, never)[1],
        unit * _march(side, q, p - q, half, never)[1],
        unit,
    )


def _straight_side(
    dual: bool, parameters: dict[str, Any], shape: tuple[int, ...], **named: Array
) -> tuple[Any, ...]:
    """The side on which the geodesics are straight, and some points θ in its coordinates."""
    primal = _bind(next(iter(named.values())).shape[1], parameters)
    points = [_checked(primal, name, rows, shape) for name, rows in named.items()]
    if dual:
        return primal.other, *(primal.apply("map", rows)[0] for rows in points)
    return primal, *points


def _arrive(side: _Side, points: Array, reached: Array, shape: tuple[int, ...]) -> Array:
    if (known := _concrete(reached)) is not None and not known.all():
        place = _listing(np.flatnonzero(~known), shape)
        raise DomainError(f"the geodesic leaves the domain before that time, at {place}")
    theta = side.apply("map", points)[0] if side.name == "dual" else points
    return _shaped(_masked(reached, theta), shape)


def geodesic(
    theta_p: ArrayLike, theta_q: ArrayLike, t: ArrayLike, dual: bool = False, **parameters: Any
) -> Array:
    """θ at affine time t, from P at t = 0 to Q at t = 1. `t` broadcasts with the leading axes."""
    shape, p, q = _rows(theta_p=theta_p, theta_q=theta_q)
    times = _real("t", t)
    try:
        whole = np.broadcast_shapes(shape, times.shape)
    except ValueError:
        raise DomainError(f"t {times.shape} does not broadcast with the points {shape}") from None
    if (known := _concrete(times)) is not None and not np.isfinite(known).all():
        raise DomainError("t must be finite")
    pair, times = (
        np.broadcast_to(np.arange(len(p)).reshape(shape), whole).ravel(),
        xp.broadcast_to(times, whole).ravel(),
    )
    with _quietly():
        side, p, q = _straight_side(dual, parameters, shape, theta_p=p, theta_q=q)
        p, q, first, second, unit = (array[pair] for array in (p, q, *_halves(side, p, q)))
        from_p = times * (first + second) <= first
        time = xp.where(from_p, times, (1.0 - times) / unit) * (first + second)
        start = xp.where(from_p[:, None], p, q)
        direction = xp.where(from_p == (time >= 0), 1.0, -1.0)[:, None] * (q - p)
        s, _, reached = _march(
            side, start, direction, xp.where(time >= 0, 0.75, _INF), xp.abs(time)
        )
        return _arrive(side, start + s[:, None] * direction, reached, whole)


def exp_map(theta: ArrayLike, v: ArrayLike, dual: bool = False, **parameters: Any) -> Array:
    """θ at time 1 on the geodesic that leaves θ with velocity v, in θ components."""
    shape, rows, velocity = _rows(theta=theta, v=v)
    with _quietly():
        side, start = _straight_side(dual, parameters, shape, theta=rows)
        if dual:
            velocity = _push_forward(
                side.alpha, side.other.local(rows.T), rows.T, start.T, velocity.T
            ).T
        s, _, reached = _march(side, start, velocity, xp.full(len(rows), _INF), xp.ones(len(rows)))
        return _arrive(side, start + s[:, None] * velocity, reached, shape)


def log_map(theta: ArrayLike, other: ArrayLike, dual: bool = False, **parameters: Any) -> Array:
    """The velocity, in θ components, with which the geodesic from θ reaches `other` at time 1."""
    shape, rows, ends = _rows(theta=theta, other=other)
    with _quietly():
        side, p, q = _straight_side(dual, parameters, shape, theta=rows, other=ends)
        first, second, _ = _halves(side, p, q)
        velocity = (q - p) * (first + second)[:, None]
        if dual:
            velocity = _pull_back(side.alpha, side.other.local(rows.T), rows.T, p.T, velocity.T).T
    return _shaped(velocity, shape)
