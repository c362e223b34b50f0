"""Choosing the number of components, beside log-ratio PCA."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import clone

from symgeo.analysis.blocks import Array, dense
from symgeo.analysis.columns import Parts
from symgeo.analysis.compositional import CompositionalPCA, with_replacements
from symgeo.analysis.pca import PCA
from symgeo.errors import InputError


def choose_components(
    X: Any,
    max_components: int,
    model: PCA | None = None,
    sample_weight: Any = None,
    callback: Callable[[int, float], None] | None = None,
) -> pd.DataFrame:
    """Fit k = 1 … `max_components`, and tabulate `loss` and `explained` divergence by k.

    `model` gives the settings, and is `CompositionalPCA()` by default. For compositions the table
    also has `log_ratio_loss` and `log_ratio_explained`: log-ratio PCA of the same rows, judged by
    the same divergence. Either method may win.
    """
    if max_components < 1:
        raise InputError(f"max_components must be at least 1, not {max_components}")
    settings = CompositionalPCA() if model is None else model
    ks = range(max_components, 0, -1)  # A k that is too large fails first.
    fits = [refit(settings, k, X, sample_weight, callback) for k in ks]
    return tabulate(fits[::-1], X, sample_weight)


def refit(
    model: PCA,
    k: int,
    X: Any,
    sample_weight: Any = None,
    callback: Callable[[int, float], None] | None = None,
) -> PCA:
    """A new fit with the settings of `model`, but with k components."""
    return clone(model).set_params(n_components=k).fit(X, None, sample_weight, callback)


def tabulate(fits: Sequence[PCA], X: Any, sample_weight: Any = None) -> pd.DataFrame:
    """The table of `choose_components`, from fits of these rows at k = 1, 2, …"""
    ks = pd.RangeIndex(1, len(fits) + 1, name="k")
    table = pd.DataFrame(
        {"loss": [f.loss_ for f in fits], "explained": [f.explained_divergence_ for f in fits]}, ks
    )
    if isinstance(parts := fits[0]._columns, Parts):
        rival, module = LogRatioPCA(X, sample_weight), fits[0].geometry_.compile()
        observed, weights = parts.to_eta(X, 0), rival.weights

        def loss(k: int) -> float:
            shares = rival.compositions(rival.scores[:, :k])
            # A share below this would round to the boundary when it is found as 1 − Ση.
            rivals = parts.to_eta(np.maximum(shares, 1e-12 * (parts.chart == "shares")), 0)
            first, second = (
                (rivals, observed) if fits[0].subspace == "primal" else (observed, rivals)
            )
            return float(weights @ module.mixed_divergence(module.to_primal(first), second))

        table["log_ratio_loss"] = list(map(loss, ks))
        table["log_ratio_explained"] = 1.0 - table["log_ratio_loss"] / fits[0].null_loss_
    return table


class LogRatioPCA:
    """Ordinary PCA of centred log-ratios. Zeros are replaced as `zeros="replace"` does."""

    def __init__(self, X: Any, sample_weight: Any = None) -> None:
        values = dense(X)
        # A part that is absent from every row has no log-ratio, and is given a negligible share.
        self._present = np.asarray(values.any(axis=0))
        values = values[:, self._present]
        logs = np.log(with_replacements(Parts(values.shape[1]), values).closed(values))
        logs -= logs.mean(axis=1, keepdims=True)
        self.weights = np.ones(len(logs)) * (
            1.0 if sample_weight is None else np.asarray(sample_weight)
        )
        self._mean = np.average(logs, axis=0, weights=self.weights)
        centred = logs - self._mean
        self._axes = np.linalg.svd(centred * np.sqrt(self.weights)[:, None], full_matrices=False)[2]
        self.scores = centred @ self._axes.T

    def compositions(self, scores: Array) -> Array:
        """The compositions that have these leading scores."""
        shares = np.full((len(scores), len(self._present)), 1e-12)
        shares[:, self._present] = special.softmax(
            self._mean + scores @ self._axes[: scores.shape[1]], axis=1
        )
        return shares
