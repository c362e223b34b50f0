"""Results and errors."""

from enum import IntEnum
from typing import Any, NamedTuple

Array = Any
_INF = float("inf")
_NAN = float("nan")
_MAX_STEPS = 1000


class DomainError(ValueError):
    """An argument cannot be used: a point is outside the domain, or a shape is wrong."""


class ConvergenceError(ValueError):
    """Some rows have no projection, or it was not reached."""


class HypothesisError(ValueError):
    """The potential is not α-exponentially concave, or its domain is not convex."""


class Status(IntEnum):
    """How the search for one row ended."""

    CONVERGED = 0
    MISSES_DOMAIN = 1
    BOUNDARY = 2
    STEP_LIMIT = 3
    INVALID_INPUT = 4
    IMPRECISE = 5


_RUNNING, _CONVERGED, _MISSES_DOMAIN, _BOUNDARY, _STEP_LIMIT, _INVALID_INPUT = range(-1, 5)
_IMPRECISE = 5

_REMEDIES = {
    _MISSES_DOMAIN: (
        "the set misses the domain, or is infinitely far from the point. "
        "Check in which coordinates the set is given"
    ),
    _BOUNDARY: (
        "the infimum lies on the boundary of the domain or at infinity, so no nearest point "
        "exists. Move the point inward, or choose another set"
    ),
    _STEP_LIMIT: "the step limit was reached. Raise max_steps",
    _INVALID_INPUT: "the point is outside the domain",
    _IMPRECISE: (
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
