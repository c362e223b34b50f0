"""What a fit leaves behind: all that is needed to describe it, to score rows and to save it."""

from __future__ import annotations

from typing import NamedTuple

from symgeo.analysis.blocks import Array
from symgeo.analysis.columns import Columns
from symgeo.geometry import Geometry
from symgeo.runtime.api import ZeroScale


class FittedFlat(NamedTuple):
    """What a generated module needs to score rows."""

    origin: Array
    basis: Array
    zeros: ZeroScale
    subspace: str


class FitResult(NamedTuple):
    """The state of a fitted estimator, whose attributes of these names say what each field is."""

    geometry: Geometry
    columns: Columns
    flat: FittedFlat
    center: Array
    components: Array
    divergences: Array
    loss: float
    null_loss: float
    n_iter: int
    converged: bool
