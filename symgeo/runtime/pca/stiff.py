"""Stiff rows: those whose projection is so near the boundary that its curvature is enormous.

The error that such a row's search leaves, times that curvature, would swamp the gradient. But at a
projection the residual r is orthogonal to the basis, so its k stiffest entries follow from the
others. And when the flat moves, the row slides along it so that those k coordinates stay put. That
gives its warm start, and a curvature far below that of a row which is held still.
"""

from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import HOST_EPSILON, Array
from symgeo.runtime.core.divergences import divergence_from_data
from symgeo.runtime.core.echelon import echelon
from symgeo.runtime.core.side import Side
from symgeo.runtime.core.special import resolution
from symgeo.runtime.pca.block import Block, StiffCells

STIFF = 1e5  # A curvature this many times that at the origin costs the sums a third of the digits.
LOSS_ROUNDING = 4.0 * HOST_EPSILON  # The noise of a loss, as a share of the size of its terms.
_INWARD = 1.0 - 16.0 * HOST_EPSILON  # Shrinks a warm start, so that rounding leaves it inside.


class _CarefulSums(NamedTuple):
    loss: float
    noise: float
    gradient: Array
    curvature: Array


def is_stiff(curvature: Array, at_origin: Array, weight: float = 1.0) -> Array:
    """For each column of one row, or of a sum over rows that have this weight in all."""
    return curvature > STIFF * weight * at_origin


def slid_along_flat(cells: StiffCells, frame: Array, u: Array) -> Array:
    """Move the coordinates u of the stiff rows to where their stiffest columns are as they were."""
    slopes = frame[1:].T[cells.columns]
    gaps = cells.values - frame[0][cells.columns] - np.einsum("nab,nb->na", slopes, u)
    return (u + np.einsum("nab,nb->na", np.linalg.pinv(slopes), gaps)) * _INWARD


def stiff_sums(side: Side, block: Block, frame: Array, u: Array, at_origin: Array) -> _CarefulSums:
    """The sums of a pass, row by row, in forms that stiff rows do not swamp."""
    counted = np.flatnonzero(block.weights > 0)
    rows, weights = block.targets(side)[counted], block.weights[counted]
    z = np.column_stack([np.ones(len(rows)), u[counted]])
    points = frame[0] + z[:, 1:] @ frame[1:]
    near, products = side.local(points.T), (points * rows).sum(axis=1)
    cost, diagonal = side.pairing(products), np.array(near.diagonal).T
    magnitude = np.asarray(np.abs(cost) + near.magnitude)
    divergence, _ = divergence_from_data(side, points, rows, cost - near.value, magnitude)
    divergence = np.asarray(divergence)
    residual = rows / (1.0 + float(side.alpha) * products)[:, None] - np.asarray(near.gradient).T
    # The divergence is now exact for the point, so what is left is the rounding of the point.
    rounding = HOST_EPSILON * np.abs(z) @ np.abs(frame)
    noise = LOSS_ROUNDING * np.minimum(magnitude, np.abs(divergence) / resolution(magnitude))
    effect = (np.abs(residual) + diagonal * rounding) * rounding
    noise += np.minimum(effect.sum(axis=1), magnitude)

    stiff = np.flatnonzero(is_stiff(diagonal, at_origin).any(axis=1))
    # Reduce the basis on each row's stiffest columns. `slides` says how the others move with each.
    reduced = echelon(np.repeat(frame[1:, :, None], len(stiff), 2), np.sqrt(diagonal[stiff].T))
    pivots, slides = reduced.pivots.argmax(axis=1).T, reduced.rows - reduced.pivots
    cells = stiff[:, None], pivots
    block.last_stiff = StiffCells(counted[stiff], pivots, points[cells])
    implied = -np.einsum("adn,nd->na", slides, residual[stiff])
    # What the search has left to gain is as uncertain as rounding.
    noise[stiff] += ((residual[cells] - implied) ** 2 / diagonal[cells]).sum(axis=1)
    residual[cells] = implied
    # The row may move in those columns or slide along the flat: two springs in series.
    sliding = np.einsum("adn,nd->na", slides**2, diagonal[stiff])
    diagonal[cells] = 1.0 / (1.0 / diagonal[cells] + 1.0 / sliding)
    first, second = np.triu_indices(len(frame))
    pairs = weights * z.T[first] * z.T[second]
    gradient = pairs[: len(frame)] @ residual
    return _CarefulSums(float(weights @ divergence), weights @ noise, gradient, pairs @ diagonal)
