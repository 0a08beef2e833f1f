"""The vector forms of `arena.numerics.rounds`. Importing this module puts them in use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arena.jit.hints import unchecked
from arena.jit.kernels import common_length
from arena.jit.simd import WIDTH, any_below, in_one_lane, least, lesser, load, splat, store, total
from arena.jit.simd_range import simd_range
from arena.numerics import rounds

_BLOCK = 4 * WIDTH


def _vector_form(function: Callable[..., Any]) -> Callable[..., Any]:
    getattr(rounds, function.__name__).__jit_form__ = unchecked(function)
    return function


@_vector_form
def is_within(values: np.ndarray, low: float, high: float) -> bool:
    return bool(((low <= values) & (values <= high)).all())


@_vector_form
def is_exact_distribution(values: np.ndarray, tolerance: float) -> bool:
    masses, smallest = splat(0.0), splat(0.0)
    for i in simd_range(len(values)):
        some = load(values, i, 0.0)
        masses, smallest = masses + some, lesser(smallest, some)
    return abs(total(masses) - 1) <= tolerance and not any_below(smallest, 0.0)


@_vector_form
def draw_action(strategy: np.ndarray, uniform: float) -> int:
    start, below = 0, 0.0
    while start + _BLOCK < len(strategy):
        left = load(strategy, start, 0.0) + load(strategy, start + WIDTH, 0.0)
        right = load(strategy, start + 2 * WIDTH, 0.0) + load(strategy, start + 3 * WIDTH, 0.0)
        through = below + total(left + right)
        if through > uniform:
            break
        start, below = start + _BLOCK, through
    while start + WIDTH < len(strategy) > 2 * WIDTH:
        through = below + total(load(strategy, start, 0.0))
        if through > uniform:
            break
        start, below = start + WIDTH, through
    action = start
    # An unsigned index spares each turn the test for a negative one.
    for i in range(np.uintp(start), np.uintp(min(start + 2 * WIDTH, len(strategy) - 1))):
        below += strategy[i]
        action += below <= uniform  # counts, since a branch here would be unpredictable
    while strategy[action] == 0:
        action -= 1
    return action


@_vector_form
def shift_and_add(totals: np.ndarray, shift: float, values: np.ndarray) -> float:
    smallest = splat(np.inf)
    for i in simd_range(common_length(totals, values)):
        sums = load(totals, i, np.inf) - shift + load(values, i, 0.0)
        store(totals, i, sums)
        smallest = lesser(smallest, sums)
    return least(smallest)


@_vector_form
def rescale(values: np.ndarray, low: float, span: float, out: np.ndarray) -> np.ndarray:
    for i in simd_range(common_length(values, out)):
        store(out, i, (load(values, i, 0.0) - low) / span)
    return out


@_vector_form
def only_at(index: int, value: float, out: np.ndarray) -> np.ndarray:
    index += len(out) * (index < 0)
    for i in simd_range(len(out)):
        store(out, i, in_one_lane(index - i, value, np.nan))
    return out
