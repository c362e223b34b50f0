"""Geodesics: straight lines in θ, or for the dual connection in η, with ds/dt ∝ exp(2αφ)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import DomainError
from symgeo.runtime.core.arguments import as_rows, real_array, shaped
from symgeo.runtime.core.arrays import INF, Array, Arrays, Shape, epsilon
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.checks import checked, listing, masked
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.local import pull_back, push_forward
from symgeo.runtime.core.results import BOUNDARY, CONVERGED, RUNNING
from symgeo.runtime.core.side import Side, bind

# Two Gauss rules on [0, 1], whose difference estimates the error, and the end of the interval.
_FINE_NODES, _FINE_WEIGHTS = np.polynomial.legendre.leggauss(10)
_COARSE_NODES, _COARSE_WEIGHTS = np.polynomial.legendre.leggauss(6)
_NODES = np.concatenate([(1 + _FINE_NODES) / 2, (1 + _COARSE_NODES) / 2, [1.0]])
_MOST_INTERVALS = 3000  # Doubling or halving, these cross the whole range of float64.


class _Path(NamedTuple):
    start: Array
    direction: Array
    end: Array
    time: Array
    first_value: Array


class _March(NamedTuple):
    """Adaptive quadrature of dt/ds, with Newton's method for the s at which the time is up."""

    status: Array
    steps: Array
    distance: Array
    elapsed: Array
    width: Array  # Of the next interval.
    path: _Path


@staged
def _march(side: Side, start: Array, direction: Array, end: Array, time: Array) -> Arrays:
    """Follow start + s·direction at unit initial speed, until s = end or `time` has passed.

    Returns s, the time taken, and whether it got there without leaving the domain.
    """
    xp = side.xp
    if side.formulas.alpha_sign == 0:
        reached = xp.minimum(end, time)
        return reached, reached, side.inside(start + reached[:, None] * direction)

    def advance(state: _March) -> _March:
        s, elapsed, path = state.distance, state.elapsed, state.path
        width = xp.clip(state.width, -s, path.end - s)
        points = path.start[:, None] + (s + width * _NODES[:, None]) * path.direction[:, None]
        results = side.value(points.reshape(side.size, -1).T)
        values, inside = (result.reshape(len(_NODES), -1) for result in results)
        slowness = xp.exp(-2.0 * side.alpha * (values - path.first_value))
        fine = width / 2 * (_FINE_WEIGHTS @ slowness[: len(_FINE_NODES)])
        coarse = width / 2 * (_COARSE_WEIGHTS @ slowness[len(_FINE_NODES) : -1])
        rules_agree = abs(fine - coarse) <= eps**0.6 * abs(fine)
        accepted = inside.all(axis=0) & rules_agree & (slowness[-1] > 0) & (state.status == RUNNING)
        s, elapsed = xp.where(accepted, s + width, s), xp.where(accepted, elapsed + fine, elapsed)
        newton = (path.time - elapsed) / slowness[-1]
        at_end = (s >= path.end * (1 - eps)) & (elapsed <= path.time)
        on_time = (abs(newton) <= 8 * eps * s) | (abs(path.time - elapsed) <= 8 * eps * elapsed)
        reach = 2.0 * abs(width) + xp.where(elapsed > path.time, s / 4, 0.0)
        width = xp.where(accepted, xp.clip(newton, -reach, reach), width / 4)
        is_stuck = (state.steps > _MOST_INTERVALS) | (abs(width) <= eps * s) | (s > eps**-15)
        ended = xp.where(
            accepted & (at_end | on_time), CONVERGED, xp.where(is_stuck, BOUNDARY, RUNNING)
        )
        status = xp.where(state.status == RUNNING, ended, state.status)
        return _March(status, state.steps + 1, s, elapsed, width, path)

    def block(start: Array, direction: Array, end: Array, time: Array) -> Arrays:
        zero, path = (
            xp.zeros(len(start)),
            _Path(start.T, direction.T, end, time, side.value(start)[0]),
        )
        last = side.backend.iterate(
            advance, _March(zero + RUNNING, zero, zero, zero, xp.minimum(end, time), path)
        )
        return last.distance, last.elapsed, last.status == CONVERGED

    eps = epsilon(start)
    return side.backend.in_blocks(block, start, direction, end, time, weight=len(_NODES))


def _halves(side: Side, p: Array, q: Array) -> tuple[Array, Array, Array]:
    """The times from each end to the midpoint, and q's unit of time, all in p's unit.

    Each half is measured from its own end, where p + s(q − p) has not lost its digits.
    """
    xp = side.xp
    half, never = xp.full(len(p), 0.5), xp.full(len(p), INF)
    unit = xp.exp(-2.0 * side.alpha * (side.value(q)[0] - side.value(p)[0]))
    return (
        _march(side, p, q - p, half, never)[1],
        unit * _march(side, q, p - q, half, never)[1],
        unit,
    )


def _straight_side(
    formulas: Formulas, dual: bool, parameters: dict[str, Any], shape: Shape, **named: Array
) -> tuple[Any, ...]:
    """The side on which the geodesics are straight, and some points θ in its coordinates."""
    primal = bind(formulas, next(iter(named.values())).shape[1], parameters)
    points = [checked(primal, name, rows, shape) for name, rows in named.items()]
    if dual:
        return primal.other, *(primal.image(rows) for rows in points)
    return primal, *points


def _arrive(side: Side, points: Array, reached: Array, shape: Shape) -> Array:
    if not side.backend.is_tracing(reached) and not reached.all():
        place = listing(np.flatnonzero(~reached), shape)
        raise DomainError(f"the geodesic leaves the domain before that time, at {place}")
    theta = side.image(points) if side.is_dual else points
    return shaped(masked(side, reached, theta), shape)


def geodesic(
    formulas: Formulas,
    theta_p: ArrayLike,
    theta_q: ArrayLike,
    t: ArrayLike,
    dual: bool = False,
    **parameters: Any,
) -> Array:
    """θ at affine time t, from P at t = 0 to Q at t = 1. `t` broadcasts with the leading axes."""
    xp = formulas.backend.xp
    shape, (p, q) = as_rows(formulas, theta_p=theta_p, theta_q=theta_q)
    times = real_array(formulas.backend, "t", t)
    try:
        whole = np.broadcast_shapes(shape, times.shape)
    except ValueError:
        raise DomainError(f"t {times.shape} does not broadcast with the points {shape}") from None
    if not formulas.backend.is_tracing(times) and not np.isfinite(times).all():
        raise DomainError("t must be finite")
    pair, times = (
        np.broadcast_to(np.arange(len(p)).reshape(shape), whole).ravel(),
        xp.broadcast_to(times, whole).ravel(),
    )
    with formulas.backend.quietly():
        side, p, q = _straight_side(formulas, dual, parameters, shape, theta_p=p, theta_q=q)
        p, q, first, second, unit = (array[pair] for array in (p, q, *_halves(side, p, q)))
        from_p = times * (first + second) <= first
        time = xp.where(from_p, times, (1.0 - times) / unit) * (first + second)
        start = xp.where(from_p[:, None], p, q)
        direction = xp.where(from_p == (time >= 0), 1.0, -1.0)[:, None] * (q - p)
        s, _, reached = _march(side, start, direction, xp.where(time >= 0, 0.75, INF), abs(time))
        return _arrive(side, start + s[:, None] * direction, reached, whole)


def exp_map(
    formulas: Formulas, theta: ArrayLike, v: ArrayLike, dual: bool = False, **parameters: Any
) -> Array:
    """θ at time 1 on the geodesic that leaves θ with velocity v, in θ components."""
    xp = formulas.backend.xp
    shape, (rows, velocity) = as_rows(formulas, theta=theta, v=v)
    with formulas.backend.quietly():
        side, start = _straight_side(formulas, dual, parameters, shape, theta=rows)
        if dual:
            velocity = push_forward(
                side.alpha, side.other.local(rows.T), rows.T, start.T, velocity.T
            ).T
        s, _, reached = _march(side, start, velocity, xp.full(len(rows), INF), xp.ones(len(rows)))
        return _arrive(side, start + s[:, None] * velocity, reached, shape)


def log_map(
    formulas: Formulas, theta: ArrayLike, other: ArrayLike, dual: bool = False, **parameters: Any
) -> Array:
    """The velocity, in θ components, with which the geodesic from θ reaches `other` at time 1."""
    shape, (rows, ends) = as_rows(formulas, theta=theta, other=other)
    with formulas.backend.quietly():
        side, p, q = _straight_side(formulas, dual, parameters, shape, theta=rows, other=ends)
        first, second, _ = _halves(side, p, q)
        velocity = (q - p) * (first + second)[:, None]
        if dual:
            velocity = pull_back(side.alpha, side.other.local(rows.T), rows.T, p.T, velocity.T).T
    return shaped(velocity, shape)
