"""The noise model whose maximum-likelihood fit is `CompositionalPCA` with "dirichlet"."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from symgeo import catalog
from symgeo.analysis.blocks import Array, dense
from symgeo.analysis.columns import Parts
from symgeo.analysis.frames import only_numbers
from symgeo.errors import DataError, InputError


@dataclass(frozen=True)
class DirichletPerturbation:
    """A composition p is observed as q ∝ p·D, with D Dirichlet and its n parameters 1/(nσ)."""

    sigma: float

    def __post_init__(self) -> None:
        if not 0 < self.sigma < np.inf:
            raise InputError(f"sigma must be a positive number, not {self.sigma}")

    def sample(
        self, centres: ArrayLike, random_state: int | np.random.Generator | None = None
    ) -> Array:
        """Perturb each row. The results add up to 1."""
        parts, rng = _compositions(centres), np.random.default_rng(random_state)
        shape = 1.0 / (parts.shape[1] * self.sigma)
        # Gamma(a) is Gamma(a + 1)·U^(1/a), whose logarithm does not underflow.
        noise = (
            np.log(rng.gamma(shape + 1.0, size=parts.shape))
            - rng.exponential(size=parts.shape) / shape
        )
        return special.softmax(np.log(parts) + noise, axis=1).reshape(np.shape(centres))

    def log_likelihood(self, observed: ArrayLike, centres: ArrayLike) -> Array:
        """The log-density of each row, for Lebesgue measure on its first n − 1 shares."""
        shares = _compositions(observed)
        n, total = shares.shape[1], 1.0 / self.sigma
        constant = special.gammaln(total) - n * special.gammaln(total / n) - total * np.log(n)
        return constant - total * _divergences(shares, centres) - np.log(shares).sum(axis=1)

    @classmethod
    def estimate(
        cls, observed: ArrayLike, centres: ArrayLike, n_components: int | None = None
    ) -> Self:
        """The σ of greatest likelihood.

        If the centres were fitted to these rows, give `n_components`: the fit has absorbed some of
        the noise, and the loss is scaled up by the degrees of freedom that it used.
        """
        shares = _compositions(observed)
        (rows, n), mean = shares.shape, _divergences(shares, centres).mean()
        left = (
            rows * (n - 1)
            if n_components is None
            else (rows - n_components - 1) * (n - 1 - n_components)
        )
        if left <= 0 or mean <= 0:
            raise DataError("the fit is exact, so the noise cannot be estimated")
        mean *= rows * (n - 1) / left

        def excess(log_sigma: float) -> float:
            total = np.exp(-log_sigma)
            return float(special.digamma(total) - special.digamma(total / n) - np.log(n) - mean)

        # For small σ the expected divergence is (n − 1)σ/2, and it is never above (n − 1)σ.
        guess = np.log(2 * mean / (n - 1))
        return cls(
            float(
                np.exp(
                    guess
                    if mean < 1e-8
                    else optimize.brentq(excess, guess - 1, guess + 1, xtol=1e-13)
                )
            )
        )


def _compositions(rows: ArrayLike) -> Array:
    values = np.atleast_2d(dense(only_numbers(rows)))
    if values.ndim != 2 or values.shape[1] < 2:
        raise DataError(f"expected rows of at least two parts, not shape {values.shape}")
    parts = Parts(values.shape[1])
    parts.refuse(values == 0, values, 0, "cannot occur in this model, whose parts are positive")
    return parts.closed(values)


def _divergences(shares: Array, centres: ArrayLike) -> Array:
    module, parts = catalog.by_name("dirichlet").compile(), Parts(shares.shape[1])
    fitted, observed = (
        module.to_primal(parts.to_eta(x, 0)) for x in (_compositions(centres), shares)
    )
    return module.divergence(fitted, observed)
