"""The metric at one point, and what it says of the geometry nearby."""

import numpy as np

from symgeo.runtime.core.arrays import HOST_EPSILON, INF, Array
from symgeo.runtime.core.side import Side

# A difference of log-curvatures below this is as good as a derivative. A step that gives more is
# shortened, and the last two numbers together cover the square root of the range of float64.
_LINEAR_CHANGE, _SHORTENING, _MOST_SHORTENINGS = 1e-2, 1e-4, 40


class Tangent:
    """The metric at a point, as g = S (I + Qᵀ Λ Q) S with S diagonal and Q orthonormal."""

    def __init__(self, side: Side, point: Array) -> None:
        near = side.local(point[:, None])
        diagonal, factors, core = (
            np.asarray(x)[..., 0] for x in (near.diagonal, near.factors, near.core)
        )
        self.gradient, self.scale = (
            np.asarray(near.gradient)[:, 0],
            np.sqrt(np.maximum(diagonal, 1e-280)),
        )
        self.value = float(near.value[0])
        self.exists = bool(np.isfinite(self.value) and np.isfinite(factors / self.scale).all())
        if self.exists:
            q, r = np.linalg.qr((factors / self.scale).T)
            values, vectors = np.linalg.eigh(r @ core @ r.T)
            self.stiffness, self.axes = np.maximum(1.0 + values, 1e-14), (q @ vectors).T

    def stretch(self, vectors: Array, factors: Array) -> Array:
        """Multiply along each of the axes Q."""
        return vectors + (vectors @ self.axes.T * (factors - 1.0)) @ self.axes

    def whiten(self, vectors: Array) -> Array:
        """Vectors in coordinates in which g is the identity."""
        return self.stretch(vectors * self.scale, self.stiffness**0.5)

    def whiten_covectors(self, covectors: Array) -> Array:
        """The same for covectors."""
        return self.stretch(covectors / self.scale, self.stiffness**-0.5)

    def to_orthonormal(self, basis: Array) -> Array:
        """The matrix that takes coordinates in a basis to coordinates in an orthonormal one."""
        return np.transpose(np.linalg.qr(self.whiten(basis).T, mode="r"))

    def colour(self, whitened: Array) -> Array:
        """Undo `whiten`."""
        return self.stretch(whitened, self.stiffness**-0.5) / self.scale


def apex_of(side: Side, point: Array) -> Array | None:
    """The point from which the metric's one soft direction radiates, if there is such a point."""
    here = Tangent(side, point)
    if len(here.axes) > 1 or not here.stiffness[0] < 1.0:
        return None
    wave = np.cos(np.arange(side.size) * 2.0 + 1.0)
    gap = 0.01 * wave / here.scale / np.linalg.norm(wave)
    if not (there := Tangent(side, point + gap)).exists:
        return None
    rays = np.column_stack([here.axes[0], -there.axes[0] / there.scale * here.scale])
    lengths = np.linalg.lstsq(rays, gap * here.scale, rcond=1e-9)[0]
    meet = np.abs(rays @ lengths - gap * here.scale).max() < 1e-9
    return point + lengths[0] * here.axes[0] / here.scale if meet else None


def reach_of(side: Side, point: Array) -> Array:
    """How far each coordinate can move before its curvature changes by a factor of e³."""
    # A step that is short in the metric is short only if divergences are of order 1, and the
    # scale of the data decides that.
    lengths = HOST_EPSILON**0.45 / Tangent(side, point).scale
    lengths = np.maximum(lengths, HOST_EPSILON**0.75 * np.abs(point))
    for _ in range(_MOST_SHORTENINGS):
        rate = np.abs(np.asarray(side.stiffening(point, lengths)))
        if (short := rate * lengths < _LINEAR_CHANGE).all():
            break
        lengths = np.where(short, lengths, _SHORTENING * lengths)
    return np.where(rate > 0.0, 3.0 / rate, INF)
