"""Fitted models as JSON. A file holds numbers and text, and nothing in it is ever run."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from symgeo.analysis.columns import Columns, Parts
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.pca import PCA, FittedFlat
from symgeo.errors import ModelFileError
from symgeo.files import StrPath, write_text
from symgeo.geometry import Geometry
from symgeo.symbolic.serialization import from_data, to_data

FORMAT, VERSION = "symgeo model", 1

_KINDS: dict[str, tuple[Any, Any]] = {
    "PCA": (PCA, Columns),
    "CompositionalPCA": (CompositionalPCA, Parts),
}
_ARRAYS = ("center_", "components_", "divergences_")
_SCALARS = ("loss_", "null_loss_", "n_iter_", "converged_")


def save(model: PCA, path: StrPath) -> Path:
    """Write a fitted model atomically."""
    return write_text(path, to_json(model))


def to_json(model: PCA) -> str:
    """The text of a model's file."""
    check_is_fitted(model)
    settings, geometry = model.get_params(), model.geometry_
    settings["geometry"] = settings["geometry"] if isinstance(settings["geometry"], str) else None
    if not isinstance(settings["random_state"], int | np.integer):
        settings["random_state"] = None
    potential = to_data(geometry.source)
    from_data(potential)  # A formula beyond the parser's limits must fail now, not on loading.
    content = {
        "estimator": "CompositionalPCA" if isinstance(model, CompositionalPCA) else "PCA",
        "settings": settings,
        "geometry": {
            "potential": potential,
            "dimension": geometry.length,
            "dual": geometry.swapped,
        },
        "columns": dataclasses.asdict(model._columns),
        "flat": model._flat._asdict(),
        "results": {name: getattr(model, name) for name in (*_SCALARS, *_ARRAYS)},
    }
    plain = json.loads(json.dumps(content, default=lambda value: value.tolist()))
    return (
        json.dumps(
            {"format": FORMAT, "version": VERSION, "sha256": _checksum(plain), **plain}, indent=1
        )
        + "\n"
    )


def load(path: StrPath) -> PCA:
    """Read a model that `save` wrote, with this release or an earlier one."""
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
    if version != VERSION or checksum != _checksum(content):
        raise ModelFileError(f"{path} is damaged: its contents do not match its checksum")
    try:
        return _restore(content)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise ModelFileError(f"{path} is damaged: {error!r}") from None


def _restore(content: dict[str, Any]) -> PCA:
    stored = content["geometry"]
    geometry = Geometry.of(from_data(stored["potential"]))
    geometry = geometry.at(stored["dimension"]) if stored["dimension"] else geometry
    geometry = geometry.dual if stored["dual"] else geometry
    estimator, kind = _KINDS[content["estimator"]]
    model = estimator(
        **{**content["settings"], "geometry": content["settings"]["geometry"] or geometry}
    )
    fields = {k: tuple(v) if isinstance(v, list) else v for k, v in content["columns"].items()}
    columns, flat, results = kind(**fields), content["flat"], content["results"]
    origin, basis, mean, centre, image = map(
        np.array, (flat["origin"], flat["basis"], *flat["pull"][:3])
    )
    model.geometry_, model._columns = geometry, columns
    model._flat = FittedFlat(
        origin,
        basis.reshape(-1, columns.size),
        (mean, centre, image, flat["pull"][3]),
        flat["subspace"],
    )
    vars(model).update({name: results[name] for name in _SCALARS}, n_features_in_=columns.count)
    vars(model).update({name: np.array(results[name], float) for name in _ARRAYS})
    model.components_ = model.components_.reshape(-1, columns.count)
    if columns.names:
        model.feature_names_in_ = np.array(columns.names, dtype=object)
    return model


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that a file may be reformatted."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
