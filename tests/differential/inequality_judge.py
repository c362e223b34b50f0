"""Whether an inequality is true, from the sign of the difference between its sides."""

from fractions import Fraction

from tests.differential.arithmetic import Arithmetic
from tests.differential.claim_judge import ClaimJudge, Sides


class InequalityJudge(ClaimJudge):
    """A judge of claims for which only a difference of the wrong sign is a violation."""

    def __init__(self, inequality):
        self._is_strict = inequality.relation == "<"
        super().__init__(inequality)

    def _compare_repeatedly(self, point, digits):
        sides = super()._compare_repeatedly(point, digits)
        arithmetic = Arithmetic(digits, jitter=self._rng)
        if sides is Sides.UNEQUAL:
            _, excess = self._compare_once(point, arithmetic)
            return Sides.OUT_OF_ORDER if excess > 0 else Sides.IN_ORDER
        if sides is Sides.EQUAL and self._is_strict:
            # Only exact values can show that the sides touch.
            left, right = (side(point, arithmetic) for side in self._sides)
            touch = type(left) is type(right) is Fraction and left == right
            return Sides.OUT_OF_ORDER if touch else Sides.UNKNOWN
        return sides
