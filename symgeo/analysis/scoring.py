"""Projecting rows on a fitted flat, and the way back from scores to rows."""

from __future__ import annotations

from typing import NamedTuple

from symgeo.analysis.blocks import Array, CheckedTable, RowValues, map_rows
from symgeo.analysis.columns import Columns
from symgeo.analysis.result import FittedFlat
from symgeo.analysis.validation import naming_cells
from symgeo.codegen.targets import BackendName
from symgeo.geometry import Geometry


class _ScoredRows(NamedTuple):
    scores: Array
    divergences: Array


class Scorer(NamedTuple):
    """The part of a fit that scores rows. Dask's workers are sent this and nothing else."""

    geometry: Geometry
    backend: BackendName
    columns: Columns
    flat: FittedFlat

    def scores(self, table: CheckedTable) -> RowValues:
        """Shape (n, k)."""
        width = len(self.flat.basis)
        return map_rows(table, lambda block, first: self._scored(block, first).scores, width)

    def divergences(self, table: CheckedTable) -> RowValues:
        """Shape (n,)."""
        return map_rows(table, lambda block, first: self._scored(block, first).divergences)

    def points(self, scores: Array) -> Array:
        """The points of the flat that have these scores, in the user's columns."""
        module = self.geometry.compile(self.backend)
        return self.columns.from_eta(module.pca_points(scores, self.flat))

    def _scored(self, block: CheckedTable, first: int) -> _ScoredRows:
        module = self.geometry.compile(self.backend)
        with naming_cells(self.columns):
            rows = module.Rows(block, None, self.columns.to_eta, first)
            return _ScoredRows(*module.pca_scores(rows, self.flat))
