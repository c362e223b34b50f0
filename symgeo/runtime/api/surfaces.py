"""Projection on a curve or a surface θ(u), where a minimum may be only local."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import DomainError
from symgeo.runtime.core.arguments import as_rows, shaped
from symgeo.runtime.core.arrays import INF, Array, Arrays
from symgeo.runtime.core.checks import checked, not_negative, report_failures
from symgeo.runtime.core.divergences import divergence_of_rows
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.results import CONVERGED, MAX_STEPS
from symgeo.runtime.core.side import Side, bind
from symgeo.runtime.solvers.flat import divergence_and_status
from symgeo.runtime.solvers.newton import (
    Found,
    NewtonStep,
    Trial,
    default_tolerances,
    found_by,
    minimise,
    step_size,
)

_STARTS = 3  # The descents for each row.
_SAME_VALUE = 1e-12  # As a share of its magnitude.


class LocalProjection(NamedTuple):
    """The fields of a `Projection`, and `local`: true where a nearer point is not ruled out."""

    theta: Array
    eta: Array
    coordinates: Array
    divergence: Array
    status: Array
    local: Array


def _surface_step(side: Side, surface: Any, primal: bool, u: Array, given: Array) -> NewtonStep:
    """Newton's step for D[Q(u) : P] with P given by η, or for D[P : Q(u)] with P given by θ."""
    xp = side.xp
    theta, tangents, bends = surface.jet(u)
    near, alpha = side.local(theta), side.alpha
    slope, lowered = near.gradient, xp.stack([near.lower(tangent) for tangent in tangents])
    metric, rise = xp.einsum("ain,bin->abn", tangents, lowered), (tangents * slope).sum(axis=1)
    if primal:
        gap = given - theta
        tangent = (slope * gap).sum(axis=0)
        cost, scale = side.pairing(tangent), 1.0 / (1.0 + alpha * tangent)
        covector = -scale * near.lower(gap)
        value, gradient = cost + near.value, (tangents * covector).sum(axis=1)
        # With the dual connection's Hessian; η's chart is the one in which this problem is plain.
        turned = xp.stack(
            [xp.stack([side.connection(theta, a, b) for b in tangents]) for a in tangents]
        )
        form = (
            scale * metric
            + (covector * (bends + turned)).sum(axis=2)
            - alpha * gradient[:, None] * gradient
        )
    else:
        product = (theta * given).sum(axis=0)
        cost, covector = side.pairing(product), given / (1.0 + alpha * product) - slope
        value, gradient = cost - near.value, (tangents * covector).sum(axis=1)
        mixed = gradient[:, None] * (gradient + rise) + rise[:, None] * gradient
        form = metric + (covector * bends).sum(axis=2) - alpha * mixed
    step = -solve_positive(form, gradient)
    size = step_size(step, rise, metric.diagonal().T).max(axis=0)
    trial = Trial(value, abs(cost) + near.magnitude, -(gradient * step).sum(axis=0), size)
    return NewtonStep(trial, step, 0.0 * value)


def _nearest_on_surface(
    side: Side, surface: Any, primal: bool, rows: Array, max_steps: int
) -> Arrays:
    """Descend from the few best of the surface's seeds, and keep the lowest end."""
    xp = side.xp
    seeds = xp.asarray(surface.seeds)
    places = surface.jet(seeds)[0]
    near = side.local(places)
    if primal:
        values = (
            side.pairing(rows @ near.gradient - (places * near.gradient).sum(axis=0)) + near.value
        )
    else:
        values = side.pairing(rows @ places) - near.value
    best = xp.argsort(xp.where(xp.isnan(values), INF, values), axis=1)[:, :_STARTS]
    starts, given = seeds[:, best.ravel()], xp.repeat(rows, best.shape[1], axis=0).T

    def evaluate(u: Array, given: Array) -> NewtonStep:
        return _surface_step(side, surface, primal, u, given)

    with side.backend.eagerly():  # A surface is NumPy code, which cannot be traced.
        u, search = minimise(side, evaluate, starts, (given,), default_tolerances(side, max_steps))
    # Of descents that end at one value, to rounding, one that converged is preferred.
    ranked = search.best.value - xp.where(
        search.status == CONVERGED, _SAME_VALUE * search.best.magnitude, 0.0
    )
    chosen = ranked.reshape(best.shape).argmin(axis=1) + best.shape[1] * xp.arange(len(rows))
    found = Found(*(field[chosen] for field in found_by(search, u, surface.jet(u)[0])))
    if primal:
        ends = divergence_of_rows(side, rows, found.points), found.status.astype(np.int8)
    else:
        ends = divergence_and_status(side, rows, found)
    return (
        found.points,
        side.image(found.points),
        found.coordinates,
        *ends,
        xp.ones(len(rows), bool),
    )


def _projection_on_surface(
    formulas: Formulas,
    name: str,
    given: ArrayLike,
    surface: Any,
    max_steps: int,
    on_failure: str,
    parameters: Any,
) -> LocalProjection:
    shape, (rows,) = as_rows(formulas, **{name: given})
    if surface.size != rows.shape[1]:
        raise DomainError(
            f"the surface has {surface.size} coordinates, but {name} has {rows.shape[1]}"
        )
    with formulas.backend.quietly():
        side, primal = bind(formulas, rows.shape[1], parameters), name == "theta"
        rows = checked(side, name, rows, shape) if primal else rows
        results = side.backend.in_blocks(
            lambda block: _nearest_on_surface(side, surface, primal, block, max_steps),
            rows,
            weight=32,
        )
    found = LocalProjection(*results)
    report_failures(side.other, found.status, on_failure, name, rows, shape)
    not_negative(side, found.divergence, shape)
    return LocalProjection(*(shaped(field, shape) for field in found))


def dual_projection_on_surface(
    formulas: Formulas,
    eta: ArrayLike,
    surface: Any,
    *,
    max_steps: int = MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> LocalProjection:
    """A Q on a surface that minimises D[Q : P], at least locally.

    `surface` is a `symgeo.Surface`, or has its `size` (d), `seeds` (k, m) and `jet`, which takes u
    of shape (k, n) to θ (d, n) and its first (k, d, n) and second (k, k, d, n) derivatives.
    """
    return _projection_on_surface(formulas, "eta", eta, surface, max_steps, on_failure, parameters)


def primal_projection_on_surface(
    formulas: Formulas,
    theta: ArrayLike,
    surface: Any,
    *,
    max_steps: int = MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> LocalProjection:
    """A Q on a surface that minimises D[P : Q], at least locally."""
    return _projection_on_surface(
        formulas, "theta", theta, surface, max_steps, on_failure, parameters
    )
