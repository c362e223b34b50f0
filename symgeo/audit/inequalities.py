"""The search for a point at which an inequality fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq

from symgeo.audit.balls import NoValue, midpoint, precision, sign
from symgeo.audit.identities import real_entries
from symgeo.audit.points import sample, tidied
from symgeo.audit.region import Assignment, WrittenRegion
from symgeo.syntax.tree import Inequality

# A bound that is nearly sharp fails only near its point of contact, which samples miss. So the gap
# is minimised from the few points at which it is least, by a compass search.
_DESCENTS, _MOST_TRIALS_IN_A_DESCENT = 4, 120
# Quartering reaches 1e-12 in 20 rounds, and leaves most of the trials for moving.
_FIRST_STEP, _SHRINKING = fmpq(1, 4), 4


class Violation(NamedTuple):
    """A point at which an inequality certainly fails."""

    point: Assignment
    one_side_is_real: bool


class InequalityAudit(NamedTuple):
    """The first violation, and the number of points at which the inequality certainly holds."""

    violation: Violation | None
    confirmed: int


class _Probe(NamedTuple):
    point: Assignment
    holds: bool | None  # None at a pole, where neither side is real, or where balls cannot tell
    gap: fmpq | None = None


def audit_inequality(claim: Inequality, region: WrittenRegion, count: int) -> InequalityAudit:
    """Test an inequality at `count` points, and then downhill from those where it is tightest."""
    confirmed = 0
    with precision(region.bits):
        for trial in _trials(claim, region, count):
            if trial.holds is False:
                point = tidied(trial.point, region, lambda p: _try(claim, region, p).holds is False)
                sides = (
                    real_entries(x, region.evaluator(point)) for x in (claim.left, claim.right)
                )
                return InequalityAudit(Violation(point, not all(sides)), confirmed)
            confirmed += bool(trial.holds)
    return InequalityAudit(None, confirmed)


def _trials(claim: Inequality, region: WrittenRegion, count: int) -> Iterator[_Probe]:
    sampled = []
    for point in sample(region, count):
        sampled.append(_try(claim, region, point))
        yield sampled[-1]
    valued = [(t.gap, place) for place, t in enumerate(sampled) if t.gap is not None]
    for _, place in sorted(valued)[:_DESCENTS]:
        yield from _descent(claim, region, sampled[place])


def _descent(claim: Inequality, region: WrittenRegion, best: _Probe) -> Iterator[_Probe]:
    step, left = _FIRST_STEP, _MOST_TRIALS_IN_A_DESCENT
    moving = [v.name for v in region.variables if not (v.is_vector or v.is_integer)]
    while moving and left > 0:
        before = best
        for name, direction in ((name, side) for name in moving for side in (1, -1)):
            point = {**best.point, name: best.point[name] + direction * step}
            left -= 1
            if region.contains(point):
                yield (trial := _try(claim, region, point))
                if trial.gap is not None and best.gap is not None and trial.gap < best.gap:
                    best = trial
        step = step / _SHRINKING if best is before else step


def _try(claim: Inequality, region: WrittenRegion, point: Assignment) -> _Probe:
    evaluate = region.evaluator(point)
    try:
        left, right = (real_entries(side, evaluate) for side in (claim.left, claim.right))
    except NoValue:
        return _Probe(point, None)
    if not (left and right):
        return _Probe(point, False if left or right else None)
    width = max(len(left), len(right))  # A scalar may stand against a vector.
    gaps = [a - b for a, b in zip((left * width)[:width], right * width)]
    signs, allowed = set(map(sign, gaps)), {1} if claim.relation == ">" else {0, 1}
    holds = False if signs - allowed - {None} else None if None in signs else True
    with suppress(NoValue):
        return _Probe(point, holds, min(map(midpoint, gaps)))
    return _Probe(point, holds)
