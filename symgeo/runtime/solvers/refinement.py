"""Projections on a flat that the fast search could not vouch for, done again with more care."""

from typing import Any, NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import INF, Array, Arrays, epsilon, namespace, where
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.echelon import Echelon, echelon
from symgeo.runtime.core.exact_sums import sum_of_products
from symgeo.runtime.core.linear import combine
from symgeo.runtime.core.results import BOUNDARY, CONVERGED, IMPRECISE, RUNNING, STEP_LIMIT, Flat
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.active_set import (
    Face,
    Minimum,
    Objective,
    certified,
    minimise_in_region,
    projection_model,
    stiffness_of,
)
from symgeo.runtime.solvers.flat import Nearest, nearest_of
from symgeo.runtime.solvers.newton import Found


class _WholeFlat(NamedTuple):
    """The points origin + u @ basis, as a region with no inequalities."""

    origin: Array
    basis: Array

    def face(self, points: Array, stiffness: Array, working: Array) -> Face:
        """The coordinates with the most weight stay put, and the others follow them."""
        reduced, _, gap = self.locate(points, stiffness)
        along = reduced.at_pivots(gap)
        error = epsilon(points) * (abs(gap) + combine(abs(along), abs(reduced.rows)))
        correction = gap - combine(along, reduced.rows)
        return Face(reduced.rows, correction, error, lambda *_: working)

    def room(self, points: Array, step: Array, working: Array) -> tuple[Array, Array]:
        """Nothing is in the way."""
        return namespace(points).full(points.shape[1], INF), working

    def locate(self, points: Array, stiffness: Array) -> tuple[Echelon, Array, Array]:
        """The reduced basis, the coordinates u of the points, and origin + u @ basis − points."""
        origin, basis = self.origin[:, None], self.basis[:, :, None]
        reduced = echelon(namespace(points).repeat(basis, points.shape[1], axis=2), stiffness**0.5)
        u = combine(reduced.at_pivots(points - origin), reduced.mixing)
        return reduced, u, sum_of_products(u[:, None], basis, origin, -points)


def _is_doubtful(status: Array) -> Array:
    return (status == IMPRECISE) | (status == BOUNDARY) | (status == STEP_LIMIT)


def refined(side: Side, targets: Array, flat: Flat, first: Nearest, max_steps: Any) -> Nearest:
    """Search again for the rows that rounding may have stopped short, or led astray."""
    backend = side.backend
    if not backend.is_tracing(first.status) and not _is_doubtful(np.asarray(first.status)).any():
        return first
    if not len(flat.basis):  # A single point is its own projection.
        status = where(first.status == IMPRECISE, CONVERGED, first.status)
        return first._replace(status=status.astype(np.int8))
    side, targets, region = backend.constant((side, targets, _WholeFlat(*flat)))
    constants = backend.constant(first)
    second = _search_again(side, targets, region, constants, max_steps)
    if not backend.is_tracing(first):
        return second
    # These are the new values, with the derivatives of the first ones.
    values = (
        new + side.xp.nan_to_num(old - fixed) for new, old, fixed in zip(second, first, constants)
    )
    return Nearest(*values)._replace(status=second.status)


@staged
def _search_again(
    side: Side, targets: Array, flat: _WholeFlat, first: Nearest, max_steps: Any
) -> Nearest:
    xp = side.xp

    def objective(points: Array, columns: Array) -> Objective:
        return projection_model(side, side.local(points), points, columns)

    def block(rows: Array, points: Array, before: Array) -> Nearest:
        # The infimum for a row on the boundary can lie at infinity, where no search would end.
        is_hopeless = (before == BOUNDARY) & (side.other.extended(rows).place <= 0.0)
        status = xp.where(_is_doubtful(before) & ~is_hopeless, RUNNING, before) * 1.0
        start, data = Minimum(status, points.T, xp.zeros((0, len(rows)))), (rows.T,)
        best = minimise_in_region(side, objective, flat, start, data, max_steps)
        status, model = certified(objective, flat, best, data), objective(best.points, *data)
        reduced, u, gap = flat.locate(best.points, stiffness_of(model.near))
        u = u - combine(reduced.at_pivots(gap), reduced.mixing)
        found = Found(u.T, best.points.T, status, model.value, model.magnitude, 0.0 * status)
        return nearest_of(side, rows, found)

    def compute(*rows: Array) -> Arrays:
        return side.backend.in_blocks(block, *rows, weight=4 * len(flat.basis))

    given = targets, first.points, first.status
    return Nearest(*side.backend.where_needed(_is_doubtful(first.status), compute, given, first))
