"""Copies what a plugin returned into an array of the engine's, in plain and in compiled code."""

import dataclasses
from typing import Any

import numpy as np
from numba.core import errors, types
from numba.extending import intrinsic, overload

from arena.jit import translate
from arena.jit.array_access import View
from arena.jit.formula import Loops, in_memory
from arena.jit.hints import rarely_run


class WrongShape(Exception):
    """Its arguments are the shape that a plugin returned and the one that was due."""

    def difference(self) -> str:
        return " in place of ".join(map(_in_words, self.args))

    def __str__(self) -> str:
        return f"it returned {self.difference()}"


def _in_words(shape: Any) -> str:
    if not isinstance(shape, tuple):
        return str(shape)
    if len(shape) == 1:
        return f"a vector of length {shape[0]}"
    return f"an array of shape {shape}" if shape else "one number"


def hand_over(out: np.ndarray, value: Any) -> None:
    """out[:] = value, without broadcasting. None fills an empty array, and a number one of length 1."""
    if type(value) is not np.ndarray or value.shape != out.shape:
        if value is None and not out.size:
            return
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise WrongShape(repr(value)[:60], out.shape)
        if array.shape != out.shape and (array.shape, out.shape) != ((), (1,)):
            raise WrongShape(array.shape, out.shape)
    out[...] = value


@rarely_run
def _refuse(returned: Any, due: Any) -> None:
    if returned != due:  # always; but a function that only raises has no type to return
        raise WrongShape(returned, due)


@intrinsic
def _copy(typing_context: Any, source: Any, out: Any) -> Any:
    """Between vectors of one length. A loop written in Python would be unrolled, which slows a short copy."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = View.of(context, builder, out, values[1])
        given = dataclasses.replace(View.of(context, builder, source, values[0]), shape=target.shape)
        Loops(context, builder, fail_if=None).write(in_memory(given), target)  # type: ignore[arg-type]
        return context.get_dummy_value()

    return types.none(source, out), generate


@overload(hand_over, jit_options={"forceinline": True, "boundscheck": False}, strict=False)
def _hand_over(out: Any, value: Any) -> Any:
    refuse = translate.helper(_refuse)  # type: ignore[arg-type]

    def nothing(out: np.ndarray, value: None) -> None:
        if out.size:
            raise WrongShape("None", out.shape)

    def number(out: np.ndarray, value: float) -> None:
        if len(out) != 1:
            raise WrongShape("one number", out.shape)
        out[0] = value

    def vector(out: np.ndarray, value: np.ndarray) -> None:
        if len(value) != len(out):
            refuse(value.shape, out.shape)
        else:
            _copy(value, out)

    def items(out: np.ndarray, value: np.ndarray) -> None:
        if len(value) != len(out):
            refuse(value.shape, out.shape)
        for i in range(np.uintp(len(out))):
            out[i] = value[i]

    def array(out: np.ndarray, value: np.ndarray) -> None:
        if value.shape != out.shape:
            raise WrongShape(value.shape, out.shape)
        for index in np.ndindex(out.shape):
            out[index] = value[index]

    def sequence(out: np.ndarray, value: Any) -> None:
        hand_over(out, np.array(value))

    if isinstance(value, types.NoneType):
        return nothing
    if isinstance(value, types.Number | types.Boolean):
        return number
    if isinstance(value, types.Array) and value.ndim == out.ndim:
        return array if out.ndim != 1 else vector if out.dtype == value.dtype == types.float64 else items
    if isinstance(value, types.List | types.BaseTuple):
        return sequence
    raise errors.TypingError(f"a method returns {value} in place of {out}")


def as_number(value: Any) -> Any:
    """A move that is one number. An array with one entry counts as that entry."""
    if isinstance(value, float | int):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise WrongShape(repr(value)[:60], ())
    if array.shape not in ((), (1,)):
        raise WrongShape(array.shape, ())
    return array.item()


@overload(as_number, jit_options={"forceinline": True}, strict=False)
def _as_number(value: Any) -> Any:
    def nothing(value: None) -> float:
        if value is None:
            raise WrongShape("None", "one number")
        return np.nan

    def optional(value: Any) -> float:
        if value is None:
            raise WrongShape("None", "one number")
        return float(value + 0.0)

    def vector(value: np.ndarray) -> float:
        if len(value) != 1:
            raise WrongShape(value.shape, "one number")
        return float(value[0])

    if isinstance(value, types.Number | types.Boolean):
        return lambda value: value * 1.0
    if isinstance(value, types.NoneType | types.Optional):
        return nothing if isinstance(value, types.NoneType) else optional
    if isinstance(value, types.Array) and value.ndim == 1:
        return vector
    raise errors.TypingError(f"a method returns {value} in place of one number")
