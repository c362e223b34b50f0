"""Whether a quadratic form is positive definite: by exact pivots, or refuted by a direction."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp

from symgeo.errors import TooLongError
from symgeo.proofs.search import candidates, exact_signs, is_inside
from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.domain import Domain
from symgeo.symbolic.evaluation import UNDEFINED, Evaluator, Point
from symgeo.symbolic.linear import Rows, pivots
from symgeo.symbolic.vectors import LENGTH, Entry, Vector

Witness = tuple[Point, tuple[sp.Rational, ...], int]
"""A point with the direction's symbols in it, the direction, and the sign of the form."""


def by_pivots(matrix: Rows, domain: Domain) -> list[Step] | None:
    """A proof by Sylvester's criterion, or None."""
    found = []
    try:
        for pivot in pivots(matrix, domain):
            if not domain.is_positive(pivot):
                return None
            found.append(pivot)
    except TooLongError:
        return None
    return [
        computed(
            "the ratios of successive leading minors of g are {}: positive on the domain.", found
        ),
        argued("Sylvester's criterion applies."),
    ]


def find_weak_direction(
    matrix: Callable[[Evaluator, int], list[list[Any]]],
    form: sp.Expr,
    direction: Vector,
    domain: Domain,
    effort: int,
) -> tuple[Witness | None, int]:
    """Seek a point and a direction at which `form` is certainly not positive.

    A point where it is negative is preferred to one where it is only zero.
    """
    tried, singular = 0, None
    for point in candidates(domain, effort):
        try:
            weak = _weak_direction(matrix(Evaluator(point), int(point[LENGTH])))
        except UNDEFINED:
            continue
        tried += 1
        for digits in (1, 3, 12, 40) if weak else ():
            vector = tuple(_fraction(entry, digits) for entry in weak or ())
            values = (
                {direction[0]: vector}
                if isinstance(direction[0], Entry)
                else zip(direction, vector)
            )
            moved = {**point, **dict(values)}
            (sign,) = exact_signs(form, moved, domain)
            if sign in (-1, 0) and is_inside(point, domain):
                if sign:
                    return (moved, vector, sign), tried
                singular = singular or (moved, vector, 0)
                break
        if singular and tried > 30:
            break
    return singular, tried


def _weak_direction(matrix: list[list[Any]]) -> list[Any] | None:
    """Eliminate symmetrically. At the first pivot that is not positive, return its direction."""
    count = len(matrix)
    rows = [[*row, *(int(i == j) for j in range(count))] for i, row in enumerate(matrix)]
    for k in range(count):
        if rows[k][k] <= 1e-150 * abs(matrix[k][k]):
            largest = max(map(abs, rows[k][count:]))
            return [entry / largest for entry in rows[k][count:]]
        for i in range(k + 1, count):
            ratio = rows[i][k] / rows[k][k]
            rows[i] = [a - ratio * b for a, b in zip(rows[i], rows[k])]
    return None


def _fraction(value: Any, digits: int) -> sp.Rational:
    near = Fraction(int(value * 10**100), 10**100).limit_denominator(10**digits)
    return sp.Rational(near.numerator, near.denominator)
