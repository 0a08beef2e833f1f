"""A comparator u for theorems that hold for every u, with its hinge loss on the constraints used so far."""

import numpy as np

import arena
from arena_plugins.structured.sparse import inner, starting_weights

MOST_ENTRIES, MOST_CONSTRAINTS = 2**21, 2**16
_ENTRIES_A_ROUND = 2**14


@arena.compiled
class Witness:
    """Any u gives a true bound, and a good one a tight check. So u is a multiple of the learner's mean weights.

    Constraints are stored, so that u can be chosen again from time to time. When the store is full u stays
    as it is, which keeps memory flat. With start w₁, `distance` is ‖u - w₁‖² and `hinge` is the sum over
    rounds of max (margin - u·Δ)₊.
    """

    def __init__(self, space: arena.OutputSpace, rounds: int) -> None:
        self.origin, self.comparator = starting_weights(space), starting_weights(space)
        entries = min(MOST_ENTRIES, _ENTRIES_A_ROUND * rounds)
        self.indices, self.values = np.zeros(entries, np.int64), np.zeros(entries)
        self.ends, self.rounds = np.zeros((2, MOST_CONSTRAINTS + 1), np.int64)
        self.margins = np.zeros(MOST_CONSTRAINTS)
        self.stored, self.is_full, self.last_round = 0, False, -1
        self.distance = self.hinge = self.round_hinge = 0.0

    def note(self, round: int, indices: np.ndarray, values: np.ndarray, margin: float) -> None:
        """Record that this round asked for w·Δ >= margin."""
        if round != self.last_round:
            self.last_round, self.round_hinge = round, 0.0
        excess = max(0.0, margin - inner(self.comparator, indices, values) - self.round_hinge)
        self.round_hinge += excess
        self.hinge += excess
        start = self.ends[self.stored]
        self.is_full = (
            self.is_full or self.stored == MOST_CONSTRAINTS or start + len(indices) > len(self.values)
        )
        if not self.is_full:
            _store(self.indices, self.values, start, indices, values)
            self.margins[self.stored], self.rounds[self.stored] = margin, round
            self.stored += 1
            self.ends[self.stored] = start + len(indices)

    def review(self, price: float) -> None:
        """Scale `comparator` about w₁, to make ½‖u - w₁‖² + price × hinge small."""
        constraints = (self.indices, self.values, self.ends, self.rounds, self.margins[: self.stored])
        self.distance, self.hinge = _rescale(self.comparator, self.origin, constraints, price)


@arena.compiled
def _store(
    all_indices: np.ndarray, all_values: np.ndarray, at: int, indices: np.ndarray, values: np.ndarray
) -> None:
    for k in range(len(indices)):
        all_indices[at + k], all_values[at + k] = indices[k], values[k]


@arena.compiled
def _rescale(
    comparator: np.ndarray, origin: np.ndarray, constraints: tuple[np.ndarray, ...], price: float
) -> tuple[float, float]:
    indices, values, ends, rounds, margins = constraints
    square = 0.0
    for i in range(len(comparator)):
        comparator[i] -= origin[i]
        square += comparator[i] ** 2
    needs, gains = margins.copy(), np.zeros(len(margins))
    for k in range(len(margins)):
        for entry in range(ends[k], ends[k + 1]):
            needs[k] -= origin[indices[entry]] * values[entry]
            gains[k] += comparator[indices[entry]] * values[entry]
    least, best_scale, best_hinge = np.inf, 0.0, 0.0
    for power in range(-20, 7):
        scale, hinge, round_hinge = 2 ** (power / 2), 0.0, 0.0
        for k in range(len(margins)):
            if k and rounds[k] != rounds[k - 1]:
                hinge, round_hinge = hinge + round_hinge, 0.0
            round_hinge = max(round_hinge, needs[k] - scale * gains[k])
        hinge += round_hinge
        if scale**2 * square / 2 + price * hinge < least:
            least, best_scale, best_hinge = scale**2 * square / 2 + price * hinge, scale, hinge
    for i in range(len(comparator)):
        comparator[i] = origin[i] + best_scale * comparator[i]
    return best_scale**2 * square, best_hinge
