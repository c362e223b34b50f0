"""Calling compiled loops: their working memory, their results, and their share of the threads."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from symgeo.runtime.backends.on_numba.algebra import OVERRUN, LaneLayout, room_for_search
from symgeo.runtime.backends.on_numba.lanes import LANES
from symgeo.runtime.backends.on_numba.machine_code import CAN_COMPILE
from symgeo.runtime.backends.on_numba.pairs import all_pairs_on_lanes, room_for_pairs
from symgeo.runtime.backends.on_numba.threads import THREAD_ENTRIES, on_threads, thread_count
from symgeo.runtime.backends.on_numpy import NumpyBackend
from symgeo.runtime.core.arrays import Array, Arrays
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.fused import MapModel, SweepSums, weighted_totals
from symgeo.runtime.solvers.newton import Found, Tolerances

_PIECES_FOR_A_THREAD = 4  # Pieces differ in cost, and several for each thread even that out.
_PASSES_IN_A_SEARCH = 8  # About how often a search goes over a row.


class LaneKernel(NamedTuple):
    """A generated formula, for arrays and for lanes."""

    on_arrays: Callable[..., Arrays]
    on_lanes: Callable[..., None]
    results: str  # A letter for each: s for a scalar, t for a test, and v for a vector.
    tiles: int  # It works in this many times d lane values.


class NumbaBackend(NumpyBackend):
    """Each loop is compiled on first use."""

    block_entries = THREAD_ENTRIES

    def run_kernel(self, kernel: Any, parameters: Arrays, *rows: Array) -> Arrays:
        if not CAN_COMPILE:
            return super().run_kernel(kernel.on_arrays, parameters, *rows)
        (count, size), padded = rows[0].shape, max(len(rows[0]), LANES)
        table = _parameter_table(parameters, size)
        results = [
            np.empty((padded, size) if kind == "v" else padded, bool if kind == "t" else float)
            for kind in kernel.results
        ]

        def run(block: slice) -> None:
            inputs, outputs = (_whole_tile(x[block]) for x in rows), (x[block] for x in results)
            kernel.on_lanes(*inputs, *outputs, table, _aligned(kernel.tiles * size))

        _in_pieces(padded, size, run)
        return tuple(result[:count] for result in results)

    def each(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return on_threads(function, items)


class LaneLoops:
    """The `FusedLoops` of one side, given its compiled searches."""

    def __init__(self, side: Side, layout: LaneLayout, on_flat: Any, in_space: Any) -> None:
        self._side, self._layout = side, layout
        self._on_flat, self._in_space = on_flat, in_space
        self._table = _parameter_table(side.parameters, side.size)

    def search_flat(
        self, targets: Array, frame: Array, warm_starts: Array, tolerances: Tolerances
    ) -> Found:
        where = _flat_tables(frame), np.empty(0), np.empty(0)
        return self._search((targets, warm_starts), where, tolerances, len(frame) - 1, alone=False)

    def search_inverse(self, targets: Array, model: MapModel, tolerances: Tolerances) -> Found:
        return self._search((targets,), _read_only(np.array(model)), tolerances, None, alone=False)

    def sweep(
        self,
        targets: Array,
        weights: Array,
        frame: Array,
        warm_starts: Array,
        tolerances: Tolerances,
    ) -> SweepSums:
        size, vectors = self._side.size, len(frame)
        pairs = vectors * (vectors + 1) // 2
        height = vectors + pairs + 2 * OVERRUN
        sums = _aligned(-(-size // LANES) * height)
        sums[:] = 0.0
        padded = np.concatenate([weights, np.zeros(LANES)])  # Rows that fill a tile have no weight.
        where = _flat_tables(frame), padded, sums
        found = self._search((targets, warm_starts), where, tolerances, vectors - 1, alone=True)
        table = sums.reshape(-1, height, LANES).swapaxes(0, 1).reshape(height, -1)[:, :size]
        gradient, curvature = table[:vectors], table[vectors + OVERRUN : -OVERRUN]
        return SweepSums(
            found.coordinates, found.status, weighted_totals(found, weights), gradient, curvature
        )

    def all_pairs(self, p: Array, p_terms: Array, eta: Array, q_terms: Array) -> Arrays | None:
        if eta.shape[1] < LANES:
            return None
        p, p_terms, eta, q_terms = map(_read_only, (p, p_terms, eta, q_terms))
        result, cancels = np.empty((len(p), eta.shape[1])), np.zeros(len(p), bool)

        def run(block: slice) -> None:
            alpha, work = float(self._side.alpha), _aligned(room_for_pairs(self._side.size))
            all_pairs_on_lanes(
                alpha, p[block], p_terms[block], eta, q_terms, result[block], cancels[block], work
            )

        _in_pieces(len(p), eta.shape[1], run)
        return result, cancels

    def _search(
        self, rows: Arrays, where: Any, tolerances: Tolerances, k: int | None, alone: bool
    ) -> Found:
        """Search on a flat of dimension k, or else in all of space.

        A search that runs `alone` is one block of a fit: it needs no threads, and keeps no points.
        """
        size, count, padded = self._side.size, len(rows[0]), max(len(rows[0]), LANES)
        search, unknowns = (self._in_space, size) if k is None else (self._on_flat, k)
        problem = self._table, float(self._side.alpha), tuple(map(float, tolerances))
        found = Found(
            np.empty((padded, unknowns)),
            np.empty((padded, 0 if alone else size)),
            *np.empty((4, padded)),
        )
        room = room_for_search(size, unknowns, self._layout, on_flat=k is not None)

        def run(block: slice) -> None:
            inputs = tuple(_whole_tile(array[block]) for array in rows)
            search(inputs, where, problem, tuple(array[block] for array in found), _aligned(room))

        _in_pieces(padded, 0 if alone else _PASSES_IN_A_SEARCH * size, run)
        return Found(*(array[:count] for array in found))


def lane_loops(layout: LaneLayout, on_flat: Any, in_space: Any = None) -> Any:
    """What `Kernels.fused_loops` holds."""
    return (lambda side: LaneLoops(side, layout, on_flat, in_space)) if CAN_COMPILE else None


def _parameter_table(parameters: Arrays, size: int) -> Array:
    """The parameters, one to a row."""
    table = np.empty((len(parameters), size))
    for row, value in zip(table, parameters):
        row[:] = value.ravel()
    return table


def _flat_tables(frame: Array) -> Arrays:
    """The fields of a `FlatTables`."""
    products = [frame[a] * frame[a:] for a in range(1, len(frame))]
    return tuple(map(_read_only, (frame, frame.T, np.concatenate([frame[:0], *products]))))


def _read_only(array: Array) -> Array:
    """A read-only, C-ordered view, so that each function is compiled for one signature."""
    view = np.ascontiguousarray(array, np.float64).view()
    view.flags.writeable = False
    return view


def _whole_tile(rows: Array) -> Array:
    """At least one tile of rows."""
    return _read_only(rows if len(rows) >= LANES else np.resize(rows, (LANES, *rows.shape[1:])))


def _aligned(values: int) -> Array:
    """Room for this many lane values, at an aligned address."""
    memory = np.empty((values + 1) * LANES)
    return memory[-memory.ctypes.data // memory.itemsize % LANES :][: values * LANES]


def _in_pieces(count: int, entries: int, run: Callable[[slice], None]) -> None:
    """Divide rows of this many entries among threads, if there is enough work."""
    most = _PIECES_FOR_A_THREAD * thread_count()
    pieces = min(count // LANES, count * entries // THREAD_ENTRIES, most)
    edges = np.linspace(0, count, pieces + 1).astype(int) if pieces > 1 else (0, count)
    on_threads(run, map(slice, edges[:-1], edges[1:]))
