import math
from pathlib import Path

import attrs
import numpy as np

import arena
from arena.numerics import normalise
from arena_plugins.experts.base import Game, Learner


@arena.compiled
@attrs.define
class MLPoly(Learner):
    """Polynomial weights with a rate for each expert. It needs no horizon and no scale.

    Rule: with r_i = p·ℓ - ℓ_i, R_i = Σ r_i and V_i = Σ r_i², play p_i ∝ max(R_i, 0) / (B + V_i), or
    uniformly if all vanish. B is the largest r² so far.

    Parameters:
      scale     a bound on every |r|, which fixes B = scale²; the paper has B = 1
      gradient  over numeric advice, learn from the linearised losses, and so compete with mixes of the experts

    Guarantee, for every i:
      with `scale` ≥ every |r|   R_i ≤ √(N (1 + ln(1 + t)) (B + V_i))
      without                    R_i ≤ √(N (B + V_i)) (√(log₂((1 + t) K)) + 1 + ½ ln K)
    where K is B over its first positive value.

    Proof of the second: let η_i = 1/(B + V_i), which never rises, and let Φ be the norm √(Σ η_i max(R_i, 0)²).
    Split a round's r into s = r √(B_old/B_new) and the rest. The weights are orthogonal to r, and so to s.
    Adding s therefore raises Φ² by at most Σ η_i,old s_i². Each of those terms is at most
    z = r_i²/(B_new + V_i,old) ≤ 1, and z ≤ log₂(1 + z) ≤ log₂(η_i,old/η_i,new), so over all rounds they
    telescope to at most N log₂((1 + t) K). The rest raises Φ by at most √N (1 - √(B_old/B_new)). That is √N in
    the first round with any regret, and at most √N ½ ln K in all the later ones together.
    So Φ ≤ √N (√(log₂((1 + t) K)) + 1 + ½ ln K), and R_i ≤ Φ/√η_i.

    Weakness: its bound grows as √N, where exponential weights pay √(ln N).

    Paper: Gaillard, Stoltz and van Erven 2014, "A second-order bound with excess losses".

    >>> forecasts = arena.opponents["forecasts"](data=[[60_000, 61_000, 60_400]] * 50, target=2)
    >>> round(arena.play(MLPoly(gradient=True), forecasts).log["prediction"][-1].as_py(), -2)
    60400.0
    """

    scale_free = True

    scale: float | None = attrs.field(default=None, validator=arena.within(0))

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, float]]:
        return [{"scale": 1.0}]

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        # R, V and B are measured in `unit`, which follows the losses' size, so that no square underflows.
        self.regrets, self.variances = np.zeros(game.actions), np.zeros(game.actions)
        self.unit, self.largest_square = 1.0, 0.0

    def act(self, context: arena.Context) -> np.ndarray:
        if self.largest_square > 0:
            self.strategy = normalise(self.regrets / (self.largest_square + self.variances))
        return self.strategy

    def observe(self, action: int, losses: np.ndarray) -> None:
        mixed = self.strategy @ losses
        # A regret within rounding of zero would otherwise set the scale, and take all the weight.
        regrets = np.where(np.abs(mixed - losses) > 1e-14 * abs(mixed), mixed - losses, 0.0)
        largest = self.scale or np.abs(regrets).max()
        if largest > self.trace():
            self.measure_in(largest)
        regrets /= self.unit
        self.regrets += regrets
        self.variances += regrets**2

    def measure_in(self, unit: float) -> None:
        """Make √B this large, and the new unit."""
        shrink = self.unit / unit if self.largest_square else 0.0
        self.regrets *= shrink
        self.variances *= shrink * shrink
        self.unit, self.largest_square = unit, 1.0

    def trace(self) -> float:
        """√B."""
        return self.unit * math.sqrt(self.largest_square)

    def guarantees(self, game: Game) -> list[arena.Guarantee]:
        def check(history: arena.ExpertHistory) -> tuple[np.ndarray, np.ndarray]:
            size = history.trace
            if self.scale is None:
                first = history.running("first", np.where(size > 0, size, np.inf), np.minimum)
                growth = 2 * np.maximum(np.log(size) - np.log(first), 0)  # ln K
                factor = np.sqrt((np.log1p(history.t) + growth) / math.log(2)) + 1 + growth / 2
            else:
                factor = np.sqrt(1 + np.log1p(history.t))
            if size[0] > 1e-100:
                roots = np.sqrt(size[:, None] ** 2 + history.action_variances)
            else:  # the squares may underflow; `hypot` is slower, and takes none
                roots = np.hypot(size[:, None], history.running("√V", abs(history.round_regrets), np.hypot))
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
