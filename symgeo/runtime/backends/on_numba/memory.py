"""Between arrays and lanes. A tile is a run of lane values: one for each column of some rows."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from symgeo.runtime.backends.on_numba.lanes import DOUBLES, INDEX, LANES, LANES_TYPE, MASK_TYPE

_TILE_TYPE, _CELLS_TYPE = types.CPointer(LANES_TYPE), types.CPointer(types.float64)
_WORD = ir.IntType(64)
_PANEL_WIDTH = 4  # The columns that are transposed at once.
_WIDEST_PREFETCHED = 1024  # Wider rows would push the tile out of the cache.
_LOOKAHEAD = 384


@intrinsic
def as_tile(_: Any, work: Any) -> Any:
    """See an aligned array as a tile."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # One aligned variable aligns the stack, or each spilled register would straddle two lines.
        variable = cgutils.alloca_once(builder, ir.DoubleType())
        variable.align = 64
        _prefetch(builder, variable, _WORD(0), 1)
        return _address(context, builder, work, (args[0], _WORD(0)), DOUBLES)

    return _TILE_TYPE(work), emit


@intrinsic
def skip(_: Any, tile: Any, count: Any) -> Any:
    return _TILE_TYPE(_TILE_TYPE, types.intp), lambda context, builder, _, args: builder.gep(
        args[0], args[1:]
    )


@intrinsic
def cells(_: Any, source: Any, place: Any) -> Any:
    """The numbers of a C-ordered array or of a tile, from one of them on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _address(context, builder, source, args, ir.DoubleType())

    return _CELLS_TYPE(source, types.intp), emit


def _address(context: Any, builder: Any, kind: Any, args: Any, item: Any) -> Any:
    source, place = args[:2]
    if kind == _TILE_TYPE:
        first = builder.bitcast(source, ir.DoubleType().as_pointer())
    else:
        first = context.make_array(kind)(context, builder, source).data
    return builder.bitcast(builder.gep(first, [place]), item.as_pointer())


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, DOUBLES), align=8)

    return LANES_TYPE(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, place: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        packed = args[2]
        if value == MASK_TYPE:
            packed = builder.zext(packed, ir.VectorType(ir.IntType(8), LANES))
        builder.store(packed, _address(context, builder, array, args, packed.type), align=1)

    return types.void(array, types.intp, MASK_TYPE if value == MASK_TYPE else LANES_TYPE), emit


@intrinsic
def take_rows(_: Any, rows: Any, width: Any, tile: Any) -> Any:
    """Transpose consecutive rows into a tile."""
    return types.void(_CELLS_TYPE, types.intp, _TILE_TYPE), _transposition(_take_panel)


@intrinsic
def put_rows(_: Any, rows: Any, width: Any, tile: Any) -> Any:
    """Transpose a tile into consecutive rows."""
    return types.void(_CELLS_TYPE, types.intp, _TILE_TYPE), _transposition(_put_panel)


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
        offsets = (builder.add(builder.mul(width, _WORD(lane)), column) for lane in range(LANES))
        starts = [builder.gep(rows, [offset]) for offset in offsets]
        move(builder, starts, _PANEL_WIDTH, builder.gep(tile, [column]))
        with builder.if_then(builder.icmp_signed("<", width, _WORD(_WIDEST_PREFETCHED))):
            _prefetch(builder, rows, builder.add(width, column), _PANEL_WIDTH)
    builder.ret_void()


def _prefetch(builder: Any, rows: Any, skipped: Any, count: int) -> None:
    """Ask for later rows, since the processor cannot foresee this order of access."""
    kind = ir.FunctionType(ir.VoidType(), [rows.type, INDEX, INDEX, INDEX])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    ahead = builder.gep(rows, [builder.mul(skipped, _WORD(LANES))])
    for line in range(_LOOKAHEAD, _LOOKAHEAD + count * LANES, 8):
        builder.call(prefetch, [builder.gep(ahead, [_WORD(line)]), *map(INDEX, (0, 3, 1))])


def _take_panel(builder: Any, starts: list[Any], width: int, tile: Any) -> None:
    piece = ir.VectorType(ir.DoubleType(), width * LANES // len(starts)).as_pointer()
    whole = _joined(builder, [builder.load(builder.bitcast(s, piece), align=8) for s in starts])
    for column in range(width):
        picks = range(column, width * LANES, width)
        builder.store(_picked(builder, whole, picks), builder.gep(tile, [_WORD(column)]))


def _put_panel(builder: Any, starts: list[Any], width: int, tile: Any) -> None:
    columns = [builder.load(builder.gep(tile, [_WORD(c % width)])) for c in range(_PANEL_WIDTH)]
    picks = [column * LANES + lane for lane in range(LANES) for column in range(width)]
    whole, length = _picked(builder, _joined(builder, columns), picks), len(picks) // len(starts)
    for index, start in enumerate(starts):
        piece = _picked(builder, whole, range(index * length, (index + 1) * length))
        builder.store(piece, builder.bitcast(start, piece.type.as_pointer()), align=8)


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        both = list(range(2 * parts[0].type.count))
        order = ir.VectorType(INDEX, len(both))(both)
        parts = [builder.shuffle_vector(a, b, order) for a, b in zip(parts[::2], parts[1::2])]
    return parts[0]


def _picked(builder: Any, vector: Any, picks: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, len(picks))(list(picks)))
