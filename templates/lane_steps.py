"""Moving, keeping and saving the points of a tile of rows."""

from typing import Any

from .lane_algebra import _inner, _Space
from .lanes import _add_lanes, _skip, _spread, _store
from .newton import _Found, _Search
from .parallel import _portable
from .primitives import _absolute, _maximum, _where
from .sweep import _Sums

_GROUP = 8  # Tiles whose terms are added lane by lane, before the lanes are added together.


@_portable
def _move(space: _Space, k: int, fraction: Any) -> Any:
    """Put the next coordinates on trial, and return the largest."""
    reach = _spread(0.0)
    for a in range(k):
        space.moved[a] = _where(
            fraction == 0.0, space.current[a], space.current[a] + fraction * space.step[a]
        )
        reach = _maximum(reach, _absolute(space.moved[a]))
    return reach


@_portable
def _keep(space: _Space, k: int, accepted: Any) -> None:
    for a in range(k):
        space.current[a] = _where(accepted, space.moved[a], space.current[a])
        space.step[a] = _where(accepted, space.fresh[a], space.step[a])


@_portable
def _save(found: _Found, row: int, coordinates: Any, points: Any, search: _Search) -> None:
    for a in range(found.coordinates.shape[1]):
        _store(found.coordinates, row, a, coordinates[a])
    for i in range(found.points.shape[1]):
        _store(found.points, row, i, points[i])
    _store(found.status, row, 0, search.status)
    _store(found.value, row, 0, search.value)
    _store(found.magnitude, row, 0, search.magnitude)
    _store(found.decrement, row, 0, search.decrement)


@_portable
def _note_row(sums: _Sums, row: int, space: _Space, m: int, notes: Any, state: Any) -> None:
    """Set down each row's residual, the diagonal of its metric, and its products z_a z_b."""
    (status, weight, scale), d, k = state, sums.gradient.shape[1], sums.coordinates.shape[1]
    _store(sums.status, row, 0, status)
    for i in range(d):
        residual = space.target[i] * scale
        for c in range(m):
            residual -= space.weights[c] * space.factors[c * d + i]
        notes[2 * i * _GROUP] = _where(weight > 0.0, residual, 0.0)
        notes[(2 * i + 1) * _GROUP] = _where(weight > 0.0, space.diagonal[i], 0.0)
    place = 2 * d
    for a in range(-1, k):
        first = weight if a < 0 else weight * space.current[a]
        for b in range(a, k):
            notes[place * _GROUP] = first if b < 0 else first * space.current[b]
            place += 1
    for a in range(k):
        _store(sums.coordinates, row, a, space.current[a])


@_portable
def _add_group(sums: _Sums, notes: Any, count: int) -> None:
    d = sums.gradient.shape[1]
    for i in range(d):
        residual, diagonal = _skip(notes, 2 * i * _GROUP), _skip(notes, (2 * i + 1) * _GROUP)
        for pair in range(sums.curvature.shape[0]):
            products = _skip(notes, (2 * d + pair) * _GROUP)
            sums.curvature[pair, i] += _add_lanes(_inner(diagonal, products, count))
            if pair < sums.gradient.shape[0]:
                sums.gradient[pair, i] += _add_lanes(_inner(residual, products, count))
