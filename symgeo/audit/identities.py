"""The search for a point at which two formulas differ."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from symgeo.audit.balls import NotReal, NoValue, Scalar, differ, precision
from symgeo.audit.dual_numbers import scalar
from symgeo.audit.evaluation import TreeEvaluator, entries
from symgeo.audit.points import sample, tidied
from symgeo.audit.region import Assignment, WrittenRegion
from symgeo.syntax.tree import Node


class Difference(NamedTuple):
    """A point at which a pair of formulas certainly disagrees."""

    point: Assignment
    pair: int
    one_side_is_real: bool


class IdentityAudit(NamedTuple):
    """The first difference, and the number of points at which some pair could be compared."""

    difference: Difference | None
    compared: int


def audit_identities(
    pairs: Sequence[tuple[Node, Node]], region: WrittenRegion, count: int
) -> IdentityAudit:
    """Compare pairs at `count` points. Poles, and points where neither is real, are left out."""
    compared = 0
    with precision(region.bits):
        for point in sample(region, count):
            evaluate, agreed = region.evaluator(point), False
            for place, pair in enumerate(pairs):
                with suppress(NoValue):
                    if _disagree(pair, evaluate):
                        return IdentityAudit(_difference(point, place, pair, region), compared)
                    agreed = agreed or bool(real_entries(pair[0], evaluate))
            compared += agreed
    return IdentityAudit(None, compared)


def _disagree(pair: tuple[Node, Node], evaluate: TreeEvaluator) -> bool:
    left, right = (real_entries(side, evaluate) for side in pair)
    if not (left and right):
        return bool(left or right)
    width = max(len(left), len(right))  # A scalar may stand against a vector.
    return any(map(differ, (left * width)[:width], right * width))


def _difference(
    point: Assignment, place: int, pair: tuple[Node, Node], region: WrittenRegion
) -> Difference:
    point = tidied(point, region, lambda trial: _disagree(pair, region.evaluator(trial)))
    both_are_real = all(real_entries(side, region.evaluator(point)) for side in pair)
    return Difference(point, place, one_side_is_real=not both_are_real)


def real_entries(side: Node, evaluate: TreeEvaluator) -> list[Scalar]:
    """The values of a side, or none if it is certainly not real."""
    try:
        return list(map(scalar, entries(evaluate(side))))
    except NotReal:
        return []
