"""Opening a saved model as the estimator that wrote it."""

from __future__ import annotations

from symgeo.analysis import storage
from symgeo.analysis.compositional import CompositionalPCA
from symgeo.analysis.estimator import restored
from symgeo.analysis.pca import PCA
from symgeo.files import StrPath

_ESTIMATORS: tuple[type[PCA | CompositionalPCA], ...] = PCA, CompositionalPCA


def load(path: StrPath) -> PCA | CompositionalPCA:
    """Read a model that `save` wrote, with this release or an earlier one."""
    saved = storage.read(path)
    with storage.reporting_damage(path):
        return restored(saved, *_ESTIMATORS)
