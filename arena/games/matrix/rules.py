"""The rules of a matrix game: those of `actions`, with the opponent's columns turned into losses."""

from typing import Annotated, Any

import attrs
import numpy as np

from arena.errors import Uncertified
from arena.games.actions.comparators import BestAction
from arena.games.actions.protocol import ChoosesDelay, DelayedPlayer
from arena.games.actions.rules import ActionLog, ActionRules
from arena.games.matrix.equilibria import gaps
from arena.games.matrix.protocol import MatrixOpponent
from arena.jit import compiled
from arena.jit.game_products import Joint, Mixer
from arena.numerics import dot
from arena.rules import Feedback
from arena.spaces import Simplex, Vector


@compiled
@attrs.frozen
class ColumnMixes(Simplex):
    def fault(self, method: str, move: np.ndarray) -> str:
        cause = Simplex.fault(self, method, move).replace("action", "column")
        return f"{cause}; in a matrix game an opponent gives a distribution over the columns"


class ColumnLog(ActionLog):
    losses: Annotated[np.ndarray, Vector("actions")]


class ColumnRules(ActionRules):
    """For a game in which the opponent mixes columns."""

    def prepare(self, match: Any) -> None:
        super().prepare(match)
        mixes = ColumnMixes(match.game.opponent_actions, column="columns")
        self.spaces = {"opponent.respond": mixes, "opponent.reply": mixes}
        self.tells_losses = isinstance(match.opponent, MatrixOpponent)

    def ask_columns(self, opponent: Any, shown: np.ndarray, own_losses: np.ndarray) -> np.ndarray:
        return opponent.reply(own_losses) if self.tells_losses else opponent.respond(shown)


class MatrixLog(ColumnLog):
    duality_gap: float


@compiled
class MatrixRules(ColumnRules):
    """It also keeps the opponent's regret, in the units that the opponent sees."""

    has_gap: bool
    matrix: int
    matrix_count: int
    period: int
    rounds_left: int

    def round(  # type: ignore[override]
        self,
        player: DelayedPlayer,
        opponent: MatrixOpponent | ChoosesDelay,
        feedback: Feedback,
        log: MatrixLog,
    ) -> None:
        ActionRules.round(self, player, opponent, feedback, log)
        self.played += 1
        if self.has_gap and not self.side_information.has_slept:
            # The gap of the average strategies is exactly the sum of the two regrets, over t.
            log.duality_gap = (
                max(0.0, self.free_regret + self.opponent_regret * self.opponent_unit) / self.played
            )
        self.rounds_left -= 1
        if not self.rounds_left:
            self.matrix, self.rounds_left = (self.matrix + 1) % self.matrix_count, self.period

    def ask_losses(self, opponent: Any, shown: np.ndarray, strategy: np.ndarray, log: Any) -> np.ndarray:
        self.by_row.mix(self.matrix, strategy, self.own)
        if self.sampler.samples:  # the opponent may not learn of the draw that is played
            self.by_row.mix(self.matrix, shown, self.told)
        columns = self.ask_columns(opponent, shown, self.told)
        self.opponent_regret += dot(columns, self.own) - self.best_column.rise(self.own)
        if self.keeps_joint:
            self.joint.enter(strategy, columns, 1.0)
        self.by_column.mix(self.matrix, columns, log.losses)
        return log.losses

    def prepare(self, match: Any) -> None:
        super().prepare(match)
        game, (low, high) = match.game, match.game.opponent_range()
        self.by_row = Mixer((game.opponent_matrices - low) / (high - low), 0, 1)
        self.by_column = Mixer(game.matrices.transpose(0, 2, 1), self.low, self.high)
        self.own = np.zeros(game.opponent_actions)
        self.told = self.own.copy() if self.sampler.samples else self.own
        self.best_column = BestAction.among(game.opponent_actions)
        self.opponent_regret, self.opponent_unit = 0.0, high - low
        self.played, self.matrix, self.matrix_count = 0, 0, len(game.matrices)
        self.period = self.rounds_left = game.turn
        self.has_gap = game.is_constant_sum and self.matrix_count == 1
        self.keeps_joint = not game.is_constant_sum and self.matrix_count == 1
        self.joint = Joint(game.actions * self.keeps_joint, game.opponent_actions)
        self.value_total, (self.game_values, self.doubt) = 0.0, values_of(game)
        if game.labels[0]:
            self.facts = {**self.facts, "names": game.labels[0]}

    def histories(self, columns: Any) -> Any:
        histories, values = super().histories(columns), self.game_values
        played = np.arange(columns.played, columns.played + columns.rounds)
        if len(values) == 1:
            totals = (played + 1.0) * values[0]
        else:
            totals = self.value_total + np.cumsum(values[played // self.period % len(values)])
        self.value_total = totals[-1]
        vars(histories[1]).update(value_total=totals, sees_strategy=not self.sampler.samples)
        return histories

    def metrics(self, history: Any) -> dict[str, Any]:
        game = self.match.game
        value = self.game_values[0] if len(self.game_values) == 1 else self.value_total / game.rounds
        average = history.expected_loss[-1] / game.rounds
        metrics = {
            **super().metrics(history),
            "value": value,
            **({"value_error": self.doubt} if self.doubt else {}),
            **({"payoff_value": 0.0 - value} if game.holds_payoffs else {}),
            "average_loss": average,
            "below_value": value - average,
            "duality_gap": history.duality_gap[-1],
            "opponent_regret": self.opponent_regret * self.opponent_unit,
        }
        if self.keeps_joint:
            losses = np.concatenate([game.matrices, game.opponent_matrices])
            metrics |= gaps(losses, self.joint.average(game.matrix.shape))
        return metrics


def values_of(game: Any) -> tuple[np.ndarray, str | None]:
    """Each matrix's value, or NaN; and the reason, if a value could not be certified."""
    try:
        return np.array([each.value for each in game.solutions()] if game.is_solvable else [np.nan]), None
    except Uncertified as reason:
        return np.array([np.nan]), str(reason)
