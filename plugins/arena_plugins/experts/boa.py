import math

import attrs
import numpy as np

import arena
from arena.numerics import dot, normalise, softmax
from arena_plugins.experts.base import Game, log_count
from arena_plugins.experts.second_order import SecondOrderLearner


@arena.compiled
@attrs.define
class BOA(SecondOrderLearner):
    """Bernstein online aggregation: exponential weights that also charge each expert for its variance.

    Rule: with r_i = p·ℓ - ℓ_i, R_i = Σ r_i, V_i = Σ r_i² and A_i = Σ η_i r_i², play
    p_i ∝ η_i exp(η_i (R_i - A_i)). Every η_i is `eta` if that is given, and else min(1/2, √(ln N / V_i)).

    Guarantee, for every i:
      with `eta`  R_i ≤ η V_i + ln N/η
      without     R_i ≤ A_i + (ln N + ln(1 + mean_j ln(1/(2η_j))))/η_i

    Weakness: its rates stop at 1/2, so it learns slowly from losses that fill little of their range.

    Paper: Wintenberger 2017, "Optimal learning with Bernstein online aggregation".

    >>> short, long = (arena.play(BOA(), "bernoulli", rounds=t).regret for t in (10_000, 100_000))
    >>> round(long - short, 1)
    0.0
    """

    eta: float | None = attrs.field(default=None, validator=arena.within(0, 0.5, "(]"))
    rates: np.ndarray = attrs.field(init=False, repr=False)
    penalties: np.ndarray = attrs.field(init=False, repr=False)
    is_adaptive: bool = attrs.field(init=False, repr=False)
    log_count: float = attrs.field(init=False, repr=False)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        self.rates, self.penalties = np.full(game.actions, self.eta or 0.5), np.zeros(game.actions)
        self.is_adaptive, self.log_count = self.eta is None, log_count(game)

    def act(self, context: arena.Context) -> np.ndarray:
        weights = self.strategy
        for i in range(len(weights)):
            weights[i] = self.rates[i] * (self.regrets[i] - self.penalties[i])
        softmax(weights, 1.0, weights)
        for i in range(len(weights)):
            weights[i] *= self.rates[i]
        return normalise(weights, weights)

    def observe(self, action: int, losses: np.ndarray) -> None:
        SecondOrderLearner.observe(self, action, losses)
        mixed = dot(self.strategy, losses)
        for i in range(len(losses)):
            self.penalties[i] += self.rates[i] * (mixed - losses[i]) ** 2
            if self.is_adaptive and self.variances[i] > 4 * self.log_count:
                self.rates[i] = math.sqrt(self.log_count / self.variances[i])

    def guarantees(self, game: Game) -> list[arena.Guarantee]:
        log_n, eta, tuning = math.log(game.actions), self.eta, self.log_count

        def rates_after(variances: np.ndarray) -> np.ndarray:
            return np.sqrt(tuning / np.maximum(variances, 4 * tuning))

        def check(history: arena.ExpertHistory) -> tuple[np.ndarray, np.ndarray]:
            variances = history.action_variances
            if eta:
                return history.action_regrets, eta * variances + log_n / eta
            squares, rates = history.round_regrets**2, rates_after(variances)
            penalties = history.running("A", rates_after(variances - squares) * squares)
            slowing = np.log1p(-np.log(2 * rates).mean(axis=1, keepdims=True))
            return history.action_regrets, penalties + (log_n + slowing) / rates

        if eta:
            statement, source = "R_i ≤ η V_i + ln N/η", "Wintenberger 2017"
        else:
            statement = "R_i ≤ A_i + (ln N + ln(1 + mean_j ln(1/(2η_j))))/η_i"
            source = "derived, after Wintenberger 2017"
        return [arena.Guarantee("regret", check, statement=statement, source=source)]
