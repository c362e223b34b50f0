"""Pictures of a fit to two-dimensional data, or to compositions of three parts."""

from __future__ import annotations

from typing import Any

import numpy as np

from symgeo.analysis.blocks import Array, TableLike, dense
from symgeo.analysis.columns import Parts
from symgeo.analysis.estimator import FlatEstimator
from symgeo.analysis.frames import only_numbers, with_columns
from symgeo.analysis.log_ratio import LogRatioPCA
from symgeo.errors import InputError
from symgeo.plotting import style
from symgeo.plotting.canvas import Canvas, PictureSpace, side_by_side
from symgeo.plotting.constructions import draw_foliation

_MOST_JOINS = 150


@side_by_side
def fit(
    model: FlatEstimator,
    X: TableLike,
    *,
    space: PictureSpace | None = None,
    leaves: int = 0,
    log_ratio: bool = False,
    ax: Any = None,
) -> Any:
    """The data and the fitted curve, with each point joined to its projection by a geodesic.

    With space="both" this is the flat in parameter space beside its curved image in data space.

    Args:
        space: By default "ternary" for compositions, and "eta" otherwise.
        leaves: Draw this many leaves of the foliation around the curve, in place of the joins.
        log_ratio: Add the curve of log-ratio PCA.
    """
    columns = model.columns_
    parts = columns if isinstance(columns, Parts) else None
    if columns.size != 2 or (log_ratio and not parts):
        raise InputError(
            "this picture needs two coordinates or three parts, and log_ratio needs parts"
        )
    canvas = Canvas(model.geometry_, space or ("ternary" if parts else "eta"), ax, parts)
    table = only_numbers(with_columns(X, columns.names))
    observed = columns.to_eta(table, 0)
    canvas.dots(observed, "eta", label="data", s=16)
    if model.n_components == 1:
        fitted = columns.to_eta(model.inverse_transform(np.asarray(model.transform(X))), 0)
        _draw_curve(canvas, model, observed, fitted, leaves)
    if log_ratio and parts:
        rival = LogRatioPCA(dense(table))
        span = (
            np.linspace(-1.15, 1.15, 200) * np.ptp(rival.scores[:, 0]) / 2
            + (rival.scores[:, 0].max() + rival.scores[:, 0].min()) / 2
        )
        canvas.line(
            parts.to_eta(rival.compositions(span[:, None]), 0),
            "eta",
            label="log-ratio PCA",
            **style.THIRD,
        )
    canvas.zoom(observed)
    return canvas.finish()


def _draw_curve(
    canvas: Canvas, model: FlatEstimator, observed: Array, fitted: Array, leaves: int
) -> None:
    module, dual, direction = canvas.module, model.subspace == "dual", model.basis_[0]
    theta, name = module.to_primal(fitted), r"$L^{(\alpha)}$-PCA"
    canvas.dots(theta, color=style.BLUE, s=8)
    canvas.hold_view(0.12)
    if leaves:
        places = ((fitted if dual else theta) - model.origin_) @ direction / (direction @ direction)
        feet = (
            model.origin_
            + np.quantile(places, np.linspace(0.02, 0.98, leaves))[:, None] * direction
        )
        draw_foliation(canvas, feet, direction, dual, name)
        return
    canvas.flat(model.origin_, direction, dual, label=name)
    look = {
        **(style.PRIMAL if dual else style.DUAL),
        "linewidth": 0.9,
        "label": "to the projection",
    }
    ends = (module.to_primal(observed), theta) if dual else (observed, fitted)
    for start, end in list(zip(*ends))[:: 1 + len(theta) // _MOST_JOINS]:
        canvas.line(np.linspace(start, end, 20), "theta" if dual else "eta", **look)
