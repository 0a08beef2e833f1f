"""The comparison of a player with linear functions that a solver chooses in hindsight."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arena.games.archive import MOST_ENTRIES, MOST_ROWS, Archive, off_the_clock, rounds_to_checkpoint
from arena.games.base import Stretch
from arena.games.seated import SeatedReferee
from arena.games.seats import PlayerSeat

Solve = Callable[[Any, np.ndarray, np.ndarray], np.ndarray]


def rows_by_group(groups: np.ndarray) -> list[tuple[int, np.ndarray]]:
    order = groups.argsort(kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    return list(zip(present, np.split(order, starts[1:]), strict=True))


class Hindsight:
    """Chooses candidates afresh at the end of each stretch, from all rounds so far, until the archive is full.

    After that the last candidates stay, so memory is flat in T. `solve(rows, outcomes, groups)` returns
    `weights`, whose axes are candidate, output, group and column.
    """

    def __init__(self, archive: Archive, solve: Solve) -> None:
        self.archive, self._solve = archive, solve
        self.weights: np.ndarray = np.zeros(0)
        self.fitted_rounds, self.is_final = 0, False
        self._outcomes: list[np.ndarray] = []  # of the rounds in the archive
        self._scores: list[np.ndarray] = []  # of this stretch
        self._before: tuple[np.ndarray, np.ndarray] | None = None  # earlier rounds, under new candidates
        self._totals: dict[Any, np.ndarray] = {}

    def begin_stretch(self) -> None:
        self._scores, self._before = [], None

    def review(self, outcomes: np.ndarray) -> None:
        """Take in the rounds that were archived since the last review."""
        rows = self.archive.matrix()
        groups, seen = self.archive.groups[: rows.shape[0]], rows.shape[0] - len(outcomes)
        if self.is_final:
            self._scores.append(self._score(rows, groups))
        else:
            self._outcomes.append(outcomes.copy())
            outcomes = np.concatenate(self._outcomes)
            self.weights, self.fitted_rounds = self._solve(rows, outcomes, groups), len(groups)
            scores = self._score(rows, groups)
            self._before = scores[:seen], outcomes[:seen]
            self._scores.append(scores[seen:])
        self.is_final |= self.archive.is_full

    def _score(self, rows: Any, groups: np.ndarray) -> np.ndarray:
        shape = self.weights.shape
        scores = np.empty((len(groups), *shape[:2]))
        for group, chosen in rows_by_group(groups) if shape[2] > 1 else [(0, None)]:
            products = (rows if chosen is None else rows[chosen]) @ self.weights[:, :, group].reshape(
                -1, shape[3]
            ).T
            scores[... if chosen is None else chosen] = products.reshape(-1, *shape[:2])
        return scores

    def running(
        self, key: Any, loss: Callable[[np.ndarray, np.ndarray], Any], outcomes: np.ndarray
    ) -> np.ndarray:
        """Each candidate's total from round 1, after each round of this stretch. Ask once a stretch for a key.

        `loss` takes scores by round, candidate and output, and outcomes with a row a round.
        """
        before = self._totals[key] if self._before is None else loss(*self._before).sum(axis=0)
        totals = before + loss(np.concatenate(self._scores), outcomes).cumsum(axis=0)
        self._totals[key] = totals[-1].copy()
        return totals


class ComparingReferee(SeatedReferee):
    """Plays stretches that end at the solver's checkpoints.

    Its rules fill a row of `outcomes` each round, from row `cursor[0]` on, and stop early if the archive fills up.
    """

    def compare(self, player: PlayerSeat, solve: Solve | None, width: int, is_sparse: bool = False) -> None:
        """Call before the rules are made. With no `solve`, nothing is archived."""
        rounds, self.compares = self.match.game.rounds, solve is not None
        self.longest = (
            min(rounds, MOST_ROWS, MOST_ENTRIES // (len(player.traced) + 1)) if solve else self.rows
        )
        self.archive = Archive(rounds * self.compares, width, is_sparse)
        self.hindsight: Any = solve and Hindsight(self.archive, solve)
        self.reviewers: list[Any] = [self.hindsight] if solve else []  # all that read the archive

    @property
    def capacity(self) -> int:  # type: ignore[override]
        if not self.compares:
            return self.rows
        return min(self.longest, rounds_to_checkpoint(self.round, self.match.game.rounds))

    def play(self, rounds: int) -> Stretch:
        self.prepare(rounds)
        first = self.round
        self.rules.cursor[0] = reviewed = 0
        for reviewer in self.reviewers:
            reviewer.begin_stretch()
        while (done := self.round - first) < rounds:
            self.advance(min(self.rows, rounds - done))
            done = self.round - first
            if self.compares and (self.archive.is_full or done == rounds):
                with off_the_clock():
                    for reviewer in self.reviewers:
                        reviewer.review(self.rules.outcomes[reviewed:done])
                if self.hindsight.is_final:
                    self.archive.clear()
                reviewed = done
        return self.stretch(rounds)

    def metrics(self) -> dict[str, Any]:
        is_partial = self.compares and self.hindsight.fitted_rounds < self.match.game.rounds
        return {"comparator_rounds": self.hindsight.fitted_rounds} if is_partial else {}
