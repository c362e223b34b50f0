"""The logarithm of a product on lanes, which costs far less than a sum of logarithms.

A product is held as the product of its factors' mantissas, the sum of their exponents, and the
greatest of their bit patterns, which shows whether each was a positive normal number.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from symgeo.runtime.backends.on_numba.lanes import DOUBLES, INTEGERS, LANES_TYPE, spread
from symgeo.runtime.backends.on_numba.machine_code import inlined
from symgeo.runtime.backends.on_numba.transcendental import log_of_parts, split_exponent

_partial_product = types.UniTuple(LANES_TYPE, 3)
_LEAST_NORMAL, _ONE, _NOT_FINITE = 1 << 52, 1023 << 52, 2047 << 52


def _pack(context: Any, builder: Any, *parts: Any) -> Any:
    return context.make_tuple(
        builder, _partial_product, [builder.bitcast(x, DOUBLES) for x in parts]
    )


def _unpack(builder: Any, product: Any) -> list[Any]:
    kinds = DOUBLES, INTEGERS, INTEGERS
    return [
        builder.bitcast(builder.extract_value(product, i), kind) for i, kind in enumerate(kinds)
    ]


@intrinsic
def as_factor(_: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], INTEGERS)
        mantissa = builder.or_(builder.and_(bits, INTEGERS(_LEAST_NORMAL - 1)), INTEGERS(_ONE))
        lowered = builder.sub(bits, INTEGERS(_LEAST_NORMAL))
        exponent = builder.sub(builder.lshr(bits, INTEGERS(52)), INTEGERS(1023))
        return _pack(context, builder, mantissa, exponent, lowered)

    return _partial_product(LANES_TYPE), emit


@intrinsic
def multiplied(_: Any, first: Any, second: Any) -> Any:
    """Mantissas are below 2, so a thousand of them do not overflow."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mantissas, exponents, bits = zip(*(_unpack(builder, product) for product in args))
        greatest = builder.select(builder.icmp_unsigned(">", *bits), *bits)
        return _pack(context, builder, builder.fmul(*mantissas), builder.add(*exponents), greatest)

    return _partial_product(_partial_product, _partial_product), emit


@intrinsic
def _exponent(_: Any, product: Any) -> Any:
    """The sum of the exponents, or NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, exponent, greatest = _unpack(builder, args[0])
        normal = builder.icmp_unsigned("<", greatest, INTEGERS(_NOT_FINITE - _LEAST_NORMAL))
        return builder.select(normal, builder.sitofp(exponent, DOUBLES), DOUBLES(float("nan")))

    return LANES_TYPE(_partial_product), emit


@inlined
def rescaled(product: Any) -> Any:
    return multiplied(as_factor(product[0]), (spread(1.0), product[1], product[2]))


@inlined
def log_product(product: Any) -> Any:
    m, k = split_exponent(product[0])
    return log_of_parts(m, k + _exponent(product))
