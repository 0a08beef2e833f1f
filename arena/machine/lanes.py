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
    """The first lane that equals a number; if none does, more than WIDTH."""

    def emit(builder: Any, vector: Any, number: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("==", vector, number), ir.IntType(WIDTH))
        return builder.cttz(builder.zext(bits, cgutils.intp_t), cgutils.false_bit)

    return types.intp(vector, number), _lowering(emit)


# 1 / ln 2; a shift that rounds to a whole number; -ln 2 in two parts; where e^x turns subnormal; 1 / k!
_EXP_CONSTANTS = [1 / math.log(2), 1.5 * 2**52 + 1023, -0.6931471803691238, -1.9082149292705877e-10, -708.0]
_EXP_CONSTANTS += [1 / math.factorial(degree) for degree in range(13)]


def _exp_constants(builder: Any) -> list[Any]:
    """Read from one table that LLVM takes to be variable. As literals, each would cost three instructions."""
    name, kind = "arena_exp_constants", ir.ArrayType(_VECTOR, len(_EXP_CONSTANTS))
    table = builder.module.globals.get(name)
    if table is None:
        table = ir.GlobalVariable(builder.module, kind, name)
        table.initializer, table.linkage, table.align = (
            kind([_VECTOR(c) for c in _EXP_CONSTANTS]),
            "linkonce",
            32,
        )
    return [builder.load(builder.gep(table, [_LANE(0), _LANE(i)]), align=8) for i in range(kind.count)]


@intrinsic
def exp(typing_context: Any, vector: Any) -> Any:
    """e^x for x <= 0, to a few units in the last place; 0 below e^-708."""

    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f64")
        log2_e, shift, ln2_high, ln2_low, lowest, *terms = _exp_constants(builder)
        # x = k ln 2 + r with |r| <= ln 2 / 2. The shift leaves the exponent of 2^k in the low bits.
        shifted = builder.call(fused, [x, log2_e, shift])
        k = builder.fsub(shifted, shift)
        r = builder.call(fused, [k, ln2_low, builder.call(fused, [k, ln2_high, x])])
        # Taylor's series, its terms joined in pairs (Estrin's scheme) to shorten the chain of waits.
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            paired = [builder.call(fused, [high, r, low]) for low, high in pairs]
            terms, r = paired + terms[2 * len(paired) :], builder.fmul(r, r)
        power = builder.bitcast(builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(52)), _VECTOR)
        return builder.select(
            builder.fcmp_ordered("<", x, lowest), _VECTOR(0.0), builder.fmul(terms[0], power)
        )

    return LANES(vector), _lowering(emit)


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1


def _is_dense(kind: Any) -> bool:
    return (kind.dtype, kind.layout) == (types.float64, "C")


class _Access:
    """The items of an array from `start` on."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any, start: Any) -> None:
        self.context, self.builder, self.kind, self.start = context, builder, kind, start
        self.array = context.make_array(kind)(context, builder, value)
        self.left = builder.sub(builder.extract_value(self.array.shape, 0), start)
        self.is_whole = builder.icmp_signed(">=", self.left, start.type(WIDTH))
        self.pointer = builder.bitcast(builder.gep(self.array.data, [start]), _VECTOR.as_pointer())

    def inside(self) -> Any:
        counts = self.builder.insert_element(_INTEGERS(None), self.left, _LANE(0))
        return self.builder.icmp_signed(
            "<", _INTEGERS(list(range(WIDTH))), _shuffled(self.builder, counts, [0] * WIDTH)
        )

    def copy_tail(self, source: Any, target: Any) -> None:
        """Copy the one to three items that are left, as a pair and a single.

        A processor hands a store straight to a later load of the same size. A masked load would stall.
        """
        builder, single = self.builder, ir.DoubleType()

        def move(kind: Any, lane: int) -> None:
            places = (
                builder.gep(builder.bitcast(end, single.as_pointer()), [_LANE(lane)])
                for end in (source, target)
            )
            here, there = (builder.bitcast(place, kind.as_pointer()) for place in places)
            builder.store(builder.load(here, align=8), there, align=8)

        with builder.if_else(builder.icmp_signed("==", self.left, self.left.type(1))) as (one, more):
            with one:
                move(single, 0)
            with more:
                move(ir.VectorType(single, 2), 0)
                with builder.if_then(builder.icmp_signed("==", self.left, self.left.type(3))):
                    move(single, 2)

    def item(self, lane: int) -> Any:
        """A pointer to one lane's item, or to the last item if the array ends before it."""
        builder, offset = self.builder, self.left.type(lane)
        if lane:
            last = builder.sub(self.left, self.left.type(1))
            offset = builder.select(builder.icmp_signed("<", offset, last), offset, last)
        return cgutils.get_item_pointer(
            self.context, builder, self.kind, self.array, [builder.add(self.start, offset)]
        )


@intrinsic
def load(typing_context: Any, array: Any, start: Any, fill: Any) -> Any:
    """array[start : start + 4], with `fill` past its end. The caller sees to 0 <= start < len(array)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        access = _Access(context, builder, array, *values[:2])
        fill = vector = _widened(context, builder, types.float64, values[2])
        if not _is_dense(array):
            for lane in range(WIDTH):
                item = context.unpack_value(builder, array.dtype, access.item(lane))
                vector = builder.insert_element(
                    vector, context.cast(builder, item, array.dtype, types.float64), _LANE(lane)
                )
            return builder.select(access.inside(), vector, fill)
        result = cgutils.alloca_once(builder, _VECTOR)
        with builder.if_else(access.is_whole) as (whole, tail):
            with whole:
                builder.store(builder.load(access.pointer, align=8), result)
            with tail:
                builder.store(fill, result)
                access.copy_tail(access.pointer, result)
        return builder.load(result)

    return (LANES(array, types.intp, types.float64), generate) if _is_vector(array) else None


@intrinsic
def store(typing_context: Any, array: Any, start: Any, vector: Any) -> Any:
    """array[start : start + 4] = vector, as far as the array goes. The same duty as for `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        access = _Access(context, builder, array, *values[:2])
        if not _is_dense(array):
            # Lanes past the end land on the last item, and its own lane then overwrites them.
            for lane in reversed(range(WIDTH)):
                builder.store(builder.extract_element(values[2], _LANE(lane)), access.item(lane))
            return context.get_dummy_value()
        with builder.if_else(access.is_whole) as (whole, tail):
            with whole:
                builder.store(values[2], access.pointer, align=8)
            with tail:
                access.copy_tail(cgutils.alloca_once_value(builder, values[2]), access.pointer)
        return context.get_dummy_value()

    is_writable = _is_vector(array) and array.mutable and array.dtype == types.float64
    return (types.none(array, types.intp, LANES), generate) if is_writable else None


@intrinsic
def fetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Start to load the cache line `offset` bytes into an array. No address can fault."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _LANE, _LANE, _LANE])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            function, [address, _LANE(0), _LANE(3), _LANE(1)]
        )  # to read; for every level of cache; data
        return context.get_dummy_value()

    return types.none(array, types.intp), generate
