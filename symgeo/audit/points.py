"""Exact points of a region, the same on every run: round ones, spread ones, and ones near walls."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import fmpq

from symgeo.audit.balls import NoValue, rational
from symgeo.audit.evaluation import LENGTH
from symgeo.audit.region import Assignment, Variable, WrittenRegion

SHORT_LENGTHS = (2, 3, 1, 5, 12)
"""The lengths of vectors that are always tried. Most failures show at 2."""
_LONG_LENGTHS = (40, 200, 1000)

_ROUND_NUMBERS = (fmpq(1), fmpq(0), fmpq(1, 2), fmpq(-1), fmpq(2))
_MOST_LANDMARKS, _MOST_TIDIED = 8, 16
_FACTORS = (fmpq(0), *(fmpq(10) ** power for power in (2, -2, 5, -5, 12, -12)))
# The standard deviations of log10 of a random number, from moderate to extreme.
_SPREADS = (0.3, 0.3, 0.7, 0.7, 1.5, 3.0)
# How often a step that leaves the region is bisected: 40 times leaves 1e-12 of it to the wall.
_BISECTIONS = (2, 2, 4, 4, 8, 12, 20, 40)


def sample(
    region: WrittenRegion, count: int, longest: int = _LONG_LENGTHS[0]
) -> Iterator[Assignment]:
    """Up to about `count` points that are certainly inside, with vectors of several lengths."""
    shorter: list[Assignment] = []
    all_lengths = lengths(region, longest)
    for place, length in enumerate(all_lengths):
        # Longer vectors cost more, and seldom show what shorter ones do not.
        share = count if len(all_lengths) == 1 else max(3, count // (2 + place + length // 3))
        walk = PointWalk(region, length, shorter)
        yield from walk.points(share)
        shorter = walk.inside[:3] or shorter


def lengths(region: WrittenRegion, longest: int) -> list[int]:
    """The lengths to try: short ones, long ones, and those about each number that is written."""
    if region.length or not region.any_length:
        return [region.length or 1]
    sizes = (max(number, 1 / number) for number in region.numbers[:_MOST_LANDMARKS])
    near = {math.floor(size) + step for size in sizes if size >= 3 for step in (-1, 0, 1)}
    further = sorted({*near, *_LONG_LENGTHS} - set(SHORT_LENGTHS))
    allowed = [
        length
        for length in (*SHORT_LENGTHS, *further)
        if length <= _LONG_LENGTHS[-1] + 1 and region.allows_length(length)
    ]
    return [length for length in allowed if length <= longest] or allowed[:2]


def between(first: Assignment, second: Assignment, share: fmpq) -> Assignment:
    """The point that is `share` of the way from the first to the second."""

    def mix(a: Any, b: Any) -> Any:
        return list(map(mix, a, b)) if isinstance(a, list) else a + share * (b - a)

    return {name: mix(value, second[name]) for name, value in first.items()}


def tidied(
    point: Assignment, region: WrittenRegion, fails: Callable[[Assignment], bool]
) -> Assignment:
    """A counterexample with each number made as short as it can be while it still `fails`."""
    places = [
        (variable, i)
        for variable in region.variables
        for i in (range(len(point[variable.name])) if variable.is_vector else [None])
    ]
    for variable, i in places if len(places) <= _MOST_TIDIED else ():
        old = point[variable.name]
        for short in _shorter(old if i is None else old[i]):
            trial = {
                **point,
                variable.name: short if i is None else [*old[:i], short, *old[i + 1 :]],
            }
            with suppress(NoValue):
                if (
                    (short.q == 1 or not variable.is_integer)
                    and region.contains(trial)
                    and fails(trial)
                ):
                    point = trial
                    break
    return point


def _shorter(value: fmpq) -> list[fmpq]:
    """Round numbers, powers of ten, and the value to a few digits: all that are simpler than it."""
    side, exact = (1 if value > 0 else -1), Decimal(int(value.p)) / Decimal(int(value.q))
    scales = [side * fmpq(10) ** (sign * power) for power in (1, 2, 3, 6) for sign in (1, -1)]
    near_whole = [(value + fmpq(1, 2)).floor() + x for step in scales[1::2] for x in (step, -step)]
    digits = [rational(Fraction(f"{exact:.{count}g}")) for count in (1, 2, 3, 5, 8)]
    simpler = (
        x
        for x in (*_ROUND_NUMBERS, *scales, *near_whole, *digits)
        if x.height_bits() < value.height_bits()
    )
    return sorted(set(simpler), key=lambda x: (x.height_bits(), abs(x - value)))


class PointWalk:
    """Explores a region at one length. Each step starts from a point that is known to be inside.

    Args:
        region: Where to stay.
        length: Of the vectors.
        others: Points of other lengths, which may be inside once they are stretched to this one.
        moving: The variables that steps may change. By default, all.

    Attributes:
        inside: The points found so far.
        outside: Those tried that are certainly not in the region.
    """

    def __init__(
        self,
        region: WrittenRegion,
        length: int,
        others: list[Assignment],
        moving: tuple[Variable, ...] | None = None,
    ) -> None:
        self._region, self._length, self._others = region, length, others
        self._moving = region.variables if moving is None else moving
        self._random = random.Random(length)
        written = map(rational, region.numbers[:_MOST_LANDMARKS])
        self._landmarks = [sign * x for x in written for sign in (1, -1)]
        self.inside: list[Assignment] = []
        self.outside: list[Assignment] = []

    def points(self, count: int) -> Iterator[Assignment]:
        """Up to `count` points. Round ones come first: they are the easiest to check by hand."""
        return itertools.islice(self._points(count), count)

    def explore(self, count: int) -> None:
        """Add points to `inside` and `outside`."""
        for _ in self.points(count):
            pass

    def _points(self, count: int) -> Iterator[Assignment]:
        start = next(filter(self._keep, self._starts()), None)
        if start is None:
            return
        rounded = filter(self._keep, self._round_points(start))
        yield from itertools.islice(rounded, count // 3)
        yield from filter(
            self._keep, [self._as_near_as_possible(start, x) for x in _ROUND_NUMBERS[:2]]
        )
        yield start
        yield from itertools.islice(filter(self._keep, self._rescaled(start)), count // 4)
        for _ in range(4 * count if self._moving else 0):
            origin = self._random.choice(self.inside)
            target = self._step(origin)
            if self._keep(target) or self._keep(target := self._towards_wall(origin, target)):
                yield target

    def _keep(self, point: Assignment) -> bool:
        if point in self.inside:
            return False
        verdict = self._region.contains(point)
        if verdict is not None:
            (self.inside if verdict else self.outside).append(point)
        return bool(verdict)

    def _starts(self) -> Iterator[Assignment]:
        given = [*self._others, *self._region.starts]
        given.sort(key=lambda point: point.get(LENGTH) != self._length)
        for start in given:
            # A sum, or a sum of squares, keeps its value if the entries shrink as they multiply.
            ratio = Fraction(int(start.get(LENGTH, 1)), self._length)
            for scale in dict.fromkeys((Fraction(1), ratio, Fraction(f"{math.sqrt(ratio):.2g}"))):
                yield self._stretched(start, rational(scale))
        for _ in range(60):
            yield self._drawn({LENGTH: rational(self._length)}, self._region.variables)

    def _stretched(self, start: Mapping[str, Any], scale: fmpq) -> Assignment:
        point: Assignment = {LENGTH: rational(self._length)}
        for variable in self._region.variables:
            value = start[variable.name]
            point[variable.name] = (
                [_exact(x) * scale for x in itertools.islice(itertools.cycle(value), self._length)]
                if variable.is_vector
                else _exact(value)
            )
        return point

    def _round_points(self, start: Assignment) -> Iterator[Assignment]:
        """The last entry takes one value, and all the others a second."""
        pairs = [*itertools.product(_ROUND_NUMBERS, repeat=2), *((x, x) for x in self._landmarks)]
        for last, other in pairs:
            values = itertools.chain([last], itertools.repeat(other))
            point = dict(start)
            for variable in reversed(self._moving):
                taken = [self._fitted(variable, next(values)) for _ in self._slots(variable)]
                point[variable.name] = taken[::-1] if variable.is_vector else taken[0]
            yield point

    def _as_near_as_possible(self, point: Assignment, value: fmpq) -> Assignment:
        """Give one value to each variable that can take it: the origin, say, at any parameters."""
        for variable in self._moving[:_MOST_LANDMARKS]:
            trial = {
                **point,
                variable.name: [value] * self._length if variable.is_vector else value,
            }
            point = trial if self._region.contains(trial) else point
        return point

    def _rescaled(self, start: Assignment) -> Iterator[Assignment]:
        """One variable at a time: to zero, and by factors that a walk would be slow to reach."""
        for factor, variable in itertools.product(_FACTORS, self._moving[:_MOST_LANDMARKS]):
            old = start[variable.name] if variable.is_vector else [start[variable.name]]
            new = [self._fitted(variable, x * factor) for x in old]
            yield {**start, variable.name: new if variable.is_vector else new[0]}

    def _step(self, origin: Assignment) -> Assignment:
        rng = self._random
        spread, kind = rng.choice(_SPREADS), rng.randrange(5)
        chosen = self._moving if rng.random() < 0.5 else (rng.choice(self._moving),)
        if kind == 0:
            return self._drawn(origin, chosen)
        common, point = self._size(spread), dict(origin)
        for variable in chosen:
            old = origin[variable.name] if variable.is_vector else [origin[variable.name]]
            if kind == 1:  # along the ray through the origin
                new = [x * common for x in old]
            elif kind == 2:  # each entry by its own factor, so that signs stay
                new = [x * self._size(spread) for x in old]
            elif kind == 3:
                new = [x + rng.choice((-1, 1)) * common * self._size(0.3) for x in old]
            else:  # one entry, to one side of a number that is written
                new = list(old)
                mark = rng.choice([*self._landmarks, *_ROUND_NUMBERS])
                new[rng.randrange(len(new))] = mark + rng.choice((-1, 1)) * common
            new = [self._fitted(variable, x) for x in new]
            point[variable.name] = new if variable.is_vector else new[0]
        return point

    def _drawn(self, origin: Assignment, variables: tuple[Variable, ...]) -> Assignment:
        rng = self._random
        spread, signs = rng.choice(_SPREADS), rng.choice(((1,), (1,), (-1,), (1, -1), (1, -1)))
        common, point = self._size(spread), dict(origin)
        for variable in variables:
            values = [
                self._fitted(variable, rng.choice(signs) * common * self._size(spread))
                for _ in self._slots(variable)
            ]
            point[variable.name] = values if variable.is_vector else values[0]
        return point

    def _towards_wall(self, inner: Assignment, outer: Assignment) -> Assignment:
        whole = {v.name: inner[v.name] for v in self._region.variables if v.is_integer}
        outer = {**outer, **whole}
        for _ in range(self._random.choice(_BISECTIONS)):
            middle = between(inner, outer, fmpq(1, 2))
            inner, outer = (middle, outer) if self._region.contains(middle) else (inner, middle)
        return inner

    def _size(self, spread: float) -> fmpq:
        """A positive number of two digits, whose logarithm is about normal."""
        return rational(Fraction(f"{10 ** self._random.gauss(0, spread):.2g}"))

    def _slots(self, variable: Variable) -> range:
        return range(self._length if variable.is_vector else 1)

    @staticmethod
    def _fitted(variable: Variable, value: fmpq) -> fmpq:
        return fmpq(value.floor()) if variable.is_integer else value


def _exact(value: Fraction | fmpq) -> fmpq:
    return value if isinstance(value, fmpq) else rational(value)
