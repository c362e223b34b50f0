"""Gauss-Jordan elimination, with its own matrix and its own pivots for each point.

When the weights of the coordinates span many orders of magnitude, orthogonal transformations mix
the rounding error of the heavy ones into the light ones. Elimination that pivots on the heaviest
leaves exact zeros there instead.
"""

from typing import NamedTuple

from symgeo.runtime.core.arrays import Array, epsilon, namespace, where

# An entry within this many roundings of the terms that made it is a zero that did not come out.
_CANCELLED = 16.0


class Echelon(NamedTuple):
    """Reduced rows. One that depended on the others is zero, and has no pivot."""

    rows: Array  # (k, d, n)
    pivots: Array  # (k, d, n): 1 in the column where only this row has an entry, which is 1.
    mixing: Array  # (k, k, n): the rows are mixing @ matrix.

    def at_pivots(self, vector: Array) -> Array:
        """The entries (k, n) of a vector (d, n) in the columns of the pivots."""
        return where(self.pivots > 0.0, vector, 0.0).sum(axis=1)


def echelon(matrix: Array, weights: Array) -> Echelon:
    """Reduce a matrix (k, d, n). Each row pivots on its largest entry times `weights` (d, n)."""
    xp = namespace(matrix, weights)
    count, size, points = matrix.shape
    identity = xp.broadcast_to(xp.eye(count)[:, :, None], (count, count, points))
    table, terms = xp.concatenate([matrix, identity], axis=1), xp.abs(matrix)
    pivots = []
    for a in range(count):
        row, is_this_row = table[a, :size], identity[a][:, None] > 0.0
        heaviest = xp.argmax(xp.where(row == 0.0, -1.0, xp.abs(row) * weights), axis=0)
        pivot = xp.where((xp.arange(size)[:, None] == heaviest) & (row != 0.0), 1.0, 0.0)
        column = (table[:, :size] * pivot).sum(axis=1, keepdims=True)
        entry = xp.where(column[a] == 0.0, 1.0, column[a])
        unit_row, unit_terms = table[a] / entry, terms[a] / xp.abs(entry)
        # A compiler may divide through the reciprocal, which leaves the pivot a rounding off 1.
        unit_row = xp.concatenate([xp.where(pivot > 0.0, 1.0, unit_row[:size]), unit_row[size:]])
        table = xp.where(is_this_row, unit_row, table - column * unit_row)
        terms = xp.where(is_this_row, unit_terms, terms + xp.abs(column) * unit_terms)
        is_zero = xp.abs(table[:, :size]) <= _CANCELLED * epsilon(matrix) * terms
        reduced = xp.where(is_zero & ~is_this_row, 0.0, table[:, :size])
        table, terms = xp.concatenate([reduced, table[:, size:]], axis=1), terms * (reduced != 0.0)
        pivots.append(pivot)
    return Echelon(table[:, :size], xp.stack(pivots), table[:, size:])
