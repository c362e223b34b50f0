"""Choosing the number of components, beside log-ratio PCA."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from symgeo.analysis.blocks import Array, TableLike
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.estimator import FlatEstimator, fit_from
from symgeo.analysis.log_ratio import LogRatioPCA
from symgeo.analysis.solving import StepCallback
from symgeo.errors import InputError, TooFewRowsError


def choose_components(
    X: TableLike,
    max_components: int,
    model: FlatEstimator | None = None,
    sample_weight: ArrayLike | None = None,
    callback: StepCallback | None = None,
) -> pd.DataFrame:
    """Fit k = 1 … `max_components`, and tabulate `loss` and `explained` divergence by k.

    `model` gives the settings, and is `CompositionalPCA()` by default. For compositions the table
    also has `log_ratio_loss` and `log_ratio_explained`: log-ratio PCA of the same rows, projected
    and judged by the same divergence. Either method may win.
    """
    if max_components < 1:
        raise InputError(f"max_components must be at least 1, not {max_components}")
    settings = CompositionalPCA() if model is None else model
    fits = fits_by_k(settings, max_components, X, sample_weight, callback)
    return tabulate([fit.model for fit in fits], X, sample_weight)


class ScoredModel(NamedTuple):
    """A fitted model, and the scores of its rows."""

    model: FlatEstimator
    scores: Array


def fits_by_k(
    settings: FlatEstimator,
    largest: int,
    X: TableLike,
    sample_weight: ArrayLike | None = None,
    callback: StepCallback | None = None,
    one_more: bool = False,
) -> list[ScoredModel]:
    """Fits at k = 1 … `largest`, and at the next k if `one_more` and the rows support it.

    A fit that lands in a worse minimum than the one before is grown from that one instead.
    """

    def fitted(k: int, smaller: FlatEstimator | None = None) -> ScoredModel:
        model = clone(settings).set_params(n_components=k)
        return ScoredModel(model, fit_from(smaller, model, X, sample_weight, callback))

    fits = [fitted(k) for k in range(largest, 0, -1)][::-1]  # A k that is too large fails first.
    if one_more and largest < fits[0].model.columns_.size:
        with contextlib.suppress(TooFewRowsError):
            fits.append(fitted(largest + 1))
    for k in range(2, len(fits) + 1):
        smaller, larger = fits[k - 2], fits[k - 1]
        if larger.model.loss_ > smaller.model.loss_:
            fits[k - 1] = min(larger, fitted(k, smaller.model), key=lambda fit: fit.model.loss_)
    return fits


def tabulate(
    fits: Sequence[FlatEstimator], X: TableLike, sample_weight: ArrayLike | None = None
) -> pd.DataFrame:
    """The table of `choose_components`, from fits of these rows at k = 1, 2, …"""
    ks = pd.RangeIndex(1, len(fits) + 1, name="k")
    table = pd.DataFrame(
        {"loss": [f.loss_ for f in fits], "explained": [f.explained_divergence_ for f in fits]}, ks
    )
    if compositional := [fit for fit in fits if isinstance(fit, CompositionalPCA)]:
        rival = LogRatioPCA(X, sample_weight)
        table["log_ratio_loss"] = [rival.loss(fit, X) for fit in compositional]
        table["log_ratio_explained"] = 1.0 - table["log_ratio_loss"] / fits[0].null_loss_
    return table
