"""Compiled searches on the SIDE side. Each runs a tile of rows to the end, with `_judge`.

Entries take plain tuples: Numba tells named ones apart by name, which other modules share.
"""

from typing import Any

from .formulas import _SIDE_RANK, _SIDE_SCRATCH, _WIDTH, _SIDE_local_lanes
from .inversion import _first_step
from .lane_algebra import _divide, _Flat, _inner, _products, _Space, _step_in_space, _step_on_flat
from .lane_memory import _at, _load, _put, _skip, _store, _take, _tiles
from .lane_steps import _add_sums, _keep, _move, _save
from .lanes import _LANES, _add_lanes, _any, _lane_numbers, _spread
from .newton import _begin, _Found, _fraction, _is_last_step, _judge, _Limits, _under
from .parallel import _entry, _portable
from .primitives import _absolute, _where
from .results import _INF, _MISSES_DOMAIN, _RUNNING, Array
from .special import _pairing


@_portable
def _SIDE_descend(
    space: _Space, rows: tuple[Array, Array, int], flat: _Flat, problem: Any
) -> tuple[Any, Any]:
    """Project one tile, leaving `space` as at the points found. Return the search, and 1/Π."""
    (targets, hints, row), (parameters, alpha), limits = rows, problem[:2], _Limits(*problem[2])
    k, d, bend = hints.shape[1], _WIDTH or targets.shape[1], _spread(0.0)
    _take(_at(targets, row * d), d, space.target)
    _take(_at(hints, row * k), k, space.step)
    _products(_at(flat.frame, 0), (k + 1, d), space.target, _skip(space.pull, -1), False)
    space.moved[-1] = _spread(1.0)
    for a in range(k):
        space.current[a] = bend
    search, ceiling = _begin(bend), _spread(_INF)
    if limits.unhinted > -_INF:
        ceiling = _pairing(alpha, space.pull[-1]) - limits.unhinted
    while True:
        reach = _move(space, k, _fraction(search.length, bend))
        _products(_at(flat.columns, 0), (d, k + 1), _skip(space.moved, -1), space.point, False)
        value, magnitude = _SIDE_local_lanes(space, d, parameters)
        product = space.pull[-1] + _inner(space.moved, space.pull, k)
        cost, scale = _pairing(alpha, product), 1.0 / (1.0 + alpha * product)
        running = search.status == _RUNNING
        decrement = stride = rise = _spread(0.0)
        if _any(running & ~_is_last_step(search, limits)):
            decrement, stride, rise = _step_on_flat(space, flat, d, _SIDE_RANK, scale)
        magnitude += _absolute(cost)
        trial = _under(ceiling, search, cost - value, magnitude), magnitude, decrement, stride
        search, accepted = _judge(search, trial, reach, limits)
        bend = _where(accepted, alpha * rise, bend)
        _keep(space, k, accepted)
        if not _any((search.status == _RUNNING) | (running & ~accepted)):
            return search, scale


@_entry
def _SIDE_search_flat(
    rows: tuple[Array, Array], flat: Any, problem: Any, found: Any, work: Array
) -> None:
    (targets, hints), (count, k) = rows, rows[1].shape
    space = _divide(work, _WIDTH or targets.shape[1], k, _SIDE_RANK, _SIDE_SCRATCH)
    for start in range(0, count, _LANES):
        row = min(start, count - _LANES)
        search, _ = _SIDE_descend(space, (targets, hints, row), _Flat(*flat), problem)
        _save(_Found(*found), row, space.current, space.point, search)


@_entry
def _SIDE_sweep(
    rows: tuple[Array, Array, Array], flat: Any, problem: Any, results: Any, work: Array
) -> None:
    (targets, hints, weights), (count, k) = rows, rows[1].shape
    (coordinates, status, totals, sums), d = results, _WIDTH or targets.shape[1]
    space = _divide(work, d, k, _SIDE_RANK, _SIDE_SCRATCH)
    for start in range(0, count, _LANES):
        row = min(start, count - _LANES)
        search, scale = _SIDE_descend(space, (targets, hints, row), _Flat(*flat), problem)
        # The last tile overlaps the one before it, whose rows must not count twice.
        counts = (_lane_numbers() >= start - row) & ~(search.status == _MISSES_DOMAIN)
        weight = _where(counts, _load(weights, row), 0.0)
        totals[0] += _add_lanes(_where(counts, weight * search.value, 0.0))
        totals[1] += _add_lanes(weight * search.magnitude)
        _store(status, row, search.status)
        _put(_at(coordinates, row * k), k, space.current)
        _add_sums(space, (d, k, _SIDE_RANK), weight, scale, _tiles(sums))


@_entry
def _SIDE_search_inverse(
    rows: tuple[Array], model: Array, problem: Any, found: Any, work: Array
) -> None:
    (targets,), (parameters, alpha), limits = rows, problem[:2], _Limits(*problem[2])
    count, d = len(targets), _WIDTH or targets.shape[1]
    space = _divide(work, d, d, _SIDE_RANK, _SIDE_SCRATCH)
    for start in range(0, count, _LANES):
        row, bend = min(start, count - _LANES), _spread(0.0)
        _take(_at(targets, row * d), d, space.target)
        for i in range(d):
            space.current[i] = _spread(model[0, i])
            space.step[i] = _first_step(model[1, i] - space.target[i], model[2, i], model[3, i])
        search = _begin(bend)
        while _any(search.status == _RUNNING):
            reach = _move(space, d, _fraction(search.length, bend))
            for i in range(d):
                space.point[i] = space.moved[i]
            value, magnitude = _SIDE_local_lanes(space, d, parameters)
            product = _inner(space.point, space.target, d)
            cost, scale = _pairing(alpha, product), 1.0 / (1.0 + alpha * product)
            decrement = stride = rise = _spread(0.0)
            if _any((search.status == _RUNNING) & ~_is_last_step(search, limits)):
                decrement, stride, rise = _step_in_space(space, d, _SIDE_RANK, scale)
            trial = cost - value, _absolute(cost) + magnitude, decrement, stride
            search, accepted = _judge(search, trial, reach, limits)
            bend = _where(accepted, alpha * rise, bend)
            _keep(space, d, accepted)
        _save(_Found(*found), row, space.current, space.current, search)
