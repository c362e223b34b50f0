"""Fitted models as JSON. A file holds numbers and text, and nothing in it is ever run."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from symgeo.analysis import version_1
from symgeo.analysis.columns import Columns, Parts
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.pca import PCA, FittedFlat
from symgeo.errors import ModelFileError
from symgeo.files import StrPath, write_text
from symgeo.geometry import geometry_of, manifold_of
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.reading.serialization import from_data, to_data

FORMAT, VERSION = "symgeo model", 2

_KINDS: dict[str, tuple[Any, Any]] = {
    "PCA": (PCA, Columns),
    "CompositionalPCA": (CompositionalPCA, Parts),
}
_ARRAYS = ("center_", "components_", "divergences_")
_SCALARS = {"loss_": float, "null_loss_": float, "n_iter_": int, "converged_": bool}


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
    potential = to_data(manifold_of(geometry).source)
    from_data(potential)  # A formula beyond the parser's limits must fail now, not on loading.
    content = {
        "estimator": "CompositionalPCA" if isinstance(model, CompositionalPCA) else "PCA",
        "settings": settings,
        "geometry": {
            "potential": potential,
            "dimension": manifold_of(geometry).length,
            "dual": manifold_of(geometry).swapped,
        },
        "columns": dataclasses.asdict(model._columns),
        "flat": model._flat._asdict(),
        "results": {name: getattr(model, name) for name in (*_SCALARS, *_ARRAYS)},
    }
    # JSON has no infinity, so that is written as text.
    plain = json.loads(json.dumps(content, default=lambda x: x.tolist()), parse_constant=str)
    header = {"format": FORMAT, "version": VERSION, "sha256": _checksum(plain)}
    return json.dumps(header | plain, indent=1, allow_nan=False) + "\n"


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
    try:
        if version == 1 and checksum in map(_digest, version_1.spellings(content)):
            return _restore(version_1.migrated(content))
        if version == VERSION and checksum == _checksum(content):
            return _restore(content)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise ModelFileError(f"{path} is damaged: {error!r}") from None
    raise ModelFileError(f"{path} is damaged: its contents do not match its checksum")


def _restore(content: dict[str, Any]) -> PCA:
    stored = content["geometry"]
    geometry = geometry_of(Manifold(from_data(stored["potential"])))
    geometry = geometry.at(stored["dimension"]) if stored["dimension"] else geometry
    geometry = geometry.dual if stored["dual"] else geometry
    estimator, kind = _KINDS[content["estimator"]]
    settings = content["settings"]
    tol = None if settings["tol"] is None else float(settings["tol"])
    model = estimator(**settings | {"geometry": settings["geometry"] or geometry, "tol": tol})
    fields = {k: tuple(v) if isinstance(v, list) else v for k, v in content["columns"].items()}
    columns, flat, results = kind(**fields), content["flat"], content["results"]
    mean, least = flat["zeros"]
    model.geometry_, model._columns = geometry, columns
    model._flat = FittedFlat(
        origin=np.array(flat["origin"], float),
        basis=np.array(flat["basis"], float).reshape(-1, columns.size),
        zeros=(np.array(mean, float), float(least)),
        subspace=flat["subspace"],
    )
    model.n_features_in_ = columns.count
    vars(model).update({name: read(results[name]) for name, read in _SCALARS.items()})
    vars(model).update({name: np.array(results[name], float) for name in _ARRAYS})
    model.components_ = model.components_.reshape(-1, columns.count)
    if columns.names and columns.named_by_text:
        model.feature_names_in_ = np.array(columns.names, dtype=object)
    return model


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that a file may be reformatted by a tool that writes 1.0 as 1."""
    return _digest(json.loads(json.dumps(content), parse_int=float))


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
