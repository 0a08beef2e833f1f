"""The machine forms of `arena.numerics.blocks`. They are quickest on blocks of a multiple of 8 floats."""

import numpy as np

from arena.machine.lanes import WIDTH, greater, load, splat, store
from arena.numerics import blocks

_STRIDE = 2 * WIDTH  # two sums at a time, since each addition waits for the one before


def _check(weights: np.ndarray, start: int | np.int64, length: int) -> None:
    if not 0 <= start <= len(weights) - length:
        raise IndexError("a block lies outside the weights")


def block_sums(weights: np.ndarray, starts: np.ndarray, out: np.ndarray) -> np.ndarray:
    rows, width = out.shape
    flat, whole = out.reshape(out.size), width - width % _STRIDE
    if len(starts) != rows:
        raise ValueError("the starts and the blocks differ in number")
    for row in range(rows):
        for j in range(0, whole, _STRIDE):
            low = high = splat(0.0)
            for k in range(starts.shape[1]):
                start = np.int64(starts[row, k])
                if start >= 0:
                    _check(weights, start, width)
                    low += load(weights, start + j, 0.0)
                    high += load(weights, start + j + WIDTH, 0.0)
            store(flat, row * width + j, low)
            store(flat, row * width + j + WIDTH, high)
        for j in range(whole, width):
            total = 0.0
            for k in range(starts.shape[1]):
                if starts[row, k] >= 0:
                    total += weights[starts[row, k] + j]
            out[row, j] = total
    return out


def block_add(weights: np.ndarray, starts: np.ndarray, values: np.ndarray, scale: float) -> None:
    rows, width = values.shape
    flat, whole = values.reshape(values.size), width - width % _STRIDE
    if len(starts) != rows:
        raise ValueError("the starts and the blocks differ in number")
    for row in range(rows):
        for j in range(0, whole, _STRIDE):
            low = load(flat, row * width + j, 0.0) * scale
            high = load(flat, row * width + j + WIDTH, 0.0) * scale
            for k in range(starts.shape[1]):
                start = np.int64(starts[row, k])
                if start >= 0:
                    _check(weights, start, width)
                    store(weights, start + j, load(weights, start + j, 0.0) + low)
                    store(weights, start + j + WIDTH, load(weights, start + j + WIDTH, 0.0) + high)
        for j in range(whole, width):
            for k in range(starts.shape[1]):
                if starts[row, k] >= 0:
                    weights[starts[row, k] + j] += scale * values[row, j]


def max_plus(vector: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray) -> np.ndarray:
    _check(weights, start, len(vector) * len(out))
    for j in range(0, len(out), _STRIDE):
        low = high = splat(-np.inf)
        next_j = j + WIDTH if j + WIDTH < len(out) else j
        for i in range(len(vector)):
            row = start + i * len(out)
            low = greater(low, load(weights, row + j, 0.0) + vector[i])
            high = greater(high, load(weights, row + next_j, 0.0) + vector[i])
        store(out, j, low)
        store(out, next_j, high)
    return out


def sum_product(vector: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray) -> np.ndarray:
    _check(weights, start, len(vector) * len(out))
    for j in range(0, len(out), _STRIDE):
        low = high = splat(0.0)
        next_j = j + WIDTH if j + WIDTH < len(out) else j
        for i in range(len(vector)):
            row = start + i * len(out)
            low += load(weights, row + j, 0.0) * vector[i]
            high += load(weights, row + next_j, 0.0) * vector[i]
        store(out, j, low)
        store(out, next_j, high)
    return out


FORMS = {getattr(blocks, form.__name__): form for form in (block_sums, block_add, max_plus, sum_product)}
