"""One order for the rows and columns of a table, whatever order they came in.

Where the loss has many minima, a difference in the last digit can send a descent to another one.
A small table is therefore fitted in an order that only its values decide, so that every
rearrangement of it gives the same result to the last bit.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from symgeo.analysis.blocks import Array, Indices, Observations, dense
from symgeo.analysis.columns import Columns
from symgeo.runtime.api import PCAFit

# Beyond this, a fit starts from a sample that does not depend on the order, and makes no copy.
MOST_ENTRIES = 200_000


class Order(NamedTuple):
    """The numbers of the rows, and of the columns, in the order in which to take them."""

    rows: Indices
    columns: Indices

    def applied(self, observations: Observations) -> Observations:
        """A dense copy in this order."""
        values, weights = dense(observations.table), observations.weights
        return Observations(
            table=np.ascontiguousarray(values[self.rows][:, self.columns]),
            weights=None if weights is None else weights[self.rows],
        )

    def eta_places(self, columns: Columns) -> Indices:
        """Where each coordinate of the user's η is, given the columns in this order."""
        return columns.eta_order(np.argsort(self.columns))

    def undone(self, columns: Columns, fit: PCAFit) -> tuple[Columns, PCAFit]:
        """The columns and the `PCAFit` of a table in this order, put back in the user's."""
        rows, eta = np.argsort(self.rows), self.eta_places(columns)
        return columns.reordered(np.argsort(self.columns)), fit._replace(
            origin=fit.origin[eta],
            basis=fit.basis.take(eta, axis=1),
            axes=fit.axes.take(eta, axis=1),
            zeros=fit.zeros._replace(mean=fit.zeros.mean[eta]),
            coordinates=fit.coordinates[rows],
            scores=fit.scores[rows],
            divergences=fit.divergences[rows],
        )


def canonical_order(values: Array, weights: Array | None, columns_alike: bool) -> Order:
    """Sort by sums of hashes, which are exact and so do not depend on the order of their terms."""
    cells = _hashed(values + 0.0)  # Adding 0 turns −0 into 0.
    row_seeds = np.uint64(0) if weights is None else _hashed(weights)[:, None]
    if columns_alike:
        # Columns with the same values, as in a binary table, differ in the rows that hold them.
        row_keys = _hashed(cells + cells.sum(axis=0)).sum(axis=1, keepdims=True)
        column_keys = _hashed(cells + row_keys + row_seeds).sum(axis=0)
        columns = np.argsort(column_keys, kind="stable")
    else:
        columns = np.arange(values.shape[1])
    places = _hashed(np.argsort(columns))
    return Order(np.argsort(_hashed(cells + places + row_seeds).sum(axis=1)), columns)


def _hashed(array: NDArray[Any]) -> NDArray[np.uint64]:
    return hash_array(array.ravel(), categorize=False).reshape(array.shape)
