"""A side whose heavy work is compiled, each part on first use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .formulas import _COMPILED, _RANK
from .inversion import _Start
from .lane_algebra import _room
from .lane_pairs import _PANEL, _all_pairs
from .lanes import _LANES
from .newton import _Found, _Limits
from .numpy_backend import _remembered
from .parallel import _BLOCK_ENTRIES, _each, _threads
from .results import Array
from .sides import _Side
from .sweep import _Sums, _totals


def _frozen(array: Array) -> Array:
    """A read-only, C-ordered view, so that each function is compiled for one signature."""
    view = np.ascontiguousarray(array, np.float64).view()
    view.flags.writeable = False
    return view


def _filled(rows: Array) -> Array:
    """At least one tile of rows."""
    return _frozen(rows if len(rows) >= _LANES else np.resize(rows, (_LANES, *rows.shape[1:])))


def _work(values: int) -> Array:
    """Room for a tile, at an aligned address."""
    memory = np.empty((values + 1) * _LANES)
    return memory[-memory.ctypes.data // 8 % _LANES :][: values * _LANES]


def _share(count: int, entries: int, run: Callable[[slice], None]) -> None:
    """Divide rows among threads, if there is enough work."""
    pieces = min(count // _LANES, count * entries // _BLOCK_ENTRIES, 4 * _threads())
    edges = np.linspace(0, count, max(pieces, 1) + 1).astype(int) if pieces > 1 else (0, count)
    _each(run, map(slice, edges[:-1], edges[1:]))


class _CompiledSide(_Side):
    def apply(self, name: str, *rows: Array) -> tuple[Array, ...]:
        """Run a formula on any number of rows."""
        function, kinds, slots = _COMPILED[self.name, name]
        count, parameters = len(rows[0]), self._table
        padded = max(count, _LANES)
        shapes = {"s": (padded,), "t": (padded,), "v": (padded, self.size)}
        results = [np.empty(shapes[kind], bool if kind == "t" else float) for kind in kinds]

        def run(block: slice) -> None:
            inputs, outputs = (_filled(array[block]) for array in rows), (r[block] for r in results)
            function(*inputs, *outputs, parameters, _work(slots * self.size))

        _share(padded, self.size, run)
        return tuple(result[:count] for result in results)

    def search_flat(self, targets: Array, frame: Array, hints: Array, limits: _Limits) -> _Found:
        """Minimise c(x, target) − φ(x) over x = frame[0] + u @ frame[1:]."""
        where, widths = (*self._flat(frame), np.empty(0), np.empty(0)), (len(frame) - 1, self.size)
        return self._search("search_flat", (targets, hints), where, widths, limits)

    def search_inverse(self, targets: Array, start: _Start, limits: _Limits) -> _Found:
        """Minimise the same over all x."""
        model, widths = _frozen(np.array(start)), (self.size, self.size)
        return self._search("search_inverse", (targets,), model, widths, limits)

    def sweep(
        self, targets: Array, weights: Array, frame: Array, hints: Array, limits: _Limits
    ) -> _Sums:
        """Project rows on a flat, and add up what a step of the flat needs."""
        k = len(frame) - 1
        height = (k + 1) + (k + 1) * (k + 2) // 2 + 6  # `_products` overwrites 3 after each part.
        sums = _work(-(-self.size // _LANES) * height)
        sums[:] = 0.0
        # Rows that only fill a tile have no weight.
        padded = np.concatenate([weights, np.zeros(_LANES)])
        where = *self._flat(frame), padded, sums
        found = self._search(
            "search_flat", (targets, hints), where, (k, 0), limits, on_threads=False
        )
        table = sums.reshape(-1, height, _LANES).swapaxes(0, 1).reshape(height, -1)[:, : self.size]
        return _Sums(
            found.coordinates,
            found.status,
            _totals(found, weights),
            table[: k + 1],
            table[k + 4 : -3],
        )

    def pairwise(self, *terms: Array) -> tuple[Array, Array]:
        """The self-dual form of the divergence for all pairs, and which rows have a NaN."""
        p, p_terms, eta, q_terms = map(_frozen, terms)
        if eta.shape[1] < _LANES:
            return super().pairwise(*terms)
        result, cancels = np.empty((len(p), eta.shape[1])), np.zeros(len(p), bool)

        def run(block: slice) -> None:
            work = _work(4 + _PANEL * (self.size + 3))
            _all_pairs(
                self.alpha,
                p[block],
                p_terms[block],
                eta,
                q_terms,
                result[block],
                cancels[block],
                work,
            )

        _share(len(p), eta.shape[1], run)
        return result, cancels

    def _search(
        self,
        name: str,
        rows: Any,
        where: Any,
        widths: tuple[int, int],
        limits: _Limits,
        on_threads: bool = True,
    ) -> _Found:
        """`widths` has the number of unknowns, and of the coordinates to keep of each point."""
        function, _, slots = _COMPILED[self.name, name]
        problem = self._table, float(self.alpha), tuple(map(float, limits))
        count, padded = len(rows[0]), max(len(rows[0]), _LANES)
        found = [np.empty(shape) for shape in (*((padded, w) for w in widths), *[padded] * 4)]
        room = _room(self.size, widths[0], _RANK[self.name], slots, name == "search_flat")

        def run(block: slice) -> None:
            inputs = tuple(_filled(array[block]) for array in rows)
            function(inputs, where, problem, tuple(a[block] for a in found), _work(room))

        _share(padded, 8 * self.size * on_threads, run)
        return _Found(*(array[:count] for array in found))

    @_remembered
    def _table(self) -> Array:
        """The parameters, one to a row."""
        table = np.empty((len(self.parameters), self.size))
        for row, value in zip(table, self.parameters):
            row[:] = value.ravel()
        return table

    @staticmethod
    def _flat(frame: Array) -> tuple[Array, ...]:
        products = [frame[a] * frame[a:] for a in range(1, len(frame))]
        return tuple(map(_frozen, (frame, frame.T, np.concatenate([frame[:0], *products]))))
