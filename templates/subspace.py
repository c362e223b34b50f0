"""The loss of PCA as a function of the flat alone, each row being projected on it.

The preconditioner is Newton's step for each coordinate with the rows held still. The low-rank
part of the metric makes a few directions much softer or stiffer than that, and is corrected for.
"""

import numpy as np

from .descent import _Level
from .newton import _limits
from .results import _INF, Array
from .rows import Rows, _add_up, _run
from .sides import _Side
from .special import _epsilon


class _Tangent:
    """The metric at a point, as g = S (I + Qᵀ Λ Q) S with S diagonal and Q orthonormal."""

    def __init__(self, side: _Side, point: Array) -> None:
        near = side.local(point[:, None])
        diagonal, factors, core = (np.asarray(x)[..., 0] for x in (near.diagonal, near.factors, near.core))
        self.gradient, self.scale = np.asarray(near.gradient)[:, 0], np.sqrt(diagonal)
        self.exists = bool(np.isfinite(near.value[0]) and np.isfinite(factors / self.scale).all())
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

    def colour(self, whitened: Array) -> Array:
        """Undo `whiten`."""
        return self.stretch(whitened, self.stiffness**-0.5) / self.scale


class _SubspaceLoss:
    """Takes a frame (origin and basis) in the caller's gauge, and sweeps in a well-placed one."""

    def __init__(self, side: _Side, rows: Rows, weight: float, conjugates: float, k: int) -> None:
        self._side, self._rows, self._weight, self._conjugates = side, rows, weight, conjugates
        self._gauge, self._swept_gauge = np.eye(k + 1), None
        self._pairs = np.triu_indices(k + 1)
        self._best, self._scale = _INF, _INF
        self.stuck = 0

    def regauge(self, gauge: Array) -> Array | None:
        """The affine map from the coordinates that the blocks hold to those in another gauge."""
        return None if self._swept_gauge is None else (self._swept_gauge @ np.linalg.inv(gauge))[:, 1:]

    @property
    def gauge(self) -> Array:
        """Multiplies the caller's frame into one whose origin is amid the fitted points."""
        return self._gauge

    def __call__(self, point: Array, gain: float) -> _Level | None:
        side, gauge = self._side, self._gauge
        frame = gauge @ point
        tangent = _Tangent(side, frame[0])
        if not tangent.exists:
            return None
        # A row's last Newton step squares its error, so rows can stop early while gains are large.
        tolerance = min(gain, self._scale) / self._weight if gain < _INF else 1e-6
        limits = _limits(60)._replace(decrement=tolerance, stride=1e30)
        slope = max(float(side.alpha), 0.0) * frame[1:] @ tangent.gradient
        results = _run(self._rows, "sweep", side, frame, self.regauge(gauge), slope, limits)
        (value, magnitude), gradient, packed, missed, stuck, mean, moments = _add_up(results)
        self._swept_gauge, loss = gauge, float(value - self._conjugates)
        if missed or not np.isfinite(loss + packed.sum() + gradient.sum()):
            return None
        blocks = np.empty((side.size, len(frame), len(frame)))
        blocks[:, *self._pairs] = blocks[:, *self._pairs[::-1]] = packed.T
        inverses, soft = _inverse(blocks), _inverse(moments[None])[0]
        inverse_gauge, noise = np.linalg.inv(gauge), 4.0 * _epsilon() * float(magnitude)
        damping = np.maximum(tangent.stiffness, 1.0) ** -0.5
        softness = np.maximum(1.0 / tangent.stiffness - 1.0, 0.0)

        def precondition(covector: Array) -> Array:
            scaled = inverse_gauge.T @ covector / tangent.scale
            inner = tangent.stretch(scaled, damping) * tangent.scale
            step = np.einsum("jab,bj->aj", inverses, inner) * tangent.scale
            coarse = soft @ (scaled @ tangent.axes.T * softness) @ tangent.axes
            return inverse_gauge @ ((tangent.stretch(step, damping) + coarse) / tangent.scale)

        if loss <= self._best + noise:
            self._best, self._scale, self.stuck = loss, 0.01 * max(loss, noise), stuck
            change = np.eye(len(frame))
            change[0] = mean / mean[0]
            change[1:, 1:] = np.linalg.inv(np.linalg.qr(tangent.whiten(frame[1:]).T, mode="r")).T
            self._gauge = change @ gauge
        return _Level(point, loss, noise, gauge.T @ gradient, precondition)


def _inverse(blocks: Array) -> Array:
    """Invert positive blocks. A component that the rows do not use leaves one singular."""
    diagonal = np.diagonal(blocks, axis1=1, axis2=2)
    ridge = 1e-11 * diagonal + 1e-20 * diagonal[:, :1] + 1e-200
    scale = (diagonal + ridge) ** -0.5
    outer = scale[:, :, None] * scale[:, None]
    return np.linalg.inv((blocks + ridge[:, None] * np.eye(blocks.shape[1])) * outer) * outer
