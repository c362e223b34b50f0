"""Projections on a flat that the fast search could not vouch for, done again with more care."""

from typing import Any, NamedTuple

from .active_set import (
    _certified,
    _Face,
    _minimise_in_region,
    _Minimum,
    _Model,
    _projection_model,
    _stiffness,
)
from .echelon import _Echelon, _echelon
from .exact_sums import _sum_of_products
from .local import _combine
from .newton import _Found
from .numpy_backend import _concrete, _in_blocks, _staged, _where_needed, _without_derivative, xp
from .projection import _conclude
from .results import _BOUNDARY, _CONVERGED, _IMPRECISE, _INF, _RUNNING, _STEP_LIMIT, Array
from .sides import _Side
from .special import _epsilon


class _WholeFlat(NamedTuple):
    """The points origin + u @ basis, as a region with no inequalities."""

    origin: Array
    basis: Array

    def face(self, points: Array, stiffness: Array, working: Array) -> _Face:
        """The coordinates with the most weight stay put, and the others follow them."""
        reduced, _, gap = self.locate(points, stiffness)
        along = reduced.at_pivots(gap)
        error = _epsilon() * (xp.abs(gap) + _combine(xp.abs(along), xp.abs(reduced.rows)))
        correction = gap - _combine(along, reduced.rows)
        return _Face(reduced.rows, correction, error, lambda *_: working)

    def room(self, points: Array, step: Array, error: Array, working: Array) -> tuple[Array, Array]:
        """Nothing is in the way."""
        return xp.full(points.shape[1], _INF), working

    def locate(self, points: Array, stiffness: Array) -> tuple[_Echelon, Array, Array]:
        """The reduced basis, the coordinates u of the points, and origin + u @ basis − points."""
        origin, basis = self.origin[:, None], self.basis[:, :, None]
        reduced = _echelon(basis + xp.zeros(points.shape[1]), xp.sqrt(stiffness))
        u = _combine(reduced.at_pivots(points - origin), reduced.mixing)
        return reduced, u, _sum_of_products(u[:, None], basis, origin, -points)


def _is_doubtful(status: Array) -> Array:
    return (status == _IMPRECISE) | (status == _BOUNDARY) | (status == _STEP_LIMIT)


def _refined(
    side: _Side, targets: Array, flat: _WholeFlat, first: tuple[Array, ...], max_steps: Any
) -> tuple[Array, ...]:
    """Search again for the rows that rounding may have stopped short, or led astray.

    `first` and the result hold the points, their images, coordinates, divergences and statuses.
    """
    status = first[-1]
    if (known := _concrete(status)) is not None and not _is_doubtful(known).any():
        return first
    if not len(flat.basis):  # A single point is its own projection.
        return *first[:-1], xp.where(status == _IMPRECISE, _CONVERGED, status).astype(xp.int8)
    side, targets, flat = _without_derivative((side, targets, flat))
    constants = _without_derivative(first)
    *values, status = _search_again(side, targets, flat, constants, max_steps)
    if constants is first:
        return *values, status
    # These are the new values, with the derivatives of the first ones.
    changes = (xp.nan_to_num(old - constant) for old, constant in zip(first, constants))
    return *(value + change for value, change in zip(values, changes)), status


@_staged
def _search_again(
    side: _Side, targets: Array, flat: _WholeFlat, first: tuple[Array, ...], max_steps: Any
) -> tuple[Array, ...]:
    def objective(points: Array, columns: Array) -> _Model:
        return _projection_model(side.alpha, side.local(points), points, columns)

    def block(rows: Array, points: Array, before: Array) -> tuple[Array, ...]:
        # The infimum for a row on the boundary can lie at infinity, where no search would end.
        hopeless = (before == _BOUNDARY) & (side.other.apply("extended", rows)[2] <= 0.0)
        status = xp.where(_is_doubtful(before) & ~hopeless, _RUNNING, before) * 1.0
        start, data = _Minimum(status, points.T, xp.zeros((0, len(rows)))), (rows.T,)
        best = _minimise_in_region(objective, flat, start, data, max_steps)
        status, model = _certified(objective, flat, best, data), objective(best.points, *data)
        reduced, u, gap = flat.locate(best.points, _stiffness(model.near))
        u = u - _combine(reduced.at_pivots(gap), reduced.mixing)
        found = _Found(u.T, best.points.T, status, model.value, model.magnitude, 0.0 * status)
        return found.points, side.apply("map", found.points)[0], u.T, *_conclude(side, rows, found)

    def compute(*rows: Array) -> tuple[Array, ...]:
        return _in_blocks(block, *rows, weight=4 * len(flat.basis))

    return _where_needed(_is_doubtful(first[-1]), compute, (targets, first[0], first[-1]), first)
