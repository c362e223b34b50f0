"""The search for points at which a potential fails a hypothesis."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq

from symgeo.audit.balls import ONE, NoValue, midpoint, precision, sign
from symgeo.audit.definiteness import roundings, weak_direction
from symgeo.audit.dual_numbers import dot, moving, scalar, slope_of
from symgeo.audit.evaluation import entries
from symgeo.audit.local_geometry import PrimalLocalGeometry, WrittenPotential, axis
from symgeo.audit.points import SHORT_LENGTHS, PointWalk, between, sample, tidied
from symgeo.audit.region import Assignment
from symgeo.syntax.tree import ADD, NEGATE, Operation

# Up to this dimension all of g is computed. Above it, g is tried along a few directions.
_WHOLE_METRIC = max(SHORT_LENGTHS)
MOST_SUSPECTS = 3


class Effort(NamedTuple):
    """How many points to try on a formula of ordinary size, and the longest vector."""

    points: int
    longest: int


CHECK = Effort(points=36, longest=40)
"""For a statement that the rules have proved, or that is only being defined."""
SEARCH = Effort(points=300, longest=1001)
"""For a statement that they have left open."""


class Failure(NamedTuple):
    """A point at which something that must be positive is not.

    Attributes:
        sign: −1, or 0 for an exact zero. None means a ball about zero, which settles nothing.
        direction: For concavity, the vector v with that sign of g(v, v).
        is_convex: Whether φ itself certainly curves upward along it.
    """

    point: Assignment
    sign: int | None
    direction: list[fmpq] | None = None
    is_convex: bool = False


class Findings(NamedTuple):
    """A certain failure if there is one, points that may be exact zeros, and the number tried."""

    failure: Failure | None
    suspects: list[Failure]
    tried: int


class Gap(NamedTuple):
    """Two points of a domain, and one between them that is certainly not in it."""

    first: Assignment
    second: Assignment
    outside: Assignment


def audit_concavity(potential: WrittenPotential, effort: Effort) -> Findings:
    """Seek a point and a direction at which g(v, v) is not positive."""
    return _search(potential, effort, _weakness)


def audit_regularity(potential: WrittenPotential, effort: Effort) -> Findings:
    """Seek a point at which 1 − α Dφ·θ is not positive."""
    return _search(potential, effort, _irregularity)


def audit_convexity(potential: WrittenPotential, effort: Effort) -> tuple[Gap | None, int]:
    """Seek two points whose segment leaves the domain. Also count the segments that were tried."""
    region, tried = potential.region, 0
    with precision(region.bits):
        for walk in potential.walks(_affordable(potential, effort)):
            possible = list(_possible_gaps(potential, walk))
            tried += len(possible)
            for gap in sorted(possible, key=_digits):
                if region.contains(gap.outside) is False and region.contains(gap.second):
                    return gap, tried
    return None, tried


def _digits(gap: Gap) -> int:
    """The length of the numbers that would be shown."""
    return sum(
        scalar(x).height_bits() for point in gap for value in point.values() for x in entries(value)
    )


def _affordable(potential: WrittenPotential, effort: Effort) -> int:
    """Fewer points for a long formula, or for one of many coordinates."""
    region = potential.region
    work = len(region.nodes) * (region.length or 1) * min(len(potential.coords), 4)
    return max(6, min(effort.points, effort.points * 100 // work))


def _search(
    potential: WrittenPotential,
    effort: Effort,
    test: Callable[[PrimalLocalGeometry, Assignment], Failure | None],
) -> Findings:
    def is_negative(point: Assignment) -> bool:
        failure = test(PrimalLocalGeometry(potential, point), point)
        return failure is not None and failure.sign == -1

    zero, suspects, tried = None, [], 0
    with precision(potential.region.bits):
        for point in sample(potential.region, _affordable(potential, effort), effort.longest):
            try:
                failure = test(PrimalLocalGeometry(potential, point), point)
            except NoValue:
                continue
            tried += 1
            if failure is None:
                continue
            if failure.sign == -1:
                point = tidied(point, potential.region, is_negative)
                return Findings(test(PrimalLocalGeometry(potential, point), point), [], tried)
            if failure.sign is None:
                suspects.append(failure)
            # A negative value explains more than a zero does, so look a little further for one.
            zero = zero or (failure if failure.sign == 0 else None)
            if zero and tried > CHECK.points:
                break
    return Findings(zero, suspects[:MOST_SUSPECTS], tried)


def _irregularity(chart: PrimalLocalGeometry, point: Assignment) -> Failure | None:
    outward = slope_of(chart.phi_at(moving(chart.coords, chart.coords)))
    found = sign(scalar(ONE - chart.alpha * outward))
    return None if found == 1 else Failure(point, found)


def _weakness(chart: PrimalLocalGeometry, point: Assignment) -> Failure | None:
    suspect = None
    for direction in _suspect_directions(chart):
        for vector in roundings(direction):
            ((length,),) = chart.metric_on([vector])
            found = sign(scalar(length))
            if found in (-1, 0):
                slope = dot(chart.gradient, vector)
                bend = length + chart.alpha * slope * slope  # −D²φ(v, v)
                return Failure(point, found, vector, is_convex=sign(scalar(bend)) == -1)
            if found is None:
                suspect = suspect or Failure(point, None, vector)
    return suspect


def _suspect_directions(chart: PrimalLocalGeometry) -> Iterator[list[fmpq]]:
    size = len(chart.coords)
    if size <= _WHOLE_METRIC:
        direction = weak_direction(chart.metric_on([axis(i, size) for i in range(size)]))
        yield from [direction] if direction else []
        return
    # What fails only in high dimension fails along a direction that moves all the entries.
    rng = random.Random(size)
    outward = [midpoint(scalar(x)) for x in chart.coords]
    for direction in outward, [ONE] * size, [x * rng.randint(-3, 3) for x in outward]:
        if not scalar(chart.metric_on([direction])[0][0]) > 0:
            yield direction


def _possible_gaps(potential: WrittenPotential, walk: PointWalk) -> Iterator[Gap]:
    region, rng, inside = potential.region, random.Random(0), walk.inside
    margins = [Operation(ADD, (c.left, Operation(NEGATE, (c.right,)))) for c in region.conditions]
    # A hole may be a single point. Go through each point that is outside, and a little beyond.
    for outside in walk.outside if inside else ():
        first = rng.choice(inside)
        if all(outside[name] == first[name] for name in first if name not in potential.coords):
            for share in fmpq(2), fmpq(9, 8):
                yield Gap(first, between(first, outside, share), outside)
    for first, second in (rng.sample(inside, 2) for _ in range(2 * len(inside) - 2)):
        yield Gap(first, second, between(first, second, fmpq(1, 2)))
        # A hole with no width lies where a part of a formula changes sign.
        at_first, at_second = region.evaluator(first), region.evaluator(second)
        shares: dict[fmpq, None] = {}
        for node in (*region.nodes, *margins):
            with suppress(NoValue):
                for a, b in zip(entries(at_first(node)), entries(at_second(node))):
                    if isinstance(a, fmpq) and isinstance(b, fmpq) and a * b < 0:
                        shares[a / (a - b)] = None
        for share in rng.sample(list(shares), min(len(shares), 4)):
            yield Gap(first, second, between(first, second, share))
