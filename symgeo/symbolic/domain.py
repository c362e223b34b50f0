"""An open set given by inequalities, with the signs and simplifications that hold on it."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.assumptions import check_assumptions

from symgeo.symbolic.algebra import Algebra
from symgeo.symbolic.evaluation import FLOATS, UNDEFINED, Evaluator, Point, entries
from symgeo.symbolic.positivity import POSITIVE, Sign
from symgeo.symbolic.signs import Signs
from symgeo.symbolic.vectors import LENGTH, Entry, varies

_DRAWS = 40
_REPAIRS = 1500


class Record:
    """A frozen dataclass that is pickled without what it has derived."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True)
class Domain(Record):
    """Where every condition is positive.

    Attributes:
        symbols: The parameters, then the coordinates.
        conditions: Scalars, or vectors whose entries must all be positive.
        constants: Symbols that stand for known numbers, or known vectors.
        examples: Formulas whose way of writing sums the simplifier keeps.
    """

    symbols: tuple[sp.Symbol, ...]
    conditions: tuple[sp.Expr, ...] = ()
    constants: tuple[tuple[sp.Symbol, Any], ...] = ()
    examples: tuple[sp.Expr, ...] = ()

    @cached_property
    def signs(self) -> Signs:
        """The prover of signs."""
        scalars = {s: value for s, value in self.constants if not isinstance(s, Entry)}
        return Signs(self.conditions, scalars, self.examples)

    @property
    def algebra(self) -> Algebra:
        """The simplifier."""
        return self.signs.algebra

    @property
    def length(self) -> int | None:
        """The length of the vectors, if a known vector fixes it."""
        return next((len(v) for s, v in self.constants if isinstance(s, Entry)), None)

    def sign(self, expr: sp.Expr) -> Sign:
        """The signs that an expression may have here."""
        return self.signs.of(expr)

    def is_positive(self, expr: sp.Expr) -> bool:
        """True only if the expression is positive throughout."""
        return self.sign(expr) == POSITIVE

    def simplify(self, expr: sp.Expr) -> sp.Expr:
        """A short form that is equal here."""
        return self.algebra.simplify(expr)

    def restricted(self, conditions: Iterable[sp.Expr]) -> Domain:
        """The part where further conditions hold."""
        return replace(self, conditions=tuple(dict.fromkeys([*self.conditions, *conditions])))

    def pruned(self) -> Domain:
        """The same set, less the conditions that the others imply."""
        kept = list(self.conditions)
        for condition in sorted(kept, key=sp.count_ops, reverse=True):
            others = [other for other in kept if other != condition]
            needed_by_others = any(condition in natural_conditions(other) for other in others)
            if not (condition.is_Symbol or needed_by_others) and replace(
                self, conditions=tuple(others)
            ).is_positive(condition):
                kept = others
        return replace(self, conditions=tuple(kept))

    def violation(self, point: Point) -> float:
        """Zero at a point inside; larger the further the point is from meeting the conditions."""
        value_of = Evaluator(point, FLOATS)
        special = (s for s in self.symbols if s.is_integer or s.is_zero is False)
        missing = float(sum(not _fits(s, point[s]) for s in special))
        for condition in self.conditions:
            try:
                values = entries(value_of(condition))
            except UNDEFINED:
                values = [-1e300]
            missing += sum(1 + FLOATS.log(1 - value) for value in values if not value > 0)
        return missing

    @cached_property
    def samples(self) -> list[Point]:
        """A few moderate points inside, the same on every run."""
        return list(itertools.islice(self.points(spread=0.7), 6))

    def points(self, spread: float) -> Iterator[Point]:
        """Yield exact points inside, whose scales differ by about exp(spread)."""
        rng = random.Random(0)
        found: Point | None = None
        for attempt in itertools.count():
            length = self.length or (3, 2, 5, 1, 12)[attempt % (5 if spread > 1 else 3)]
            draws = (self._draw(rng, length, spread + tried / 10) for tried in range(_DRAWS))
            point = next((draw for draw in draws if not self.violation(draw)), None)
            found = point or self._repair(found or self._draw(rng, length, spread), rng)
            if found is None:
                return
            yield found

    @cached_property
    def bounds(self) -> dict[sp.Symbol, tuple[list[sp.Expr], list[sp.Expr]]]:
        """For each symbol, its lower and upper bounds in terms of the symbols before it."""
        bounds: dict[sp.Symbol, tuple[list[sp.Expr], list[sp.Expr]]] = {}
        for symbol in self.symbols:
            lower, upper = bounds[symbol] = [], []
            if symbol.is_nonnegative or symbol.is_nonpositive:
                (lower if symbol.is_nonnegative else upper).append(sp.S.Zero)
            allowed = {*bounds, LENGTH, *dict(self.constants)}
            for condition in self.conditions:
                if varies(condition) == varies(symbol) and condition.free_symbols <= allowed:
                    offset, term = condition.as_independent(symbol, as_Add=True)
                    slope = term / symbol
                    if not slope.has(symbol) and (slope.is_positive or slope.is_negative):
                        (lower if slope.is_positive else upper).append(-offset / slope)
        return bounds

    def _draw(self, rng: random.Random, length: int, spread: float) -> Point:
        point: dict[sp.Expr, Any] = {LENGTH: sp.Integer(length), **dict(self.constants)}
        scale = rng.lognormvariate(-0.3, spread)
        for symbol in self.symbols:
            count = length if isinstance(symbol, Entry) else 1
            try:
                value_of = Evaluator(point, FLOATS)
                lower, upper = (
                    [(entries(value_of(bound)) * count)[:count] for bound in side]
                    for side in self.bounds[symbol]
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

    def _repair(self, start: Point, rng: random.Random) -> Point | None:
        """Walk at random, never further from the domain, until a new point is inside."""
        point, missing = start, self.violation(start)
        for _ in range(_REPAIRS if self.symbols else 0):
            symbol, stride = rng.choice(self.symbols), 10 ** rng.uniform(-4, 3)
            vector = isinstance(symbol, Entry)
            moved = tuple(
                _short(float(value) + rng.gauss(0, stride), stride)
                for value in (point[symbol] if vector else [point[symbol]])
            )
            trial = {**point, symbol: moved if vector else moved[0]}
            if (left := self.violation(trial)) <= missing:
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


def natural_conditions(expr: sp.Expr) -> list[sp.Expr]:
    """What must be positive for an expression to be real and smooth, innermost first."""
    found: list[sp.Expr] = []
    for argument in expr.args:
        found += natural_conditions(argument)
    if isinstance(expr, sp.log | sp.loggamma) or (expr.is_Pow and not expr.exp.is_integer):
        found.append(expr.args[0])
    elif isinstance(expr, sp.asin | sp.acos | sp.atanh):
        found += [1 - expr.args[0], 1 + expr.args[0]]
    elif isinstance(expr, sp.tan):
        found += [sp.pi / 2 - expr.args[0], sp.pi / 2 + expr.args[0]]
    return [condition for condition in dict.fromkeys(found) if not condition.is_number]
