"""Searches for the plan that does most harm on average, when one match says little about the next."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np

from arena.testing.budget import Budget
from arena.testing.search.local_search import LocalSearch
from arena.testing.trial import Trial

_FIRST_SEEDS, _MOST_SEEDS = 8, 200  # on which the champion is scored
_PATIENCE = 0.5  # the standard errors by which a challenger may trail and still play on


@attrs.define(eq=False)
class _Contender:
    plan: Any
    trial: Trial
    scores: list[float] = attrs.field(factory=list)  # one for each of the race's first seeds


class Race:
    """The best plan so far, the `champion`, meets each opening and then variations of itself.

    All plans play the same seeds. Like plans then have like luck, so a few matches show that a challenger is no
    better, and the work goes to the close contests. The champion plays one more seed after each contest, so that
    ever finer differences can be told, and so that it cannot owe its place to a few lucky seeds.
    """

    def __init__(self, local: LocalSearch, key: Hashable, seeds: Iterator[int]) -> None:
        self.local, self.key = local, key
        self.seeds = [next(seeds) for _ in range(_MOST_SEEDS)]
        self.untried = [*local.moves.first_plans()[:1], *local.moves.openings(local.trial.rounds)]
        self.champion: _Contender | None = None

    @property
    def score(self) -> float:
        """The champion's mean score."""
        return float(np.mean(self.champion.scores)) if self.champion else -math.inf

    def run(self, budget: Budget) -> None:
        local, moves = self.local, self.local.moves
        while local.search.can_spend(budget):
            if self.untried:
                plan = self.untried.pop(0)
            elif self.champion:
                plan = moves.mutate(self.champion.plan, local.rng)
            else:
                break
            challenger = _Contender(plan, moves.planned(local.trial, plan))
            if self._wins(challenger, budget):
                self.champion = challenger
            elif self.champion and not self.untried:
                self._play(self.champion, len(self.champion.scores) + 1, budget)

    def _wins(self, challenger: _Contender, budget: Budget) -> bool:
        if not (champion := self.champion):
            return self._play(challenger, _FIRST_SEEDS, budget)
        count = 2
        while self._play(challenger, count, budget):
            gains = np.subtract(challenger.scores, champion.scores[:count])
            if count == len(champion.scores):
                return bool(gains.mean() > 0)
            if gains.mean() + _PATIENCE * gains.std(ddof=1) / math.sqrt(count) <= 0:
                break
            count = min(2 * count, len(champion.scores))
        return False

    def _play(self, contender: _Contender, count: int, budget: Budget) -> bool:
        """Score a plan on the first `count` seeds. False if one of its matches has no score."""
        for seed in self.seeds[len(contender.scores) : count]:
            result = self.local.search.attempt(contender.trial.but(seed=seed), budget, is_tuned=True)
            if (score := self.local.scores(result).get(self.key) if result else None) is None:
                return False
            contender.scores.append(score)
        return True
