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
        # Only weights that some constraint names can have moved, and a review looks at no others.
        self.is_named = np.zeros(space.dimension, bool)
        self.named, self.named_count = np.zeros(min(entries, space.dimension), np.int64), 0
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
            self.named_count = _enrol(indices, self.is_named, self.named, self.named_count)
            self.margins[self.stored], self.rounds[self.stored] = margin, round
            self.stored += 1
            self.ends[self.stored] = start + len(indices)

    def review(self, weights: np.ndarray, lag: np.ndarray, rounds: int, price: float) -> None:
        """Scale the mean weights about w₁, to make ½‖u - w₁‖² + price × hinge small."""
        named = self.named[: self.named_count]
        square = _offset_of_mean(weights, lag, rounds, self.origin, named, self.comparator)
        constraints = (self.indices, self.values, self.ends, self.rounds, self.margins[: self.stored])
        scale, self.hinge = _best_scale(self.comparator, square, self.origin, constraints, price)
        self.distance = scale**2 * square
        _scale_from(self.origin, scale, named, self.comparator)


@arena.compiled
def _store(
    all_indices: np.ndarray, all_values: np.ndarray, at: int, indices: np.ndarray, values: np.ndarray
) -> None:
    for k in range(len(indices)):
        all_indices[at + k], all_values[at + k] = indices[k], values[k]


@arena.compiled
def _enrol(indices: np.ndarray, is_named: np.ndarray, named: np.ndarray, count: int) -> int:
    for index in indices:
        if not is_named[index]:
            is_named[index], named[count] = True, index
            count += 1
    return count


@arena.compiled
def _offset_of_mean(
    weights: np.ndarray, lag: np.ndarray, rounds: int, origin: np.ndarray, named: np.ndarray, out: np.ndarray
) -> float:
    """Write the mean less w₁, and return its squared norm."""
    square = 0.0
    for i in named:
        out[i] = weights[i] - lag[i] / rounds - origin[i]
        square += out[i] ** 2
    return square


@arena.compiled
def _scale_from(origin: np.ndarray, scale: float, named: np.ndarray, offset: np.ndarray) -> None:
    for i in named:
        offset[i] = origin[i] + scale * offset[i]


@arena.compiled
def _best_scale(
    offset: np.ndarray, square: float, origin: np.ndarray, constraints: tuple[np.ndarray, ...], price: float
) -> tuple[float, float]:
    """The best multiple of the offset from w₁, and its hinge loss."""
    indices, values, ends, rounds, margins = constraints
    needs, gains = margins.copy(), np.zeros(len(margins))
    for k in range(len(margins)):
        for entry in range(ends[k], ends[k + 1]):
            needs[k] -= origin[indices[entry]] * values[entry]
            gains[k] += offset[indices[entry]] * values[entry]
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
    return best_scale, best_hinge
