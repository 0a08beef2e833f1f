import math
from pathlib import Path

import attrs
import numpy as np

import arena
from arena.numerics import dot, normalise
from arena_plugins.experts.base import Game, Learner


@arena.compiled
@attrs.define
class MLPoly(Learner):
    """Polynomial weights with a rate for each expert. It needs no horizon and no scale.

    Rule: with r_i = p·ℓ - ℓ_i, R_i = Σ r_i and V_i = Σ r_i², play p_i ∝ max(R_i, 0) / (B + V_i), or
    uniformly if all vanish. B is the largest r² so far. Given `scale`, B = scale²; the paper has B = 1.

    Guarantee, for every i:
      with `scale` ≥ every |r|   R_i ≤ √(N (1 + ln(1 + t)) (B + V_i))
      without                    R_i ≤ √(N (B + V_i)) (√(log₂((1 + t) K)) + 1 + ½ ln K)
    where K is B over its first positive value. docs/theorems.md proves the second.

    Weakness: its bound grows as √N, where exponential weights pay √(ln N).

    Paper: Gaillard, Stoltz and van Erven 2014, "A second-order bound with excess losses".

    >>> forecasts = arena.opponents["forecasts"](data=[[60_000, 61_000, 60_400]] * 50, target=2)
    >>> round(arena.play(MLPoly(gradient=True), forecasts).log["prediction"][-1].as_py(), -2)
    60400.0
    """

    scale_free = True

    scale: float | None = attrs.field(default=None, validator=arena.within(0))
    regrets: np.ndarray = attrs.field(init=False, repr=False)
    variances: np.ndarray = attrs.field(init=False, repr=False)
    largest_square: float = attrs.field(init=False, repr=False)
    learns_scale: bool = attrs.field(init=False, repr=False)

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, float]]:
        return [{"scale": 1.0}]

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        self.regrets, self.variances = np.zeros(game.actions), np.zeros(game.actions)
        self.largest_square, self.learns_scale = float(self.scale or 0) ** 2, self.scale is None

    def act(self, context: arena.Context) -> np.ndarray:
        if self.largest_square == 0:
            return self.strategy
        for i in range(len(self.strategy)):
            self.strategy[i] = self.regrets[i] / (self.largest_square + self.variances[i])
        return normalise(self.strategy, self.strategy)

    def observe(self, action: int, losses: np.ndarray) -> None:
        mixed, largest = dot(self.strategy, losses), self.largest_square
        for i in range(len(losses)):
            regret = mixed - losses[i]
            # A regret within rounding of zero would otherwise set the scale, and take all the weight.
            regret *= abs(regret) > 1e-14 * abs(mixed)
            self.regrets[i] += regret
            self.variances[i] += regret * regret
            largest = max(largest, regret * regret)
        if self.learns_scale:
            self.largest_square = largest

    def trace(self) -> float:
        return self.largest_square

    def guarantees(self, game: Game) -> list[arena.Guarantee]:
        def check(history: arena.ExpertHistory) -> tuple[np.ndarray, np.ndarray]:
            square = history.trace
            if self.learns_scale:
                first = history.running("first", np.where(square > 0, square, np.inf), np.minimum)
                growth = np.log(np.maximum(square / first, 1))
                factor = np.sqrt((np.log1p(history.t) + growth) / math.log(2)) + 1 + growth / 2
            else:
                factor = np.sqrt(1 + np.log1p(history.t))
            roots = np.sqrt(square[:, None] + history.action_variances)
            return history.action_regrets, (math.sqrt(game.actions) * factor)[:, None] * roots

        if (scale := self.scale) is None:
            statement = "R_i ≤ √(N (B + V_i)) (√(log₂((1 + t) K)) + 1 + ½ ln K)"
            source = "derived, after Gaillard, Stoltz and van Erven 2014"
            return [arena.Guarantee("regret", check, statement=statement, source=source)]
        return [
            arena.Guarantee(
                "regret",
                check,
                assumes={
                    "every |r| ≤ scale": lambda history: np.abs(history.round_regrets) <= scale * (1 + 1e-12)
                },
                statement="R_i ≤ √(N (1 + ln(1 + t)) (scale² + V_i))",
                source="Gaillard, Stoltz and van Erven 2014",
            )
        ]
