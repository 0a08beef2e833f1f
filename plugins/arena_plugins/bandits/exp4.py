import math

import attrs
import numpy as np

import arena
from arena.numerics import normalise, softmax
from arena_plugins.bandits.base import ExponentialBandit, in_expectation, keep_to_awake
from arena_plugins.experts.base import Game


@arena.compiled
@attrs.define
class Exp4(ExponentialBandit):
    """A bandit with side information: it weighs policies, each of which advises a distribution over the actions.

    Rule: row j of `context.advice` is policy j's distribution ξ_j. With q_j ∝ exp(-η L̃_j), play
    p = Σ q_j ξ_j, and charge policy j the estimate ξ_j·ℓ̃, with ℓ̃ as in `exp3`. For n policies, `eta` is
    √(2 ln n/(NT)) by default. With no such advice each action is a policy, and it plays as `exp3`.

    Guarantee: against the best policy, the pseudo-regret is at most ln n/η + ηNt/2, or √(2TN ln n) when tuned.

    Weakness: a round takes time nN, so the policies must be few enough to list.

    Paper: Auer, Cesa-Bianchi, Freund and Schapire 2002.

    >>> match = arena.play(Exp4(), "contextual", game={"feedback": "bandit"}, rounds=10_000)
    >>> match.regret < -1000 < 0 < match.metrics["policy_regret"] < match.guarantees[0].bound
    True
    """

    advice: np.ndarray = attrs.field(init=False, repr=False)  # the round's rows, end to end
    is_tuned: bool = attrs.field(init=False, repr=False)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        self.advice, self.is_tuned, self.traced = np.zeros(0), self.eta is None, np.zeros(3)

    def meet_policies(self, count: int) -> None:
        """Only the first context tells how many there are."""
        self.total, self.weights = np.zeros(count), np.zeros(count)
        self.advice, self.log_items = np.zeros(count * len(self.strategy)), math.log(count)
        if self.is_tuned:
            self.rate = self.tuned_rate(len(self.strategy))

    def act(self, context: arena.Context) -> np.ndarray:
        strategy, count = self.strategy, len(self.strategy)
        if context.advice.ndim == 1:
            return ExponentialBandit.act(self, context)
        if context.advice.size != len(context.advice) * count:
            raise ValueError("each row of `context.advice` must have an entry for each action")
        if not len(self.advice):
            self.meet_policies(len(context.advice))
        kept, shown = self.advice, context.advice.ravel()
        weights = softmax(self.total, -self.rate, self.weights)
        strategy.fill(0.0)
        for policy in range(len(weights)):
            for i in range(count):
                kept[policy * count + i] = shown[policy * count + i]
                strategy[i] += weights[policy] * shown[policy * count + i]
        return keep_to_awake(normalise(strategy, strategy), context.awake)

    def observe(self, action: int, losses: np.ndarray) -> None:
        advice, estimate = self.advice, losses[action] / self.strategy[action]
        for policy in range(len(self.total)):
            share = advice[policy * len(losses) + action] if len(advice) else policy == action
            self.charge(policy, share * estimate)
        self.traced[2] = self.rate

    def guarantees(self, game: Game) -> list[arena.Guarantee]:
        def bound(history: arena.ExpertHistory) -> np.ndarray:
            eta = history.trace[:, 2]
            return np.log(history.policy_regrets.shape[1]) / eta + eta * game.actions / 2 * history.t

        source = "Auer, Cesa-Bianchi, Freund and Schapire 2002"
        theorems = in_expectation(self, bound, "ln n/η + ηNt/2", source, against_policies=True)
        return theorems + super().guarantees(game)
