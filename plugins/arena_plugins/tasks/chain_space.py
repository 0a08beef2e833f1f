"""Sequences of labels, scored by indicator features of each position and by the pairs of neighbours."""

from typing import Any

import attrs
import numpy as np

import arena
from arena.numerics import block_sums
from arena_plugins.tasks.chains import forward_backward, n_best_paths, viterbi


def padded(labels: int) -> int:
    """A width for blocks of weights that suits vector instructions."""
    return -(-labels // 8) * 8


@arena.compiled
@attrs.frozen(kw_only=True, eq=False)
class ChainSpace(arena.OutputSpace):
    """A feature of a position owns a block of `padded(labels)` weights, one for each label.

    An input has a row a position, with the start of each of its features' blocks, then any -1s. The first `labels`
    blocks link neighbours. A subclass may work out `parts` in another way, and `forbid` some labels.
    """

    labels: int
    dimension: int

    def parts(self, x: Any) -> tuple[np.ndarray, np.ndarray]:
        """The blocks of each position, and where its matrix of links starts."""
        return x, np.zeros(len(x), np.int64)

    def forbid(self, x: Any, scores: np.ndarray) -> None:
        pass

    def scores(self, weights: np.ndarray, x: Any, starts: np.ndarray) -> np.ndarray:
        scores = _block_scores(weights, starts, self.labels)
        self.forbid(x, scores)
        return scores

    def features(self, x: Any, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts, links = self.parts(x)
        return _path_features(starts, links, y, self.labels)

    def best(self, weights: np.ndarray, x: Any) -> np.ndarray:
        starts, links = self.parts(x)
        return viterbi(self.scores(weights, x, starts), weights, links, self.labels)

    def n_best(self, weights: np.ndarray, x: Any, count: int) -> list[np.ndarray]:
        starts, links = self.parts(x)
        return n_best_paths(self.scores(weights, x, starts), weights, links, self.labels, count)

    def marginals(self, weights: np.ndarray, x: Any) -> tuple[float, np.ndarray, np.ndarray]:
        starts, links = self.parts(x)
        log_z, places, blocks = _expected_blocks(
            self.scores(weights, x, starts), weights, starts, links, self.labels
        )
        indices, values = _unrolled(places, blocks)
        return log_z, indices, values

    def log_loss(self, weights: np.ndarray, x: Any, y: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        starts, links = self.parts(x)
        return _log_loss(self.scores(weights, x, starts), weights, starts, links, self.labels, y)

    def is_output(self, x: Any, y: np.ndarray) -> bool:
        return is_sequence(y, len(x), self.labels)


def is_sequence(y: np.ndarray, length: int, choices: int) -> bool:
    for choice in y:
        if not 0 <= choice < choices:
            return False
    return len(y) == length


@arena.compiled
def _block_scores(weights: np.ndarray, starts: np.ndarray, labels: int) -> np.ndarray:
    return block_sums(weights, starts, np.empty((len(starts), padded(labels))))


@arena.compiled
def _path_features(
    starts: np.ndarray, links: np.ndarray, y: np.ndarray, labels: int
) -> tuple[np.ndarray, np.ndarray]:
    length, count = starts.shape
    indices, values = np.zeros(length * (count + 1), np.int64), np.zeros(length * (count + 1))
    for i in range(length):
        at = i * (count + 1)
        for k in range(count):
            if starts[i, k] >= 0:
                indices[at + k], values[at + k] = starts[i, k] + y[i], 1.0
        if i:
            indices[at + count], values[at + count] = links[i] + y[i] * padded(labels) + y[i - 1], 1.0
    return indices, values


@arena.compiled
def _expected_blocks(
    scores: np.ndarray, weights: np.ndarray, starts: np.ndarray, links: np.ndarray, labels: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """ln Z, and the expected features as blocks: a row a position, then the rows of each matrix of links."""
    log_z, matrices, pairs = forward_backward(scores, weights, links, labels)
    (length, width), link_rows = scores.shape, len(matrices) * labels
    places = np.full((length + link_rows, starts.shape[1]), -1, starts.dtype)
    blocks = np.empty((length + link_rows, width))
    _copy(starts.ravel(), places.ravel())
    _copy(scores.ravel(), blocks.ravel())
    _copy(pairs, blocks[length:].ravel())
    for slot in range(len(matrices)):
        for label in range(labels):
            places[length + slot * labels + label, 0] = matrices[slot] + label * width
    return log_z, places, blocks


@arena.compiled
def _log_loss(
    scores: np.ndarray, weights: np.ndarray, starts: np.ndarray, links: np.ndarray, labels: int, y: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    (length, width), score = scores.shape, 0.0
    for i in range(length):
        score += scores[i, y[i]] + (weights[links[i] + y[i] * width + y[i - 1]] if i else 0.0)
    log_z, places, blocks = _expected_blocks(scores, weights, starts, links, labels)
    row = length
    for i in range(length):
        blocks[i, y[i]] -= 1.0
        if i:
            while places[row, 0] != links[i]:
                row += labels
            blocks[row + y[i], y[i - 1]] -= 1.0
    return log_z - score, places, blocks


def _unrolled(places: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.nonzero(places >= 0)
    firsts = places.ravel()[rows * places.shape[1] + columns].reshape(-1, 1)
    return (firsts + np.arange(blocks.shape[1])).ravel(), blocks[rows].ravel()


def _copy(source: np.ndarray, out: np.ndarray) -> None:
    """`out[: len(source)] = source`, which Numba would do with a division for each item."""
    for k in range(min(len(source), len(out))):
        out[k] = source[k]
