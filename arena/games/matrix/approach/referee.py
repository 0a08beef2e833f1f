"""Sets up a match of Blackwell's game, and reports on it."""

import math
from typing import Any

import attrs
import numpy as np

from arena.games.actions.referee import ActionReferee
from arena.games.base import Match, Stretch
from arena.games.matrix.approach.rules import StandIn


class ApproachReferee(ActionReferee):
    def __init__(self, match: Match) -> None:
        self.stand_in = StandIn(match.opponent, match.game)
        super().__init__(attrs.evolve(match, opponent=self.stand_in))
        self.stand_in.played = self.rules.chooser.strategy

    def prepare(self, rounds: int) -> None:
        super().prepare(rounds)
        self.stand_in.distances.clear()

    def stretch(self, rounds: int) -> Stretch:
        stretch, distances = super().stretch(rounds), np.array(self.stand_in.distances)
        for history in (stretch.history, stretch.opponent_history):
            vars(history)["distance"] = distances
        return attrs.evolve(stretch, columns={**stretch.columns, "distance": distances})

    def metrics(self) -> dict[str, Any]:
        bound = 2 * self.match.game.radius / math.sqrt(self.match.game.rounds)
        return {"distance": self.stand_in.distances[-1], "distance_bound": bound}
