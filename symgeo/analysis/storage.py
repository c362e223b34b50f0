"""Fitted models as JSON. A file holds numbers and text, and nothing in it is ever run."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from symgeo.analysis import version_1
from symgeo.analysis.columns import Columns, Parts
from symgeo.analysis.result import FitResult, FittedFlat
from symgeo.errors import ModelFileError
from symgeo.files import StrPath
from symgeo.geometry import geometry_of, manifold_of
from symgeo.runtime.api import ZeroScale
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.reading.serialization import from_data, to_data

FORMAT, VERSION = "symgeo model", 2

_COLUMNS_OF: dict[str, type[Columns]] = {"PCA": Columns, "CompositionalPCA": Parts}


class SavedModel(NamedTuple):
    """What a file holds: which estimator it is, that estimator's arguments, and its fit."""

    estimator: str
    settings: dict[str, Any]
    result: FitResult


def to_json(saved: SavedModel) -> str:
    """The text of a model's file."""
    settings, result = dict(saved.settings), saved.result
    manifold = manifold_of(result.geometry)
    settings["geometry"] = settings["geometry"] if isinstance(settings["geometry"], str) else None
    if not isinstance(settings["random_state"], int | np.integer):
        settings["random_state"] = None
    potential = to_data(manifold.source)
    from_data(potential)  # A formula beyond the parser's limits must fail now, not on loading.
    content = {
        "estimator": saved.estimator,
        "settings": settings,
        "geometry": {
            "potential": potential,
            "dimension": manifold.length,
            "dual": manifold.swapped,
        },
        "columns": dataclasses.asdict(result.columns),
        "flat": result.flat._asdict(),
        "results": {
            "loss_": result.loss,
            "null_loss_": result.null_loss,
            "n_iter_": result.n_iter,
            "converged_": result.converged,
            "center_": result.center,
            "components_": result.components,
            "divergences_": result.divergences,
        },
    }
    # JSON has no infinity, so that is written as text.
    plain = json.loads(json.dumps(content, default=lambda x: x.tolist()), parse_constant=str)
    header = {"format": FORMAT, "version": VERSION, "sha256": _checksum(plain)}
    return json.dumps(header | plain, indent=1, allow_nan=False) + "\n"


def read(path: StrPath) -> SavedModel:
    """Read a file of this format or an earlier one."""
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise ModelFileError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{path} is damaged, or is not a symgeo model: {error}") from None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise ModelFileError(f"{path} is not a symgeo model")
    version, checksum = content.pop("version", None), content.pop("sha256", None)
    if isinstance(version, int) and version > VERSION:
        raise ModelFileError(
            f"{path} has format version {version}, which is newer than the {VERSION} that this "
            "release reads; upgrade symgeo"
        )
    with reporting_damage(path):
        if version == 1 and checksum in map(_digest, version_1.spellings(content)):
            return _decoded(version_1.migrated(content))
        if version == VERSION and checksum == _checksum(content):
            return _decoded(content)
    raise ModelFileError(f"{path} is damaged: its contents do not match its checksum")


@contextlib.contextmanager
def reporting_damage(path: StrPath) -> Iterator[None]:
    """A file can match its checksum, and yet lack a field or hold the wrong type in one."""
    try:
        yield
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise ModelFileError(f"{path} is damaged: {error!r}") from None


def _decoded(content: dict[str, Any]) -> SavedModel:
    stored = content["geometry"]
    geometry = geometry_of(Manifold(from_data(stored["potential"])))
    geometry = geometry.at(stored["dimension"]) if stored["dimension"] else geometry
    geometry = geometry.dual if stored["dual"] else geometry
    estimator, settings = content["estimator"], content["settings"]
    tol = None if settings["tol"] is None else float(settings["tol"])
    settings = settings | {"geometry": settings["geometry"] or geometry, "tol": tol}
    fields: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in content["columns"].items()
    }
    columns, flat, results = _COLUMNS_OF[estimator](**fields), content["flat"], content["results"]
    mean, least = flat["zeros"]
    result = FitResult(
        geometry=geometry,
        columns=columns,
        flat=FittedFlat(
            origin=np.array(flat["origin"], float),
            basis=np.array(flat["basis"], float).reshape(-1, columns.size),
            zeros=ZeroScale(np.array(mean, float), float(least)),
            subspace=flat["subspace"],
        ),
        center=np.array(results["center_"], float),
        components=np.array(results["components_"], float).reshape(-1, columns.count),
        divergences=np.array(results["divergences_"], float),
        loss=float(results["loss_"]),
        null_loss=float(results["null_loss_"]),
        n_iter=int(results["n_iter_"]),
        converged=bool(results["converged_"]),
    )
    return SavedModel(estimator, settings, result)


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that a file may be reformatted by a tool that writes 1.0 as 1."""
    return _digest(json.loads(json.dumps(content), parse_int=float))


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
