"""Local search in one game of one size: over plans, and over the cells of the best tables.

Every candidate is scored by a real match, so the search serves any guarantee and reports nothing unconfirmed.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from arena.engine.result import Result
from arena.testing.hunt import Hunt, Purse, final_share, key_of
from arena.testing.search import plans
from arena.testing.search.board import Board
from arena.testing.search.plans import Plan
from arena.testing.trial import Trial

Scores = Callable[[Result], dict[Hashable, float]]
_MOST_CELLS = 100_000  # in a table that is worth editing
_ELITE = 4


class Candidate(NamedTuple):
    score: float
    trial: Trial
    plan: Plan | None


def shares(result: Result) -> dict[Hashable, float]:
    """Each bound's largest share, helped by its last: many bounds are met exactly in some early round."""
    scores: dict[Hashable, float] = {}
    for verdict in result.guarantees:
        last, most = final_share(verdict), verdict.used if verdict.holds == "always" else None
        if verdict.role == "player" and (known := [share for share in (last, most) if share is not None]):
            scores[key_of(verdict)] = 0.8 * max(known) + 0.2 * (last or 0.0)
    return scores


class Climber:
    """`trial` gives the player, the game and the seed. `elite` holds the best candidates for each score."""

    def __init__(
        self, hunt: Hunt, board: Board, trial: Trial, rng: np.random.Generator, scores: Scores = shares
    ) -> None:
        self.hunt, self.board, self.trial, self.rng, self.scores = hunt, board, trial, rng, scores
        self.elite: dict[Hashable, list[Candidate]] = {}
        self.openings = plans.openings(trial.rounds)
        self.is_exhaustive = self._is_breeding = False
        self.edits_tables = trial.rounds * trial.settings["actions"] <= _MOST_CELLS
        self._tables: dict[Trial, np.ndarray] = {}

    def offer(self, trial: Trial, purse: Purse, plan: Plan | None = None) -> None:
        if not (result := self.hunt.attempt(trial, purse, self._is_breeding)):
            return
        for key, score in self.scores(result).items():
            elite = self.elite.setdefault(key, [])
            twins = [index for index, other in enumerate(elite) if abs(other.score - score) < 1e-10]
            if not twins:
                elite.append(Candidate(score, trial, plan))
                elite.sort(key=lambda candidate: -candidate.score)
                del elite[_ELITE:]
            elif (elite[twins[0]].plan is None) == (plan is None):  # drift across a plateau
                elite[twins[0]] = Candidate(elite[twins[0]].score, trial, plan)

    def offer_plan(self, plan: Plan, purse: Purse) -> None:
        self.offer(self.board.planned(self.trial, plan), purse, plan)

    def offer_table(self, table: np.ndarray, purse: Purse) -> None:
        self.offer(self.board.scripted(self.trial, table), purse)

    def open(self, purse: Purse) -> None:
        while self.openings and self.hunt.can_spend(purse):
            self.offer_plan(plan := self.openings.pop(0), purse)
            if plan == plans.BAD_START and any(found.suspects for found in self.hunt.approaches.values()):
                for seed in self.rng.integers(2**31, size=2).tolist():  # it bites on only half the seeds
                    self.offer(self.board.planned(self.trial, plan).but(seed=seed), purse, plan)

    def foresee(self, work: float) -> None:
        for table, is_exhaustive in self.board.foresee(self.trial, work):
            self.offer_table(table, Purse(work))
            self.is_exhaustive |= is_exhaustive

    def climb(self, purse: Purse, key: Hashable = None) -> None:
        """Improve on the best for one score, or for each in turn."""
        rng, self._is_breeding = self.rng, True
        while self.elite and self.hunt.can_spend(purse):
            elite = self.elite[key] if key else list(self.elite.values())[rng.integers(len(self.elite))]
            parent = elite[min(rng.geometric(0.6), len(elite)) - 1]
            edits = self.edits_tables and rng.random() < (0.6 if self.trial.rounds <= 50 else 0.2)
            if parent.plan is None and not edits and rng.random() < 0.5:
                parent = next((candidate for candidate in elite if candidate.plan), parent)
            if parent.plan and not edits:
                self.offer_plan(plans.mutate(parent.plan, rng), purse)
            else:
                self.offer_table(self._edit(self._table_of(parent.trial, purse)), purse)

    def _table_of(self, trial: Trial, purse: Purse) -> np.ndarray:
        if trial.opponent.maker is self.board.script:
            return self.board.table_of(trial)
        if trial not in self._tables:
            purse.work -= self.hunt.price(trial)
            self._tables = {trial: self.board.table_of(trial), **dict(list(self._tables.items())[:_ELITE])}
        return self._tables[trial]

    def _edit(self, original: np.ndarray) -> np.ndarray:
        table, rng, board = original.copy(), self.rng, self.board
        (rounds, columns), roll = table.shape, rng.random()
        start, length = rng.integers(rounds), int(rounds ** (rng.random() ** 2))
        rows, column = np.s_[start : start + length], rng.integers(columns)
        if roll < 0.3 or (roll < 0.5 and board.is_discrete):
            table[rows, column] = board.low + board.high - table[rows, column]
        elif roll < 0.5:
            step = rng.normal() * rng.choice([0.05, 0.5]) * (board.high - board.low)
            table[rows, column] = np.clip(table[rows, column] + step, board.low, board.high)
        elif roll < 0.6:
            table[rows] = rng.choice([board.low, board.high], columns)
        elif roll < 0.7:
            table[start:] = table[start:, rng.permutation(columns)]
        elif roll < 0.8:  # repeat a passage, at the cost of the last rounds
            table = np.concatenate([table[: start + length], table[start:]])[:rounds]
        elif roll < 0.9:  # cut a passage, and go on longer at the end
            kept = np.delete(table, rows, axis=0)
            table = np.concatenate([kept, table[len(kept) :]])
        else:
            other = rng.integers(rounds)
            table[[start, other]] = table[[other, start]]
        return table
