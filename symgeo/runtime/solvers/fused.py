"""The loops that a back end may fuse and compile. Each has a twin on arrays that defines it."""

from typing import NamedTuple, Protocol

from symgeo.runtime.core.arrays import Array, Arrays, namespace, where
from symgeo.runtime.core.results import MISSES_DOMAIN
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.newton import Found, Tolerances


class MapModel(NamedTuple):
    """A point inside the domain, and a model of the map near it, for each coordinate alone."""

    point: Array
    image: Array
    softness: Array  # −dθ/dη
    bend: Array  # Half the rate at which the softness grows.


class SweepSums(NamedTuple):
    """With z = (1, u) for each row. A row with no finite value adds nothing."""

    coordinates: Array  # (n, k)
    status: Array  # (n,)
    totals: Array  # the weighted value, and its magnitude
    gradient: Array  # (k + 1, d): Σ z (y/Π − Dφ)ᵀ
    curvature: Array  # (pairs a <= b, d): Σ z_a z_b times the diagonal part of the metric


class FusedLoops(Protocol):
    def search_flat(
        self, targets: Array, frame: Array, warm_starts: Array, tolerances: Tolerances
    ) -> Found:
        """As `solvers.flat.search_flat`."""

    def search_inverse(self, targets: Array, model: MapModel, tolerances: Tolerances) -> Found:
        """As `solvers.inversion.search_inverse`."""

    def sweep(
        self,
        targets: Array,
        weights: Array,
        frame: Array,
        warm_starts: Array,
        tolerances: Tolerances,
    ) -> SweepSums:
        """As `pca.sweep.sweep_rows`."""

    def all_pairs(self, p: Array, p_terms: Array, eta: Array, q_terms: Array) -> Arrays | None:
        """As `api.pairwise.all_pairs`, or None if there are too few pairs."""


def fused_loops(side: Side) -> FusedLoops | None:
    make = side.kernels.fused_loops
    return None if make is None else side.remember("fused_loops", lambda: make(side))


def weighted_totals(found: Found, weights: Array) -> Array:
    """The field `totals` of `SweepSums`."""
    value = where(found.status == MISSES_DOMAIN, 0.0, found.value)
    return namespace(value).array([(weights * value).sum(), (weights * found.magnitude).sum()])
