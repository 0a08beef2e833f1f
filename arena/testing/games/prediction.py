"""Trials of the game `prediction`."""

from typing import Any

import numpy as np

from arena.games.context import Context
from arena.games.prediction.losses import NAMES
from arena.games.prediction.protocol import PredictionOpponent
from arena.testing.games.actions import Erratic
from arena.testing.lineup import Trials
from arena.testing.search.board import AdviceBoard

_LOSSES = sorted(NAMES, key=lambda loss: (loss != "zero-one", loss != "square"))  # the likeliest meant first
_RANGES = {"log": {"loss_range": (0.0, 35.0)}}  # a sure forecast that fails costs 34.5


class UniformAdvice(PredictionOpponent):
    """Advice and outcomes that are random labels, or random numbers in [0, 1]."""

    oblivious = True

    def start(self, game: Any, rng: np.random.Generator) -> None:
        self.rng, self.game = rng, game

    def draw(self, count: int) -> np.ndarray:
        values = self.rng.random(count)
        return np.where(values < 0.5, -1.0, 1.0) if self.game.loss == "zero-one" else values

    def context(self) -> Context:
        return Context(advice=self.draw(self.game.experts))

    def respond(self, prediction: float) -> float:
        return self.draw(1)[0]


class _PredictionTrials(Trials):
    boards = tuple(AdviceBoard({"loss": loss}, low=-1.0 if loss == "zero-one" else 0.0) for loss in _LOSSES)


TRIALS = _PredictionTrials(
    games=[
        {"loss": loss, "actions": experts, **_RANGES.get(loss, {})} for loss in _LOSSES for experts in (2, 9)
    ],
    smallest={"actions": 1},
    players=[Erratic],
    opponents=[UniformAdvice],
    horizons=(30, 300),
    longest=100_000,
    presumed="loss",
)
