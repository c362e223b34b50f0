"""Between arrays and lanes. A tile is a run of lane values: one for each column of some rows."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import _DOUBLES, _INDEX, _LANES, _lanes, _mask

_tile, _cells = types.CPointer(_lanes), types.CPointer(types.float64)
_WORD = ir.IntType(64)
_PANEL_WIDTH = 4  # The columns that are transposed at once.
_WIDEST_PREFETCHED = 1024  # Wider rows would push the tile out of the cache.
_LOOKAHEAD = 384


@intrinsic
def _tiles(_: Any, work: Any) -> Any:
    """See an aligned array as a tile."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # One aligned variable aligns the stack, or each spilled register would straddle two lines.
        variable = cgutils.alloca_once(builder, ir.DoubleType())
        variable.align = 64
        _prefetch(builder, variable, _WORD(0), 1)
        return _address(context, builder, work, (args[0], _WORD(0)), _DOUBLES)

    return _tile(work), emit


@intrinsic
def _skip(_: Any, tile: Any, count: Any) -> Any:
    return _tile(_tile, types.intp), lambda context, builder, _, args: builder.gep(
        args[0], args[1:]
    )


@intrinsic
def _at(_: Any, source: Any, place: Any) -> Any:
    """The numbers of a C-ordered array or of a tile, from one of them on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _address(context, builder, source, args, ir.DoubleType())

    return _cells(source, types.intp), emit


def _address(context: Any, builder: Any, kind: Any, args: Any, item: Any) -> Any:
    source, place = args[:2]
    if kind == _tile:
        first = builder.bitcast(source, ir.DoubleType().as_pointer())
    else:
        first = context.make_array(kind)(context, builder, source).data
    return builder.bitcast(builder.gep(first, [place]), item.as_pointer())


@intrinsic
def _load(_: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, _DOUBLES), align=8)

    return _lanes(array, types.intp), emit


@intrinsic
def _store(_: Any, array: Any, place: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        packed = args[2]
        if value == _mask:
            packed = builder.zext(packed, ir.VectorType(ir.IntType(8), _LANES))
        builder.store(packed, _address(context, builder, array, args, packed.type), align=1)

    return types.void(array, types.intp, _mask if value == _mask else _lanes), emit


@intrinsic
def _take(_: Any, rows: Any, width: Any, tile: Any) -> Any:
    """Transpose consecutive rows into a tile."""
    return types.void(_cells, types.intp, _tile), _transposition(_take_panel)


@intrinsic
def _put(_: Any, rows: Any, width: Any, tile: Any) -> Any:
    """Transpose a tile into consecutive rows."""
    return types.void(_cells, types.intp, _tile), _transposition(_put_panel)


def _transposition(move: Any) -> Any:
    """Call one function for each direction, which is compiled once however often it is used."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in args])
        function = cgutils.get_or_insert_function(builder.module, kind, move.__name__)
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            _write_transposition(ir.IRBuilder(function.append_basic_block()), move, *function.args)
        builder.call(function, args)

    return emit


def _write_transposition(builder: Any, move: Any, rows: Any, width: Any, tile: Any) -> None:
    for narrow in range(_PANEL_WIDTH):
        with builder.if_then(builder.icmp_signed("==", width, _WORD(narrow))):
            if narrow:
                move(builder, [rows], narrow, tile)
                _prefetch(builder, rows, width, narrow)
            builder.ret_void()
    step, last = _WORD(_PANEL_WIDTH), builder.sub(width, _WORD(_PANEL_WIDTH))
    with cgutils.for_range_slice(builder, _WORD(0), width, step) as (start, _):
        # The last panel overlaps the one before it.
        column = builder.select(builder.icmp_signed("<", start, last), start, last)
        offsets = (builder.add(builder.mul(width, _WORD(lane)), column) for lane in range(_LANES))
        starts = [builder.gep(rows, [offset]) for offset in offsets]
        move(builder, starts, _PANEL_WIDTH, builder.gep(tile, [column]))
        with builder.if_then(builder.icmp_signed("<", width, _WORD(_WIDEST_PREFETCHED))):
            _prefetch(builder, rows, builder.add(width, column), _PANEL_WIDTH)
    builder.ret_void()


def _prefetch(builder: Any, rows: Any, skipped: Any, count: int) -> None:
    """Ask for later rows, since the processor cannot foresee this order of access."""
    kind = ir.FunctionType(ir.VoidType(), [rows.type, _INDEX, _INDEX, _INDEX])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    ahead = builder.gep(rows, [builder.mul(skipped, _WORD(_LANES))])
    for line in range(_LOOKAHEAD, _LOOKAHEAD + count * _LANES, 8):
        builder.call(prefetch, [builder.gep(ahead, [_WORD(line)]), *map(_INDEX, (0, 3, 1))])


def _take_panel(builder: Any, starts: list[Any], width: int, tile: Any) -> None:
    piece = ir.VectorType(ir.DoubleType(), width * _LANES // len(starts)).as_pointer()
    whole = _joined(builder, [builder.load(builder.bitcast(s, piece), align=8) for s in starts])
    for column in range(width):
        picks = range(column, width * _LANES, width)
        builder.store(_picked(builder, whole, picks), builder.gep(tile, [_WORD(column)]))


def _put_panel(builder: Any, starts: list[Any], width: int, tile: Any) -> None:
    columns = [builder.load(builder.gep(tile, [_WORD(c % width)])) for c in range(_PANEL_WIDTH)]
    picks = [column * _LANES + lane for lane in range(_LANES) for column in range(width)]
    whole, length = _picked(builder, _joined(builder, columns), picks), len(picks) // len(starts)
    for index, start in enumerate(starts):
        piece = _picked(builder, whole, range(index * length, (index + 1) * length))
        builder.store(piece, builder.bitcast(start, piece.type.as_pointer()), align=8)


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        both = list(range(2 * parts[0].type.count))
        order = ir.VectorType(_INDEX, len(both))(both)
        parts = [builder.shuffle_vector(a, b, order) for a, b in zip(parts[::2], parts[1::2])]
    return parts[0]


def _picked(builder: Any, vector: Any, picks: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(picks))(list(picks)))
