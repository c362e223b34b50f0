"""A Numba type that holds one number for each of several rows, in the processor's vector lanes.

Numba does not vectorise a loop that calls exp or log, or that runs until convergence. With this
type such code is written as if for one row, and runs for all the lanes at once.
"""

import inspect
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

from symgeo.runtime.core.arrays import maximum, minimum, where

LANES = 16
LARGEST = sys.float_info.max
DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)
INDEX = ir.IntType(32)


class _Packed(types.Type):
    def __init__(self, name: str, layout: Any) -> None:
        super().__init__(name)
        self.layout = layout

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """A plain number stands for that number in every lane."""
        plain = types.Float | types.Integer if self.layout is DOUBLES else types.Boolean
        return Conversion.safe if isinstance(other, plain) else None


LANES_TYPE, MASK_TYPE = _Packed("lanes", DOUBLES), _Packed("mask", _BITS)
register_model(_Packed)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = value if target == MASK_TYPE else context.cast(builder, value, source, types.float64)
    first = builder.insert_element(target.layout(ir.Undefined), number, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, LANES)(None))


def define_instruction(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Give a function an LLVM instruction. Python's operators keep their own for plain numbers."""
    ours = inspect.isfunction(function)

    def fits(*given: Any) -> Any:
        pairs = list(zip(given, signature.args))
        usable = all(
            kind == wanted or wanted.can_convert_from(None, kind) for kind, wanted in pairs
        )
        return signature if usable and (ours or any(a == b for a, b in pairs)) else None

    typers = lambda a: fits(a), lambda a, b: fits(a, b), lambda a, b, c: fits(a, b, c)
    type_callable(function)(lambda context: typers[len(signature.args) - 1])
    lower_builtin(function, *signature.args)(lambda context, builder, _, args: emit(builder, *args))


def unary_instruction(emit: Callable[..., Any]) -> Callable[[Any], Any]:
    """A function that exists only in compiled code."""

    def instruction(x: Any) -> Any:
        raise TypeError("this function takes lanes, and must be called from compiled code")

    define_instruction(instruction, LANES_TYPE(LANES_TYPE), emit)
    return instruction


def _llvm(builder: Any, name: str, value: Any) -> Any:
    kind, full = ir.FunctionType(DOUBLES, [DOUBLES]), f"llvm.{name}.v{LANES}f64"
    return builder.call(
        builder.module.globals.get(full) or ir.Function(builder.module, kind, full), [value]
    )


def _define_operators() -> None:
    lower_cast(types.Number, LANES_TYPE)(_broadcast)
    lower_cast(types.Boolean, MASK_TYPE)(_broadcast)
    unary, binary = LANES_TYPE(LANES_TYPE), LANES_TYPE(LANES_TYPE, LANES_TYPE)
    for name, instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
        for function in getattr(operator, name), getattr(operator, f"i{name}"):
            define_instruction(
                function,
                binary,
                lambda b, x, y, i=instruction: getattr(b, i)(x, y, flags=["contract"]),
            )
    for name, test in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="):
        define_instruction(
            getattr(operator, name),
            MASK_TYPE(LANES_TYPE, LANES_TYPE),
            lambda b, x, y, t=test: b.fcmp_ordered(t, x, y),
        )
    define_instruction(operator.and_, MASK_TYPE(MASK_TYPE, MASK_TYPE), lambda b, x, y: b.and_(x, y))
    define_instruction(operator.or_, MASK_TYPE(MASK_TYPE, MASK_TYPE), lambda b, x, y: b.or_(x, y))
    define_instruction(operator.invert, MASK_TYPE(MASK_TYPE), lambda b, x: b.not_(x))
    define_instruction(operator.neg, unary, lambda b, x: b.fneg(x))
    define_instruction(abs, unary, lambda b, x: _llvm(b, "fabs", x))
    define_instruction(maximum, binary, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x))
    define_instruction(minimum, binary, lambda b, x, y: b.select(b.fcmp_ordered("<", y, x), y, x))
    define_instruction(
        where,
        LANES_TYPE(MASK_TYPE, LANES_TYPE, LANES_TYPE),
        lambda b, test, x, y: b.select(test, x, y),
    )


_define_operators()
sqrt = unary_instruction(lambda builder, x: _llvm(builder, "sqrt", x))
square = unary_instruction(lambda builder, x: builder.fmul(x, x, flags=["contract"]))


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return LANES_TYPE(LANES_TYPE), lambda context, builder, signature, args: args[0]


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(MASK_TYPE), emit


@intrinsic
def lane_numbers(_: Any) -> Any:
    return LANES_TYPE(), lambda *_: DOUBLES([float(lane) for lane in range(LANES)])
