"""The metric at one point, and what it says of the geometry nearby.

The metric is a diagonal S² plus a term of low rank, so g = S (I + Qᵀ (Λ − I) Q) S, where the few
rows of Q, the axes, are orthonormal. A power of the middle factor then costs O(d) for each axis.
"""

import numpy as np

from symgeo.runtime.core.arrays import HOST_EPSILON, INF, Array
from symgeo.runtime.core.side import Side

# A difference of log-curvatures below this is as good as a derivative. A step that gives more is
# shortened, and the last two numbers together cover the square root of the range of float64.
_LINEAR_CHANGE, _SHORTENING, _MOST_SHORTENINGS = 1e-2, 1e-4, 40
# A difference quotient takes a step of about √ε in the metric, yet thousands of roundings long.
_METRIC_STEP, _RELATIVE_STEP = HOST_EPSILON**0.45, HOST_EPSILON**0.75
_TRUSTED_LOG_CHANGE = 3.0  # A quadratic model is of no use once its curvature is out by e³.
_LEAST_DIAGONAL, _LEAST_EIGENVALUE = 1e-280, 1e-14  # Below these lie underflow and rounding.
# Axes are compared at points this far apart in the metric. They are parallel, or meet, within this.
_VERTEX_PROBE, _VERTEX_TOLERANCE = 0.01, 1e-9


class Tangent:
    """S is `scale`, Q is `axes` and Λ is `eigenvalues`. `exists` is false outside the domain."""

    def __init__(self, side: Side, point: Array) -> None:
        near = side.local(point[:, None])
        diagonal, factors, core = (
            np.asarray(x)[..., 0] for x in (near.diagonal, near.factors, near.core)
        )
        self.value, self.gradient = float(near.value[0]), np.asarray(near.gradient)[:, 0]
        self.scale = np.sqrt(np.maximum(diagonal, _LEAST_DIAGONAL))
        self.exists = bool(np.isfinite(self.value) and np.isfinite(factors / self.scale).all())
        if self.exists:
            q, r = np.linalg.qr((factors / self.scale).T)
            values, vectors = np.linalg.eigh(r @ core @ r.T)
            self.eigenvalues = np.maximum(1.0 + values, _LEAST_EIGENVALUE)
            self.axes = (q @ vectors).T

    def stretch(self, vectors: Array, factors: Array) -> Array:
        """Multiply along each of the axes Q."""
        return vectors + (vectors @ self.axes.T * (factors - 1.0)) @ self.axes

    def whiten(self, vectors: Array) -> Array:
        """Vectors in coordinates in which g is the identity."""
        return self.stretch(vectors * self.scale, self.eigenvalues**0.5)

    def whiten_covectors(self, covectors: Array) -> Array:
        """The same for covectors."""
        return self.stretch(covectors / self.scale, self.eigenvalues**-0.5)

    def to_orthonormal(self, basis: Array) -> Array:
        """The matrix that takes coordinates in a basis to coordinates in an orthonormal one."""
        return np.transpose(np.linalg.qr(self.whiten(basis).T, mode="r"))

    def unwhiten(self, whitened: Array) -> Array:
        return self.stretch(whitened, self.eigenvalues**-0.5) / self.scale


def cone_vertex(side: Side, point: Array) -> Array | None:
    """Where the metric's one soft axis meets that of a nearby point, if it does."""
    here = Tangent(side, point)
    if len(here.axes) > 1 or not here.eigenvalues[0] < 1.0:
        return None
    generic = np.cos(np.arange(side.size) * 2.0 + 1.0)  # A direction with no symmetry.
    gap = _VERTEX_PROBE * generic / here.scale / np.linalg.norm(generic)
    if not (there := Tangent(side, point + gap)).exists:
        return None
    rays = np.column_stack([here.axes[0], -there.axes[0] / there.scale * here.scale])
    lengths = np.linalg.lstsq(rays, gap * here.scale, rcond=_VERTEX_TOLERANCE)[0]
    meet = np.abs(rays @ lengths - gap * here.scale).max() < _VERTEX_TOLERANCE
    return point + lengths[0] * here.axes[0] / here.scale if meet else None


def trust_radii(side: Side, point: Array) -> Array:
    """How far each coordinate can move before its curvature changes too much to be trusted."""
    # A step that is short in the metric is short only if divergences are of order 1, and the
    # scale of the data decides that.
    lengths = _METRIC_STEP / Tangent(side, point).scale
    lengths = np.maximum(lengths, _RELATIVE_STEP * np.abs(point))
    for _ in range(_MOST_SHORTENINGS):
        rate = np.abs(np.asarray(side.stiffening(point, lengths)))
        if (short := rate * lengths < _LINEAR_CHANGE).all():
            break
        lengths = np.where(short, lengths, _SHORTENING * lengths)
    return np.where(rate > 0.0, _TRUSTED_LOG_CHANGE / rate, INF)
