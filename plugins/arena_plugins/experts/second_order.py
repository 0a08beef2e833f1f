"""What the learners share that weigh each expert by its regret R_i and by V_i, the sum of its squares."""

import attrs
import numpy as np

from arena.numerics import dot
from arena_plugins.experts.base import Game, Learner


@attrs.define
class SecondOrderLearner(Learner):
    regrets: np.ndarray = attrs.field(init=False, repr=False)
    variances: np.ndarray = attrs.field(init=False, repr=False)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        self.regrets, self.variances = np.zeros(game.actions), np.zeros(game.actions)

    def observe(self, action: int, losses: np.ndarray) -> None:
        mixed = dot(self.strategy, losses)
        for i in range(len(losses)):
            self.regrets[i] += mixed - losses[i]
            self.variances[i] += (mixed - losses[i]) ** 2
