import math

import attrs
import numpy as np

import arena
from arena.numerics import argmin, normalise
from arena_plugins.bandits.base import in_expectation, keep_to_awake
from arena_plugins.experts.base import Game, Learner


@arena.compiled
@attrs.define
class TsallisInf(Learner):
    """A bandit with no parameter, whose regret is near the best possible on hostile and on random losses alike.

    Rule: in round t, p_i = t/(L̃_i - z)², where L̃ sums the estimates of `exp3` and z < min L̃ makes the
    sum 1. This is Follow the Regularised Leader with the Tsallis entropy, at the rate 2/√t.

    Guarantee: the pseudo-regret is at most 4√(Nt) + 1. On i.i.d. losses with one best action it grows as
    ln t, which is not checked.

    Weakness: each round solves an equation, and its bound is for the mean alone.

    Paper: Zimmert and Seldin 2021, "Tsallis-INF: an optimal algorithm for stochastic and adversarial bandits".

    >>> tsallis, exp3 = (arena.play(player, "bernoulli", rounds=200_000) for player in (TsallisInf(), "exp3"))
    >>> tsallis.regret < exp3.regret
    True
    """

    feedback = "bandit"

    round: int = attrs.field(init=False, repr=False)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        self.round = 1

    def act(self, context: arena.Context) -> np.ndarray:
        total, strategy, root = self.total, self.strategy, math.sqrt(self.round)
        # Newton's method on (Σ p)^-½ = 1, which is concave and nearly linear in the depth min L̃ - z.
        least, depth, mass = total[argmin(total)], root, math.inf
        while mass > 1 + 1e-10:
            mass = slope = 0.0
            for i in range(len(total)):
                ratio = root / (total[i] - least + depth)
                strategy[i] = ratio**2
                mass, slope = mass + ratio**2, slope + ratio**3
            depth += root * mass * (math.sqrt(mass) - 1) / slope
        return keep_to_awake(normalise(strategy, strategy), context.awake)

    def observe(self, action: int, losses: np.ndarray) -> None:
        self.total[action] += losses[action] / self.strategy[action]
        self.round += 1

    def guarantees(self, game: Game) -> list[arena.Guarantee]:
        return in_expectation(
            self,
            lambda history: 4 * np.sqrt(game.actions * history.t) + 1,
            "4√(Nt) + 1",
            "Zimmert and Seldin 2021",
        )
