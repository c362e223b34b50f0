"""A potential near some points.

g = diag(diagonal) + factorsᵀ·core·factors, and Dφ = weights·factors.
"""

from __future__ import annotations

from typing import NamedTuple

from symgeo.runtime.core.arrays import Array, Arrays, namespace
from symgeo.runtime.core.linear import combine, matrix_product, solve_positive, times


class Local(NamedTuple):
    value: Array  # (n,), NaN outside the domain
    magnitude: Array  # (n,), the size of the value's terms
    diagonal: Array  # (d, n)
    factors: Array  # (m, d, n)
    weights: Array  # (m, n)
    core: Array  # (m, m, n)

    @classmethod
    def of_kernel(cls, results: Arrays) -> Local:
        """A kernel gives the core as one list."""
        value, magnitude, diagonal, factors, weights, core = results
        core = core.reshape(len(weights), len(weights), len(value))
        return cls(value, magnitude, diagonal, factors, weights, core)

    @property
    def gradient(self) -> Array:
        """Dφ, shape (d, n)."""
        return combine(self.weights, self.factors)

    def lower(self, vector: Array) -> Array:
        """g·vector."""
        pushed = times(self.core, times(self.factors, vector))
        return self.diagonal * vector + combine(pushed, self.factors)

    def bound_lowered(self, errors: Array) -> Array:
        """A bound on each entry of g·vector, given one on each entry of the vector."""
        return Local(*map(abs, self)).lower(errors)

    def solve(self, covector: Array) -> Array:
        """g⁻¹·covector by Woodbury's identity, in time linear in d."""
        directions = self.factors / self.diagonal
        amounts = self.through_core(times(self.core, times(directions, covector)))
        return covector / self.diagonal - combine(amounts, directions)

    def through_core(self, right: Array) -> Array:
        """Solve (I + core·G)x = right, with G = factors·D⁻¹·factorsᵀ, as a symmetric system."""
        gram = namespace(self.factors).einsum(
            "ain,bin->abn", self.factors / self.diagonal, self.factors
        )
        form = gram + matrix_product(matrix_product(gram, self.core), gram)
        return solve_positive(form, times(gram, right))

    def restrict(self, basis: Array) -> tuple[Array, Array]:
        """The gradient (k, n) and the metric (k, k, n) along the rows of a basis."""
        k, count = len(basis), self.value.shape[0]
        across = basis @ self.factors
        form = ((basis[:, None] * basis).reshape(k * k, basis.shape[1]) @ self.diagonal).reshape(
            k, k, count
        )
        for row, pushed in zip(across, matrix_product(self.core, across)):
            form = form + row[:, None] * pushed
        return combine(self.weights, across), form

    def plus(self, weight: Array | float, other: Local) -> Local:
        """The sum with a multiple of another potential."""
        xp = namespace(self.value, other.value)
        gap = xp.zeros((len(self.core), len(other.core), self.value.shape[0]))
        top = xp.concatenate([self.core, gap], axis=1)
        bottom = xp.concatenate([gap.swapaxes(0, 1), weight * other.core], axis=1)
        return Local(
            self.value + weight * other.value,
            self.magnitude + weight * other.magnitude,
            self.diagonal + weight * other.diagonal,
            xp.concatenate([self.factors, other.factors]),
            xp.concatenate([self.weights, weight * other.weights]),
            xp.concatenate([top, bottom]),
        )


def straight_connection(alpha: Array, gradient: Array, u: Array, v: Array) -> Array:
    """The connection whose geodesics are straight lines in these coordinates."""
    return -alpha * ((gradient * u).sum(axis=0) * v + (gradient * v).sum(axis=0) * u)


def push_forward(alpha: Array, near: Local, point: Array, image: Array, step: Array) -> Array:
    """dη = −Π (I + α η θᵀ) g dθ."""
    lowered, pairing = near.lower(step), 1.0 + alpha * (point * image).sum(axis=0)
    return -pairing * (lowered + alpha * image * (point * lowered).sum(axis=0))


def pull_back(alpha: Array, near: Local, point: Array, image: Array, step: Array) -> Array:
    """dθ = −g⁻¹ (I − α Dφ θᵀ) dη/Π."""
    pairing = 1.0 + alpha * (point * image).sum(axis=0)
    return -near.solve(step - alpha * near.gradient * (point * step).sum(axis=0)) / pairing
