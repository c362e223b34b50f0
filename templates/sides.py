"""The two sides of the geometry: φ on θ, and ψ on η. Each function is written for one side."""

from __future__ import annotations

from typing import Any

import numpy as np

from .formulas import _ENTRYWISE, _KERNELS, _RAISES_CONNECTION, _ClosedSide
from .implicit import _ImplicitSide
from .inversion import _search_inverse, _Start, _start
from .local import _Local
from .newton import _Found, _Limits, _solve_positive
from .numpy_backend import _columns, _in_blocks, _remembered, xp
from .pairwise import _pairwise_block
from .projection import _search_flat
from .results import Array
from .special import _epsilon
from .sweep import _Sums, _sweep_block


class _Side:
    """A potential with its parameters. `kernel` and `local` take columns; the rest take rows."""

    def __init__(self, name: str, size: int, parameters: tuple[Array, ...], alpha: Array) -> None:
        self.name, self.size, self.parameters, self.alpha = name, size, parameters, alpha

    @_remembered
    def other(self) -> _Side:
        """The conjugate side."""
        name = "dual" if self.name == "primal" else "primal"
        return _side(name, self.size, self.parameters, self.alpha)

    def kernel(self, name: str, *columns: Array) -> Any:
        """Run one of the generated formulas."""
        return _KERNELS[self.name][name](*columns, self.parameters)

    def local(self, points: Array, name: str = "local") -> _Local:
        """The potential, or the barrier of its domain, to second order."""
        near = _Local(*self.kernel(name, points))
        rank = len(near.weights)
        return near._replace(core=near.core.reshape(rank, rank, points.shape[1]))

    def apply(self, name: str, *rows: Array) -> tuple[Array, ...]:
        """Run a formula on any number of rows."""
        turn = xp.transpose if (self.name, name) in _ENTRYWISE else _columns
        return _in_blocks(lambda *block: [x.T for x in self.kernel(name, *map(turn, block))], *rows)

    @_remembered
    def anchor(self) -> Array:
        """A point inside the domain, shape (d,)."""
        ladder = [sign * 2.0 ** (k * up) for k in range(40) for up in (-1, 1) for sign in (1, -1)]
        sizes = np.broadcast_to(ladder, (self.size, len(ladder)))
        (points,) = self.kernel("guess", xp.asarray(sizes))
        points = xp.concatenate([0.0 * points[:, :1], points], axis=1)
        near = self.local(points)
        return points[:, xp.argmax(xp.isfinite(near.value + near.diagonal.sum(axis=0)))]

    @_remembered
    def start(self) -> _Start:
        """From where the map is inverted."""
        return _start(self)

    def stiffening(self, point: Array, lengths: Array = None) -> Array:
        """The rate at which each coordinate's own curvature grows with it, relative to itself.

        It is a difference over steps of these lengths, or else over short ones in the metric.
        """
        here = self.local(point[:, None]).diagonal[:, 0]
        lengths = _epsilon() ** 0.45 / xp.sqrt(here) if lengths is None else lengths
        # Moves of alternating sign nearly cancel in the sums that the coordinates share.
        gap = lengths * (-1.0) ** xp.arange(self.size)
        return xp.log(self.local((point + gap)[:, None]).diagonal[:, 0] / here) / gap

    def connection(self, points: Array, u: Array, v: Array) -> Array:
        """The connection that is not straight in these coordinates, on two vectors."""
        (result,) = self.kernel("connection", points, u, v)
        if _RAISES_CONNECTION[self.name]:
            return result
        return _solve_positive(self.local(points).restrict(xp.eye(self.size))[1], result)

    def search_flat(self, targets: Array, frame: Array, hints: Array, limits: _Limits) -> _Found:
        """Minimise c(x, target) − φ(x) over x = frame[0] + u @ frame[1:]."""
        return _search_flat(self, targets, frame, hints, limits)

    def search_inverse(self, targets: Array, start: _Start, limits: _Limits) -> _Found:
        """Minimise the same over all x."""
        return _search_inverse(self, targets, start, limits)

    def sweep(
        self, targets: Array, weights: Array, frame: Array, hints: Array, limits: _Limits
    ) -> _Sums:
        """Project rows on a flat, and add up what a step of the flat needs."""
        return _sweep_block(self, targets, weights, frame, hints, limits)

    def pairwise(self, *terms: Array) -> tuple[Array, Array]:
        """The self-dual form of the divergence for all pairs, and which rows have a NaN."""
        return _pairwise_block(self.alpha, *terms)


def _side(name: str, size: int, parameters: tuple[Array, ...], alpha: Array) -> _Side:
    return (_ClosedSide if name in _KERNELS else _ImplicitSide)(name, size, parameters, alpha)
