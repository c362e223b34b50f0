"""Real arithmetic: exact while the numbers are rational, and in mpmath after that."""

import enum
import operator
from fractions import Fraction
from functools import cache

import mpmath

MOST_EXACT_BITS = 20_000
# mpmath spends unbounded time on exp, sin and erf of larger arguments.
LARGEST_ARGUMENT = 10**6
JITTERED_DIGITS = 5


class Undefined(enum.Enum):
    """Why an expression has no value."""

    NOT_REAL = enum.auto()
    POLE = enum.auto()
    UNKNOWN = enum.auto()
    """Too large to compute, or a matter of convention. It counts against no verdict."""


_RATIONAL = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negate": operator.neg,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
}
_ALIASES = {"Abs": "abs", "Min": "min", "Max": "max", "LambertW": "lambertw"}
_ANY_SIZE = {"log", "log2", "log10", "log1p", "atan", "asinh", "acosh", "loggamma", "lambertw"}
_LOWER_POLES = {"log": 0, "log2": 0, "log10": 0, "log1p": -1, "loggamma": 0}
_TRANSCENDENTAL = {
    *_ANY_SIZE,
    *("exp", "expm1", "sin", "cos", "tan", "cot", "asin", "acos", "sinh", "cosh", "tanh", "coth"),
    *("atanh", "erf", "erfc", "erfinv", "gamma", "polygamma", "sign"),
}


@cache
def context(digits):
    """A private context, which no setting of sympy's can reach."""
    private = mpmath.MPContext()
    private.dps = digits
    return private


class Arithmetic:
    """Operations on fractions and mpmath numbers, through which an `Undefined` spreads.

    Args:
        jitter: A random generator that disturbs the last digits of every rounded result. What
            differs between two such evaluations is rounding error.
        smooth: Whether the edge of a root's domain is left out, as it is for a potential.
    """

    def __init__(self, digits, *, jitter=None, smooth=False):
        self.mp = context(digits)
        self._jitter, self._smooth = jitter, smooth
        self._wobble = self.mp.mpf(10) ** (JITTERED_DIGITS - digits) if jitter else 0

    def real(self, number):
        """The number, rounded to this precision."""
        if type(number) is self.mp.mpf:
            return number
        if type(number) is Fraction:
            return self.mp.mpf(number.numerator) / number.denominator
        return self.mp.mpf(number)

    def apply(self, name, *values):
        """The value of the named operation or function."""
        if reasons := {value for value in values if type(value) is Undefined}:
            return reasons.pop() if len(reasons) == 1 else Undefined.UNKNOWN
        name = _ALIASES.get(name, name)
        if name in _RATIONAL:
            if all(type(value) is Fraction for value in values):
                return _RATIONAL[name](*values)
            return self._rounded(_RATIONAL[name](*map(self.real, values)))
        if name == "power":
            return self._power(*values)
        if name == "sqrt":
            return self._power(*values, Fraction(1, 2))
        if name == "real_power":
            return self._real_power(*values)
        if name in _TRANSCENDENTAL:
            return self._transcendental(name, *values)
        raise NotImplementedError(f"the judge does not know the function {name}")

    def _power(self, base, exponent):
        whole = type(exponent) is Fraction and exponent.denominator == 1
        if base == 0:
            if exponent == 0:
                return Undefined.UNKNOWN
            return Undefined.POLE if exponent < 0 or (self._smooth and not whole) else Fraction(0)
        if base < 0 and not whole:
            return Undefined.NOT_REAL
        if whole and type(base) is Fraction:
            bits = max(base.numerator.bit_length(), base.denominator.bit_length())
            if bits * abs(exponent) < MOST_EXACT_BITS:
                return base**exponent.numerator
        exponent = exponent.numerator if whole else self.real(exponent)
        if abs(exponent) > LARGEST_ARGUMENT:
            return Undefined.UNKNOWN
        return self._rounded(self.real(base) ** exponent)

    def _real_power(self, base, exponent):
        """A power whose exponent varies needs a positive base, even where the exponent is whole."""
        if base > 0:
            return self._power(base, exponent)
        return Undefined.NOT_REAL if base < 0 else Undefined.UNKNOWN

    def _transcendental(self, name, *values):
        first = values[0]
        if name in _LOWER_POLES and first <= _LOWER_POLES[name]:
            return Undefined.POLE if first == _LOWER_POLES[name] else Undefined.NOT_REAL
        # A periodic function loses only as many digits as its argument has.
        largest = LARGEST_ARGUMENT**2 if name in ("sin", "cos") else LARGEST_ARGUMENT
        if name not in _ANY_SIZE and abs(first) > largest:
            return Undefined.UNKNOWN
        arguments = list(map(self.real, values))
        if name == "lambertw":
            arguments[1:] = map(int, values[1:])
        if name == "log2":
            name, arguments = "log", [*arguments, 2]
        try:
            value = getattr(self.mp, name)(*arguments)
        except (ZeroDivisionError, ValueError):
            return Undefined.POLE
        if self.mp.im(value):
            return Undefined.NOT_REAL
        return self._rounded(self.mp.re(value)) if self.mp.isfinite(value) else Undefined.POLE

    def _rounded(self, value):
        if self._jitter is None:
            return value
        return value + value * self._wobble * self._jitter.uniform(-1, 1)
