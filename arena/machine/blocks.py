"""The machine forms of `arena.numerics.blocks`. They are quickest on blocks of a multiple of 8 floats.

Each works on 16 columns at a time, or on 8, since an addition waits for the one before it in its column.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from arena.machine.lanes import greater, load, splat, store
from arena.numerics import blocks


@intrinsic
def _borrowed(typing_context: Any, array: Any) -> Any:
    """An argument, which its caller keeps alive, without the atomic counting of references that slows loops."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return (array(array), generate) if isinstance(array, types.Array) else None


@intrinsic
def _window(typing_context: Any, array: Any, start: Any) -> Any:
    """array[start : start + 16], whose known length spares `load` and `store` their tests for its end.

    The caller sees to it that the items which it uses exist.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.data = cgutils.get_item_pointer(context, builder, array, view, [values[1]])
        view.shape, view.meminfo = cgutils.pack_array(builder, [cgutils.intp_t(16)]), view.meminfo.type(None)
        return view._getvalue()

    return (
        (array(array, types.intp), generate) if isinstance(array, types.Array) and array.ndim == 1 else None
    )


def _check(weights: np.ndarray, start: int | np.int64, length: int) -> None:
    if start < 0 or start > len(weights) - length:
        raise IndexError("a block lies outside the weights")


def _read(array: np.ndarray, start: Any, is_wide: bool) -> Any:
    """16 floats; or 8, twice over, so that the same code serves both."""
    low, high = _window(array, start), _window(array, start + 8 * is_wide)
    return load(low, 0, 0.0), load(low, 4, 0.0), load(high, 0, 0.0), load(high, 4, 0.0)


def _write(array: np.ndarray, start: Any, is_wide: bool, a: Any, b: Any, c: Any, d: Any) -> None:
    window = _window(array, start)
    store(window, 0, a)
    store(window, 4, b)
    if is_wide:
        store(window, 8, c)
        store(window, 12, d)


def block_sums(weights: np.ndarray, starts: np.ndarray, out: np.ndarray) -> np.ndarray:
    weights, starts, (rows, width) = _borrowed(weights), _borrowed(starts), out.shape
    flat, whole = _borrowed(out).reshape(out.size), width - width % 8
    if len(starts) != rows:
        raise ValueError("the starts and the blocks differ in number")
    for row in range(rows):
        for j in range(0, whole, 16):
            a = b = c = d = splat(0.0)
            for k in range(starts.shape[1]):
                start = np.int64(starts[row, k])
                if start < 0:
                    break
                _check(weights, start, width)
                p, q, r, s = _read(weights, start + j, j + 8 < whole)
                a, b, c, d = a + p, b + q, c + r, d + s
            _write(flat, row * width + j, j + 8 < whole, a, b, c, d)
        for j in range(whole, width):
            out[row, j] = 0.0
            for k in range(starts.shape[1]):
                start = np.int64(starts[row, k])
                if start < 0:
                    break
                out[row, j] += weights[start + j]
    return out


def block_add(weights: np.ndarray, starts: np.ndarray, values: np.ndarray, scale: float) -> None:
    weights, starts, values = _borrowed(weights), _borrowed(starts), _borrowed(values)
    rows, width = values.shape
    flat, whole = values.reshape(values.size), width - width % 8
    if len(starts) != rows:
        raise ValueError("the starts and the blocks differ in number")
    for row in range(rows):
        for j in range(0, whole, 16):
            a, b, c, d = _read(flat, row * width + j, j + 8 < whole)
            a, b, c, d = a * scale, b * scale, c * scale, d * scale
            for k in range(starts.shape[1]):
                start = np.int64(starts[row, k])
                if start < 0:
                    break
                _check(weights, start, width)
                p, q, r, s = _read(weights, start + j, j + 8 < whole)
                _write(weights, start + j, j + 8 < whole, a + p, b + q, c + r, d + s)
        for j in range(whole, width):
            for k in range(starts.shape[1]):
                start = np.int64(starts[row, k])
                if start < 0:
                    break
                weights[start + j] += scale * values[row, j]


def max_plus(vector: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray) -> None:
    vector, weights, out = _borrowed(vector), _borrowed(weights), _borrowed(out)
    width, whole = len(out), len(out) - len(out) % 8
    _check(weights, start, len(vector) * width)
    for j in range(0, whole, 16):
        a = b = c = d = splat(-np.inf)
        for i in range(len(vector)):
            value = vector[i]
            p, q, r, s = _read(weights, start + i * width + j, j + 8 < whole)
            a, b, c, d = (
                greater(a, p + value),
                greater(b, q + value),
                greater(c, r + value),
                greater(d, s + value),
            )
        _write(out, j, j + 8 < whole, a, b, c, d)
    for j in range(whole, width):
        out[j] = -np.inf
        for i in range(len(vector)):
            value = vector[i]
            out[j] = max(out[j], weights[start + i * width + j] + value)


def sum_product(vector: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray) -> None:
    vector, weights, out = _borrowed(vector), _borrowed(weights), _borrowed(out)
    width, whole = len(out), len(out) - len(out) % 8
    _check(weights, start, len(vector) * width)
    for j in range(0, whole, 16):
        a = b = c = d = splat(0.0)
        for i in range(len(vector)):
            value = vector[i]
            p, q, r, s = _read(weights, start + i * width + j, j + 8 < whole)
            a, b, c, d = a + p * value, b + q * value, c + r * value, d + s * value
        _write(out, j, j + 8 < whole, a, b, c, d)
    for j in range(whole, width):
        out[j] = 0.0
        for i in range(len(vector)):
            value = vector[i]
            out[j] += weights[start + i * width + j] * value


FORMS = {getattr(blocks, form.__name__): form for form in (block_sums, block_add, max_plus, sum_product)}
