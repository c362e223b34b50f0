"""Compiled searches on the SIDE side. Each runs a tile of rows to the end, with `_judge`.

Entries take plain tuples: Numba tells named ones apart by name, which other modules share.
"""

from typing import Any

from .formulas import _SIDE_RANK, _SIDE_SCRATCH, _WIDTH, _SIDE_local_lanes
from .inversion import _first_step
from .lane_algebra import _divide, _Flat, _inner, _products, _step_in_space, _step_on_flat
from .lane_memory import _at, _load, _skip, _store, _take, _tiles
from .lane_steps import _add_sums, _check_lanes, _keep, _move, _save
from .lanes import _LANES, _any, _lane_numbers, _spread
from .machine_code import _entry
from .newton import _begin, _Found, _fraction, _is_last_step, _judge, _Limits, _under
from .primitives import _absolute, _where
from .results import _INF, _MISSES_DOMAIN, _RUNNING, Array
from .special import _pairing


@_entry
def _SIDE_search_flat(
    rows: tuple[Array, Array], where: Any, problem: Any, found: Any, work: Array
) -> None:
    """Project rows on a flat. If `sums` is not empty, add to it what a step of the flat needs."""
    (targets, hints), (parameters, alpha), limits = rows, problem[:2], _Limits(*problem[2])
    (count, k), d, zero = hints.shape, _WIDTH or targets.shape[1], _spread(0.0)
    flat, (weights, sums) = _Flat(*where[:3]), where[3:]
    space = _divide(work, d, k, _SIDE_RANK, _SIDE_SCRATCH)
    space.moved[-1] = _spread(1.0)
    for start in range(0, count, _LANES):
        row = min(start, count - _LANES)
        _take(_at(targets, row * d), d, space.target)
        _take(_at(hints, row * k), k, space.step)
        _products(_at(flat.frame, 0), (k + 1, d), space.target, _skip(space.pull, -1), False)
        for a in range(k):
            space.current[a] = zero
        search, ceiling, bend = _begin(zero), _spread(_INF), zero
        if limits.unhinted > -_INF:
            ceiling = _pairing(alpha, space.pull[-1]) - limits.unhinted
        while True:
            reach = _move(space, k, _fraction(search.length, bend))
            _products(_at(flat.columns, 0), (d, k + 1), _skip(space.moved, -1), space.point, False)
            value, magnitude = _SIDE_local_lanes(space, d, parameters)
            product = space.pull[-1] + _inner(space.moved, space.pull, k)
            cost, scale = _pairing(alpha, product), 1.0 / (1.0 + alpha * product)
            running = search.status == _RUNNING
            decrement = stride = rise = zero
            if limits.checked or _any(running & ~_is_last_step(search, limits)):
                decrement, stride, rise = _step_on_flat(space, flat, d, _SIDE_RANK, scale)
            magnitude += _absolute(cost)
            trial = _under(ceiling, search, cost - value, magnitude), magnitude, decrement, stride
            search, accepted = _judge(search, trial, reach, limits)
            bend = _where(accepted, alpha * rise, bend)
            _keep(space, k, accepted)
            # A row that ended on a rejected trial needs one more round, to restore its point.
            if not _any((search.status == _RUNNING) | (running & ~accepted)):
                break
        _save(_Found(*found), row, space.current, space.point, search)
        if limits.checked:
            status = _check_lanes(space, (d, k, _SIDE_RANK), scale, search.status, decrement)
            _store(_Found(*found).status, row, status)
        if len(sums):
            # The last tile overlaps the one before it, whose rows must not count twice.
            counts = (_lane_numbers() >= start - row) & ~(search.status == _MISSES_DOMAIN)
            weight = _where(counts, _load(weights, row), 0.0)
            _add_sums(space, (d, k, _SIDE_RANK), weight, scale, _tiles(sums))


@_entry
def _SIDE_search_inverse(
    rows: tuple[Array], model: Array, problem: Any, found: Any, work: Array
) -> None:
    """Invert the map. The rows of `model` are those of a `_Start`."""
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
