"""exp and log on lanes, from their series, to within about two units in the last place."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from symgeo.runtime.backends.on_numba.lanes import (
    DOUBLES,
    INDEX,
    INTEGERS,
    LANES,
    LANES_TYPE,
    unary_instruction,
)
from symgeo.runtime.backends.on_numba.machine_code import JIT_OPTIONS, inlined
from symgeo.runtime.core.arrays import (
    INF,
    NAN,
    epsilon,
    log,
    log1p,
    maximum,
    minimum,
    power,
    tiny,
    where,
)
from symgeo.runtime.core.special import resolution

# ln 2, split so that a whole multiple of the first part is exact.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds a number to a whole one, and leaves it in the low bits.
_ROUNDER = 1.5 * 2.0**52
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
_LOG_SERIES = tuple(2 / k for k in range(21, 1, -2))


def _on_lanes(function: Callable[..., Any]) -> Callable[[Any], Any]:
    """Say how a function of `core.arrays` is compiled."""

    def register(body: Any) -> Any:
        overload(function, jit_options={**JIT_OPTIONS, "forceinline": True}, strict=False)(
            lambda *kinds: body
        )
        return body

    return register


@intrinsic
def _horner(_: Any, x: Any, coefficients: Any) -> Any:
    """A polynomial, highest power first, as two chains that the processor can overlap."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def times_plus(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        numbers = (builder.extract_value(args[1], k) for k in range(coefficients.count))
        odd, even, *rest = (context.cast(builder, n, types.float64, LANES_TYPE) for n in numbers)
        square = builder.fmul(args[0], args[0])
        for first, second in zip(rest[::2], rest[1::2]):
            odd, even = times_plus(odd, square, first), times_plus(even, square, second)
        return times_plus(odd, args[0], even)

    return LANES_TYPE(LANES_TYPE, coefficients), emit


@intrinsic
def _power_of_two(_: Any, whole: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fadd(args[0], DOUBLES(_ROUNDER + 1023)), INTEGERS)
        return builder.bitcast(builder.shl(bits, INTEGERS(52)), DOUBLES)

    return LANES_TYPE(LANES_TYPE), emit


@intrinsic
def split_exponent(_: Any, x: Any) -> Any:
    """Write a positive normal number as m·2^k, with m between √½ and √2."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], INTEGERS)
        k = builder.ashr(builder.sub(bits, INTEGERS(0x3FE6A09E667F3BCD)), INTEGERS(52))
        m = builder.bitcast(builder.sub(bits, builder.shl(k, INTEGERS(52))), DOUBLES)
        whole = builder.sitofp(builder.trunc(k, ir.VectorType(INDEX, LANES)), DOUBLES)
        return context.make_tuple(builder, signature.return_type, [m, whole])

    return types.UniTuple(LANES_TYPE, 2)(LANES_TYPE), emit


@inlined
def _reduce_exp(x: Any) -> tuple[Any, Any, Any]:
    """exp(x) = (1 + fraction)·low·high. Two powers of two reach subnormals and infinity."""
    x = minimum(maximum(x, -760.0), 720.0)
    k = (x * 1.4426950408889634 + _ROUNDER) - _ROUNDER
    half = (k * 0.5 + _ROUNDER) - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return r + r * r * _horner(r, _EXP_SERIES), _power_of_two(half), _power_of_two(k - half)


@inlined
def exp(x: Any) -> Any:
    fraction, low, high = _reduce_exp(x)
    return (fraction * low + low) * high


@inlined
def expm1(x: Any) -> Any:
    fraction, low, high = _reduce_exp(x)
    scale = low * high
    return where(x > 700.0, (fraction * low + low) * high, fraction * scale + (scale - 1.0))


@inlined
def log_of_parts(m: Any, k: Any) -> Any:
    """log(m·2^k), with m between √½ and √2."""
    f = m - 1.0
    z = f / (2.0 + f)  # log(1 + f) = 2 atanh(z)
    return k * _LN2_HIGH + (f + (k * _LN2_LOW - z * (f - z * z * _horner(z * z, _LOG_SERIES))))


@_on_lanes(log)
def _log_lanes(x: Any) -> Any:
    subnormal = x < tiny(x)
    m, k = split_exponent(where(subnormal, x * 2.0**54, x))
    value = log_of_parts(m, where(subnormal, k - 54.0, k))
    return where(x > 0.0, where(x < INF, value, x), where(x == 0.0, -INF, NAN))


@_on_lanes(log1p)
def _log1p_lanes(x: Any) -> Any:
    rounded = 1.0 + x
    lost = where((rounded > 0.0) & (x < 1e16), (x - (rounded - 1.0)) / rounded, 0.0)
    return log(rounded) + lost


@_on_lanes(power)
def _power_lanes(base: Any, exponent: Any) -> Any:
    return exp(exponent * log(base))


def _by_lane(name: str) -> Callable[[Any], Any]:
    """Call the C library's function once for each lane."""

    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        function = get_or_insert_function(builder.module, kind, name)
        for lane in map(INDEX, range(LANES)):
            x = builder.insert_element(
                x, builder.call(function, [builder.extract_element(x, lane)]), lane
            )
        return x

    return unary_instruction(emit)


sin, cos, tan = _by_lane("sin"), _by_lane("cos"), _by_lane("tan")
asin, acos, atan = _by_lane("asin"), _by_lane("acos"), _by_lane("atan")
erf, erfc = _by_lane("erf"), _by_lane("erfc")


def _as_constant(function: Callable[[Any], float]) -> None:
    """Lanes hold float64, so what depends only on the type is known now."""
    value = ir.DoubleType()(function(np.zeros(0)))
    type_callable(function)(lambda context: lambda like: types.float64)
    lower_builtin(function, types.Any)(lambda *_: value)


_as_constant(epsilon)
_as_constant(resolution)
_as_constant(tiny)
