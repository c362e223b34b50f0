"""From a user's columns to η and back. Errors name the row and the column."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from symgeo.analysis.blocks import Array, Indices, TableLike, dense
from symgeo.errors import DataError
from symgeo.geometry import Geometry, manifold_of

PartsChart = Literal["ratios", "shares"]

# A zero is replaced by this fraction of the least value that could have been recorded. It is the
# fraction that distorts log-ratio covariances least (Martín-Fernández and others, 2003).
BELOW_LEAST = 0.65


@dataclass(frozen=True)
class Columns:
    """Columns that are η as they stand.

    Attributes:
        names: The labels of a data frame's columns, as text.
        named_by_text: Whether they were text already, as scikit-learn's feature names must be.
    """

    count: int
    names: tuple[str, ...] | None = None
    named_by_text: bool = field(default=True, kw_only=True)

    @property
    def size(self) -> int:
        """The dimension d."""
        return self.count

    def to_eta(self, block: TableLike, first: int) -> Array:
        """Check a block of rows, and convert it."""
        values = dense(block)
        self.refuse(~np.isfinite(values), values, first, "is missing (NaN) or infinite")
        return values

    def from_eta(self, eta: Array) -> Array:
        """Rows in the user's columns."""
        return eta

    def axes(self, centre: Array, changes: Array) -> Array:
        """Changes of η at the centre, in terms of the user's columns."""
        return changes

    def reordered(self, order: Indices) -> Self:
        """The description of `table[:, order]`."""
        return replace(self, names=self.names and tuple(self.names[j] for j in order))

    def eta_order(self, order: Indices) -> Indices:
        """The order that the coordinates of η take when the columns take this one."""
        return order

    def label(self, column: int) -> str:
        """How an error names a column."""
        return f"column {self.names[column]!r}" if self.names else f"column {column}"

    def refuse(self, wrong: NDArray[np.bool_], values: Array, first: int, problem: str) -> None:
        """Raise for the first cell that is marked."""
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            self.fail(first + row, column, f"{values[row, column]:g} {problem}")

    def fail(self, row: int, column: int | None, problem: str) -> NoReturn:
        """Raise for a cell, or for a whole row."""
        raise DataError(
            problem, row=int(row), column=None if column is None else self.label(column)
        )


@dataclass(frozen=True)
class Parts(Columns):
    """The parts of a composition. η leaves one out, which changes no result.

    Attributes:
        chart: Whether η is the ratios to that part, or the shares of the whole.
        reference: The part that is left out.
        replacements: For each part, the value that stands in for a zero, in the part's own unit.
        replaces_shares: Whether those are shares of the row instead, as in format version 1.
        replaced: The number of zeros in the training rows that were replaced, if it is known.
    """

    chart: PartsChart = "ratios"
    reference: int = 0
    replacements: tuple[float, ...] | None = None
    replaces_shares: bool = False
    replaced: int | None = 0

    @property
    def size(self) -> int:
        """The dimension d."""
        return self.count - 1

    def checked(self, block: TableLike, first: int) -> Array:
        """A block, once it is known to hold compositions."""
        values = dense(block)
        if not (values.min() > 0 and values.max() < np.inf):
            super().to_eta(values, first)
            self.refuse(
                values < 0, values, first, "is negative. Negative values in data cannot be parts"
            )
            if len(empty := np.flatnonzero(~values.any(axis=1))):
                self.fail(first + empty[0], None, "every column is zero, so it is no composition")
        return values

    def filled(self, block: TableLike, first: int = 0) -> Array:
        """A checked block, with its zeros replaced if that was asked for."""
        values = self.checked(block, first)
        if self.replacements is None or values.min() > 0:
            return values
        if self.replaces_shares:
            return np.where(values > 0, close(values), self.replacements)
        # No training value is below its part's least. A new row that has one may be in a smaller
        # unit, such as shares in place of counts, so its replacements shrink in proportion.
        relative = values * (BELOW_LEAST / np.array(self.replacements))
        shrinkage = relative.min(axis=1, keepdims=True, where=values > 0, initial=1.0)
        return np.where(values > 0, values, shrinkage * self.replacements)

    def closed(self, block: TableLike, first: int = 0) -> Array:
        """The same, scaled so that each row adds up to 1."""
        return close(self.filled(block, first))

    def to_eta(self, block: TableLike, first: int) -> Array:
        """Check a block of rows, and convert it."""
        values = self.filled(block, first) if self.chart == "ratios" else self.closed(block, first)
        others = np.delete(values, self.reference, axis=1)
        if self.chart == "shares":
            return others
        if not values.min() > 0:
            self.refuse(values == 0, values, first, ZERO_PROBLEM)
        others /= values[:, self.reference, None]
        return others

    def from_eta(self, eta: Array) -> Array:
        """Compositions that add up to 1."""
        rest = 1.0 if self.chart == "ratios" else np.maximum(1.0 - eta.sum(axis=1), 0.0)
        return close(np.insert(eta, self.reference, rest, axis=1))

    def axes(self, centre: Array, changes: Array) -> Array:
        """The change in the centred logarithm of each part."""
        rest = 0.0 if self.chart == "ratios" else -changes.sum(axis=1) / (1.0 - centre.sum())
        logs = np.insert(changes / centre, self.reference, rest, axis=1)
        return logs - logs.mean(axis=1, keepdims=True)

    def reordered(self, order: Indices) -> Self:
        """The description of `table[:, order]`."""
        return replace(
            super().reordered(order),
            reference=int(np.flatnonzero(order == self.reference)[0]),
            replacements=self.replacements and tuple(self.replacements[j] for j in order),
        )

    def eta_order(self, order: Indices) -> Indices:
        """The order that the coordinates of η take when the parts take this one."""
        kept = order[order != self.reference]
        return kept - (kept > self.reference)


ZERO_PROBLEM = (
    'makes this divergence infinite. Use zeros="replace" to put a small value in its place, '
    'or geometry="renyi", which is finite at zero'
)


def close(parts: Array) -> Array:
    """Scale each row to add up to 1."""
    return parts / (parts @ np.ones(parts.shape[-1]))[..., None]


@lru_cache
def composition_chart(geometry: Geometry) -> PartsChart | None:
    """How a geometry reads compositions, if there is a way in which no part is special."""
    module = geometry.compile("numpy")
    size = geometry.dimension or len(
        manifold_of(geometry).source.domain.samples[0][manifold_of(geometry).source.coords[0]]
    )
    parts = np.random.default_rng(0).uniform(1, 3, (4, size + 1))
    charts: tuple[PartsChart, ...] = "ratios", "shares"
    for chart in charts:
        views = [Parts(size + 1, None, chart).to_eta(np.roll(parts, k, axis=1), 0) for k in (0, 1)]
        if module.in_dual_domain(views).all():
            theta = module.to_primal(views)
            first, second = module.divergence(theta[:, :2], theta[:, 2:])
            if np.allclose(first, second, rtol=1e-8, atol=0):
                return chart
    return None
