"""Projection on a flat: the minimum of c(x, y) − φ(x) over x = origin + u @ basis.

A frame is an array whose first row is the origin, and whose other rows are the basis.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import Array, Arrays, where
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.divergences import divergence_from_data
from symgeo.runtime.core.linear import solve_positive, solve_with_pivots
from symgeo.runtime.core.local import Local
from symgeo.runtime.core.results import INVALID_INPUT, Flat
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.accuracy import Accuracy, accuracy_of_entry, checked_status
from symgeo.runtime.solvers.barrier import retry_with_barrier
from symgeo.runtime.solvers.fused import fused_loops
from symgeo.runtime.solvers.newton import (
    Found,
    NewtonStep,
    Tolerances,
    Trial,
    default_tolerances,
    found_by,
    minimise,
    step_size,
)
from symgeo.runtime.solvers.working_frame import working_frame


class Nearest(NamedTuple):
    """A `Projection` as one side sees it."""

    points: Array
    images: Array
    coordinates: Array
    divergence: Array
    status: Array


def step_on_flat(
    side: Side, frame: Array, local: Callable[[Array], Local], u: Array, targets: Array
) -> NewtonStep:
    """The gradient along the flat is B(y/Π − Dφ), and B g Bᵀ stands for the Hessian."""
    origin, basis = frame[0], frame[1:]
    near, pull = local(origin[:, None] + basis.T @ u), basis @ targets
    product = origin @ targets + (u * pull).sum(axis=0)
    slope, form = near.restrict(basis)
    cost, descent = side.pairing(product), slope - pull / (1.0 + side.alpha * product)
    move = solve_positive(form, descent)
    trial = Trial(
        value=cost - near.value,
        magnitude=abs(cost) + near.magnitude,
        decrement=(descent * move).sum(axis=0),
        step_size=step_size(move, slope, form.diagonal().T).max(axis=0, initial=0),
    )
    return NewtonStep(trial, move, side.alpha * (slope * move).sum(axis=0))


@staged
def search_flat(
    side: Side, targets: Array, frame: Array, warm_starts: Array, tolerances: Tolerances
) -> Found:
    """Newton's method from the coordinates `warm_starts`, or else from the origin."""
    if loops := fused_loops(side):
        return loops.search_flat(targets, frame, warm_starts, tolerances)
    xp, first, columns = side.xp, side.backend.columns(warm_starts), side.backend.columns(targets)
    cold_value = side.pairing(frame[0] @ columns) - tolerances.origin_potential
    evaluate = partial(step_on_flat, side, frame, side.local)
    u, search = minimise(
        side, evaluate, xp.zeros(first.shape), (columns,), tolerances, first, cold_value
    )
    found = found_by(search, u, frame[0][:, None] + frame[1:].T @ u)

    def check(rows: Array, *fields: Array) -> Arrays:
        return (_check_on_flat(side, rows.T, frame[1:], Found(*fields)),)

    wanted = xp.full(len(targets), tolerances.check > 0.0)
    (status,) = side.backend.where_needed(wanted, check, (targets, *found), (found.status,))
    return found._replace(status=status)


def _check_on_flat(side: Side, targets: Array, basis: Array, found: Found) -> Array:
    """The statuses, once the final points have been tested."""
    xp, points, u = side.xp, side.backend.columns(found.points), found.coordinates.T
    near, pull = side.local(points), targets / (1.0 + side.alpha * (points * targets).sum(axis=0))
    entries = accuracy_of_entry(points, near.gradient, pull, near.diagonal)
    accuracy = Accuracy(
        entries.least.min(axis=0),
        entries.total.sum(axis=0),
        entries.flatness.max(axis=0),
        entries.size.max(axis=0),
    )
    slope, form = near.restrict(basis)
    descent, plain = slope - basis @ pull, (basis * basis) @ near.diagonal
    move, pivots = solve_with_pivots(form, descent)
    cancellation = (plain / xp.reshape(xp.array(pivots), plain.shape)).max(axis=0, initial=1.0)
    decrement, travel = (descent * move).sum(axis=0), (u * u * plain).sum(axis=0)
    return checked_status(found.status, decrement, accuracy, cancellation, travel)


def search_past_boundary(
    side: Side, targets: Array, frame: Array, warm_starts: Array, tolerances: Tolerances
) -> Found:
    """Project on a flat whose origin is inside the domain, with a barrier where that is needed."""
    return retry_with_barrier(
        side,
        partial(step_on_flat, side, frame),
        lambda u: frame[0][:, None] + frame[1:].T @ u,
        side.xp.zeros(len(frame) - 1),
        targets,
        search_flat(side, targets, frame, warm_starts, tolerances),
        tolerances,
    )


def _checked_search(side: Side, targets: Array, frame: Array, max_steps: Any) -> Found:
    tolerances = default_tolerances(side, max_steps)._replace(check=1.0)
    cold = side.xp.zeros((len(targets), len(frame) - 1))
    return search_past_boundary(side, targets, frame, cold, tolerances)


def _step_from_projection(found: Found, side: Side, targets: Array, frame: Array, _: Any) -> Found:
    """At a minimum the metric is the Hessian, so one Newton step has the solution's derivative."""
    step = step_on_flat(side, frame, side.local, found.coordinates.T, targets.T)
    u = found.coordinates + step.move.T
    return found._replace(coordinates=u, points=frame[0] + u @ frame[1:], value=step.trial.value)


@staged
def project_on_flat(side: Side, targets: Array, flat: Flat, max_steps: Any) -> Nearest:
    """The fast search, in a working frame. Rows that it cannot vouch for are `IMPRECISE`."""
    backend = side.backend
    start, origin, mixing = working_frame(*backend.constant((side, flat)))
    rounded = flat.origin + start @ flat.basis  # This has the derivative, and `origin` the digits.
    frame = side.xp.vstack([origin + (rounded - backend.constant(rounded)), mixing @ flat.basis])
    search = backend.differentiated(_checked_search, _step_from_projection)

    def block(rows: Array) -> Nearest:
        found = search(side, rows, frame, max_steps)
        # For one column, BLAS would start threads that fight with ours.
        u = found.coordinates * mixing if len(mixing) == 1 else found.coordinates @ mixing
        return nearest_of(side, rows, found._replace(coordinates=start + u))

    return Nearest(*backend.in_blocks(block, targets, weight=2))


def divergence_and_status(side: Side, targets: Array, found: Found) -> tuple[Array, Array]:
    divergence, place = divergence_from_data(
        side, found.points, targets, found.value, found.magnitude
    )
    return divergence, where(place < 0.0, INVALID_INPUT, found.status).astype(np.int8)


def nearest_of(side: Side, targets: Array, found: Found) -> Nearest:
    ends = divergence_and_status(side, targets, found)
    return Nearest(found.points, side.image(found.points), found.coordinates, *ends)
