"""The searches of `solvers`, on lanes. Each runs a tile of rows to the end, with the same `judge`.

A generated module calls them from entry points of its own, with its formula for `local`. Those
take plain tuples: Numba tells named ones apart by name, which other generated files share.
"""

from typing import Any

from symgeo.runtime.backends.on_numba.algebra import (
    FlatTables,
    LaneLayout,
    divide_memory,
    dot_tiles,
    multiply,
    step_in_space_lanes,
    step_on_flat_lanes,
)
from symgeo.runtime.backends.on_numba.lanes import LANES, any_lane, lane_numbers, spread
from symgeo.runtime.backends.on_numba.machine_code import spliced
from symgeo.runtime.backends.on_numba.memory import as_tile, cells, load, skip, store, take_rows
from symgeo.runtime.backends.on_numba.shared import pairing_on_lanes
from symgeo.runtime.backends.on_numba.steps import (
    add_sweep_sums,
    check_on_lanes,
    keep_accepted,
    move_to_trial,
    save_tile,
)
from symgeo.runtime.core.arrays import INF, Array, where
from symgeo.runtime.core.results import MISSES_DOMAIN, RUNNING
from symgeo.runtime.solvers.inversion import halley_step
from symgeo.runtime.solvers.newton import (
    Found,
    Tolerances,
    Trial,
    begin_search,
    geodesic_fraction,
    is_last_step,
    judge,
    screen_warm_start,
)


@spliced
def search_flat_on_lanes(
    local: Any,
    layout: LaneLayout,
    rows: Any,
    where_to: Any,
    problem: Any,
    results: Any,
    work: Array,
) -> None:
    """Project rows on a flat. If `sums` is not empty, add to it what a step of the flat needs."""
    (targets, warm_starts), (tables, weights, sums) = rows, where_to
    parameters, alpha, limits = problem
    flat, tolerances, found = FlatTables(*tables), Tolerances(*limits), Found(*results)
    (count, k), d, zero = warm_starts.shape, layout.dimension or targets.shape[1], spread(0.0)
    space = divide_memory(work, d, k, layout)
    space.moved[-1] = spread(1.0)
    for start in range(0, count, LANES):
        row = min(start, count - LANES)
        take_rows(cells(targets, row * d), d, space.target)
        take_rows(cells(warm_starts, row * k), k, space.step)
        multiply(cells(flat.frame, 0), (k + 1, d), space.target, skip(space.pull, -1), False)
        for a in range(k):
            space.current[a] = zero
        search, cold_value, bend = begin_search(zero), spread(INF), zero
        if tolerances.origin_potential > -INF:
            cold_value = pairing_on_lanes(alpha, space.pull[-1]) - tolerances.origin_potential
        while True:
            reach = move_to_trial(space, k, geodesic_fraction(search.length, bend))
            multiply(cells(flat.columns, 0), (d, k + 1), skip(space.moved, -1), space.point, False)
            value, magnitude = local(space, d, parameters)
            product = space.pull[-1] + dot_tiles(space.moved, space.pull, k)
            cost, scale = pairing_on_lanes(alpha, product), 1.0 / (1.0 + alpha * product)
            running = search.status == RUNNING
            decrement = size = rise = zero
            if tolerances.check or any_lane(running & ~is_last_step(search, tolerances)):
                decrement, size, rise = step_on_flat_lanes(space, flat, d, layout.rank, scale)
            trial = Trial(cost - value, magnitude + abs(cost), decrement, size)
            search, accepted = judge(
                search, screen_warm_start(search, trial, cold_value), reach, tolerances
            )
            bend = where(accepted, alpha * rise, bend)
            keep_accepted(space, k, accepted)
            # A row that ended on a rejected trial needs one more round, to restore its point.
            if not any_lane((search.status == RUNNING) | (running & ~accepted)):
                break
        save_tile(found, row, space.current, space.point, search)
        if tolerances.check:
            status = check_on_lanes(space, (d, k, layout.rank), scale, search.status, decrement)
            store(found.status, row, status)
        if len(sums):
            # The last tile overlaps the one before it, whose rows must not count twice.
            counts = (lane_numbers() >= start - row) & ~(search.status == MISSES_DOMAIN)
            weight = where(counts, load(weights, row), 0.0)
            add_sweep_sums(space, (d, k, layout.rank), weight, scale, as_tile(sums))


@spliced
def search_inverse_on_lanes(
    local: Any, layout: LaneLayout, rows: Any, model: Array, problem: Any, results: Any, work: Array
) -> None:
    """Invert the map. The rows of `model` are the fields of a `MapModel`."""
    (targets,), (parameters, alpha, limits) = rows, problem
    tolerances, count, d = Tolerances(*limits), len(targets), layout.dimension or targets.shape[1]
    space = divide_memory(work, d, d, layout)
    for start in range(0, count, LANES):
        row, bend = min(start, count - LANES), spread(0.0)
        take_rows(cells(targets, row * d), d, space.target)
        for i in range(d):
            point, image, softness, bending = model[0, i], model[1, i], model[2, i], model[3, i]
            space.current[i] = spread(point)
            space.step[i] = halley_step(image - space.target[i], softness, bending)
        search = begin_search(bend)
        while any_lane(search.status == RUNNING):
            reach = move_to_trial(space, d, geodesic_fraction(search.length, bend))
            for i in range(d):
                space.point[i] = space.moved[i]
            value, magnitude = local(space, d, parameters)
            product = dot_tiles(space.point, space.target, d)
            cost, scale = pairing_on_lanes(alpha, product), 1.0 / (1.0 + alpha * product)
            decrement = size = rise = spread(0.0)
            if any_lane((search.status == RUNNING) & ~is_last_step(search, tolerances)):
                decrement, size, rise = step_in_space_lanes(space, d, layout.rank, scale)
            trial = Trial(cost - value, abs(cost) + magnitude, decrement, size)
            search, accepted = judge(search, trial, reach, tolerances)
            bend = where(accepted, alpha * rise, bend)
            keep_accepted(space, d, accepted)
        save_tile(Found(*results), row, space.current, space.current, search)
