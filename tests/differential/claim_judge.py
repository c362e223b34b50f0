"""Whether a claim is true, by comparing its sides at many points."""

import enum
import random
from fractions import Fraction

from tests.differential.arithmetic import Arithmetic, Undefined
from tests.differential.cases import declared
from tests.differential.formulas import LENGTH, Formula
from tests.differential.outcomes import Failure, Fault
from tests.differential.regions import Region, shown

POINTS = 150
USUAL_LENGTHS = (1, 2, 3, 4, 7)
SAMPLE_DIGITS = (80,)
COUNTEREXAMPLE_DIGITS = (80, 400, 2000)
# Rounding error has a random sign, so it passes for a violation once in 2^REPEATS.
REPEATS = 24
STABLE_TO = 1e-6
ROUNDED_DIGITS = 10


class Sides(enum.Enum):
    EQUAL = "the sides are equal"
    UNEQUAL = "the sides differ"
    IN_ORDER = "the inequality holds"
    OUT_OF_ORDER = "the inequality fails"
    ONE_REAL = "just one side is real"
    NEITHER_REAL = "neither side is real"
    POLE = "there is a pole"
    UNKNOWN = "the judge cannot tell"


VIOLATIONS = (Sides.UNEQUAL, Sides.OUT_OF_ORDER, Sides.ONE_REAL)


class ClaimJudge:
    """The judge's own view of one claim, against which it holds a verdict.

    Attributes:
        truth: False after a violation, True if the sides were only seen equal, otherwise None.
    """

    def __init__(self, claim):
        parameters = declared(claim.parameters)
        self._sides = [Formula(side, parameters.values) for side in (claim.lhs, claim.rhs)]
        self._region = _region_of(claim, self._sides, parameters)
        self._rng = random.Random(str(claim))
        self.has_points, self.truth, self._violation = False, None, ""
        for point in self._points():
            self.has_points = True
            sides = self.compare(point, SAMPLE_DIGITS)
            if sides in VIOLATIONS:
                self.truth, self._violation = False, f"{sides.value} at {shown(point)}"
                break
            if sides in (Sides.EQUAL, Sides.IN_ORDER):
                self.truth = True

    def failures(self, answer):
        """What is wrong with symgeo's verdict."""
        if answer.status == "proved" and self._violation:
            return [Failure(Fault.WRONG_VERDICT, f"proved, but {self._violation}")]
        if answer.status == "refuted" and (flaw := self._flaw(answer.counterexample or {})):
            place = shown(answer.counterexample or {})
            return [Failure(Fault.WRONG_VERDICT, f"refuted at {place}, but {flaw}")]
        return []

    def compare(self, point, precisions):
        """How the sides relate at a point, at the first precision that shows a difference."""
        for digits in precisions:
            sides = self._compare_repeatedly(point, digits)
            if sides not in (Sides.EQUAL, Sides.UNKNOWN):
                break
        return sides

    def _flaw(self, counterexample):
        point = self._region.completed(counterexample)
        if point is None:
            return "that does not give each name a value of its shape"
        if not self._region.contains(point):
            return "that is outside the domain"
        sides = self.compare(point, COUNTEREXAMPLE_DIGITS)
        return "" if sides in (*VIOLATIONS, Sides.UNKNOWN) else sides.value

    def _points(self):
        allowed = self._region.lengths
        lengths = [n for n in allowed if n in USUAL_LENGTHS] or allowed[:2]
        for index in range(POINTS if lengths else 0):
            if point := self._region.draw(self._rng, lengths[index % len(lengths)]):
                yield point

    def _compare_repeatedly(self, point, digits):
        arithmetic = Arithmetic(digits, jitter=self._rng)
        sides, gap = self._compare_once(point, arithmetic)
        for _ in range(REPEATS if sides in VIOLATIONS else 0):
            again, other_gap = self._compare_once(point, arithmetic)
            if again is not sides and {again, sides} != {Sides.EQUAL, Sides.UNEQUAL}:
                return Sides.UNKNOWN
            if abs(other_gap - gap) > STABLE_TO * abs(gap):
                return Sides.EQUAL
        return sides

    def _compare_once(self, point, arithmetic):
        left, right = (side(point, arithmetic) for side in self._sides)
        reasons = [value for value in (left, right) if type(value) is Undefined]
        if Undefined.UNKNOWN in reasons:
            return Sides.UNKNOWN, 0
        if Undefined.POLE in reasons:
            return Sides.POLE, 0
        if reasons:
            return (Sides.ONE_REAL if len(reasons) == 1 else Sides.NEITHER_REAL), 0
        gap = arithmetic.apply("subtract", left, right)
        noise = 0
        if type(gap) is not Fraction:
            noise = abs(arithmetic.real(left)) * arithmetic.mp.eps * 10**ROUNDED_DIGITS
        gap = arithmetic.real(gap)
        return (Sides.UNEQUAL, gap) if abs(gap) > noise else (Sides.EQUAL, 0)


def _region_of(claim, sides, parameters):
    stated = Region(claim.domain, [], [], parameters.values).conditions
    names = set().union(*(f.names for f in (*sides, *(c.margin for c in stated))))
    names -= {LENGTH, *parameters.values}
    implicit = ["theta", "eta"] if "sum(" in claim.lhs + claim.rhs + claim.domain else []
    vectors = [name for name in (*parameters.vectors, *implicit) if name in names]
    groups = [[name] for name in sorted(names - set(vectors))]
    return Region(claim.domain, groups, vectors, parameters.values)
