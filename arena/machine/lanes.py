"""Four floats at a time, for compiled code only.

LLVM vectorises neither a minimum nor `exp` without dropping NaN checks, and leaves short loops scalar.
Explicit vectors also fix the order of each sum, so a result does not depend on the processor's width.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 4
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_LANE = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


LANES = _Lanes()


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_LANE, WIDTH), order))


def _widened(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffled(builder, builder.insert_element(_VECTOR(None), number, _LANE(0)), [0] * WIDTH)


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
        vector = combine(builder, vector, _shuffled(builder, vector, [2, 3, 0, 1]))
        vector = combine(builder, vector, _shuffled(builder, vector, [1, 0, 3, 2]))
        return builder.extract_element(vector, _LANE(0))

    return intrinsic(lambda typing_context, vector: (types.float64(vector), _lowering(emit)))


# A NaN in the second argument is passed over, so a check for NaN must look at a sum.
lesser, greater = _pairwise(_lesser), _pairwise(_greater)
total, least, greatest = _reduction(ir.IRBuilder.fadd), _reduction(_lesser), _reduction(_greater)


@intrinsic
def splat(typing_context: Any, number: Any) -> Any:
    return LANES(number), _lowering(lambda builder, vector: vector)


@intrinsic
def first_equal(typing_context: Any, vector: Any, number: Any) -> Any:
    """The first lane that equals a number, or WIDTH."""

    def emit(builder: Any, vector: Any, number: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("==", vector, number), ir.IntType(WIDTH))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), cgutils.intp_t)

    return types.intp(vector, number), _lowering(emit)


@intrinsic
def exp(typing_context: Any, vector: Any) -> Any:
    """e^x for x <= 0, to about one unit in the last place; 0 below e^-708, where doubles turn subnormal."""

    def emit(builder: Any, x: Any) -> Any:
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{WIDTH}f64"
        )

        def multiply_add(*terms: Any) -> Any:
            return builder.call(fused, [_VECTOR(term) if isinstance(term, float) else term for term in terms])

        # x = k ln 2 + r with |r| <= ln 2 / 2. Adding 1.5 * 2^52 leaves k in the low bits.
        shifted = multiply_add(x, 1 / math.log(2), 1.5 * 2**52 + 1023)
        k = builder.fsub(shifted, _VECTOR(1.5 * 2**52 + 1023))
        r = multiply_add(k, -1.9082149292705877e-10, multiply_add(k, -0.6931471803691238, x))
        # Taylor's series, its terms joined in pairs (Estrin's scheme) to shorten the chain of waits.
        terms: list[Any] = [1 / math.factorial(degree) for degree in range(14)]
        while len(terms) > 1:
            paired = [multiply_add(high, r, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
            terms, r = paired + terms[2 * len(paired) :], builder.fmul(r, r)
        power = builder.bitcast(builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(52)), _VECTOR)
        underflows = builder.fcmp_ordered("<", x, _VECTOR(-708.0))
        return builder.select(underflows, _VECTOR(0.0), builder.fmul(terms[0], power))

    return LANES(vector), _lowering(emit)


def _access(context: Any, builder: Any, kind: Any, value: Any, start: Any) -> tuple[Any, Any, Any]:
    """Whether four whole floats lie at `start`, a pointer to them, and a way to reach each lane singly."""
    array = context.make_array(kind)(context, builder, value)
    length = builder.extract_value(array.shape, 0)
    is_whole = builder.icmp_signed("<=", builder.add(start, start.type(WIDTH)), length)
    if (kind.dtype, kind.layout) != (types.float64, "C"):
        is_whole = cgutils.false_bit

    def lane(offset: int) -> tuple[Any, Any]:
        index = builder.add(start, start.type(offset))
        is_inside = builder.icmp_signed("<", index, length)
        index = builder.select(is_inside, index, builder.sub(length, start.type(1)))
        return is_inside, cgutils.get_item_pointer(context, builder, kind, array, [index])

    return is_whole, builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer()), lane


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1


@intrinsic
def load(typing_context: Any, array: Any, start: Any, fill: Any) -> Any:
    """array[start : start + 4], with `fill` past its end. The caller sees to 0 <= start < len(array)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_whole, pointer, lane = _access(context, builder, array, values[0], values[1])
        result = cgutils.alloca_once(builder, _VECTOR)
        with builder.if_else(is_whole, likely=True) as (whole, singly):
            with whole:
                builder.store(builder.load(pointer, align=8), result)
            with singly:
                vector = _VECTOR(None)
                for offset in range(WIDTH):
                    is_inside, place = lane(offset)
                    item = context.unpack_value(builder, array.dtype, place)
                    item = builder.select(
                        is_inside, context.cast(builder, item, array.dtype, types.float64), values[2]
                    )
                    vector = builder.insert_element(vector, item, _LANE(offset))
                builder.store(vector, result)
        return builder.load(result)

    return (LANES(array, types.intp, types.float64), generate) if _is_vector(array) else None


@intrinsic
def store(typing_context: Any, array: Any, start: Any, vector: Any) -> Any:
    """array[start : start + 4] = vector, as far as the array goes. The same duty as for `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_whole, pointer, lane = _access(context, builder, array, values[0], values[1])
        with builder.if_else(is_whole, likely=True) as (whole, singly):
            with whole:
                builder.store(values[2], pointer, align=8)
            with singly:
                # Lanes past the end land on the last item, and its own lane then overwrites them.
                for offset in reversed(range(WIDTH)):
                    builder.store(builder.extract_element(values[2], _LANE(offset)), lane(offset)[1])
        return context.get_dummy_value()

    is_writable = _is_vector(array) and array.mutable and array.dtype == types.float64
    return (types.none(array, types.intp, LANES), generate) if is_writable else None
