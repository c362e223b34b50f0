"""One pass over a block of rows: project each on a flat, and add up how the flat should move."""

from typing import NamedTuple

import numpy as np

from .newton import _Found, _Limits
from .numpy_backend import _columns, _staged, xp
from .projection import _search_flat
from .results import _MISSES_DOMAIN, Array
from .sides import _Side


class _Sums(NamedTuple):
    """With z = (1, u) for each row. A row with no finite value adds nothing."""

    coordinates: Array  # (n, k)
    status: Array  # (n,)
    totals: Array  # the weighted value, and its magnitude
    gradient: Array  # (k + 1, d): Σ z (y/Π − Dφ)ᵀ
    curvature: Array  # (pairs a <= b, d): Σ z_a z_b times the diagonal part of the metric


def _totals(found: _Found, weights: Array) -> Array:
    value = xp.where(found.status == _MISSES_DOMAIN, 0.0, found.value)
    return xp.array([(weights * value).sum(), (weights * found.magnitude).sum()])


@_staged
def _sweep_block(
    side: _Side, targets: Array, weights: Array, frame: Array, hints: Array, limits: _Limits
) -> _Sums:
    found = _search_flat(side, targets, frame, hints, limits)
    points, columns = found.points.T, _columns(targets)
    near, reached = side.local(points), found.status != _MISSES_DOMAIN
    residual = columns / (1.0 + side.alpha * (points * columns).sum(axis=0)) - near.gradient
    z = xp.vstack([xp.ones(len(targets)), found.coordinates.T])
    first, second = np.triu_indices(len(frame))
    products = weights * z[first] * z[second]
    return _Sums(
        found.coordinates,
        found.status,
        _totals(found, weights),
        products[: len(frame)] @ xp.where(reached, residual, 0.0).T,
        products @ xp.where(reached, near.diagonal, 0.0).T,
    )
