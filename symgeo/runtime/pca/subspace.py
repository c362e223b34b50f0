"""The loss as a function of the flat alone, each row being projected on it (variable projection).

The variable is a matrix M whose k + 1 rows (w, w·(x − v)) span the flat in homogeneous coordinates.
If the metric's soft axis always points to one point v, the vertex of a cone, then a move along that
axis is a change of w alone, and each column can take its own Newton step. If not, w is fixed.

Any invertible C gives the same flat C·M. L-BFGS needs its variable to keep one meaning, but a pass
is well conditioned only in an orthonormal frame amid the rows. So M is never normalised: each pass
works in the frame C·M, and C, the change of frame, is renewed whenever the loss improves.
"""

from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import HOST_EPSILON, INF, Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.descent import Evaluation
from symgeo.runtime.pca.preconditioner import Preconditioner
from symgeo.runtime.pca.rows import RowSource, merged
from symgeo.runtime.pca.stiff import is_stiff
from symgeo.runtime.pca.sweep import SweepRequest, SweepResult, sweep_block
from symgeo.runtime.pca.tangent import Tangent, cone_vertex, trust_radii
from symgeo.runtime.solvers.newton import Tolerances, default_tolerances

# Before any gain is known, a row is projected to this share of a typical divergence.
_FIRST_TOLERANCE = 1e-7
_MOST_GAIN = 0.01  # No gain above this share of the loss is believed in setting that tolerance.
_ANY_STEP = 1e30  # The decrement alone ends a row's search, whatever the size of its step.
# The most Newton steps for a row in a pass. Once rounding has kept an outlier from converging it
# would use them all in every pass, so there are only as many as a warm start needs.
_ROW_STEPS, _WARM_ROW_STEPS = 200, 20


class LossScale(NamedTuple):
    """What the loss needs to know of its rows."""

    weight: float
    unit: float  # The mean divergence from the centre, against which tolerances are set.
    has_outliers: bool  # Sparse tables have many stiff rows too, but do better without the care.


class SubspaceLoss:
    """The objective of a `Descent`, from `start`. `frame` is that of the best flat so far."""

    def __init__(self, side: Side, rows: RowSource, scale: LossScale, frame: Array) -> None:
        self._side, self._rows, self._scale, self.frame = side, rows, scale, frame
        self._vertex, self._radii = cone_vertex(side, frame[0]), trust_radii(side, frame[0])
        self._frame_w = np.eye(len(frame))[:, :1]  # 1 for the origin, and 0 for the basis.
        self._offset = 0.0 if self._vertex is None else self._frame_w * self._vertex
        self.start = np.hstack([self._frame_w, frame - self._offset])
        self._change = np.eye(len(frame))  # C on the best flat,
        self._last_change: Array | None = None  # and in the last pass.
        self._best, self._most_gain, self._last_was_best = INF, INF, False
        self._row_steps = _ROW_STEPS
        self._stiffness: Array | None = None  # Of the columns, if any of them is stiff.

    def transition(self) -> Array | None:
        """The map from the (1, u) that the blocks hold to those in `frame`."""
        last = self._last_change
        return None if last is None else last @ np.linalg.inv(self._change)

    def __call__(self, point: Array, gain: float) -> Evaluation | None:
        if (change := self._change_at(point)) is None:
            return None
        frame = change @ point[:, 1:] + self._offset
        if not (tangent := Tangent(self._side, frame[0])).exists:
            return None
        back = np.linalg.inv(change)
        request = SweepRequest(
            frame=frame,
            transition=None if self._last_change is None else self._last_change @ back,
            limits=self._row_tolerances(tangent, gain),
            slope=max(float(self._side.alpha), 0.0) * frame[1:] @ tangent.gradient,
            diagonal=tangent.scale**2,
            unit=self._scale.unit,
            has_outliers=self._scale.has_outliers,
            last_was_best=self._last_was_best,
        )
        sums = merged(self._rows.run(sweep_block, self._side, request), sum)
        self._last_change, loss, noise = change, float(sums.loss), float(sums.noise)
        is_finite = np.isfinite(loss + noise + sums.curvature.sum() + sums.gradient.sum())
        self._last_was_best = bool(is_finite and not sums.missed and loss <= self._best + noise)
        if sums.missed or not is_finite:
            return None
        if self._last_was_best:
            self._adopt(frame, tangent, change, sums)
        # Raising w draws the points toward the vertex.
        ray = None if self._vertex is None else frame[0] - self._vertex
        in_w = np.zeros(len(frame)) if ray is None else -(sums.gradient @ ray)
        gradient = np.column_stack([in_w, sums.gradient])
        model = Preconditioner(tangent, ray, self._radii, sums, self._scale.unit)

        def precondition(covector: Array) -> Array:
            return back @ model.solve(back.T @ covector)

        def clip(step: Array, trust: float) -> Array:
            return step if (less := model.clipped(change @ step, trust)) is None else back @ less

        return Evaluation(point, loss, noise, change.T @ gradient, precondition, clip)

    def _change_at(self, point: Array) -> Array | None:
        """C, adjusted so that C·M has the w of a frame. None if the origin has passed infinity."""
        w = self._change @ point[:, :1]
        if not w[0, 0] > 0.0:
            return None
        change = self._change - (w - self._frame_w) / w[0] * self._change[0]
        return self._sheared(change, change @ point[:, 1:])

    def _row_tolerances(self, tangent: Tangent, gain: float) -> Tolerances:
        """A row's last Newton step squares its error, so it stops early while gains are large."""
        decrement = min(gain, self._most_gain) / self._scale.weight
        decrement = decrement if gain < INF else _FIRST_TOLERANCE * self._scale.unit
        # What error is left reaches the flat's step magnified by the softest direction.
        decrement *= min(tangent.eigenvalues.min(), 1.0)
        return default_tolerances(self._side, self._row_steps)._replace(
            decrement=decrement, step_share=_ANY_STEP, origin_potential=tangent.value
        )

    def _adopt(self, frame: Array, tangent: Tangent, change: Array, sums: SweepResult) -> None:
        """Take the flat of the last pass as the best."""
        self._best = float(sums.loss)
        self._most_gain = _MOST_GAIN * max(self._best, float(sums.noise))
        if self._scale.has_outliers:
            self._row_steps = _WARM_ROW_STEPS if sums.unfinished else _ROW_STEPS
            stiff = is_stiff(sums.stiffness, tangent.scale**2, self._scale.weight)
            self._stiffness = sums.stiffness if stiff.any() else None
        recentring = self._recentring(frame, tangent, sums.mean / sums.mean[0])
        self._change, self.frame = recentring @ change, recentring @ frame

    def _recentring(self, frame: Array, tangent: Tangent, mean: Array) -> Array:
        """The change to an orthonormal frame amid the rows, whose mean (1, u) is given."""
        change, triangle = np.eye(len(frame)), tangent.to_orthonormal(frame[1:])
        # An origin near the boundary is there for an outlier, which no other origin would resolve.
        rounding = HOST_EPSILON * (mean[1:] @ frame[1:]) * tangent.scale
        is_precise = rounding @ rounding < HOST_EPSILON * self._scale.unit
        if self._scale.has_outliers and not (is_precise and triangle.diagonal().all()):
            return change
        change[0], change[1:, 1:] = mean, np.linalg.inv(triangle)
        return self._sheared(change, change @ frame)

    def _sheared(self, change: Array, frame: Array) -> Array:
        """Let one vector alone move each stiff column, or it would swamp a row's Newton system."""
        if self._stiffness is None:
            return change
        triangle = np.asarray(np.linalg.qr((frame[1:] * self._stiffness**0.5).T, mode="r"))
        shear = triangle.T / triangle.diagonal()
        return np.vstack([change[:1], np.linalg.solve(shear, change[1:])])
