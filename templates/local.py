"""A potential near some points.

g = diag(diagonal) + factorsᵀ·core·factors, and Dφ = weights·factors.
"""

from __future__ import annotations

from typing import NamedTuple

from .newton import _solve_positive
from .numpy_backend import xp
from .results import Array


class _Local(NamedTuple):
    value: Array  # (n,), NaN outside the domain
    magnitude: Array  # (n,)
    diagonal: Array  # (d, n)
    factors: Array  # (m, d, n)
    weights: Array  # (m, n)
    core: Array  # (m, m, n)

    @property
    def gradient(self) -> Array:
        """Dφ, shape (d, n)."""
        return _combine(self.weights, self.factors)

    def lower(self, vector: Array) -> Array:
        """g·vector."""
        pushed = _times(self.core, _times(self.factors, vector))
        return self.diagonal * vector + _combine(pushed, self.factors)

    def solve(self, covector: Array) -> Array:
        """g⁻¹·covector by Woodbury's identity, in time linear in d."""
        directions = self.factors / self.diagonal
        amounts = self.through_core(_times(self.core, _times(directions, covector)))
        return covector / self.diagonal - _combine(amounts, directions)

    def through_core(self, right: Array) -> Array:
        """Solve (I + core·G)x = right, with G = factors·D⁻¹·factorsᵀ, as a symmetric system."""
        gram = xp.einsum("ain,bin->abn", self.factors / self.diagonal, self.factors)
        form = gram + _product(_product(gram, self.core), gram)
        return _solve_positive(form, _times(gram, right))

    def restrict(self, basis: Array) -> tuple[Array, Array]:
        """The gradient (k, n) and the metric (k, k, n) along the rows of a basis."""
        k, count = len(basis), self.value.shape[0]
        across = basis @ self.factors
        form = ((basis[:, None] * basis).reshape(k * k, basis.shape[1]) @ self.diagonal).reshape(
            k, k, count
        )
        for row, pushed in zip(across, _product(self.core, across)):
            form = form + row[:, None] * pushed
        return _combine(self.weights, across), form

    def plus(self, weight: Array, other: _Local) -> _Local:
        """The sum with a multiple of another potential."""
        gap = xp.zeros((len(self.core), len(other.core), self.value.shape[0]))
        top = xp.concatenate([self.core, gap], axis=1)
        bottom = xp.concatenate([gap.swapaxes(0, 1), weight * other.core], axis=1)
        return _Local(
            self.value + weight * other.value,
            self.magnitude + weight * other.magnitude,
            self.diagonal + weight * other.diagonal,
            xp.concatenate([self.factors, other.factors]),
            xp.concatenate([self.weights, weight * other.weights]),
            xp.concatenate([top, bottom]),
        )


def _times(matrix: Array, vector: Array) -> Array:
    return (matrix * vector).sum(axis=1)


def _combine(weights: Array, vectors: Array) -> Array:
    return (
        weights[0] * vectors[0] if len(weights) == 1 else xp.einsum("an,ain->in", weights, vectors)
    )


def _product(left: Array, right: Array) -> Array:
    return left[:, 0, None] * right if len(right) == 1 else xp.einsum("abn,bcn->acn", left, right)


def _straight(alpha: Array, gradient: Array, u: Array, v: Array) -> Array:
    """The connection whose geodesics are straight lines in these coordinates."""
    return -alpha * ((gradient * u).sum(axis=0) * v + (gradient * v).sum(axis=0) * u)


def _push_forward(alpha: Array, near: _Local, point: Array, image: Array, step: Array) -> Array:
    """dη = −Π (I + α η θᵀ) g dθ."""
    lowered, pairing = near.lower(step), 1.0 + alpha * (point * image).sum(axis=0)
    return -pairing * (lowered + alpha * image * (point * lowered).sum(axis=0))


def _pull_back(alpha: Array, near: _Local, point: Array, image: Array, step: Array) -> Array:
    """dθ = −g⁻¹ (I − α Dφ θᵀ) dη/Π."""
    pairing = 1.0 + alpha * (point * image).sum(axis=0)
    return -near.solve(step - alpha * near.gradient * (point * step).sum(axis=0)) / pairing
