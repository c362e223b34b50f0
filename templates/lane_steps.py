"""Moving, keeping and saving the points of a tile of rows."""

from typing import Any

from .lane_algebra import _products, _Space
from .lane_memory import _at, _put, _skip, _store, _take
from .lanes import _LANES, _spread
from .newton import _Accuracy, _accuracy_of_entry, _checked_status, _Found, _pivot, _Search
from .parallel import _portable
from .primitives import _absolute, _maximum, _minimum, _where
from .results import _INF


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
    k, d = found.coordinates.shape[1], found.points.shape[1]
    _put(_at(found.coordinates, row * k), k, coordinates)
    _put(_at(found.points, row * d), d, points)
    _store(found.status, row, search.status)
    _store(found.value, row, search.value)
    _store(found.magnitude, row, search.magnitude)
    _store(found.decrement, row, search.decrement)


@_portable
def _check_lanes(
    space: _Space, shape: tuple[int, int, int], scale: Any, status: Any, decrement: Any
) -> Any:
    """The statuses, once the final points have been tested. It follows `_step_on_flat` at them."""
    d, k, m = shape
    least, total, flatness, size = _spread(_INF), _spread(0.0), _spread(0.0), _spread(0.0)
    for i in range(d):
        slope = _spread(0.0)
        for c in range(m):
            slope += space.weights[c] * space.factors[c * d + i]
        entry = _accuracy_of_entry(
            space.point[i], slope, space.target[i] * scale, space.diagonal[i]
        )
        least, total = _minimum(least, entry.least), total + entry.total
        flatness, size = _maximum(flatness, entry.flatness), _maximum(size, entry.size)
    packed = _skip(space.rest, k + k * m)
    form, pair = _skip(packed, k * (k + 1) // 2), 0
    cancellation, travel = _spread(1.0), _spread(0.0)
    for a in range(k):
        pivot = _pivot(form[a * k + a], form[k * k + a])
        cancellation = _maximum(cancellation, packed[pair] / pivot)
        travel += space.current[a] * space.current[a] * packed[pair]
        pair += k - a
    accuracy = _Accuracy(least, total, flatness, size)
    return _checked_status(status, decrement, accuracy, cancellation, travel)


@_portable
def _add_sums(
    space: _Space, shape: tuple[int, int, int], weight: Any, scale: Any, sums: Any
) -> None:
    """Add to the gradient and the curvature of `_Sums`, which lie in lanes across the columns."""
    d, k, m = shape
    counts, pairs = weight > 0.0, (k + 1) * (k + 2) // 2
    for i in range(d):
        residual = space.target[i] * scale
        for c in range(m):
            residual -= space.weights[c] * space.factors[c * d + i]
        space.point[i] = _where(counts, residual, 0.0)
        space.diagonal[i] = _where(counts, space.diagonal[i], 0.0)
    turned, products, pair = space.rest, _skip(space.rest, _LANES), 0
    for a in range(-1, k):
        first = weight if a < 0 else weight * space.current[a]
        for b in range(a, k):
            products[pair] = first if b < 0 else first * space.current[b]
            pair += 1
    for column in range(0, d, _LANES):
        for tile, height in (space.point, k + 1), (space.diagonal, pairs):
            _take(_at(tile, column * _LANES), _LANES, turned)
            _products(_at(products, 0), (height, _LANES), turned, sums, True)
            sums = _skip(sums, height + 3)
