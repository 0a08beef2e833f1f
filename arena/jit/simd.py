"""Eight floats at a time, for compiled code only.

LLVM vectorises neither a minimum nor `exp` without dropping NaN checks, and leaves short loops scalar.
Explicit vectors also fix the order of each sum, so a result does not depend on the processor's width:
LLVM splits each into as many registers as it needs.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from arena.jit.array_access import WIDTH, View, lanes_below
from arena.jit.emit import LANE, folded, in_some_lane, repeated

VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


LANES = _Lanes()


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


def _widened(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == LANES:
        return value
    return repeated(builder, context.cast(builder, value, kind, types.float64), WIDTH)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *(_widened(context, builder, *pair) for pair in zip(signature.args, values, strict=True))
        )

    return generate


def _define_operator(symbols: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    for symbol in symbols:
        type_callable(symbol)(lambda context: lambda left, right: LANES if LANES in (left, right) else None)
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(symbol, *kinds)(_lowering(emit))


_define_operator((operator.add, operator.iadd), ir.IRBuilder.fadd)
_define_operator((operator.sub,), ir.IRBuilder.fsub)
_define_operator((operator.mul,), ir.IRBuilder.fmul)
_define_operator((operator.truediv,), ir.IRBuilder.fdiv)


def _lesser(builder: Any, kept: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", other, kept), other, kept)


def _greater(builder: Any, kept: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", other, kept), other, kept)


def _pairwise(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing_context, kept, other: (LANES(kept, other), _lowering(emit)))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        return folded(builder, combine, vector)

    return intrinsic(lambda typing_context, vector: (types.float64(vector), _lowering(emit)))


# A NaN in the second argument is passed over, so a check for NaN must look at a sum.
lesser, greater = _pairwise(_lesser), _pairwise(_greater)
total, least, greatest = _reduction(ir.IRBuilder.fadd), _reduction(_lesser), _reduction(_greater)


@intrinsic
def splat(typing_context: Any, number: Any) -> Any:
    return LANES(number), _lowering(lambda builder, vector: vector)


def _in_some_lane(relation: str) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return in_some_lane(builder, builder.fcmp_ordered(relation, left, right))

    return intrinsic(lambda typing_context, left, right: (types.boolean(left, right), _lowering(emit)))


any_below, any_equal = _in_some_lane("<"), _in_some_lane("==")


@intrinsic
def in_one_lane(typing_context: Any, lane: Any, value: Any, fill: Any) -> Any:
    """A value in one lane, if there is such a lane, and `fill` in the others.

    To store the value by itself would stall the next load of all eight.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = repeated(builder, values[0], WIDTH)
        is_chosen = builder.icmp_signed("==", _INTEGERS(list(range(WIDTH))), chosen)
        return builder.select(is_chosen, *(repeated(builder, number, WIDTH) for number in values[1:]))

    return LANES(types.intp, types.float64, types.float64), generate


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1


def _count(kind: Any) -> Any:
    return types.intp if isinstance(kind, types.Integer) else types.Omitted(None)


def _access(context: Any, builder: Any, kind: Any, values: Any) -> tuple[Any, Any, Any]:
    """For `load` and `store`: the array's row, how many of its items are left, and whether eight are."""
    array, start, _, left = values
    view = View.of(context, builder, kind, array)
    if left.type != start.type:
        left = builder.sub(view.shape[0], start)
    return view.row(builder, [], view.shape[0]), left, builder.icmp_signed(">=", left, left.type(WIDTH))


@intrinsic
def load(typing_context: Any, array: Any, start: Any, fill: Any, left: Any = None) -> Any:
    """array[start : start + 8], with `fill` past its end. The caller sees to 0 <= start < len(array).

    A caller who knows how many items are left may say so, and spare the test.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, left, is_whole = _access(context, builder, array, values)
        fill = _widened(context, builder, types.float64, values[2])
        if (array.dtype, array.layout) != (types.float64, "C"):
            row.is_dense = False
            items, vector = row.load(builder, values[1], left), fill
            for lane in map(LANE, range(WIDTH)):
                item = context.data_model_manager[array.dtype].from_data(
                    builder, builder.extract_element(items, lane)
                )
                vector = builder.insert_element(
                    vector, context.cast(builder, item, array.dtype, types.float64), lane
                )
            return builder.select(lanes_below(builder, left), vector, fill)
        result = cgutils.alloca_once(builder, VECTOR)
        with builder.if_else(is_whole) as (whole, tail):
            with whole:
                builder.store(row.load(builder, values[1]), result)
            with tail:
                builder.store(row.load(builder, values[1], left, fill), result)
        return builder.load(result)

    return (LANES(array, types.intp, types.float64, _count(left)), generate) if _is_vector(array) else None


@intrinsic
def store(typing_context: Any, array: Any, start: Any, vector: Any, left: Any = None) -> Any:
    """array[start : start + 8] = vector, as far as the array goes. The same duty as for `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, left, is_whole = _access(context, builder, array, values)
        with builder.if_else(is_whole) as (whole, tail):
            with whole:
                row.store(builder, values[1], values[2])
            with tail:
                row.store(builder, values[1], values[2], left)
        return context.get_dummy_value()

    is_writable = _is_vector(array) and array.mutable and array.dtype == types.float64
    return (types.none(array, types.intp, LANES, _count(left)), generate) if is_writable else None


@intrinsic
def fetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Start to load the cache line `offset` bytes into an array. No address can fault."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, LANE, LANE, LANE])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            function, [address, LANE(0), LANE(3), LANE(1)]
        )  # to read; for every level of cache; data
        return context.get_dummy_value()

    return types.none(array, types.intp), generate
