"""Feature vectors as an array of indices and one of values, or as the blocks of `arena.numerics.block_add`."""

import numpy as np

import arena
from arena.numerics import block_add, block_sums, dot

Sparse = tuple[np.ndarray, np.ndarray]


def aligned_zeros(length: int) -> np.ndarray:
    """Zeros that begin on a line of the processor's cache, so that no block of 8 lies across two."""
    spare = np.zeros(length + 7)
    return spare[-spare.ctypes.data % 64 // 8 :][:length]


def starting_weights(space: arena.OutputSpace) -> np.ndarray:
    """A copy of w₁ that takes up memory only as it is written to."""
    start, weights = np.asarray(space.initial_weights(), float), aligned_zeros(space.dimension)
    weights[start != 0] = start[start != 0]
    return weights


@arena.compiled
def inner(weights: np.ndarray, indices: np.ndarray, values: np.ndarray) -> float:
    if indices.ndim == 2:
        return dot(block_sums(weights, indices, np.empty_like(values)).ravel(), values.ravel())
    total = 0.0
    for k in range(len(indices)):
        total += weights[indices[k]] * values[k]
    return total


@arena.compiled
def add_to(weights: np.ndarray, indices: np.ndarray, values: np.ndarray, scale: float) -> None:
    if indices.ndim == 2:
        block_add(weights, indices, values, scale)
    else:
        for k in range(len(indices)):
            weights[indices[k]] += scale * values[k]


@arena.compiled
def subtract(left: Sparse, right: Sparse, zeros: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """left - right, with each index once, and its squared norm. `zeros` is scratch, and is left as it came."""
    (plus_at, plus), (minus_at, minus) = left, right
    indices, values = np.empty(len(plus) + len(minus), np.int64), np.empty(len(plus) + len(minus))
    touched = 0
    for k in range(max(len(plus), len(minus))):
        if k < min(len(plus), len(minus)) and plus_at[k] == minus_at[k] and plus[k] == minus[k]:
            continue  # most parts of two outputs agree, and this spares their trips to memory
        if k < len(plus):
            zeros[plus_at[k]] += plus[k]
            indices[touched] = plus_at[k]
            touched += 1
        if k < len(minus):
            zeros[minus_at[k]] -= minus[k]
            indices[touched] = minus_at[k]
            touched += 1
    kept, square = 0, 0.0
    for k in range(touched):
        index = indices[k]
        if zeros[index] != 0:
            indices[kept], values[kept] = index, zeros[index]
            square += zeros[index] ** 2
            zeros[index] = 0.0
            kept += 1
    if not square < np.inf:
        raise ValueError("the features are too large, or are not numbers")
    return indices[:kept], values[:kept], square
