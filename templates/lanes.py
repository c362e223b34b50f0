"""A Numba type that holds one number for each of several rows, in the processor's vector lanes.

Numba does not vectorise a loop that calls exp or log, or that runs until convergence. With this
type such code is written as if for one row, and runs for all the lanes at once.
"""

import operator
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from .primitives import _absolute, _maximum, _minimum, _reciprocal, _sqrt, _square, _where

_LANES = 16
_LARGEST = sys.float_info.max
_DOUBLES = ir.VectorType(ir.DoubleType(), _LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), _LANES)
_BITS = ir.VectorType(ir.IntType(1), _LANES)
_INDEX = ir.IntType(32)


class _Packed(types.Type):
    def __init__(self, name: str, layout: Any) -> None:
        super().__init__(name)
        self.layout = layout

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """A plain number stands for that number in every lane."""
        plain = types.Float | types.Integer if self.layout is _DOUBLES else types.Boolean
        return Conversion.safe if isinstance(other, plain) else None


_lanes, _mask = _Packed("lanes", _DOUBLES), _Packed("mask", _BITS)
register_model(_Packed)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = value if target == _mask else context.cast(builder, value, source, types.float64)
    first = builder.insert_element(target.layout(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, _LANES)(None))


def _define(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Give a function an LLVM instruction. Python's operators keep their own for plain numbers."""
    ours = function.__name__.startswith("_")

    def fits(*given: Any) -> Any:
        pairs = list(zip(given, signature.args))
        usable = all(
            kind == wanted or wanted.can_convert_from(None, kind) for kind, wanted in pairs
        )
        return signature if usable and (ours or any(a == b for a, b in pairs)) else None

    typers = lambda a: fits(a), lambda a, b: fits(a, b), lambda a, b, c: fits(a, b, c)
    type_callable(function)(lambda context: typers[len(signature.args) - 1])
    lower_builtin(function, *signature.args)(lambda context, builder, _, args: emit(builder, *args))


def _llvm(builder: Any, name: str, value: Any) -> Any:
    kind, full = ir.FunctionType(_DOUBLES, [_DOUBLES]), f"llvm.{name}.v{_LANES}f64"
    return builder.call(
        builder.module.globals.get(full) or ir.Function(builder.module, kind, full), [value]
    )


def _define_operators() -> None:
    lower_cast(types.Number, _lanes)(_broadcast)
    lower_cast(types.Boolean, _mask)(_broadcast)
    unary, binary = _lanes(_lanes), _lanes(_lanes, _lanes)
    for name, instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
        for function in getattr(operator, name), getattr(operator, f"i{name}"):
            _define(
                function,
                binary,
                lambda b, x, y, i=instruction: getattr(b, i)(x, y, flags=["contract"]),
            )
    for name, test in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="):
        _define(
            getattr(operator, name),
            _mask(_lanes, _lanes),
            lambda b, x, y, t=test: b.fcmp_ordered(t, x, y),
        )
    _define(operator.and_, _mask(_mask, _mask), lambda b, x, y: b.and_(x, y))
    _define(operator.or_, _mask(_mask, _mask), lambda b, x, y: b.or_(x, y))
    _define(operator.invert, _mask(_mask), lambda b, x: b.not_(x))
    _define(operator.neg, unary, lambda b, x: b.fneg(x))
    _define(_absolute, unary, lambda b, x: _llvm(b, "fabs", x))
    _define(_sqrt, unary, lambda b, x: _llvm(b, "sqrt", x))
    _define(_square, unary, lambda b, x: b.fmul(x, x, flags=["contract"]))
    _define(_reciprocal, unary, lambda b, x: b.fdiv(_DOUBLES(1.0), x))
    _define(_maximum, binary, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x))
    _define(_minimum, binary, lambda b, x, y: b.select(b.fcmp_ordered("<", y, x), y, x))
    _define(_where, _lanes(_mask, _lanes, _lanes), lambda b, test, x, y: b.select(test, x, y))


_define_operators()


@intrinsic
def _spread(_: Any, number: Any) -> Any:
    return _lanes(_lanes), lambda context, builder, signature, args: args[0]


@intrinsic
def _any(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(_LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_mask), emit


@intrinsic
def _lane_numbers(_: Any) -> Any:
    return _lanes(), lambda *_: _DOUBLES([float(lane) for lane in range(_LANES)])
