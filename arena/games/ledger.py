"""The running comparison of a player with every action or expert."""

import numpy as np

from arena.machine import compiled
from arena.machine.kernels import common_length, maximum, minimum
from arena.machine.lanes import greater, greatest, least, lesser, load, splat, store
from arena.machine.strips import strips
from arena.numerics import dot

_VECTOR_CELLS = 2**17  # a stretch with vectors holds this many of each, to stay in the processor's cache
_PROBE_ROUNDS = 128


@compiled
class Ledger:
    """Keeps a row for each round of the stretch in play, in the user's units.

    Vectors cost as much as the round itself, so they are recorded for a short first stretch, and after
    it only if a guarantee read them or the log needs them.
    """

    def __init__(self, actions: int, rows: int, means: np.ndarray | None, keeps_vectors: bool) -> None:
        self.totals, self.regrets, self.variances = np.zeros((3, actions))
        self.gaps = np.zeros(0) if means is None else means - means.min()
        self.drawn_total = self.expected_total = 0.0
        self.pseudo_total = np.nan if means is None else 0.0
        self.loss, self.expected_loss, self.cumulative_loss, self.cumulative_expected_loss = np.empty(
            (4, rows)
        )
        self.best_loss, self.regret = np.empty((2, rows))
        self.pseudo_regret = np.full(rows, np.nan)
        vector_rows = min(rows, max(16, _VECTOR_CELLS // actions)) if actions < _VECTOR_CELLS else 1
        vectors = np.empty((4, vector_rows, actions))
        self.strategies, self.losses, self.action_regrets, self.action_variances = vectors
        self.spreads = np.empty(vector_rows)
        self.recording = np.ones(1, bool)
        self.is_wanted = keeps_vectors

    def capacity(self, played: int) -> int:
        """The most rounds in the next stretch."""
        if self.is_wanted:
            return len(self.losses)
        return len(self.loss) if played else min(_PROBE_ROUNDS, len(self.losses))

    def begin_stretch(self, played: int) -> None:
        self.recording[0] = self.is_wanted or not played

    def enter(
        self, row: int, strategy: np.ndarray, losses: np.ndarray, drawn: float, expected: float
    ) -> None:
        totals, regrets = self.totals, self.regrets
        # Regrets are summed apart from losses: the difference of two large totals rounds too coarsely
        # for a bound that is attained exactly.
        best, worst = splat(np.inf), splat(-np.inf)
        common_length(totals, regrets)
        for i in strips(common_length(totals, losses)):
            loss = load(losses, i, np.inf)
            total, regret = load(totals, i, 0.0) + loss, load(regrets, i, 0.0) + (expected - loss)
            store(totals, i, total)
            store(regrets, i, regret)
            best, worst = lesser(best, total), greater(worst, regret)
        at = np.uintp(row)  # an unsigned index spares each store the test for a negative one
        drawn_total, expected_total = self.drawn_total + drawn, self.expected_total + expected
        self.drawn_total, self.expected_total = drawn_total, expected_total
        self.loss[at], self.cumulative_loss[at] = drawn, drawn_total
        self.expected_loss[at], self.cumulative_expected_loss[at] = expected, expected_total
        self.best_loss[at], self.regret[at] = least(best), greatest(worst)
        if len(self.gaps):
            self.pseudo_total += dot(strategy, self.gaps)
            self.pseudo_regret[at] = self.pseudo_total
        if self.recording[0]:
            self.spreads[row] = maximum(losses) - minimum(losses)
            for i in range(len(totals)):
                self.variances[i] += (expected - losses[i]) ** 2
                self.strategies[row, i], self.losses[row, i] = strategy[i], losses[i]
                self.action_regrets[row, i], self.action_variances[row, i] = regrets[i], self.variances[i]

    def columns(self, rounds: int) -> dict[str, np.ndarray]:
        names = ("loss", "expected_loss", "cumulative_loss", "cumulative_expected_loss", "best_loss")
        columns = {name: getattr(self, name)[:rounds] for name in names}
        if self.recording[0]:
            columns.update(strategy=self.strategies[:rounds], losses=self.losses[:rounds])
        return columns
