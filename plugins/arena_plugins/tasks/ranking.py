"""Exact N-best lists for any decoder that makes one choice for each row of a matrix of scores."""

import heapq
import itertools
from collections.abc import Callable

import numpy as np

Decoder = Callable[[np.ndarray], np.ndarray | None]


def n_best_choices(scores: np.ndarray, decode: Decoder, count: int) -> list[np.ndarray]:
    """The best outputs, best first, by Lawler's partition. `decode` gives None if -inf forbids every output.

    The outputs left after one is taken fall into disjoint parts: those that first differ from it at row i.
    """
    rows, arrivals = np.arange(len(scores)), itertools.count()
    queue: list[tuple[float, int, np.ndarray, int, tuple[tuple[int, int], ...]]] = []

    def enqueue(allowed: np.ndarray, first: int, bans: tuple[tuple[int, int], ...]) -> None:
        if (y := decode(allowed)) is not None:
            heapq.heappush(queue, (-scores[rows, y].sum(), next(arrivals), y, first, bans))

    enqueue(scores, 0, ())
    found: list[np.ndarray] = []
    while queue:
        _, _, y, first, bans = heapq.heappop(queue)
        found.append(y)
        if len(found) == count:
            break
        allowed = scores.copy()
        for ban in bans:
            allowed[ban] = -np.inf
        for row, choice in enumerate(y.tolist()):
            if row >= first:
                allowed[row, choice] = -np.inf
                enqueue(allowed, row, (*bans, (row, choice)))
            allowed[row] = -np.inf
            allowed[row, choice] = scores[row, choice]
    return found
