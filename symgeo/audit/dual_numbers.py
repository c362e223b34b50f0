"""Derivatives by forward differentiation. Nesting one dual number in another gives higher ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from symgeo.audit.balls import ONE, ZERO, Scalar, whole_power


class Dual:
    """A value, with its derivative along each numbered direction in which that is not zero.

    All the dual numbers of one computation are nested equally deep. Constants stay scalars.
    """

    __slots__ = ("slopes", "value")

    def __init__(self, value: Real, slopes: dict[int, Real]) -> None:
        self.value, self.slopes = value, slopes

    def chain(self, value: Real, derivative: Real) -> Dual:
        """f(self), given f and f′ at the value."""
        return Dual(value, {key: slope * derivative for key, slope in self.slopes.items()})

    def __add__(self, other: Any) -> Any:
        return add((self, other))

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Dual):
            return self.chain(self.value * other, other)
        slopes = {key: slope * other.value for key, slope in self.slopes.items()}
        for key, slope in other.slopes.items():
            term = self.value * slope
            slopes[key] = slopes[key] + term if key in slopes else term
        return Dual(self.value * other.value, slopes)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -ONE

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other


Real: TypeAlias = Scalar | Dual


def add(terms: Iterable[Real]) -> Real:
    """The sum, in time that is linear in the number of terms."""
    values: list[Real] = []
    slopes: dict[int, list[Real]] | None = None
    for term in terms:
        if isinstance(term, Dual):
            values.append(term.value)
            slopes = {} if slopes is None else slopes
            for key, slope in term.slopes.items():
                slopes.setdefault(key, []).append(slope)
        else:
            values.append(term)
    if slopes is None:
        return sum(values, ZERO)
    return Dual(add(values), {k: add(v) if v[1:] else v[0] for k, v in slopes.items()})


def dot(left: Iterable[Real], right: Iterable[Real]) -> Real:
    """The Euclidean product."""
    return add(a * b for a, b in zip(left, right, strict=True))


def power(base: Real, exponent: int) -> Real:
    """A whole power."""
    if not isinstance(base, Dual):
        return whole_power(base, exponent)
    if exponent == 0:
        return ONE
    return base.chain(power(base.value, exponent), exponent * power(base.value, exponent - 1))


def divide(numerator: Real, denominator: Real) -> Real:
    """The quotient, if the denominator is certainly not zero."""
    return numerator * power(denominator, -1)


def scalar(number: Real) -> Scalar:
    """The value, without any derivative."""
    while isinstance(number, Dual):
        number = number.value
    return number


def moving(point: Sequence[Real], *directions: Sequence[Real]) -> list[Real]:
    """A point that moves along some directions, which are numbered from 0."""
    return [
        Dual(x, {key: v[i] for key, v in enumerate(directions) if not _is_zero(v[i])})
        for i, x in enumerate(point)
    ]


def moving_on_axes(point: Sequence[Real]) -> list[Real]:
    """A point that moves along each axis."""
    return [Dual(x, {i: ONE}) for i, x in enumerate(point)]


def value_of(number: Real) -> Real:
    """Undo the last `moving`."""
    return number.value if isinstance(number, Dual) else number


def slope_of(number: Real, direction: int = 0) -> Real:
    """The derivative along a direction of the last `moving`."""
    return number.slopes.get(direction, ZERO) if isinstance(number, Dual) else ZERO


def _is_zero(number: Real) -> bool:
    return not isinstance(number, Dual) and number == 0
