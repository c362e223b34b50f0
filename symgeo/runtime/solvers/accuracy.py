"""A quick bound on the error of a projection, which depends neither on scale nor on the origin.

Let D be the diagonal part of the metric, and s_i the size of the terms of the gradient's entry i.
Then x_i has the natural length s_i/D_i: moving it by a share of that changes η_i by that share.
An error whose squared length in the metric is below tol²·s_i²/D_i is below tol of each such length.
"""

from typing import NamedTuple

from symgeo.runtime.core.arrays import INF, Array, epsilon, where
from symgeo.runtime.core.results import CONVERGED, IMPRECISE

_ACCURACY_POWER = 0.6  # The tolerance is ε to this power, which is 4e-10 in float64.


class Accuracy(NamedTuple):
    least: Array  # min s²/D: the least of the squared natural lengths, in the metric
    total: Array  # Σ s²/D + D x²: times ε², the decrement that rounding can cause
    flatness: Array  # max |Dφ|/D: times ε, how far x can move before Dφ shows it
    size: Array  # max |x|


def accuracy_of_entry(point: Array, slope: Array, pull: Array, diagonal: Array) -> Accuracy:
    """The share of one coordinate, with gradient pull − slope. With no terms it has no error."""
    terms, softness = abs(slope) + abs(pull), 1.0 / diagonal
    present, length = terms > 0.0, terms * terms * softness
    return Accuracy(
        where(present, length, INF),
        where(present, length, 0.0) + diagonal * point * point,
        where(present, abs(slope) * softness, 0.0),
        abs(point),
    )


def checked_status(
    status: Array, decrement: Array, accuracy: Accuracy, cancellation: Array, travel: Array
) -> Array:
    """Keep `CONVERGED` only where it is certain, and leave the other rows to a more careful search.

    `decrement` is Newton's at the final point. `cancellation` is the largest ratio of an entry of
    D on the flat to its pivot, and `travel` is the squared length of the coordinates in D.
    """
    eps = epsilon(decrement)
    tolerance = eps**_ACCURACY_POWER
    error = decrement + eps * eps * (accuracy.total * cancellation + travel)
    is_small = error <= tolerance * tolerance * accuracy.least
    is_visible = eps * accuracy.flatness <= tolerance * accuracy.size
    return where((status == CONVERGED) & ~(is_small & is_visible), IMPRECISE, status)
