"""One self-contained HTML page about a fit."""

from __future__ import annotations

import base64
import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from symgeo import plotting
from symgeo.analysis.blocks import Array
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.estimator import FlatEstimator
from symgeo.analysis.outliers import columns_to_blame, remoteness
from symgeo.analysis.separation import rank_correlations
from symgeo.tables import Table

_WORST_ROWS, _LISTED_COLUMNS = 10, 40
# A figure of 7 inches then has a pixel or more for each of the page's 800.
_DPI = 130
# How matplotlib's warnings about a character that it cannot draw begin.
_MISSING_GLYPH = r"Glyph \d+ .*missing from|Matplotlib currently does not support"


def render(
    model: FlatEstimator,
    table: Table,
    scores: Array,
    choice: pd.DataFrame,
    *,
    title: str,
    geometry: str,
    colour: str | None,
) -> str:
    """The text of the page."""
    data, labels = table.values, None if colour is None else table.labels[colour]
    pictures = {
        "scores": _picture(lambda ax: plotting.scores(scores, labels=labels, ax=ax)),
        "choice": _picture(lambda ax: plotting.explained(choice, ax=ax)),
    }
    if isinstance(model, CompositionalPCA) and data.shape[1] == 3:
        pictures["ternary"] = _picture(
            lambda ax: plotting.fit(model, data, log_ratio=True, ax=ax), "ternary"
        )
    largest = np.arange(data.shape[1])
    if len(largest) > _LISTED_COLUMNS:
        separation = np.linalg.norm(rank_correlations(model, data, scores), axis=1)
        largest = np.sort(np.argsort(-separation)[:_LISTED_COLUMNS])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("symgeo.cli", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        title=title,
        geometry=geometry,
        model=model,
        shape=data.shape,
        compositional=isinstance(model, CompositionalPCA),
        pictures=pictures,
        choice=choice,
        axes=[(data.columns[j], model.center_[j], model.components_[:, j]) for j in largest],
        longest=np.abs(model.components_).max() or 1.0,
        label_names=list(table.labels.columns[:4]),
        remote_rows=_remote_rows(model, table, scores),
    )


def _remote_rows(model: FlatEstimator, table: Table, scores: Array) -> list[dict[str, Any]]:
    """The rows that are furthest out, from the flat or along it."""
    far = remoteness(model, scores)
    rows = np.argsort(-np.maximum(far.from_flat, far.along_flat))[:_WORST_ROWS]
    blamed, flagged = columns_to_blame(model, table.values.to_numpy(), rows), far.flagged
    return [
        {
            "place": table.places[i],
            "labels": list(table.labels.iloc[i, :4]),
            "divergence": model.divergences_[i],
            "from_flat": far.from_flat[i],
            "along_flat": far.along_flat[i],
            "column": table.values.columns[j],
            "flagged": flagged[i],
        }
        for i, j in zip(rows, blamed)
    ]


def _picture(draw: Callable[[Any], Any], projection: str | None = None) -> str:
    """A data URL: a PNG, or an SVG if the text has characters that matplotlib's font lacks."""
    figure = Figure(figsize=(7, 5.5 if projection else 4.2), layout="constrained")
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        ax = figure.add_subplot(projection=projection)
        draw(ax)
        kind, buffer = "png", io.BytesIO()
        figure.savefig(buffer, format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
        if any(re.match(_MISSING_GLYPH, str(warning.message)) for warning in caught):
            # Not a legend's markers, which are drawn out of place as pixels.
            for dots in ax.collections:
                dots.set_rasterized(True)  # An element for each row would swell the page.
            kind, buffer = "svg+xml", io.BytesIO()
            # Text stays text, which the browser draws with its own fonts.
            with rc_context({"svg.fonttype": "none", "svg.hashsalt": "symgeo"}):
                figure.savefig(buffer, format="svg", dpi=_DPI, metadata={"Date": None})
    for other in caught:
        if not re.match(_MISSING_GLYPH, str(other.message)):
            warnings.warn_explicit(other.message, other.category, other.filename, other.lineno)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
