"""Compiled searches on the SIDE side. Each runs a tile of rows to the end, with `_judge`.

Entries take plain tuples: Numba tells named ones apart by name, which other modules share.
"""

from typing import Any

from .formulas import _SIDE_RANK, _SIDE_SCRATCH, _SIDE_local_lanes
from .lane_algebra import _divide, _dot, _inner, _Space, _step_in_space, _step_on_flat
from .lane_steps import _GROUP, _add_group, _keep, _move, _note_row, _save
from .lanes import _LANES, _add_lanes, _any, _lane_numbers, _load, _skip, _spread
from .newton import _begin, _Found, _fraction, _is_last_step, _judge, _Limits
from .parallel import _entry, _portable
from .primitives import _absolute, _where
from .results import _MISSES_DOMAIN, _RUNNING, Array
from .special import _pairing
from .sweep import _Sums


@_portable
def _SIDE_descend(
    space: _Space,
    rows: tuple[Array, Array, int],
    flat: tuple[Array, Array],
    problem: Any,
) -> tuple[Any, Any]:
    """Project one tile, leaving `space` as at the points found. Return the search, and 1/Π."""
    (targets, hints, row), (frame, pairs), (parameters, alpha) = rows, flat, problem[:2]
    limits = _Limits(*problem[2])
    k, d = frame.shape[0] - 1, frame.shape[1]
    for i in range(d):
        space.target[i] = _load(targets, row, i)
    for a in range(k):
        space.pull[a] = _dot(space.target, frame, a + 1)
        space.current[a], space.step[a] = _spread(0.0), _load(hints, row, a)
    base, bend = _dot(space.target, frame, 0), _spread(0.0)
    search = _begin(bend)
    while True:
        reach = _move(space, k, _fraction(search.length, bend))
        for i in range(d):
            entry = _spread(frame[0, i])
            for a in range(k):
                entry += space.moved[a] * frame[a + 1, i]
            space.point[i] = entry
        value, magnitude = _SIDE_local_lanes(space, d, parameters)
        product = base + _inner(space.moved, space.pull, k)
        cost, scale = _pairing(alpha, product), 1.0 / (1.0 + alpha * product)
        running = search.status == _RUNNING
        decrement = stride = rise = _spread(0.0)
        if _any(running & ~_is_last_step(search, limits)):
            decrement, stride, rise = _step_on_flat(space, frame, pairs, _SIDE_RANK, scale)
        trial = cost - value, _absolute(cost) + magnitude, decrement, stride
        search, accepted = _judge(search, trial, reach, limits)
        bend = _where(accepted, alpha * rise, bend)
        _keep(space, k, accepted)
        if not _any((search.status == _RUNNING) | (running & ~accepted)):
            return search, scale


@_entry
def _SIDE_search_flat(
    rows: tuple[Array, Array], flat: tuple[Array, Array], problem: Any, found: Any, work: Array
) -> None:
    (targets, hints), (count, d), k = rows, rows[0].shape, rows[1].shape[1]
    space = _divide(work, d, k, _SIDE_RANK, _SIDE_SCRATCH)
    for start in range(0, count, _LANES):
        row = min(start, count - _LANES)
        search, _ = _SIDE_descend(space, (targets, hints, row), flat, problem)
        _save(_Found(*found), row, space.current, space.point, search)


@_entry
def _SIDE_sweep(
    rows: tuple[Array, Array, Array],
    flat: tuple[Array, Array],
    problem: Any,
    results: Any,
    work: Array,
) -> None:
    (targets, hints, weights), (count, d), k = rows, rows[0].shape, rows[1].shape[1]
    space = _divide(work, d, k, _SIDE_RANK, _SIDE_SCRATCH)
    notes = _skip(space.rest, (k + _SIDE_RANK + 2) * (k + _SIDE_RANK + 2))
    sums, noted = _Sums(*results), 0
    for start in range(0, count, _LANES):
        row = min(start, count - _LANES)
        search, scale = _SIDE_descend(space, (targets, hints, row), flat, problem)
        # The last tile overlaps the one before it, whose rows must not count twice.
        counts = (_lane_numbers() >= start - row) & ~(search.status == _MISSES_DOMAIN)
        weight = _where(counts, _load(weights, row, 0), 0.0)
        sums.totals[0] += _add_lanes(_where(counts, weight * search.value, 0.0))
        sums.totals[1] += _add_lanes(weight * search.magnitude)
        state = search.status, weight, scale
        _note_row(sums, row, space, _SIDE_RANK, _skip(notes, noted), state)
        noted += 1
        if noted == _GROUP or start + _LANES >= count:
            _add_group(sums, notes, noted)
            noted = 0


@_entry
def _SIDE_search_inverse(
    rows: tuple[Array], first: Array, problem: Any, found: Any, work: Array
) -> None:
    (targets,), (count, d), (parameters, alpha) = rows, rows[0].shape, problem[:2]
    limits = _Limits(*problem[2])
    space = _divide(work, d, d, _SIDE_RANK, _SIDE_SCRATCH)
    for start in range(0, count, _LANES):
        row, bend = min(start, count - _LANES), _spread(0.0)
        for i in range(d):
            space.target[i] = _load(targets, row, i)
            space.current[i], space.step[i] = _spread(first[i]), bend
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
