"""Rows that stand apart, and the column that is to blame for each.

A row far from the flat has a large divergence. A row that is far enough drags the flat through
itself, and then shows only in its scores. So both are looked at.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgeo.analysis.blocks import Array, Indices
from symgeo.analysis.columns import Parts
from symgeo.analysis.estimator import FlatEstimator

# A row stands apart if it is this many times as far out as nine rows in ten. Normal noise does not
# reach that in a table of any size.
_TIMES_AS_FAR, _BULK = 4.0, 0.9


class Remoteness(NamedTuple):
    """For each row, how far out it is, as a multiple of the limit that nine in ten stay within."""

    from_flat: Array
    along_flat: Array

    @property
    def flagged(self) -> NDArray[np.bool_]:
        """Which rows are gross outliers."""
        return np.maximum(self.from_flat, self.along_flat) > _TIMES_AS_FAR


def remoteness(model: FlatEstimator, scores: Array) -> Remoteness:
    """Measure the training rows."""
    # A divergence is half a squared length, in the same unit as the scores.
    from_flat = np.sqrt(2.0 * model.divergences_)
    along_flat = np.linalg.norm(scores - np.median(scores, axis=0), axis=1)
    spread = np.quantile(along_flat, _BULK, method="lower")
    # Where the fit is all but exact, what is left is rounding and says nothing.
    least = 1e-3 * spread + np.finfo(float).tiny
    residual = np.quantile(from_flat, _BULK, method="lower")
    return Remoteness(from_flat / max(residual, least), along_flat / max(spread, least))


def columns_to_blame(model: FlatEstimator, values: Array, rows: Indices) -> Indices:
    """For each of these rows, the column that is furthest from its median, in its usual spread."""
    cells = values
    if values.min() >= 0:
        least = values.min(axis=0, where=values > 0, initial=values.max())
        cells = np.log(np.maximum(values, least))
    cells = cells - np.median(cells, axis=0)
    if isinstance(model.columns_, Parts):
        # A row's own total means nothing. Its median part, unlike its mean, ignores one bad cell.
        cells -= np.median(cells, axis=1, keepdims=True)
    spreads = np.quantile(np.abs(cells), _BULK, axis=0, method="lower")
    # Half the typical spread is added, so that a nearly constant column is not always to blame.
    usual = spreads + 0.5 * np.median(spreads) + np.finfo(float).eps
    return np.abs(cells[rows] / usual).argmax(axis=1)
