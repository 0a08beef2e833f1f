"""Dependency trees with no crossing arcs, by Eisner's chart.

`scores[m, h]` is that of word m + 1 taking the head h, where 0 is the root. One word hangs from the root.
"""

import numpy as np

import arena

# A span is whole once its head, at the left or the right end, has all its dependants on that side.
# It is open when an arc has just joined its two ends.
_WHOLE_LEFT, _WHOLE_RIGHT, _OPEN = range(3)


def best_projective(scores: np.ndarray) -> np.ndarray | None:
    total, arcs = eisner(scores, False)
    return arcs.argmax(axis=1) if total > -np.inf else None


def projective_marginals(scores: np.ndarray) -> tuple[float, np.ndarray]:
    """ln Z, and the probability of each arc."""
    return eisner(scores, True)


@arena.compiled
def eisner(scores: np.ndarray, is_sum: bool) -> tuple[float, np.ndarray]:
    """The best score and that tree's arcs as ones; or, with `is_sum`, ln Z and each arc's probability."""
    n = len(scores)
    chart, terms = np.zeros((3, n, n)), np.empty(n)
    for length in range(1, n):
        for left in range(n - length):
            for kind in (_OPEN, _WHOLE_LEFT, _WHOLE_RIGHT):
                _splits(chart, scores, kind, left, left + length, terms)
                chart[kind, left, left + length] = _combine(terms, length, is_sum)
    mass, arcs = np.zeros((3, n, n)), np.zeros(scores.shape)
    for top in range(n):
        terms[top] = chart[_WHOLE_RIGHT, 0, top] + chart[_WHOLE_LEFT, top, n - 1] + scores[top, 0]
    total = _combine(terms, n, is_sum) if n else 0.0
    if total == -np.inf:
        return total, arcs
    _share(terms, n, total, 1.0, is_sum)
    for top in range(n):
        arcs[top, 0] = mass[_WHOLE_RIGHT, 0, top] = mass[_WHOLE_LEFT, top, n - 1] = terms[top]
    for length in range(n - 1, 0, -1):
        for left in range(n - length):
            right = left + length
            for kind in (_WHOLE_RIGHT, _WHOLE_LEFT, _OPEN):
                if mass[kind, left, right] > 0:
                    _splits(chart, scores, kind, left, right, terms)
                    _share(terms, length, chart[kind, left, right], mass[kind, left, right], is_sum)
                    _pass_down(mass, arcs, kind, left, right, terms)
    return total, arcs


def _splits(
    chart: np.ndarray, scores: np.ndarray, kind: int, left: int, right: int, terms: np.ndarray
) -> None:
    """The score of each way to build a span from two shorter ones."""
    for k in range(left, right):
        if kind == _OPEN:
            term = chart[_WHOLE_LEFT, left, k] + chart[_WHOLE_RIGHT, k + 1, right]
        elif kind == _WHOLE_LEFT:
            term = chart[_OPEN, left, k + 1] + scores[k + 1, left + 1] + chart[_WHOLE_LEFT, k + 1, right]
        else:
            term = chart[_WHOLE_RIGHT, left, k] + scores[k, right + 1] + chart[_OPEN, k, right]
        terms[k - left] = term


def _pass_down(
    mass: np.ndarray, arcs: np.ndarray, kind: int, left: int, right: int, shares: np.ndarray
) -> None:
    """Give each split's share of a span's probability to the parts that `_splits` added up."""
    for k in range(left, right):
        share = shares[k - left]
        if kind == _OPEN:
            mass[_WHOLE_LEFT, left, k] += share
            mass[_WHOLE_RIGHT, k + 1, right] += share
        elif kind == _WHOLE_LEFT:
            mass[_OPEN, left, k + 1] += share
            arcs[k + 1, left + 1] += share
            mass[_WHOLE_LEFT, k + 1, right] += share
        else:
            mass[_WHOLE_RIGHT, left, k] += share
            arcs[k, right + 1] += share
            mass[_OPEN, k, right] += share


def _combine(terms: np.ndarray, count: int, is_sum: bool) -> float:
    top, total = -np.inf, 0.0
    for k in range(count):
        top = max(top, terms[k])
    if not is_sum or top == -np.inf:
        return top
    for k in range(count):
        total += np.exp(terms[k] - top)
    return top + np.log(total)


def _share(terms: np.ndarray, count: int, total: float, mass: float, is_sum: bool) -> None:
    """Turn scores into shares of a mass: by their probabilities, or all to the first of the best."""
    for k in range(count):
        if is_sum:
            terms[k] = mass * np.exp(terms[k] - total)
        elif terms[k] == total:
            terms[k], mass = mass, 0.0
        else:
            terms[k] = 0.0
