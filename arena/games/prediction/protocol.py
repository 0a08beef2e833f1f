"""The plugins and the settings of the game `prediction`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from arena.games.actions.protocol import ExpertGame
from arena.games.base import Match, Referee
from arena.games.context import Context
from arena.games.prediction import losses
from arena.parameters import within
from arena.plugin import Opponent, Player


class PredictionPlayer(Player):
    """A learner that gives the forecast itself: -1 or 1 under the zero-one loss, else a number."""

    __slots__ = ()
    kind = "prediction"

    def act(self, context: Context) -> float:
        """The forecast, from `context.advice` and `context.awake`."""
        raise NotImplementedError("a player must define `act`")

    def observe(self, context: Context, outcome: float, losses: np.ndarray) -> None:
        """Learn from the outcome and each expert's loss. A sleeping expert is charged the player's."""

    def predict(self, context: Context) -> float:
        """The forecast for a held-out item. It must change no state."""
        return self.act(context)


class PredictionOpponent(Opponent):
    """Shows the experts' advice, sees the forecast, and gives the outcome."""

    __slots__ = ()
    kind = "prediction"

    def context(self) -> Context:
        """`arena.Context(advice=...)`, with NaN for an expert that sleeps."""
        raise NotImplementedError("an opponent of the game `prediction` must define `context`")

    def respond(self, prediction: float) -> float:
        """The outcome. If the label is drawn at random, `prediction` is its mean, between -1 and 1."""
        raise NotImplementedError("an opponent must define `respond`")

    def observe(self, prediction: float) -> None:
        """Learn what was predicted, after any draw."""


@attrs.frozen(kw_only=True)
class PredictionGame(ExpertGame):
    """Each round N experts give advice, the player a forecast, and the opponent the outcome."""

    kind = "prediction"
    player_kinds = ("actions",)
    columns: ClassVar[Mapping[str, str]] = {"prediction": "float64", "outcome": "float64", "queried": "bool"}
    vector_columns = ("strategy", "losses", "advice")

    feedback: Literal["full"] = "full"
    comparator: Literal["best-expert"] = "best-expert"
    loss: Literal["zero-one", "absolute", "square", "log", "pinball"] = "zero-one"
    quantile: float = attrs.field(default=0.5, validator=within(0, 1))
    gradient: bool = False

    @classmethod
    def settle(cls, settings: Mapping[str, Any], opponent: Opponent, folder: Path) -> Self:
        renamed = {"actions" if key == "experts" else key: value for key, value in settings.items()}
        return super().settle(renamed, opponent, folder)

    @property
    def experts(self) -> int:
        """The number of experts. They are the actions of an `ActionPlayer`."""
        return self.actions

    @property
    def labels(self) -> tuple[float, float]:
        """How a yes-or-no outcome is written under this loss."""
        return (-1.0, 1.0) if self.loss == "zero-one" else (0.0, 1.0)

    @property
    def domain(self) -> str:
        """In words, what forecasts and outcomes must be."""
        return losses.domain_of(losses.NAMES.index(self.loss))

    def is_legal(self, values: np.ndarray) -> np.ndarray:
        """Which forecasts or outcomes lie in the domain."""
        return losses.is_legal(losses.NAMES.index(self.loss), values)

    def loss_of(self, forecasts: Any, outcomes: Any) -> Any:
        """The loss of each forecast, with NumPy's broadcasting."""
        return losses.loss_of(losses.NAMES.index(self.loss), self.quantile, forecasts, outcomes)

    def referee(self, match: Match) -> Referee:
        from arena.games.prediction.referee import PredictionReferee  # imports Numba

        return PredictionReferee(match)
