"""The two sides of a geometry: φ on θ, and ψ on η. Each algorithm is written for one side."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import Array, Arrays, epsilon
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.local import Local
from symgeo.runtime.core.special import log_pairing

# An interior point is sought at distances from 2^-39 to 2^39 from the domain's simple bounds.
_ANCHOR_DISTANCES = [
    sign * 2.0 ** (k * up) for k in range(40) for up in (-1, 1) for sign in (1, -1)
]


class Extended(NamedTuple):
    """The potential on the closure of its domain."""

    value: Array
    magnitude: Array  # The size of the value's terms: its rounding error is a few ε times this.
    place: Array  # 1 inside the domain, 0 on its boundary, and −1 outside.


class Side:
    """A potential with its parameters. Its methods take rows, unless they say otherwise."""

    def __init__(self, formulas: Formulas, is_dual: bool, size: int, settings: Any) -> None:
        self.formulas, self.is_dual, self.size = formulas, is_dual, size
        self.backend, (self.alpha, self.parameters) = formulas.backend, settings
        self.xp, self.kernels = self.backend.xp, getattr(formulas, "dual" if is_dual else "primal")

    @property
    def other(self) -> Side:
        """The conjugate side."""
        kernels = self.formulas.primal if self.is_dual else self.formulas.dual
        settings = self.alpha, self.parameters
        return self.remember(
            "other", lambda: kernels.side(self.formulas, not self.is_dual, self.size, settings)
        )

    def inside(self, rows: Array) -> Array:
        return self.backend.run_kernel(self.kernels.inside, self.parameters, rows)[0]

    def value(self, rows: Array) -> Arrays:
        """The potential, and whether each row is inside the domain."""
        return self.backend.run_kernel(self.kernels.value, self.parameters, rows)

    def extended(self, rows: Array) -> Extended:
        return Extended(*self.backend.run_kernel(self.kernels.extended, self.parameters, rows))

    def map(self, rows: Array) -> Arrays:
        return self.backend.run_kernel(self.kernels.map, self.parameters, rows)

    def image(self, rows: Array) -> Array:
        """The α-Legendre map, of rows that are known to be inside the domain."""
        images, _ = self.map(rows)
        return images

    def divergence(self, p: Array, q: Array) -> Array:
        return self.backend.run_kernel(self.kernels.divergence, self.parameters, p, q)[0]

    def close_divergence(self, p: Array, q: Array) -> Arrays:
        return self.backend.run_kernel(self.kernels.close_divergence, self.parameters, p, q)

    def pairing(self, product: Array) -> Array:
        """c = log(1 + α θ·η)/α, given θ·η."""
        return log_pairing(self.alpha, product) if self.formulas.alpha_sign else product

    def local(self, columns: Array) -> Local:
        """The potential to second order, at points of shape (d, n)."""
        return Local.of_kernel(self.kernels.local(columns, self.parameters))

    def barrier(self, columns: Array) -> Local:
        """The same for the sum of the logarithms of the domain's conditions."""
        return Local.of_kernel(self.kernels.barrier(columns, self.parameters))

    def connection(self, columns: Array, u: Array, v: Array) -> Array:
        """The connection that is not straight in these coordinates, on two vectors (d, n)."""
        (result,) = self.kernels.connection(columns, u, v, self.parameters)
        if not self.kernels.connection_is_lowered:
            return result
        _, metric = self.local(columns).restrict(self.xp.eye(self.size))
        return solve_positive(metric, result)

    @property
    def anchor(self) -> Array:
        """A point inside the domain, shape (d,)."""
        return self.remember("anchor", self._find_anchor)

    def _find_anchor(self) -> Array:
        xp = self.xp
        distances = np.broadcast_to(_ANCHOR_DISTANCES, (self.size, len(_ANCHOR_DISTANCES)))
        (points,) = self.kernels.guess(xp.asarray(distances), self.parameters)
        points = xp.concatenate([0.0 * points[:, :1], points], axis=1)
        near = self.local(points)
        return points[:, xp.argmax(xp.isfinite(near.value + near.diagonal.sum(axis=0)))]

    def stiffening(self, point: Array, lengths: Array | None = None) -> Array:
        """The rate at which each coordinate's own curvature grows with it, relative to itself.

        It is a difference over steps of these lengths, or else over short ones in the metric.
        """
        xp, here = self.xp, self.local(point[:, None]).diagonal[:, 0]
        lengths = epsilon(here) ** 0.45 / xp.sqrt(here) if lengths is None else lengths
        # Moves of alternating sign nearly cancel in the sums that the coordinates share.
        gap = lengths * (-1.0) ** xp.arange(self.size)
        return xp.log(self.local((point + gap)[:, None]).diagonal[:, 0] / here) / gap

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """Compute once. A traced value is not kept, since it could outlive its trace.

        `cached_property` has a lock in Python 3.11, which a forked child may inherit held.
        """
        kept = vars(self).setdefault("_kept", {})
        if name in kept:
            return kept[name]
        value = compute()
        return value if self.backend.is_tracing(value) else kept.setdefault(name, value)


def bind(formulas: Formulas, size: int, parameters: dict[str, Any]) -> Side:
    """The primal side for points of this length, once the parameters have been checked."""
    return formulas.primal.side(formulas, False, size, formulas.settings(size, **parameters))


def bind_side(formulas: Formulas, size: int, parameters: dict[str, Any], dual: bool) -> Side:
    """The same for either side."""
    primal = bind(formulas, size, parameters)
    return primal.other if dual else primal
