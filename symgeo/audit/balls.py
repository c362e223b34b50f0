"""Real numbers as exact rationals for as long as they can be, and as balls from then on."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import TypeAlias

from flint import arb, ctx, fmpq

Scalar: TypeAlias = fmpq | arb

ZERO, ONE = fmpq(0), fmpq(1)

# About 100 digits: room for the cancellation at points 1e-12 from a wall, or 1e12 from the origin.
BITS = 320
# Past this height, exact arithmetic costs more than it can tell.
_MOST_EXACT_BITS = 2048


class NoValue(ArithmeticError):
    """A formula could not be evaluated: perhaps only because a ball was too wide."""


class Singular(NoValue):
    """The point is certainly a pole, or certainly one at which the formula has no derivative."""


class NotReal(NoValue):
    """Some part of the formula is certainly not a real number at the point."""


class _Precision:
    """flint has one precision for all threads. It is raised while any audit runs."""

    def __init__(self) -> None:
        self._lock, self._running, self._before = threading.Lock(), 0, ctx.prec

    @contextmanager
    def __call__(self, bits: int = BITS) -> Iterator[None]:
        with self._lock:
            if not self._running:
                self._before, ctx.prec = ctx.prec, bits
            self._running += 1
            ctx.prec = max(ctx.prec, bits)
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                if not self._running:
                    ctx.prec = self._before


precision = _Precision()


def rational(value: Fraction | int) -> fmpq:
    """The same number in flint's type."""
    return fmpq(value.numerator, value.denominator)


def sign(value: Scalar) -> int | None:
    """The sign, if it is certain. Comparisons of balls are true only where they are."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def differ(first: Scalar, second: Scalar) -> bool:
    """Whether two numbers are certainly not equal."""
    return sign(first - second) in (-1, 1)


def bounded(value: Scalar) -> Scalar:
    """The value, as a ball if it has grown long. One that is not finite is of no use."""
    if isinstance(value, fmpq):
        return arb(value) if value.height_bits() > _MOST_EXACT_BITS else value
    if not value.is_finite():
        raise NoValue
    return value


def whole_power(base: Scalar, exponent: int) -> Scalar:
    """By repeated squaring, which unlike flint's power is finite on a ball about zero."""
    if exponent < 0:
        if sign(base) in (0, None):
            raise Singular if base == 0 else NoValue
        return whole_power(1 / base, -exponent)
    result: Scalar = ONE
    for bit in bin(exponent)[2:]:
        result = bounded(result * result * base if bit == "1" else result * result)
    return result


def midpoint(value: Scalar) -> fmpq:
    """An exact number in the ball. It serves to choose points and directions, never to judge."""
    if isinstance(value, fmpq):
        return value
    mantissa, exponent = bounded(value).mid().man_exp()
    if abs(exponent) > 100 * _MOST_EXACT_BITS:
        raise NoValue
    return fmpq(mantissa) * fmpq(2) ** int(exponent)
