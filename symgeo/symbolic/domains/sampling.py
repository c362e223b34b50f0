"""Exact points inside a domain, the same on every run."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.core.assumptions import check_assumptions

from symgeo.symbolic.algebra.approximation import FLOATS, UNDEFINED, Evaluator, Point, entries
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import LENGTH, Entry
from symgeo.symbolic.domains.constraints import Constraints

_DRAWS, _SCALES, _FEW_ENTRIES = 40, 12, 40
_REPAIRS = 1500
_USUAL_LENGTHS = (3, 2, 5, 1, 12)
_LONGEST = 1001


def points(domain: Constraints, spread: float) -> Iterator[Point]:
    """Yield exact points inside, whose scales differ by about exp(spread)."""
    rng = random.Random(0)
    found: Point | None = None
    lengths = _allowed_lengths(domain, 5 if spread > 1 else 3)
    for length in itertools.cycle(lengths):
        draws = _draws(domain, rng, length, spread)
        point = next((draw for draw in draws if not violation(domain, draw)), None)
        found = point or _repair(domain, found or _draw(domain, rng, length, spread), rng)
        if found is not None:
            yield found
        elif length == lengths[-1]:
            return


def _draws(domain: Constraints, rng: random.Random, length: int, spread: float) -> Iterator[Point]:
    """Ever wider draws. Then narrow ones of ever smaller or larger scale, for a ball or a simplex
    of many dimensions, which wide ones miss.
    """
    many = length * len(domain.symbols) > _FEW_ENTRIES
    for tried in range(2 if many else _DRAWS):
        yield _draw(domain, rng, length, spread + tried / 10)
    for power in range(1, _SCALES):
        yield from (_draw(domain, rng, length, 0.3, 4.0 ** (side * power)) for side in (-1, 1))


def drawn_points(domain: Constraints, count: int) -> Iterator[Point]:
    """Up to `count` points of many scales, or none if chance does not readily hit the domain."""
    rng = random.Random(0)
    lengths = itertools.cycle(_allowed_lengths(domain, 4))
    draws = (
        _draw(domain, rng, length, 0.7 + i % 4) for i, length in zip(range(4 * count), lengths)
    )
    return itertools.islice((draw for draw in draws if not violation(domain, draw)), count)


def _allowed_lengths(domain: Constraints, count: int) -> list[int]:
    """The first few lengths of vectors that meet the conditions on d alone."""
    if domain.length:
        return [domain.length]
    free = set(domain.symbols)
    fixed = tuple(c for c in domain.conditions if not symbols_of(c) & free)
    rest = replace(domain, symbols=(), conditions=fixed, nonnegative=())
    allowed = (
        length
        for length in dict.fromkeys([*_USUAL_LENGTHS, *range(1, _LONGEST + 1)])
        if not violation(rest, {LENGTH: sp.Integer(length), **dict(domain.constants)})
    )
    return list(itertools.islice(allowed, count if domain.any_length else 1))


def violation(domain: Constraints, point: Point) -> float:
    """Zero at a point inside; larger the further the point is from meeting the conditions."""
    value_of = Evaluator(point, FLOATS)
    stated = set(domain.conditions)
    special = (s for s in domain.symbols if s.is_integer or (s.is_nonzero and s not in stated))
    missing = float(sum(not _fits(s, point[s]) for s in special))
    for condition in (*domain.conditions, *domain.nonnegative):
        try:
            values = entries(value_of(condition))
        except UNDEFINED:
            values = [-1e300]
        failed = (x for x in values if not (x > 0 or (x == 0 and condition in domain.nonnegative)))
        missing += sum(1 + FLOATS.log(1 - value) for value in failed)
    return missing


def _draw(
    domain: Constraints, rng: random.Random, length: int, spread: float, size: float = 1
) -> Point:
    point: dict[sp.Expr, Any] = {LENGTH: sp.Integer(length), **dict(domain.constants)}
    scale = size * rng.lognormvariate(-0.3, spread)
    value_of = Evaluator(point, FLOATS)  # A bound holds only symbols that already have values.
    for symbol in domain.symbols:
        count = length if isinstance(symbol, Entry) else 1
        try:
            lower, upper = (
                [(entries(value_of(bound)) * count)[:count] for bound in side]
                for side in domain.bounds[symbol]
            )
        except UNDEFINED:
            lower, upper = [], []
        values = tuple(
            _between(
                max((bound[i] for bound in lower), default=None),
                min((bound[i] for bound in upper), default=None),
                scale * rng.lognormvariate(0, spread),
                rng,
            )
            for i in range(count)
        )
        if symbol.is_integer:
            values = tuple(map(sp.ceiling, values))
        point[symbol] = values if isinstance(symbol, Entry) else values[0]
    return point


def _repair(domain: Constraints, start: Point, rng: random.Random) -> Point | None:
    """Walk at random, never further from the domain, until a new point is inside."""
    point, missing = start, violation(domain, start)
    for _ in range(_REPAIRS if domain.symbols else 0):
        symbol, stride = rng.choice(domain.symbols), 10 ** rng.uniform(-4, 3)
        vector = isinstance(symbol, Entry)
        moved = tuple(
            _short(float(value) + rng.gauss(0, stride), stride)
            for value in (point[symbol] if vector else [point[symbol]])
        )
        trial = {**point, symbol: moved if vector else moved[0]}
        if (left := violation(domain, trial)) <= missing:
            point, missing = trial, left
            if not missing:
                return point
    return None


def _fits(symbol: sp.Symbol, value: Any) -> bool:
    return all(
        check_assumptions(x, symbol) for x in (value if isinstance(value, tuple) else [value])
    )


def _between(low: float | None, high: float | None, size: float, rng: random.Random) -> sp.Rational:
    # A bound that is far beyond zero says nothing of where the typical points are.
    if (low is None or low < -100 - size) and (high is None or high > 100 + size):
        low = high = None
    if low is not None and high is not None:
        fraction = size / (1 + size)
        return _short(low + (high - low) * fraction, abs(high - low) * min(fraction, 1 - fraction))
    if low is not None:
        return _short(low + size, size)
    return _short(high - size if high is not None else size * rng.choice((-1, 1)), size)


def _short(value: float, scale: float) -> sp.Rational:
    """Round to a decimal that is short, yet resolves `scale`."""
    unit = Fraction(10) ** (math.floor(math.log10(scale or 1)) - 1)
    return sp.Rational(round(Fraction(value) / unit) * unit)
