"""Charts of a flat, in which the scores of a fit are given.

The flat is x₀ + u·B. Each chart vanishes at x₀ and agrees with u to first order there. Which one
is used depends on the shape of the domain: near a boundary, a linear chart crowds the points.
"""

from typing import Protocol

import numpy as np

from symgeo.runtime.core.arrays import INF, NAN, Array
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.side import Side

_CHART_BLOCK_ENTRIES = 1 << 15  # The arrays of a block then stay in the cache.
# A distance from a facet is a difference, so below this share of its terms it is only rounding.
_LEAST_RESOLVED = 1e-16
# In the search for a point, a distance below this share of the largest is negligible. It gets
# this much curvature, as a ridge that bounds the condition number of a step.
_NEGLIGIBLE = 1e-10
# A step changes the logarithm of any other distance by at most this, to keep e^x near quadratic.
_LONGEST_LOG_STEP = 1.5
# A step below this leaves an error of about its square.
_LAST_LOG_STEP = 1e-8
_MOST_CHART_STEPS = 600  # Steps of the longest kind then cross the range of float64.
# Solving for a step loses ten digits to negligible distances. Each refinement regains six.
_REFINEMENTS = 3
# While no distance is below this share of the largest, none of that care is needed.
_NEAR_FACET = 1e-4


class _Chart(Protocol):
    def scores(self, coordinates: Array) -> Array:
        """From the coordinates u, shape (n, k)."""

    def points(self, scores: Array) -> Array:
        """The points of the flat, shape (n, d)."""


def chart_of(side: Side, frame: Array) -> _Chart:
    """Logarithmic on an orthant or a simplex, linear on all of space, and else projective."""
    shape = side.kernels.domain_shape
    if shape in ("orthant", "simplex") and len(frame) > 1:
        return _LogarithmicChart(side, frame)
    gradient = np.asarray(side.local(frame[:1].T).gradient)[:, 0]
    return _ProjectiveChart(frame, float(side.alpha) * (shape != "space") * frame[1:] @ gradient)


class _ProjectiveChart:
    """u/(1 + u·slope). With α Dφ as the slope, no projective change of coordinates alters it."""

    def __init__(self, frame: Array, slope: Array) -> None:
        self._frame, self._slope = frame, slope

    def scores(self, coordinates: Array) -> Array:
        return coordinates / (1.0 + coordinates @ self._slope)[:, None]

    def points(self, scores: Array) -> Array:
        return self._frame[0] + scores / (1.0 - scores @ self._slope)[:, None] @ self._frame[1:]


class _LogarithmicChart:
    """Log-ratios, projected orthogonally on the plane that is tangent to the flat at x₀.

    Let y be a point's distances from the domain's facets, relative to those of x₀: y = 1 + u·T.
    The scores are (T Tᵀ)⁻¹ T log y. That is the gradient of an entropy on a polytope, and so maps
    the flat one-to-one onto ℝ^k. Where only ratios matter, y has one more entry, for the far facet
    of the simplex or for the plane at infinity, and the rows of T are centred.
    """

    def __init__(self, side: Side, frame: Array) -> None:
        origin, basis, self._backend = frame[0], frame[1:], side.backend
        self._on_simplex = side.kernels.domain_shape == "simplex"
        self._of_ratios = self._on_simplex or float(side.alpha) != 0.0
        self._corner = np.zeros(side.size)
        if not self._on_simplex:
            (corners,) = side.kernels.corner(origin[:, None], side.parameters)
            self._corner += np.asarray(corners)[:, 0]
        self._distances, self._remainder = origin - self._corner, 1.0 - origin.sum()
        self._rates = self._tangent = basis / self._distances
        if self._of_ratios:
            last = -basis.sum(axis=1) / self._remainder if self._on_simplex else 0.0
            self._rates = np.insert(self._rates, side.size, last, axis=1)
            self._tangent = self._rates - self._rates.mean(axis=1, keepdims=True)
        # T = Rᵀ Qᵀ, so the scores s have R s = Qᵀ log y.
        self._plane, self._triangle = np.linalg.qr(self._tangent.T)

    def scores(self, coordinates: Array) -> Array:
        reader = np.linalg.solve(self._triangle, self._plane.T).T

        def of_block(block: Array) -> Array:
            distances = np.dot(block, self._rates)
            distances += 1.0
            np.maximum(distances, _LEAST_RESOLVED, out=distances)
            return np.dot(np.log(distances, out=distances), reader)

        return np.concatenate(self._backend.each(of_block, self._blocks(coordinates)))

    def points(self, scores: Array) -> Array:
        def of_block(block: Array) -> Array:
            logs = _log_distances(self._plane, block @ self._triangle.T)
            if not self._of_ratios:
                return self._corner + self._distances * np.exp(logs)
            if not self._on_simplex:
                return self._corner + self._distances * np.exp(logs[:, :-1] - logs[:, -1:])
            parts = np.append(self._distances, self._remainder) * np.exp(logs)
            return parts[:, :-1] / parts.sum(axis=1, keepdims=True)

        return np.concatenate(self._backend.each(of_block, self._blocks(scores)))

    def _blocks(self, rows: Array) -> list[Array]:
        return np.array_split(rows, 1 + len(rows) * len(self._plane) // _CHART_BLOCK_ENTRIES)


def _log_distances(plane: Array, targets: Array) -> Array:
    """For each row, the ℓ with ℓ·Q = target and e^ℓ = 1 + v·Qᵀ for some v. NaN if none is found.

    It minimises Σ (e^ℓ − ℓ) under the first condition, whose multiplier is v. Newton's method runs
    on ℓ and not on v, since a distance such as 1e-30 is lost in the sum 1 + v·Qᵀ. With
    W = diag(e^−ℓ), the step is W(1 − e^ℓ + Qv), where QᵀWQ v makes up what ℓ·Q still lacks.
    """
    size, k = plane.shape
    products = (plane.T[:, None] * plane.T).reshape(k * k, size)
    found = np.full((len(targets), size), NAN)
    # Each point is a column here, so that sums over the facets run along long rows.
    waiting, logs, wanted = np.arange(len(targets)), np.zeros((size, len(targets))), targets.T
    for _ in range(_MOST_CHART_STEPS):
        distances = np.exp(logs)
        floor = _NEGLIGIBLE * distances.max(axis=0, initial=1.0)
        inverse_hessian = 1.0 / (distances + floor)
        system = (products @ inverse_hessian).reshape(k, k, -1)
        shortfall, step = wanted - plane.T @ logs, (1.0 - distances) * inverse_hessian
        nearest = (distances.min(axis=0) / floor).min(initial=INF) * _NEGLIGIBLE
        for _ in range(_REFINEMENTS if nearest < _NEAR_FACET else 1):
            multiplier = np.asarray(solve_positive(system, shortfall - plane.T @ step))
            step += inverse_hessian * (plane @ multiplier)
        length = error = np.abs(step)
        if nearest < _NEAR_FACET:
            # A negligible distance may fall freely, and rise as far as the floor, at no cost.
            depth = np.log(floor) - logs
            length = np.where(depth > 0.0, step / (1.0 + depth / _LONGEST_LOG_STEP), length)
            # Its step has the rounding error of the largest distance.
            error = error * np.minimum(distances / floor * _NEGLIGIBLE**0.5, 1.0)
        excess, error = length.max(axis=0) / _LONGEST_LOG_STEP, error.max(axis=0)
        logs += step / np.maximum(excess, 1.0)
        done = (excess <= 1.0) & (error < _LAST_LOG_STEP)
        found[waiting[done]] = logs[:, done].T
        going = ~done & np.isfinite(error)
        if not going.any():
            break
        if not going.all():
            waiting, logs, wanted = waiting[going], logs.compress(going, 1), wanted[:, going]
    return found
