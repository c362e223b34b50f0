"""Looking for counterexamples. Floats suggest a point, and exact arithmetic confirms it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import sympy as sp

from symgeo.symbolic import sampling
from symgeo.symbolic.domain import Domain
from symgeo.symbolic.evaluation import UNDEFINED, Evaluator, Point, certain_sign, entries
from symgeo.symbolic.vectors import LENGTH, Entry, spell_out

_ROUND_NUMBERS = (sp.S.One, sp.S.Zero, sp.S.Half, sp.S.NegativeOne, sp.Integer(2))


def candidates(domain: Domain, count: int) -> Iterator[Point]:
    """Points inside: round ones, those that the formula names, moderate ones, then ones of ever
    more extreme scale.
    """
    for sample in domain.samples[:1]:
        written = sorted(sp.Tuple(*domain.examples).atoms(sp.Rational))[:8]
        landmarks = [(sign * number,) * 2 for number in written for sign in (1, -1)]
        for values in [*itertools.product(_ROUND_NUMBERS, repeat=2), *landmarks]:
            point = dict(sample)
            for symbol, value in zip(
                reversed(domain.symbols), itertools.chain(values, itertools.repeat(values[1]))
            ):
                point[symbol] = (
                    (value,) * int(point[LENGTH]) if isinstance(symbol, Entry) else value
                )
            if not sampling.violation(domain, point):
                yield point
    for spread in (0.7, 1.5, 3.0, 6.0):
        yield from itertools.islice(sampling.points(domain, spread), count // 4)


def exact_signs(expr: sp.Expr, point: Point, domain: Domain) -> list[int | None]:
    """The sign of a scalar, or of each entry of a vector, where it can be settled."""
    vectors = {symbol: value for symbol, value in point.items() if isinstance(symbol, Entry)}
    scalars = {symbol: value for symbol, value in point.items() if symbol not in vectors}
    signs = []
    for entry in spell_out(expr, vectors, int(point[LENGTH])):
        sign = certain_sign(entry, scalars)
        # No interval proves a value to be zero, so that is left to algebra.
        if sign is None and not entry.has(*dict(domain.constants)):
            sign = 0 if domain.algebra.is_zero(entry.xreplace(scalars)) else None
        signs.append(sign)
    return signs


def is_inside(point: Point, domain: Domain) -> bool:
    """Whether a point is certainly in the domain."""
    return all(set(exact_signs(c, point, domain)) == {1} for c in domain.conditions)


def find_point(
    expr: sp.Expr, domain: Domain, offends: Callable[[Any], bool], signs: set[int], count: int = 120
) -> tuple[Point | None, int]:
    """A point at which an expression has one of `signs`, and the number of points tried."""
    tried = 0
    for point in candidates(domain, count):
        try:
            values = entries(Evaluator(point)(expr))
        except UNDEFINED:
            continue
        tried += 1
        if (
            any(map(offends, values))
            and signs & set(exact_signs(expr, point, domain))
            and is_inside(point, domain)
        ):
            return point, tried
    return None, tried


def find_nonzero(expr: sp.Expr, domain: Domain) -> tuple[Point | None, int]:
    """A point at which an expression is certainly not zero."""
    return find_point(expr, domain, lambda value: abs(value) > 1e-150, {-1, 1})


def shown_point(point: Point, domain: Domain) -> dict[sp.Expr, Any]:
    """The values of the domain's own symbols."""
    return {symbol: point[symbol] for symbol in domain.symbols}
