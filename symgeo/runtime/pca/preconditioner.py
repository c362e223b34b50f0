"""An estimate of the inverse Hessian of the loss in the frame, and a trust region for its steps.

If the metric were diagonal and the rows were held still, each column of the frame would be a
problem of its own, with a Hessian of size k + 1 that a pass adds up. Their inverses are the main
part. The rest of the metric has low rank, and an eigenvalue λ along each of a few axes. Along a
stiff axis, where λ > 1, the step is divided by λ. Along a soft one, 1/λ − 1 more steps are added,
or the same is done through w if the axis points to a cone's vertex.
"""

from functools import cache

import numpy as np

from symgeo.runtime.core.arrays import INF, Array
from symgeo.runtime.pca.sweep import SweepResult
from symgeo.runtime.pca.tangent import Tangent

# A ridge is the first share of its own entry, and the second of its column's whole curvature.
_OWN_RIDGE, _COLUMN_RIDGE = 1e-11, 1e-20
_LEAST_HESSIAN, _LEAST_RIDGE = 1e-200, 1e-300  # These keep an underflow from dividing by zero.


class Preconditioner:
    """Its vectors are changes of the homogeneous frame, of shape (k + 1, 1 + d)."""

    def __init__(
        self, tangent: Tangent, ray: Array | None, radii: Array, sums: SweepResult, unit: float
    ) -> None:
        """`ray` leads from the vertex, if there is one, to the origin."""
        self._tangent, self._ray, self._radii, self._moments = tangent, ray, radii, sums.moments
        self._damping = np.maximum(tangent.eigenvalues, 1.0) ** -0.5
        self._softness = np.maximum(1.0 / tangent.eigenvalues - 1.0, 0.0)
        ray_squared = INF if ray is None else np.sum((ray * tangent.scale) ** 2)
        self._radial = self._softness[0] / ray_squared
        gradient, hessians = sums.gradient, sums.curvature[_triangle_places(len(sums.gradient))]
        inverses = _inverse(np.dstack([hessians, sums.moments]), unit)
        inverses, self._inverse_moments = inverses[..., :-1], inverses[..., -1]
        # Where a curvature has all but underflowed, Newton's step for that column is far too long.
        decrements = (gradient * np.einsum("abj,bj->aj", inverses, gradient)).sum(axis=0)
        lengths = np.sqrt(decrements / (hessians[0, 0] + _LEAST_HESSIAN))
        self._inverses = inverses / np.fmax(lengths / self._radii, 1.0)

    def solve(self, covector: Array) -> Array:
        """Half of the damping comes before the inverses and half after, for symmetry."""
        tangent, scaled = self._tangent, covector[:, 1:] / self._tangent.scale
        damped = tangent.stretch(scaled, self._damping) * tangent.scale
        step = np.einsum("abj,bj->aj", self._inverses, damped) * tangent.scale
        step = tangent.stretch(step, self._damping)
        if self._ray is None:
            along_axes = scaled @ tangent.axes.T * self._softness
            step += self._inverse_moments @ along_axes @ tangent.axes
        radial = self._radial * self._inverse_moments @ covector[:, 0]
        return np.column_stack([radial, step / tangent.scale])

    def clipped(self, step: Array, trust: float) -> Array | None:
        """The step, with no column's root-mean-square move past `trust` radii. None if none is."""
        moves = step[:, 1:] if self._ray is None else step[:, 1:] - step[:, :1] * self._ray
        lengths = np.sqrt((moves * (self._moments @ moves)).sum(axis=0) / self._moments[0, 0])
        if not (excess := np.fmax(lengths / (trust * self._radii), 1.0)).max() > 1.0:
            return None
        return np.column_stack([step[:, 0], step[:, 1:] - moves * (1.0 - 1.0 / excess)])


@cache
def _triangle_places(size: int) -> Array:
    """Where each entry of a symmetric matrix is, in the list of its upper triangle."""
    pairs, places = np.triu_indices(size), np.zeros((size, size), int)
    places[pairs] = places[pairs[::-1]] = np.arange(len(pairs[0]))
    return places


def _inverse(blocks: Array, unit: float) -> Array:
    """Invert positive blocks (m, m, d) in place, by Gauss-Jordan elimination.

    An unused component would make one singular, so there is a ridge. A squared coordinate is of
    the size of a divergence, `unit`.
    """
    diagonal = np.einsum("aaj->aj", blocks)
    shared = min(unit, 1.0) * (_COLUMN_RIDGE * diagonal[0] + _LEAST_HESSIAN)
    ridge = _OWN_RIDGE * diagonal + shared + _LEAST_RIDGE
    diagonal += ridge
    for a, least in enumerate(ridge):
        pivot, column = 1.0 / np.maximum(blocks[a, a], least), blocks[a].copy()
        scaled = column * pivot
        blocks -= column[:, None] * scaled
        blocks[a] = blocks[:, a] = scaled
        blocks[a, a] = -pivot
    return -blocks
