"""Fitting a table for the command line: progress, messages in the file's terms, and results."""

from __future__ import annotations

import contextlib
import json
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from symgeo import catalog
from symgeo.analysis.blocks import Array
from symgeo.analysis.columns import composition_chart
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.estimator import FlatEstimator
from symgeo.analysis.pca import PCA
from symgeo.analysis.selection import fits_by_k, tabulate
from symgeo.cli import outputs, report
from symgeo.errors import DataError, InputError
from symgeo.geometry import Geometry
from symgeo.tables import Table

_AS_OPTIONS = {
    'zeros="replace"': "--zeros replace",
    'geometry="renyi"': "--geometry renyi",
    'subspace="primal"': "--subspace primal",
}


def estimator(geometry: Geometry, name: str, zeros: str, **settings: Any) -> FlatEstimator:
    """Rows are compositions if the geometry treats all parts alike, and are η otherwise."""
    given = name if name in catalog.ENTRIES and geometry == catalog.by_name(name) else geometry
    if not geometry.parameters and composition_chart(geometry):
        return CompositionalPCA(geometry=given, zeros=zeros, **settings)
    if zeros != "error":
        raise InputError(f"--zeros {zeros} is for compositions, which this geometry does not take")
    return PCA(geometry=given, **settings)


def analyse(
    model: FlatEstimator,
    table: Table,
    folder: Path,
    *,
    title: str,
    geometry: str,
    colour: str | None,
    as_json: bool,
) -> None:
    """Fit, write every output, and print the summary."""
    data, k = table.values, model.n_components
    most = data.shape[1] - isinstance(model, CompositionalPCA)
    if not most:
        raise InputError(
            f"{data.columns[0]!r} is the only column of numbers, and a composition needs a column "
            "for each part. If the table has a row for each measurement, pivot it first"
        )
    if k > most:
        raise InputError(f"-k can be at most {most} for {data.shape[1]} columns")
    if colour is not None and colour not in table.labels.columns:
        raise InputError(
            "--color needs one of the label columns: "
            f"{', '.join(table.labels.columns) or 'there are none'}"
        )
    with _in_terms_of(table), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fits = fits_by_k(model, k, data, callback=_Progress("fitting"), one_more=True)
        choice = tabulate([fit.model for fit in fits], data)
    model, scores = fits[k - 1]
    components = _component_names(model)
    axes = pd.DataFrame(model.components_.T, columns=components).assign(centre=model.center_)
    texts = (
        _scores_text(model, table, scores, model.divergences_),
        outputs.csv_text(pd.DataFrame({"column": data.columns}), axes),
        outputs.csv_text(
            table.labels, pd.DataFrame(model.inverse_transform(scores), columns=data.columns)
        ),
        model.to_json(),
        report.render(model, table, scores, choice, title=title, geometry=geometry, colour=colour),
    )
    outputs.write_all({folder / name: text for name, text in zip(outputs.PCA_FILES, texts)})
    summary = {
        "rows": len(data),
        "columns": list(data.columns),
        "labels": list(table.labels.columns),
        "geometry": geometry,
        "zeros_replaced": getattr(model, "n_zeros_replaced_", 0),
        "components": k,
        "loss": model.loss_,
        "explained_divergence": model.explained_divergence_,
        "converged": model.converged_,
        "output": str(folder),
    }
    if not model.converged_:
        print(
            "warning: the fit did not converge, so the loss may not be the least", file=sys.stderr
        )
    print(json.dumps(summary) if as_json else _readable(summary))


def score(model: FlatEstimator, table: Table, path: Path) -> None:
    """Write the scores and divergences of new rows."""
    rows = table.values if model.columns_.names else table.values.to_numpy()
    with _in_terms_of(table):
        text = _scores_text(model, table, model.transform(rows), model.divergence(rows))
    outputs.write_all({path: text})
    print(f"Wrote {len(rows)} rows to {path}")


def _component_names(model: FlatEstimator) -> list[str]:
    return [f"PC{a + 1}" for a in range(model.n_components)]


def _scores_text(model: FlatEstimator, table: Table, scores: Array, divergences: Array) -> str:
    numbers = pd.DataFrame(scores, columns=_component_names(model)).assign(divergence=divergences)
    return outputs.csv_text(table.labels, numbers)


def _readable(summary: dict[str, Any]) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(names if len(names) <= 40 else [*names[:30], "...", *names[-3:]])

    lines = {
        "Rows": summary["rows"],
        f"Columns ({len(summary['columns'])})": listed(summary["columns"]),
        "Kept as labels": listed(summary["labels"]) or "none",
        "Geometry": summary["geometry"],
        **({"Zeros replaced": summary["zeros_replaced"]} if summary["zeros_replaced"] else {}),
        "Components": summary["components"],
        "Loss": f"{summary['loss']:.8g}",
        "Explained": f"{summary['explained_divergence']:.1%} of the divergence",
        "Report": Path(summary["output"], "report.html"),
    }
    return "\n".join(f"{name:<16}{value}" for name, value in lines.items())


@contextlib.contextmanager
def _in_terms_of(table: Table) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        message = str(error) if error.row is None else table.places[error.row] + error.detail
        for argument, option in _AS_OPTIONS.items():
            message = message.replace(argument, option)
        raise DataError(message) from None


class _Progress:
    """Writes a line every two seconds, so that a short fit writes none."""

    def __init__(self, task: str) -> None:
        self._task, self._last = task, time.monotonic()

    def __call__(self, step: int, objective: float) -> None:
        if time.monotonic() - self._last > 2:
            self._last = time.monotonic()
            print(f"{self._task}: step {step}, objective {objective:.8g}", file=sys.stderr)
