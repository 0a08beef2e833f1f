"""Searches for the plan that does most harm on average, when one match says little about the next."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np

from arena.engine.result import Result
from arena.testing.attempts import share_of_bound
from arena.testing.budget import Budget
from arena.testing.search.local_search import LocalSearch
from arena.testing.trial import Trial

_FIRST_SEEDS, _MOST_SEEDS = 8, 120  # on which the champion is scored
_PATIENCE = 0.5  # the standard errors by which a challenger may trail and still play on
_LEAST_GAIN = 0.005  # as a share of the score; to tell smaller gains from luck would take all the work


@attrs.define(eq=False)
class _Contender:
    plan: Any
    trial: Trial
    scores: dict[int, np.ndarray] = attrs.field(factory=dict)  # by seed, and then by claim

    def hardest(self, seeds: list[int] | None = None) -> np.ndarray:
        """The scores of the claim with the greatest mean. The greatest of each match would reward mere noise."""
        claim = np.mean(list(self.scores.values()), axis=0).argmax()
        return np.array([self.scores[seed][claim] for seed in seeds or self.scores])


def _standard_error(scores: np.ndarray) -> float:
    return float(scores.std(ddof=1)) / math.sqrt(len(scores))


class Race:
    """The best plan so far, the `champion`, meets each opening and then variations of itself.

    All plans play the same seeds. Like plans then have like luck, so a few matches show that a challenger is no
    better, and the work goes to the close contests. The champion plays one more seed after each contest, so that
    ever finer differences can be told, and so that it cannot owe its place to a few lucky seeds.

    `guarantee` names the one that is aimed at, if any. It may make a claim about each action.
    """

    def __init__(
        self, local: LocalSearch, key: Hashable, seeds: Iterator[int], guarantee: str | None
    ) -> None:
        self.local, self.key, self.guarantee = local, key, guarantee
        self.seeds = [next(seeds) for _ in range(_MOST_SEEDS)]
        self.untried = [*local.moves.first_plans()[:1], *local.moves.openings(local.trial.rounds)]
        self.champion: _Contender | None = None

    @property
    def score(self) -> float:
        """The champion's mean score."""
        return float(self.champion.hardest().mean()) if self.champion else -math.inf

    def is_plainly_above(self, score: float) -> bool:
        return bool(self.champion and self.score - 2 * _standard_error(self.champion.hardest()) > score)

    def run(self, budget: Budget) -> None:
        local, moves = self.local, self.local.moves
        while local.search.can_spend(budget):
            if self.untried:
                plan = self.untried.pop(0)
            elif self.champion:
                plan = self.champion.plan
                for _ in range(local.rng.geometric(0.5)):  # one change is often too small to tell from luck
                    plan = moves.mutate(plan, local.rng)
            else:
                break
            challenger = _Contender(plan, moves.planned(local.trial, plan))
            if self._wins(challenger, budget):
                self.champion = challenger
            elif self.champion and not self.untried:
                self._play(self.champion, self.seeds[: len(self.champion.scores) + 1], budget)

    def _wins(self, challenger: _Contender, budget: Budget) -> bool:
        if not (champion := self.champion):
            return self._play(challenger, self.seeds[:_FIRST_SEEDS], budget)
        # In a fixed order, a champion that was lucky on the first seeds would turn every challenger away.
        order, count = self.local.rng.permutation(list(champion.scores)).tolist(), 2
        while self._play(challenger, seeds := order[:count], budget):
            gains = challenger.hardest(seeds) - champion.hardest(seeds) - _LEAST_GAIN * abs(self.score)
            if count >= len(order):
                return bool(gains.mean() > 0)
            if gains.mean() + _PATIENCE * _standard_error(gains) <= 0:
                break
            count *= 2
        return False

    def _play(self, contender: _Contender, seeds: list[int], budget: Budget) -> bool:
        """Score a plan on those of the seeds that it has not played. False if one of its matches has no score."""
        for seed in [seed for seed in seeds if seed not in contender.scores]:
            result = self.local.search.attempt(contender.trial.but(seed=seed), budget, is_tuned=True)
            if not result or (scores := self._scores(result)) is None:
                return False
            contender.scores[seed] = scores
        return True

    def _scores(self, result: Result) -> np.ndarray | None:
        if (score := self.local.scores(result).get(self.key)) is None:
            return None
        for verdict in result.guarantees:
            if (verdict.role, verdict.name) == ("player", self.guarantee) and verdict.by_action:
                return np.array(
                    [share_of_bound(value, bound, verdict.lower) for value, bound in verdict.by_action]
                )
        return np.array([score])
