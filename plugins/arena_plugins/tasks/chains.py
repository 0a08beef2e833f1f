"""Exact search and sums over sequences of labels, in which a score links only neighbours.

`scores[i, k]` is that of label k at position i; -inf forbids it. The matrix that links position i to the one
before it lies in `weights` from `links[i]` on, with a row for each later label and a column for each earlier.
Every pass starts from the end, so that ties go to the sequence that is first in lexicographic order.
"""

import heapq

import numpy as np

import arena
from arena.numerics import argmax, argmin, max_plus, softmax, sum_product

_STEEPEST = 200.0  # links that differ by less can be exponentiated once, with no loss to underflow
_SMALLEST = 1e-30  # sums are scaled up only when they fall below this, which spares most logarithms


def best_futures(scores: np.ndarray, weights: np.ndarray, links: np.ndarray, labels: int) -> np.ndarray:
    """For each position and label, the best score of the sequence from there on. Overwrites `scores`."""
    later, reach = np.empty(labels), np.empty(scores.shape[1])
    for i in range(len(scores) - 1, 0, -1):
        for k in range(labels):
            later[k] = scores[i, k]
        max_plus(later, weights, links[i], reach)
        for k in range(labels):
            scores[i - 1, k] += reach[k]
    return scores


def complete(
    futures: np.ndarray, weights: np.ndarray, links: np.ndarray, labels: int, path: np.ndarray, at: int
) -> None:
    """Fill in the best labels from position `at` on."""
    width = futures.shape[1]
    for i in range(at, len(path)):
        best, column = -np.inf, links[i] + path[i - 1] if i else 0
        for k in range(labels):
            score = futures[i, k] + (weights[column + k * width] if i else 0.0)
            if score > best:
                best, path[i] = score, k


@arena.compiled
def viterbi(scores: np.ndarray, weights: np.ndarray, links: np.ndarray, labels: int) -> np.ndarray:
    """The best sequence of the first `labels` labels. Overwrites `scores`."""
    path = np.zeros(len(scores), np.int64)
    complete(best_futures(scores, weights, links, labels), weights, links, labels, path, 0)
    return path


@arena.compiled
def n_best_paths(
    scores: np.ndarray, weights: np.ndarray, links: np.ndarray, labels: int, count: int
) -> list[np.ndarray]:
    """The best sequences, best first. Overwrites `scores`.

    Each is an earlier one with a detour: another label at one position, and the best way on from there.
    """
    futures, width = best_futures(scores, weights, links, labels), scores.shape[1]
    paths = [np.zeros(len(scores), np.int64)]
    complete(futures, weights, links, labels, paths[0], 0)
    detours = [
        (0.0, 0, 0, 0) for _ in range(0)
    ]  # how far behind the best, from which path, where, which label
    behind, first, step = 0.0, 0, np.empty(labels)
    nearest = [np.inf for _ in range(count)]  # no detour that is behind all of these can be wanted
    while len(paths) < count:
        path = paths[-1]
        for i in range(first, len(path)):
            for k in range(labels):
                step[k] = futures[i, k] + (weights[links[i] + k * width + path[i - 1]] if i else 0.0)
            for k in range(labels):
                gap = behind + (step[path[i]] - step[k])
                if k != path[i] and gap < nearest[-1]:
                    heapq.heappush(detours, (gap, len(paths) - 1, i, k))
                    _insert(nearest, gap)
        if not detours:
            break
        behind, parent, position, label = heapq.heappop(detours)
        path, first = paths[parent].copy(), position + 1
        path[position] = label
        complete(futures, weights, links, labels, path, first)
        paths.append(path)
    return paths


def _insert(ascending: list[float], value: float) -> None:
    place = len(ascending) - 1
    while place and ascending[place - 1] > value:
        ascending[place] = ascending[place - 1]
        place -= 1
    ascending[place] = value


@arena.compiled
def forward_backward(
    scores: np.ndarray, weights: np.ndarray, links: np.ndarray, labels: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """ln Z, and the expected count of each pair of labels: where each link matrix starts, and its counts.

    `scores` is overwritten with the probability of each label at each position.
    """
    length, width = scores.shape
    size = labels * width
    slots, starts, is_steep = _share_links(weights, links, size)
    factors, log_z = np.empty(len(starts) * size), 0.0
    if is_steep:
        _fold_into_links(scores, weights, links, labels, factors)
    else:
        log_z += _exponentiate_links(weights, starts, slots, size, factors)
    log_z += _exponentiate_scores(scores, labels)
    # P(label n at i | label p at i - 1) = factors[n, p] futures[n, i] / sums[i, p]
    futures, sums = np.empty((labels, length)), np.zeros((length, width))
    chances, reach = np.empty(labels), np.ones(width)
    for i in range(length - 1, -1, -1):
        total = 0.0
        for k in range(labels):
            futures[k, i] = chances[k] = scores[i, k] * reach[k]
            total += chances[k]
        if total < _SMALLEST or i == 0:
            log_z += np.log(total)
            for k in range(labels):
                futures[k, i] = chances[k] = chances[k] / total
        if i:
            sum_product(chances, factors, slots[i] * size, reach)
            for k in range(labels):
                sums[i, k] = reach[k]
    turned = _transposed(factors, labels, width)
    for i in range(length):
        if i:
            for k in range(labels):
                sums[i, k] = chances[k] = chances[k] / sums[i, k]
            sum_product(chances, turned, slots[i] * size, reach)
            for k in range(labels):
                chances[k] = reach[k] * futures[k, i]
        for k in range(labels):
            scores[i, k] = chances[k]
    return log_z, starts, _count_pairs(factors, slots, futures, sums)


def _share_links(weights: np.ndarray, links: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """A slot for each run of positions with one matrix; or, if any matrix is steep, for each position."""
    is_steep = False
    for i in range(1, len(links)):
        if i == 1 or links[i] != links[i - 1]:
            matrix = weights[links[i] : links[i] + size]
            is_steep |= matrix[argmax(matrix)] - matrix[argmin(matrix)] > _STEEPEST
    slots, starts, count = np.zeros(len(links), np.int64), np.empty(len(links), np.int64), 0
    for i in range(1, len(links)):
        if is_steep or i == 1 or links[i] != links[i - 1]:
            starts[count] = links[i]
            count += 1
        slots[i] = count - 1
    return slots, starts[:count], is_steep


def _exponentiate_links(
    weights: np.ndarray, starts: np.ndarray, slots: np.ndarray, size: int, out: np.ndarray
) -> float:
    """Write each slot's matrix, exponentiated and scaled, and return the logarithm that the scaling took out."""
    taken = shift = 0.0
    for i in range(1, len(slots)):
        if i == 1 or slots[i] != slots[i - 1]:
            start, matrix = starts[slots[i]], out[slots[i] * size : (slots[i] + 1) * size]
            shift = weights[start] - np.log(softmax(weights[start : start + size], 1.0, matrix)[0])
        taken += shift
    return taken


def _exponentiate_scores(scores: np.ndarray, labels: int) -> float:
    """Likewise for the scores, in place. Columns past `labels` become 0."""
    taken = 0.0
    for i in range(len(scores)):
        top = -np.inf
        for k in range(labels):
            top = scores[i, k] if scores[i, k] > top else top
        for k in range(scores.shape[1]):
            scores[i, k] = scores[i, k] - top if k < labels else -np.inf
        taken += top
    if not len(scores):
        return taken
    flat = scores.reshape(scores.size)
    peak = argmax(flat[:labels])
    return taken - len(scores) * np.log(softmax(flat, 1.0, flat)[peak])


def _fold_into_links(
    scores: np.ndarray, weights: np.ndarray, links: np.ndarray, labels: int, out: np.ndarray
) -> None:
    """In logarithms, make each position's matrix P(label | label before), and move all score to the first."""
    width, column = scores.shape[1], np.empty(labels)
    out[:] = 0.0
    for i in range(len(scores) - 1, 0, -1):
        for p in range(labels):
            for n in range(labels):
                column[n] = weights[links[i] + n * width + p] + scores[i, n]
            top = argmax(column)
            scores[i - 1, p] += column[top] - np.log(softmax(column, 1.0, column)[top])
            for n in range(labels):
                out[((i - 1) * labels + n) * width + p] = column[n]
        scores[i] = 0.0


def _transposed(matrices: np.ndarray, labels: int, width: int) -> np.ndarray:
    turned = np.zeros(len(matrices))
    for at in range(0, len(matrices), labels * width):
        for n in range(labels):
            for p in range(labels):
                turned[at + p * width + n] = matrices[at + n * width + p]
    return turned


def _count_pairs(
    factors: np.ndarray, slots: np.ndarray, futures: np.ndarray, pasts: np.ndarray
) -> np.ndarray:
    """Turn each slot's factors[n, p] into its sum over positions i of futures[n, i] factors[n, p] pasts[i, p]."""
    (labels, length), width = futures.shape, pasts.shape[1]
    flat, row, first = pasts.ravel(), np.empty(width), 1
    for end in range(2, length + 1):
        if end == length or slots[end] != slots[first]:
            for n in range(labels):
                sum_product(futures[n, first:end], flat, first * width, row)
                at = (slots[first] * labels + n) * width
                for p in range(width):
                    factors[at + p] *= row[p]
            first = end
    return factors
