"""What searches return."""

from enum import IntEnum
from typing import NamedTuple

from symgeo.runtime.core.arrays import Array

MAX_STEPS = 1000


class Status(IntEnum):
    """How the search for one row ended."""

    CONVERGED = 0
    MISSES_DOMAIN = 1
    BOUNDARY = 2
    STEP_LIMIT = 3
    INVALID_INPUT = 4
    IMPRECISE = 5


# The same as plain numbers, which compiled code can put in its lanes.
RUNNING = -1
CONVERGED, MISSES_DOMAIN, BOUNDARY, STEP_LIMIT, INVALID_INPUT, IMPRECISE = map(int, Status)

REMEDIES = {
    MISSES_DOMAIN: (
        "the set misses the domain, or is infinitely far from the point. "
        "Check in which coordinates the set is given"
    ),
    BOUNDARY: (
        "the infimum lies on the boundary of the domain or at infinity, so no nearest point "
        "exists. Move the point inward, or choose another set"
    ),
    STEP_LIMIT: "the step limit was reached. Raise max_steps",
    INVALID_INPUT: "the point is outside the domain",
    IMPRECISE: (
        "floating point cannot locate the nearest point to half of its digits. "
        "Use coordinates in which it is further from the edge of the domain"
    ),
}


class Projection(NamedTuple):
    """The nearest point of a set to each given point.

    Attributes:
        theta: Its primal coordinates, shape (..., d).
        eta: Its dual coordinates, shape (..., d).
        coordinates: Its place in the set, shape (..., k).
        divergence: The least divergence, shape (...).
        status: A `Status` code, shape (...). Where it is not 0, the rest is the last iterate.
    """

    theta: Array
    eta: Array
    coordinates: Array
    divergence: Array
    status: Array


class Flat(NamedTuple):
    """The points `origin + u @ basis`, with shapes (d,) and (k, d)."""

    origin: Array
    basis: Array
