"""Pictures of a fit in any dimension."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from symgeo.analysis.blocks import TableLike
from symgeo.analysis.estimator import FlatEstimator
from symgeo.analysis.separation import rank_correlations
from symgeo.errors import InputError
from symgeo.plotting import style

_MOST_GROUPS = 12


def scores(
    values: ArrayLike | FlatEstimator,
    X: TableLike | None = None,
    *,
    labels: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """The first two scores, or a single score against the row number.

    Args:
        values: Scores of shape (n, k), or a fitted model.
        X: The rows to score, if `values` is a model.
        labels: One for each row. Many distinct numbers get a colour scale; other labels, a legend.
    """
    points, ax = (
        np.asarray(values.transform(X) if isinstance(values, FlatEstimator) else values),
        style.axes(ax),
    )
    single = points.shape[1] == 1
    x, y = (np.arange(1, len(points) + 1), points[:, 0]) if single else points.T[:2]
    ax.set(xlabel="row" if single else "PC1", ylabel="PC1" if single else "PC2")
    look = {"s": 28 if len(x) < 300 else 9, "alpha": 0.85, "linewidths": 0}
    if labels is None:
        ax.scatter(x, y, color=style.BLUE, **look)
        return ax
    title, given = style.literal(getattr(labels, "name", None) or ""), pd.Series(np.asarray(labels))
    if len(given) != len(x):
        raise InputError(f"there are {len(x)} rows, but {len(given)} labels")
    numeric = pd.to_numeric(given, errors="coerce")
    if numeric.notna().all() and numeric.nunique() > _MOST_GROUPS:
        dots = ax.scatter(x, y, c=numeric, cmap="viridis", **look)
        ticks = MaxNLocator(6, integer=bool((numeric % 1 == 0).all()))
        ax.figure.colorbar(dots, ax=ax, label=title, ticks=ticks)
        return ax
    groups = given.astype(str).value_counts().index[:_MOST_GROUPS]
    if (rest := ~given.astype(str).isin(groups).to_numpy()).any():
        ax.scatter(x[rest], y[rest], color="#CCCCCC", label="others", **look)
    for n, group in enumerate(groups):
        rows, colour = (
            (given.astype(str) == group).to_numpy(),
            style.COLOURS[n % len(style.COLOURS)],
        )
        ax.scatter(
            x[rows],
            y[rows],
            color=colour,
            marker=style.MARKERS[n % len(style.MARKERS)],
            label=style.literal(group) or "(none)",
            **look,
        )
    ax.legend(title=title, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def biplot(
    model: FlatEstimator,
    X: TableLike,
    *,
    labels: ArrayLike | None = None,
    arrows: int = 5,
    ax: Any = None,
) -> Any:
    """The first two scores, with arrows for the columns that best separate the samples.

    An arrow is proportional to its column's rank correlations with the two scores.
    """
    if model.n_components < 2:
        raise InputError("a biplot needs at least two components")
    points = np.asarray(model.transform(X))
    ax, loadings = scores(points, labels=labels, ax=ax), rank_correlations(model, X, points[:, :2])
    tips = loadings * 0.9 * np.abs(points[:, :2]).max() / np.abs(loadings).max()
    names = model.columns_.names or range(len(tips))
    for j in np.argsort(-np.hypot(*tips.T))[:arrows]:
        ax.annotate(
            "",
            tips[j],
            (0, 0),
            arrowprops={"arrowstyle": "->", "color": style.INK, "linewidth": 0.8},
        )
        side = {
            "ha": "left" if tips[j, 0] > 0 else "right",
            "va": "bottom" if tips[j, 1] > 0 else "top",
        }
        ax.text(*tips[j], style.literal(names[j]), fontsize="small", **side)
        ax.update_datalim([tips[j] * 1.25])
    ax.set_aspect("equal", adjustable="datalim")
    ax.autoscale_view()
    return ax


def explained(table: pd.DataFrame, *, ax: Any = None) -> Any:
    """Explained divergence against k, from the table that `choose_components` returns."""
    ax = style.axes(ax)
    ax.plot(
        table.index,
        100 * table["explained"],
        marker="o",
        label=r"$L^{(\alpha)}$-PCA",
        **style.PRIMAL,
    )
    if "log_ratio_explained" in table:
        ax.plot(
            table.index,
            100 * table["log_ratio_explained"],
            marker="s",
            label="log-ratio PCA",
            **style.THIRD,
        )
    ax.set(xlabel="components k", ylabel="explained divergence (%)", xticks=table.index)
    ax.legend(frameon=False)
    return ax
