"""Moving, keeping and saving the points of a tile of rows."""

from typing import Any

from symgeo.runtime.backends.on_numba.algebra import OVERRUN, Workspace, flat_system, multiply
from symgeo.runtime.backends.on_numba.lanes import LANES, spread
from symgeo.runtime.backends.on_numba.machine_code import inlined
from symgeo.runtime.backends.on_numba.memory import cells, put_rows, skip, store, take_rows
from symgeo.runtime.core.arrays import INF, maximum, minimum, where
from symgeo.runtime.core.linear import positive_pivot
from symgeo.runtime.solvers.accuracy import Accuracy, accuracy_of_entry, checked_status
from symgeo.runtime.solvers.newton import Found, Search


@inlined
def move_to_trial(space: Workspace, k: int, fraction: Any) -> Any:
    """Put the next coordinates on trial, and return the largest."""
    reach = spread(0.0)
    for a in range(k):
        space.moved[a] = where(
            fraction == 0.0, space.current[a], space.current[a] + fraction * space.step[a]
        )
        reach = maximum(reach, abs(space.moved[a]))
    return reach


@inlined
def keep_accepted(space: Workspace, k: int, accepted: Any) -> None:
    for a in range(k):
        space.current[a] = where(accepted, space.moved[a], space.current[a])
        space.step[a] = where(accepted, space.fresh[a], space.step[a])


@inlined
def save_tile(found: Found, row: int, coordinates: Any, points: Any, search: Search) -> None:
    k, d = found.coordinates.shape[1], found.points.shape[1]
    put_rows(cells(found.coordinates, row * k), k, coordinates)
    put_rows(cells(found.points, row * d), d, points)
    store(found.status, row, search.status)
    store(found.value, row, search.best.value)
    store(found.magnitude, row, search.best.magnitude)
    store(found.decrement, row, search.best.decrement)


@inlined
def check_on_lanes(
    space: Workspace, shape: tuple[int, int, int], scale: Any, status: Any, decrement: Any
) -> Any:
    """The statuses, once the final points have been tested. It follows a step from them."""
    d, k, m = shape
    least, total, flatness, size = spread(INF), spread(0.0), spread(0.0), spread(0.0)
    for i in range(d):
        slope = spread(0.0)
        for c in range(m):
            slope += space.weights[c] * space.factors[c * d + i]
        entry = accuracy_of_entry(space.point[i], slope, space.target[i] * scale, space.diagonal[i])
        least, total = minimum(least, entry.least), total + entry.total
        flatness, size = maximum(flatness, entry.flatness), maximum(size, entry.size)
    system, pair = flat_system(space, k, m), 0
    cancellation, travel = spread(1.0), spread(0.0)
    for a in range(k):
        pivot = positive_pivot(system.form[a * k + a], system.first_diagonal[a])
        cancellation = maximum(cancellation, system.packed[pair] / pivot)
        travel += space.current[a] * space.current[a] * system.packed[pair]
        pair += k - a
    accuracy = Accuracy(least, total, flatness, size)
    return checked_status(status, decrement, accuracy, cancellation, travel)


@inlined
def add_sweep_sums(
    space: Workspace, shape: tuple[int, int, int], weight: Any, scale: Any, sums: Any
) -> None:
    """Add to the gradient and curvature of `SweepSums`, which lie in lanes across the columns."""
    d, k, m = shape
    counts, pairs = weight > 0.0, (k + 1) * (k + 2) // 2
    for i in range(d):
        residual = space.target[i] * scale
        for c in range(m):
            residual -= space.weights[c] * space.factors[c * d + i]
        space.point[i] = where(counts, residual, 0.0)
        space.diagonal[i] = where(counts, space.diagonal[i], 0.0)
    turned, products, pair = space.rest, skip(space.rest, LANES), 0
    for a in range(-1, k):
        first = weight if a < 0 else weight * space.current[a]
        for b in range(a, k):
            products[pair] = first if b < 0 else first * space.current[b]
            pair += 1
    for column in range(0, d, LANES):
        for tile, height in (space.point, k + 1), (space.diagonal, pairs):
            take_rows(cells(tile, column * LANES), LANES, turned)
            multiply(cells(products, 0), (height, LANES), turned, sums, True)
            sums = skip(sums, height + OVERRUN)
