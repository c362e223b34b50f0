"""Projecting every row on a flat at full precision, for the results of a fit.

Each search has a warm start: the row's coordinates from the last pass, carried to the new frame.
A change of frame is projective, so it acts on z = (1, u) as a matrix, the transition.
"""

from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.checks import not_negative
from symgeo.runtime.core.results import CONVERGED
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.block import Block
from symgeo.runtime.pca.rows import RowSource, merged
from symgeo.runtime.pca.stiff import slid_along_flat
from symgeo.runtime.solvers.flat import divergence_and_status, search_past_boundary
from symgeo.runtime.solvers.newton import Found, default_tolerances


class Located(NamedTuple):
    """Each field has an entry for each row."""

    coordinates: Array
    divergences: Array  # From the rows as they were given, with their zeros.
    status: Array
    weights: Array

    @property
    def loss(self) -> float:
        """A row with no weight adds nothing, even if it is infinitely far away."""
        return float(self.weights @ np.where(self.weights > 0, self.divergences, 0.0))


def locate_rows(
    side: Side, rows: RowSource, frame: Array, transition: Array | None = None
) -> Located:
    return merged(rows.run(_locate_block, side, frame, transition), np.concatenate)


def warm_starts_of(block: Block, frame: Array, transition: Array | None) -> Array:
    """The coordinates of the last pass in this frame. With no transition, the origin."""
    if transition is None or (last := block.coordinates) is None:
        return np.zeros((len(block.weights), len(frame) - 1))
    starts = np.dot(last, transition[1:, 1:]) + transition[0, 1:]
    starts /= (last @ transition[1:, 0] + transition[0, 0])[:, None]
    if (stiff := block.best_stiff) is not None:
        starts[stiff.rows] = slid_along_flat(stiff, frame, starts[stiff.rows])
    return starts


def _locate_block(side: Side, block: Block, frame: Array, transition: Array | None) -> Located:
    observed, rows = block.observed(side), block.targets(side)
    if len(frame) - 1 == side.size:  # Each row is its own projection.
        points, zeros = np.asarray(side.other.image(rows)), np.zeros(len(rows))
        conjugate = side.other.extended(rows)
        u = np.linalg.solve(frame[1:].T, (points - frame[0]).T).T
        found = Found(u, points, zeros, conjugate.value, conjugate.magnitude, zeros)
    else:
        starts = warm_starts_of(block, frame, transition)
        found = search_past_boundary(side, rows, frame, starts, default_tolerances(side))
        block.coordinates = None
        doubtful = np.asarray(found.status) != CONVERGED
        if block.best_stiff is not None:
            doubtful[block.best_stiff.rows] = True
        found = _revalued(side, rows, found, np.flatnonzero(doubtful))
    if block.lift is not None:
        # Of the value c(x, y) − φ(x), only the pairing c changes when the zeros are put back.
        observed_cost = side.pairing((found.points * observed).sum(axis=1))
        lifted_cost = side.pairing((found.points * rows).sum(axis=1))
        found = found._replace(value=found.value + observed_cost - lifted_cost)
    divergences, status = divergence_and_status(side, observed, found)
    not_negative(side, divergences, (block.first + len(rows),), block.first)
    coordinates, divergences, status = map(np.asarray, (found.coordinates, divergences, status))
    return Located(coordinates, divergences, status, block.weights)


def _revalued(side: Side, rows: Array, found: Found, chosen: Array) -> Found:
    """Take these rows' values from their points. Near the boundary, the search's sums cancel."""
    if not len(chosen):
        return found
    points, value = np.asarray(found.points)[chosen], np.array(found.value)
    cost = side.pairing((points * rows[chosen]).sum(axis=1))
    again = np.asarray(cost - side.local(points.T).value)
    value[chosen] = np.where(np.isfinite(again + value[chosen]), again, value[chosen])
    return found._replace(value=value)
