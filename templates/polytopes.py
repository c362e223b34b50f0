"""Projection on a convex polytope, by the method of multipliers around Newton's method."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _points, _real, _report, _require_not_negative, _rows
from .flats import _as_projection
from .local import _Local
from .newton import _Found, _limits, _minimise, _solve_positive, _stride, _Trial
from .numpy_backend import _in_blocks, _iterate, _quietly, _staged, xp
from .projection import _conclude
from .results import (
    _BOUNDARY,
    _CONVERGED,
    _MAX_STEPS,
    _MISSES_DOMAIN,
    _RUNNING,
    Array,
    DomainError,
    Projection,
)
from .sides import _Side
from .special import _epsilon, _pairing

_MOST_UPDATES = 60


@_staged
def _nearest_in_polytope(
    side: _Side, targets: Array, matrix: Array, bound: Array, max_steps: Any
) -> tuple[Array, ...]:
    """Minimise c − φ + Σ ρ/2·max(0, a·x − b + λ/ρ)², and update the multipliers λ."""
    alpha, limits, axes = side.alpha, _limits(max_steps), xp.eye(side.size)

    def compliance(near: _Local) -> Array:
        return xp.stack([row @ near.solve(row[:, None] + 0.0 * near.diagonal) for row in matrix])

    def evaluate(x: Array, target: Array, multipliers: Array, stiffness: Array) -> _Trial:
        near, product = side.local(x), (x * target).sum(axis=0)
        force = xp.maximum(multipliers + stiffness * (matrix @ x - bound[:, None]), 0.0)
        slope, form = near.restrict(axes)
        walls = xp.einsum("ci,cj,cn->ijn", matrix, matrix, xp.where(force > 0.0, stiffness, 0.0))
        descent = slope - target / (1.0 + alpha * product) - matrix.T @ force
        step, cost = _solve_positive(form + walls, descent), _pairing(alpha, product)
        penalty = (force * force / (2.0 * stiffness)).sum(axis=0)
        size = xp.abs(cost) + near.magnitude + (force * (xp.abs(matrix) @ xp.abs(x))).sum(axis=0)
        stride = _stride(step, slope, near.diagonal).max(axis=0)
        return _Trial(
            cost - near.value + penalty,
            size,
            (descent * step).sum(axis=0),
            stride,
            step,
            0.0 * cost,
        )

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        status, rounds, x, multipliers, target = state
        softness = compliance(side.local(x))
        stiffness = xp.minimum(4.0**rounds, _epsilon() ** -0.3) / softness
        moved, search = _minimise(evaluate, x, 0.0 * x, (target, multipliers, stiffness), limits)
        excess = matrix @ moved - bound[:, None]
        error = xp.abs(xp.maximum(excess, -multipliers / stiffness))
        scale = xp.abs(matrix) @ xp.abs(moved) + xp.abs(bound[:, None]) + 1e-3 * xp.sqrt(softness)
        met = (error <= 20.0 * _epsilon() * scale).all(axis=0)
        # A failed search that is still outside the polytope was stopped by the edge of the domain.
        outside = (excess > xp.sqrt(_epsilon()) * scale).any(axis=0)
        failed = xp.where(outside, _MISSES_DOMAIN, xp.maximum(search.status, _BOUNDARY))
        gives_up = (rounds >= _MOST_UPDATES) | ((search.status != _CONVERGED) & (rounds >= 12))
        ended = xp.where(met, search.status, xp.where(gives_up, failed, _RUNNING))
        running = status == _RUNNING
        following = xp.maximum(multipliers + stiffness * excess, 0.0)
        return (
            xp.where(running, ended, status),
            rounds + 1,
            xp.where(running, moved, x),
            following,
            target,
        )

    def block(rows: Array) -> tuple[Array, ...]:
        own, inside = side.other.apply("map", rows)
        start, zero = xp.where(inside, own.T, side.anchor[:, None]), xp.zeros(len(rows))
        status, _, x, *_ = _iterate(
            advance, (zero + _RUNNING, zero, start, zero + xp.zeros((len(matrix), 1)), rows.T)
        )
        near, cost = side.local(x), _pairing(alpha, (x * rows.T).sum(axis=0))
        found = _Found(x.T, x.T, status, cost - near.value, xp.abs(cost) + near.magnitude, zero)
        return x.T, side.apply("map", x.T)[0], bound - x.T @ matrix.T, *_conclude(side, rows, found)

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
        results = _nearest_in_polytope(side, targets, matrix, bound, max_steps)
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
