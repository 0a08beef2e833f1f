"""What the learners of this family share."""

import attrs
import numpy as np

import arena
from arena.numerics import add

Game = arena.ActionGame | arena.PredictionGame


@attrs.define
class Learner(arena.ActionPlayer):
    """Keeps each action's total loss, and room for the distribution that `act` returns."""

    gradient: bool = attrs.field(default=False, kw_only=True)
    total: np.ndarray = attrs.field(init=False, repr=False)
    strategy: np.ndarray = attrs.field(init=False, repr=False)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.total = np.zeros(game.actions)
        self.strategy = np.full(game.actions, 1 / game.actions)

    def observe(self, action: int, losses: np.ndarray) -> None:
        add(self.total, losses, self.total)


def log_count(game: Game) -> float:
    """ln N, for tuning rates. One action counts as two, since ln 1 = 0 would make a rate zero."""
    return float(np.log(max(game.actions, 2)))
