"""The real functions of one argument: where each is defined, its value and its derivative."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from flint import acb, arb

from symgeo.audit.balls import ONE, ZERO, NotReal, NoValue, Scalar, Singular, bounded, sign
from symgeo.audit.dual_numbers import Dual, Real, divide, power, scalar


class _Elementary(NamedTuple):
    value: Callable[[arb], arb]
    derivative: Callable[[Real], Real] | None = None
    # The function is real and smooth where all of these are positive.
    margins: Callable[[Scalar], tuple[Scalar, ...]] = lambda x: ()
    finite_at_ends: bool = False


def _positive(x: Scalar) -> tuple[Scalar, ...]:
    return (x,)


def _within_one(x: Scalar) -> tuple[Scalar, ...]:
    return 1 - x, 1 + x


def _inverse_root(x: Real) -> Real:
    return power(apply("sqrt", x), -1)


def _erf_slope(x: Real) -> Real:
    return apply("exp", -(x * x)) * (2 / arb.pi().sqrt())


def _lambert_slope(x: Real) -> Real:
    w = apply("lambertw", x)
    return divide(apply("exp", -w), w + ONE)


_FUNCTIONS = {
    "exp": _Elementary(arb.exp, lambda x: apply("exp", x)),
    "expm1": _Elementary(arb.expm1, lambda x: apply("exp", x)),
    "log": _Elementary(arb.log, lambda x: power(x, -1), _positive),
    "log1p": _Elementary(arb.log1p, lambda x: power(x + ONE, -1), lambda x: (1 + x,)),
    "log2": _Elementary(lambda x: x.log_base(2), lambda x: power(x * arb(2).log(), -1), _positive),
    "log10": _Elementary(
        lambda x: x.log_base(10), lambda x: power(x * arb(10).log(), -1), _positive
    ),
    "sqrt": _Elementary(arb.sqrt, lambda x: _inverse_root(4 * x), _positive, True),
    "sin": _Elementary(arb.sin, lambda x: apply("cos", x)),
    "cos": _Elementary(arb.cos, lambda x: -apply("sin", x)),
    "tan": _Elementary(arb.tan, lambda x: power(apply("cos", x), -2)),
    "asin": _Elementary(arb.asin, lambda x: _inverse_root(ONE - x * x), _within_one, True),
    "acos": _Elementary(arb.acos, lambda x: -_inverse_root(ONE - x * x), _within_one, True),
    "atan": _Elementary(arb.atan, lambda x: power(ONE + x * x, -1)),
    "sinh": _Elementary(arb.sinh, lambda x: apply("cosh", x)),
    "cosh": _Elementary(arb.cosh, lambda x: apply("sinh", x)),
    "tanh": _Elementary(arb.tanh, lambda x: power(apply("cosh", x), -2)),
    "asinh": _Elementary(arb.asinh, lambda x: _inverse_root(ONE + x * x)),
    "atanh": _Elementary(arb.atanh, lambda x: power(ONE - x * x, -1), _within_one),
    "erf": _Elementary(arb.erf, _erf_slope),
    "erfc": _Elementary(arb.erfc, lambda x: -_erf_slope(x)),
    "loggamma": _Elementary(arb.lgamma, lambda x: polygamma(0, x), _positive),
    # The rest come only from sympy expressions, such as a closed conjugate.
    "lambertw": _Elementary(arb.lambertw, _lambert_slope, lambda x: (x + (-arb(1)).exp(),), True),
    "acosh": _Elementary(arb.acosh, lambda x: _inverse_root(x * x - ONE), lambda x: (x - 1,), True),
    **{
        name: _Elementary(getattr(arb, name))
        for name in (
            "gamma",
            "cot",
            "sec",
            "csc",
            "coth",
            "sech",
            "csch",
            "erfi",
            "erfinv",
            "floor",
        )
    },
    "factorial": _Elementary(lambda x: (x + 1).gamma()),
    "ceiling": _Elementary(arb.ceil),
    "sign": _Elementary(arb.sgn),
}
_FUNCTIONS |= {"ln": _FUNCTIONS["log"], "lgamma": _FUNCTIONS["loggamma"]}


def apply(name: str, argument: Real, smooth: bool = False) -> Real:
    """A function's value. With `smooth`, the ends of its domain are left out.

    A smooth formula holds only the branch of tan that passes through 0.
    """
    if name not in _FUNCTIONS:
        raise NoValue
    function = _FUNCTIONS[name]
    if isinstance(argument, Dual):
        if function.derivative is None:
            raise NoValue
        value = apply(name, argument.value, smooth=True)
        return argument.chain(value, function.derivative(argument.value))
    margins = function.margins(argument)
    if smooth and name == "tan":
        margins = arb.pi() / 2 - argument, arb.pi() / 2 + argument
    signs = set(map(sign, margins))
    if -1 in signs:
        raise NotReal
    if None in signs:
        raise NoValue
    if 0 in signs and (smooth or not function.finite_at_ends):
        raise Singular
    return bounded(function.value(arb(argument)))


def polygamma(order: int, argument: Real) -> Real:
    """The derivative of order `order` + 1 of log Γ."""
    if isinstance(argument, Dual):
        value = argument.value
        return argument.chain(polygamma(order, value), polygamma(order + 1, value))
    return bounded(acb(arb(argument)).polygamma(order).real)


def real_power(base: Real, exponent: Real, closed: bool) -> Real:
    """exp(exponent·log(base)). If `closed`, a positive power of 0 is 0."""
    base_sign = sign(scalar(base))
    if base_sign == 0 and closed and scalar(exponent) > 0:
        return ZERO
    if base_sign == -1 and arb(scalar(exponent)).contains_integer():
        # The power is real at this one exponent, but at none near it.
        raise NoValue
    return apply("exp", exponent * apply("log", base))


def extreme(operands: list[Real], largest: bool) -> Real:
    """The largest, or the least, of some numbers."""
    best = operands[0]
    for other in operands[1:]:
        order = sign(scalar(other) - scalar(best))
        if order in (-1, 1):
            best = other if (order == 1) == largest else best
        elif isinstance(best, Dual) or isinstance(other, Dual):
            raise NoValue  # There may be a corner here.
        elif order is None:
            best = arb(best).union(arb(other))
    return best
