"""The loss of PCA as a function of the flat alone, each row being projected on it.

The preconditioner is Newton's step for each coordinate with the rows held still. The low-rank
part of the metric makes a few directions much softer or stiffer than that, and is corrected for.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import HOST_EPSILON, INF, Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.descent import Evaluation
from symgeo.runtime.pca.rows import RowSource, merged
from symgeo.runtime.pca.stiff import STIFF
from symgeo.runtime.pca.sweep import SweepRequest, sweep_block
from symgeo.runtime.pca.tangent import Tangent, apex_of, reach_of
from symgeo.runtime.solvers.newton import default_tolerances

# Before any gain is known, a row is projected to this share of a typical divergence.
_FIRST_TOLERANCE = 1e-7
# The most Newton steps for a row in a pass. Once rounding has kept a row from converging it would
# use them all in every pass, so there are only as many as a search from a hint needs.
_ROW_STEPS, _HINTED_ROW_STEPS = 200, 20


class Totals(NamedTuple):
    """What the loss needs to know of its rows."""

    weight: float
    unit: float  # The mean divergence from the centre, against which tolerances are set.
    has_outliers: bool  # Sparse tables have many stiff rows too, but do better without the care.


class SubspaceLoss:
    """The loss of a flat in homogeneous coordinates: rows (w, w·(x − apex)) that span it.

    Moving along the soft direction is then a change of w alone, and each column can take its own
    Newton step. With no apex, w stays as it is.

    Attributes:
        start: The first flat, in those coordinates.
        frame: The best flat so far, as an origin amid the fitted points and a basis.
    """

    def __init__(self, side: Side, rows: RowSource, totals: Totals, frame: Array) -> None:
        self._side, self._rows, self._totals = side, rows, totals
        apex, self._first = apex_of(side, frame[0]), np.eye(len(frame))[:, :1]
        self._radiates, self._apex = apex is not None, np.zeros(side.size) if apex is None else apex
        self.frame, self.start = frame, np.hstack([self._first, frame - self._first * self._apex])
        self._gauge = np.eye(len(frame))
        self._swept_gauge: Array | None = None
        self._reach, self._places = reach_of(side, frame[0]), np.zeros(self._gauge.shape, int)
        pairs = np.triu_indices(len(frame))
        self._places[pairs] = self._places[pairs[::-1]] = np.arange(len(pairs[0]))
        self._best, self._scale, self._improved = INF, INF, False
        self._steps = _ROW_STEPS
        self._stiffness: Array | None = None

    def regauge(self) -> Array | None:
        """The map from the (1, u) that the blocks hold to those in `frame`."""
        return None if self._swept_gauge is None else self._swept_gauge @ np.linalg.inv(self._gauge)

    def __call__(self, point: Array, gain: float) -> Evaluation | None:
        side, w = self._side, self._gauge @ point[:, :1]
        if not w[0, 0] > 0.0:
            return None
        gauge = self._gauge - (w - self._first) / w[0] * self._gauge[0]
        gauge = self._separated(gauge, gauge @ point[:, 1:])
        frame = gauge @ point[:, 1:] + self._first * self._apex
        tangent = Tangent(side, frame[0])
        if not tangent.exists:
            return None
        # A row's last Newton step squares its error, so rows can stop early while gains are large.
        tolerance = min(gain, self._scale) / self._totals.weight
        tolerance = tolerance if gain < INF else _FIRST_TOLERANCE * self._totals.unit
        # What error is left reaches the flat's step magnified by the softest direction.
        tolerance *= min(tangent.stiffness.min(), 1.0)
        limits = default_tolerances(side, self._steps)._replace(
            decrement=tolerance, step_share=1e30, origin_potential=tangent.value
        )
        slope = max(float(side.alpha), 0.0) * frame[1:] @ tangent.gradient
        back = np.linalg.inv(gauge)
        regauge = None if self._swept_gauge is None else self._swept_gauge @ back
        _, unit, has_outliers = self._totals
        request = SweepRequest(
            frame, regauge, limits, slope, tangent.scale**2, unit, has_outliers, self._improved
        )
        sums = merged(self._rows.run(sweep_block, side, request), sum)
        self._swept_gauge, loss, noise = gauge, float(sums.loss), float(sums.noise)
        gradient, packed, moments = sums.gradient, sums.curvature, sums.moments
        usable = not sums.missed and np.isfinite(loss + noise + packed.sum() + gradient.sum())
        self._improved = bool(usable and loss <= self._best + noise)
        if not usable:
            return None
        ray = frame[0] - self._apex
        if self._improved:
            self._best, self._scale = loss, 0.01 * max(loss, noise)
            # Otherwise a row that has not converged is on its way to infinity, and needs its steps.
            if self._totals.has_outliers or side.alpha > 0:
                self._steps = _HINTED_ROW_STEPS if sums.unfinished else _ROW_STEPS
            if self._totals.has_outliers:
                is_stiff = sums.stiffness > STIFF * self._totals.weight * tangent.scale**2
                self._stiffness = sums.stiffness if is_stiff.any() else None
            change = self._recentred(frame, tangent, sums.mean / sums.mean[0])
            self._gauge, self.frame = change @ gauge, change @ frame
        gradient = np.column_stack([-(gradient @ ray) * self._radiates, gradient])
        precondition = self._preconditioner(tangent, (gradient[:, 1:], packed, moments), ray, back)

        def restrain(step: Array, trust: float) -> Array:
            local = gauge @ step
            moves = local[:, 1:] - local[:, :1] * ray
            spread = np.sqrt((moves * (moments @ moves)).sum(axis=0) / moments[0, 0])
            if not (excess := np.fmax(spread / (trust * self._reach), 1.0)).max() > 1.0:
                return step
            local[:, 1:] -= moves * (1.0 - 1.0 / excess)
            return back @ local

        return Evaluation(point, loss, noise, gauge.T @ gradient, precondition, restrain)

    def _recentred(self, frame: Array, tangent: Tangent, mean: Array) -> Array:
        """The change to an orthonormal frame amid the rows, whose mean (1, u) is given."""
        change = np.eye(len(frame))
        # An origin beside a wall is there for an outlier, which no other origin would resolve.
        blur = HOST_EPSILON * (mean[1:] @ frame[1:]) * tangent.scale
        triangle = tangent.to_orthonormal(frame[1:])
        is_held = blur @ blur < HOST_EPSILON * self._totals.unit and triangle.diagonal().all()
        if self._totals.has_outliers and not is_held:
            return change
        change[0], change[1:, 1:] = mean, np.linalg.inv(triangle)
        return self._separated(change, change @ frame)

    def _separated(self, gauge: Array, frame: Array) -> Array:
        """Shear the basis so that one vector alone moves each stiff column.

        Otherwise that column swamps all of a stiff row's Newton system.
        """
        if self._stiffness is None:
            return gauge
        triangle = np.asarray(np.linalg.qr((frame[1:] * self._stiffness**0.5).T, mode="r"))
        return np.vstack([gauge[:1], np.linalg.solve(triangle.T / triangle.diagonal(), gauge[1:])])

    def _preconditioner(
        self, tangent: Tangent, sums: tuple[Array, ...], ray: Array, back: Array
    ) -> Callable[[Array], Array]:
        gradient, packed, moments = sums
        inverses = _inverse(np.dstack([packed[self._places], moments]), self._totals.unit)
        inverses, soft = inverses[..., :-1], inverses[..., -1]
        # Where a curvature has all but underflowed, Newton's step for that column is far too long.
        gains = (gradient * np.einsum("abj,bj->aj", inverses, gradient)).sum(axis=0)
        inverses = inverses / np.fmax(np.sqrt(gains / (packed[0] + 1e-200)) / self._reach, 1.0)
        damping = np.maximum(tangent.stiffness, 1.0) ** -0.5
        softness = np.maximum(1.0 / tangent.stiffness - 1.0, 0.0)
        radial = softness[0] / np.sum((ray * tangent.scale) ** 2) if self._radiates else 0.0

        def precondition(covector: Array) -> Array:
            local = back.T @ covector
            scaled = local[:, 1:] / tangent.scale
            inner = tangent.stretch(scaled, damping) * tangent.scale
            step = tangent.stretch(
                np.einsum("abj,bj->aj", inverses, inner) * tangent.scale, damping
            )
            if not self._radiates:
                step += soft @ (scaled @ tangent.axes.T * softness) @ tangent.axes
            return back @ np.column_stack([radial * soft @ local[:, 0], step / tangent.scale])

        return precondition


def _inverse(blocks: Array, unit: float) -> Array:
    """Invert positive blocks, shape (k, k, d), in place. An unused component makes one singular.

    A squared coordinate is of the size of a divergence, `unit`.
    """
    diagonal = np.einsum("aaj->aj", blocks)
    ridge = 1e-11 * diagonal + min(unit, 1.0) * (1e-20 * diagonal[0] + 1e-200) + 1e-300
    diagonal += ridge
    for a, least in enumerate(ridge):
        pivot, column = 1.0 / np.maximum(blocks[a, a], least), blocks[a].copy()
        scaled = column * pivot
        blocks -= column[:, None] * scaled
        blocks[a] = blocks[:, a] = scaled
        blocks[a, a] = -pivot
    return -blocks
