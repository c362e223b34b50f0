"""Exact points inside a domain, the same on every run."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy.core.assumptions import check_assumptions

from symgeo.symbolic.evaluation import FLOATS, UNDEFINED, Evaluator, Point, entries
from symgeo.symbolic.vectors import LENGTH, Entry

if TYPE_CHECKING:
    from symgeo.symbolic.domain import Domain

_DRAWS = 40
_REPAIRS = 1500


def points(domain: Domain, spread: float) -> Iterator[Point]:
    """Yield exact points inside, whose scales differ by about exp(spread)."""
    rng = random.Random(0)
    found: Point | None = None
    for attempt in itertools.count():
        length = domain.length or (3, 2, 5, 1, 12)[attempt % (5 if spread > 1 else 3)]
        draws = (_draw(domain, rng, length, spread + tried / 10) for tried in range(_DRAWS))
        point = next((draw for draw in draws if not violation(domain, draw)), None)
        found = point or _repair(domain, found or _draw(domain, rng, length, spread), rng)
        if found is None:
            return
        yield found


def violation(domain: Domain, point: Point) -> float:
    """Zero at a point inside; larger the further the point is from meeting the conditions."""
    value_of = Evaluator(point, FLOATS)
    special = (s for s in domain.symbols if s.is_integer or s.is_zero is False)
    missing = float(sum(not _fits(s, point[s]) for s in special))
    for condition in domain.conditions:
        try:
            values = entries(value_of(condition))
        except UNDEFINED:
            values = [-1e300]
        missing += sum(1 + FLOATS.log(1 - value) for value in values if not value > 0)
    return missing


def _draw(domain: Domain, rng: random.Random, length: int, spread: float) -> Point:
    point: dict[sp.Expr, Any] = {LENGTH: sp.Integer(length), **dict(domain.constants)}
    scale = rng.lognormvariate(-0.3, spread)
    for symbol in domain.symbols:
        count = length if isinstance(symbol, Entry) else 1
        try:
            value_of = Evaluator(point, FLOATS)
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


def _repair(domain: Domain, start: Point, rng: random.Random) -> Point | None:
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
    unit = sp.Integer(10) ** (int(FLOATS.floor(FLOATS.log10(scale or 1))) - 1)
    return round(value / float(unit)) * unit
