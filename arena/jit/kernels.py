"""Vector loops for the engine, and for those of `arena.numerics` that a formula would run more slowly."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from arena.jit.exponential import exp
from arena.jit.simd import (
    fetch,
    greater,
    greatest,
    in_one_lane,
    least,
    lesser,
    load,
    splat,
    store,
    total,
)
from arena.jit.simd_range import simd_range
from arena.numerics import vectors
from arena.numerics.vectors import GENTLEST_RATE, STEEPEST_RATE

_CACHE_LINE, _MOST_PREFETCHED = 64, 2048  # bytes; the processor follows a longer run by itself
FORMS: dict[Callable[..., Any], Callable[..., Any]] = {}


def _machine_form(function: Callable[..., Any]) -> Callable[..., Any]:
    FORMS[getattr(vectors, function.__name__)] = function
    return function


def common_length(left: np.ndarray, right: np.ndarray) -> int:
    if len(left) != len(right):
        raise ValueError("the vectors differ in length")
    return len(left)


def minimum(values: np.ndarray) -> float:
    smallest = splat(np.inf)
    for i in simd_range(len(values)):
        smallest = lesser(smallest, load(values, i, np.inf))
    return least(smallest)


def maximum(values: np.ndarray) -> float:
    largest = splat(-np.inf)
    for i in simd_range(len(values)):
        largest = greater(largest, load(values, i, -np.inf))
    return greatest(largest)


@_machine_form
def softmax(scores: np.ndarray, rate: float, out: np.ndarray | None = None) -> np.ndarray:
    result = np.empty(len(scores)) if out is None else out
    best, worst = (maximum(scores), -np.inf) if rate > 0 else (minimum(scores), np.inf)
    if abs(rate) > STEEPEST_RATE:
        rate = math.copysign(STEEPEST_RATE, rate)
    elif rate == 0:
        rate = -GENTLEST_RATE
    mass = splat(0.0)
    for i in simd_range(common_length(scores, result)):
        weights = exp((load(scores, i, worst) - best) * rate)
        store(result, i, weights)
        mass += weights
    share = 1 / total(mass)
    for i in simd_range(len(result)):
        store(result, i, load(result, i, 0.0) * share)
    return result


@_machine_form
def one_hot(index: int, out: np.ndarray | None = None, size: int = 0) -> np.ndarray:
    vector = np.empty(size) if out is None else out
    if not -len(vector) <= index < len(vector):
        raise IndexError("index is out of bounds")
    index += len(vector) * (index < 0)
    for i in simd_range(len(vector)):
        store(vector, i, in_one_lane(index - i, 1.0, 0.0))
    return vector


@_machine_form
def flip(chances: np.ndarray, rng: np.random.Generator, out: np.ndarray | None = None) -> np.ndarray:
    draws = np.empty(len(chances)) if out is None else out
    for i in range(common_length(chances, draws)):
        draws[i] = rng.random() < chances[i]
    return draws


@_machine_form
def prefetch(values: np.ndarray) -> None:
    for offset in range(0, min(values.nbytes + _CACHE_LINE - 1, _MOST_PREFETCHED), _CACHE_LINE):
        fetch(values, offset)
