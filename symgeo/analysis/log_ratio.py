"""Log-ratio PCA, the usual method for compositions, judged by the divergence of a fit."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from symgeo.analysis.blocks import Array, Indices, Observations, TableLike, dense
from symgeo.analysis.columns import Parts
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.replacements import with_replacements

# A share below this would round to the boundary when it is found as 1 − Ση.
_LEAST_SHARE = 1e-12
# Scores are log-ratios, so one step for differences suits all tables.
_DIFFERENCE = 1e-4
# A row is done when a step gains less than this share of its divergence.
_TOLERANCE = 1e-8
_MOST_STEPS = 60
# No step changes a log-ratio by more than this, so that the quadratic model stays of use.
_LONGEST_STEP = 3.0


class LogRatioPCA:
    """Ordinary PCA of centred log-ratios. Zeros are replaced as `zeros="replace"` does."""

    def __init__(self, X: TableLike, sample_weight: ArrayLike | None = None) -> None:
        values = dense(X)
        # A part that is absent from every row has no log-ratio, and is given a negligible share.
        self._present = np.asarray(values.any(axis=0))
        values = values[:, self._present]
        logs = np.log(
            with_replacements(Parts(values.shape[1]), Observations(values)).closed(values)
        )
        logs -= logs.mean(axis=1, keepdims=True)
        self.weights = np.ones(len(logs)) * (1.0 if sample_weight is None else dense(sample_weight))
        self._mean = np.average(logs, axis=0, weights=self.weights)
        centred = logs - self._mean
        self._axes = np.linalg.svd(centred * np.sqrt(self.weights)[:, None], full_matrices=False)[2]
        self.scores = centred @ self._axes.T

    def compositions(self, scores: Array) -> Array:
        """The compositions that have these leading scores."""
        present = special.softmax(self._mean + scores @ self._axes[: scores.shape[1]], axis=1)
        if self._present.all():
            return present
        shares = np.full((len(scores), len(self._present)), _LEAST_SHARE)
        shares[:, self._present] = present
        return shares

    def loss(self, model: CompositionalPCA, X: TableLike) -> float:
        """The loss at the model's k, each row being projected by the model's divergence."""
        parts, module = model.columns_, model.geometry_.compile()
        observed, is_primal = parts.to_eta(X, 0), model.subspace == "primal"
        observed = observed if is_primal else module.to_primal(observed)
        floor = _LEAST_SHARE if parts.chart == "shares" else np.finfo(float).tiny

        def divergence(scores: Array, rows: Indices) -> Array:
            fitted = parts.to_eta(np.maximum(self.compositions(scores), floor), 0)
            if is_primal:
                return module.mixed_divergence(module.to_primal(fitted), observed[rows])
            return module.mixed_divergence(observed[rows], fitted)

        return float(self.weights @ _least_values(divergence, self.scores[:, : model.n_components]))


def _least_values(function: Callable[[Array, Indices], Array], start: Array) -> Array:
    """Minimise `function(points, rows)` for each row apart, by BFGS on central differences."""
    rows, points, axes = np.arange(len(start)), start.copy(), np.eye(start.shape[1])
    least = np.array(function(points, rows))

    def differences(points: Array, rows: Indices) -> tuple[Array, Array]:
        """The gradient, and the second derivative along each axis."""
        ahead, behind = (
            np.column_stack([function(points + step * axis, rows) for axis in axes])
            for step in (_DIFFERENCE, -_DIFFERENCE)
        )
        bend = ahead + behind - 2.0 * least[rows, None]
        return (ahead - behind) / (2.0 * _DIFFERENCE), bend / _DIFFERENCE**2

    gradient, curvature = differences(points, rows)
    usable = np.maximum(np.abs(curvature), np.abs(gradient) / _LONGEST_STEP) + np.finfo(float).eps
    inverse_hessian = axes / usable[:, None, :]
    for _ in range(_MOST_STEPS):
        step = -np.einsum("nab,nb->na", inverse_hessian, gradient)
        going = -(step * gradient).sum(axis=1) > _TOLERANCE * least[rows] + np.finfo(float).eps
        if not going.any():
            break
        rows, points, step = rows[going], points[going], step[going]
        gradient, inverse_hessian = gradient[going], inverse_hessian[going]
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1.0)
        values = function(points + step, rows)
        better = values < least[rows]
        least[rows[better]] = values[better]
        change = differences(points + step, rows)[0] - gradient
        inverse_hessian = _updated(inverse_hessian, step, change)
        inverse_hessian[~better] *= 0.5
        points[better] += step[better]
        gradient[better] += change[better]
    return least


def _updated(inverse_hessian: Array, step: Array, change: Array) -> Array:
    """The BFGS update, for those rows whose gradient grew along the step."""
    growth = (step * change).sum(axis=1)
    rate = np.divide(1.0, growth, out=np.zeros(len(step)), where=growth > 0)[:, None, None]
    left = np.eye(step.shape[1]) - rate * step[:, :, None] * change[:, None, :]
    return left @ inverse_hessian @ left.mT + rate * step[:, :, None] * step[:, None, :]
