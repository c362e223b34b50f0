"""exp and log on lanes, from their series, to within about two units in the last place."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from .lanes import _DOUBLES, _INDEX, _INTEGERS, _LANES, _define, _lanes
from .newton import _tiny
from .numpy_backend import _erf, _erfc
from .parallel import _OPTIONS, _portable
from .primitives import (
    _acos,
    _asin,
    _atan,
    _cos,
    _exp,
    _expm1,
    _log,
    _log1p,
    _maximum,
    _minimum,
    _power,
    _sin,
    _tan,
    _where,
)
from .results import _INF, _NAN
from .special import _epsilon, _resolution

# ln 2, split so that a whole multiple of the first part is exact.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds a number to a whole one, and leaves it in the low bits.
_ROUNDER = 1.5 * 2.0**52
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
_LOG_SERIES = tuple(2 / k for k in range(21, 1, -2))


def _on_lanes(function: Callable[..., Any]) -> Callable[[Any], Any]:
    """Say how one of the array functions above is compiled."""

    def register(body: Any) -> Any:
        overload(function, jit_options={**_OPTIONS, "forceinline": True}, strict=False)(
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
        odd, even, *rest = (context.cast(builder, n, types.float64, _lanes) for n in numbers)
        square = builder.fmul(args[0], args[0])
        for first, second in zip(rest[::2], rest[1::2]):
            odd, even = times_plus(odd, square, first), times_plus(even, square, second)
        return times_plus(odd, args[0], even)

    return _lanes(_lanes, coefficients), emit


@intrinsic
def _power_of_two(_: Any, whole: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fadd(args[0], _DOUBLES(_ROUNDER + 1023)), _INTEGERS)
        return builder.bitcast(builder.shl(bits, _INTEGERS(52)), _DOUBLES)

    return _lanes(_lanes), emit


@intrinsic
def _split_exponent(_: Any, x: Any) -> Any:
    """Write a positive normal number as m·2^k, with m between √½ and √2."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], _INTEGERS)
        k = builder.ashr(builder.sub(bits, _INTEGERS(0x3FE6A09E667F3BCD)), _INTEGERS(52))
        m = builder.bitcast(builder.sub(bits, builder.shl(k, _INTEGERS(52))), _DOUBLES)
        whole = builder.sitofp(builder.trunc(k, ir.VectorType(_INDEX, _LANES)), _DOUBLES)
        return context.make_tuple(builder, signature.return_type, [m, whole])

    return types.UniTuple(_lanes, 2)(_lanes), emit


@_portable
def _reduce_exp(x: Any) -> tuple[Any, Any, Any]:
    """exp(x) = (1 + fraction)·low·high. Two powers of two reach subnormals and infinity."""
    x = _minimum(_maximum(x, -760.0), 720.0)
    k = (x * 1.4426950408889634 + _ROUNDER) - _ROUNDER
    half = (k * 0.5 + _ROUNDER) - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return r + r * r * _horner(r, _EXP_SERIES), _power_of_two(half), _power_of_two(k - half)


@_on_lanes(_exp)
def _exp_lanes(x: Any) -> Any:
    fraction, low, high = _reduce_exp(x)
    return (fraction * low + low) * high


@_on_lanes(_expm1)
def _expm1_lanes(x: Any) -> Any:
    fraction, low, high = _reduce_exp(x)
    scale = low * high
    return _where(x > 700.0, (fraction * low + low) * high, fraction * scale + (scale - 1.0))


@_portable
def _log_of_parts(m: Any, k: Any) -> Any:
    """log(m·2^k), with m between √½ and √2."""
    f = m - 1.0
    z = f / (2.0 + f)  # log(1 + f) = 2 atanh(z)
    return k * _LN2_HIGH + (f + (k * _LN2_LOW - z * (f - z * z * _horner(z * z, _LOG_SERIES))))


@_on_lanes(_log)
def _log_lanes(x: Any) -> Any:
    subnormal = x < _tiny()
    m, k = _split_exponent(_where(subnormal, x * 2.0**54, x))
    value = _log_of_parts(m, _where(subnormal, k - 54.0, k))
    return _where(x > 0.0, _where(x < _INF, value, x), _where(x == 0.0, -_INF, _NAN))


@_on_lanes(_log1p)
def _log1p_lanes(x: Any) -> Any:
    rounded = 1.0 + x
    lost = _where((rounded > 0.0) & (x < 1e16), (x - (rounded - 1.0)) / rounded, 0.0)
    return _log(rounded) + lost


@_on_lanes(_power)
def _power_lanes(base: Any, exponent: Any) -> Any:
    return _exp(exponent * _log(base))


def _by_lane(name: str) -> Callable[[Any, Any], Any]:
    """Call the C library's function once for each lane."""

    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        function = get_or_insert_function(builder.module, kind, name)
        for lane in map(_INDEX, range(_LANES)):
            x = builder.insert_element(
                x, builder.call(function, [builder.extract_element(x, lane)]), lane
            )
        return x

    return emit


def _define_the_rest() -> None:
    for function in _sin, _cos, _tan, _asin, _acos, _atan, _erf, _erfc:
        _define(function, _lanes(_lanes), _by_lane(function.__name__[1:]))
    for constant in _epsilon, _resolution, _tiny:
        type_callable(constant)(lambda context: lambda: types.float64)
        lower_builtin(constant)(lambda *_, value=constant: ir.DoubleType()(value()))


_define_the_rest()
