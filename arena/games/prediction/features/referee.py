"""Sets up a match of `prediction` over features, and reports on it."""

import math
from typing import Any

import numpy as np

from arena.games.base import Foul, Match, Stretch
from arena.games.comparison import ComparingReferee
from arena.games.prediction.features import rules, seats
from arena.games.prediction.features.history import FeatureHistory
from arena.games.prediction.losses import held_out_metrics
from arena.games.prediction.rules import IllegalOutcome, IllegalPrediction
from arena.games.seated import LARGEST_NORM

_RISK_DELTA = 0.05


class FeatureReferee(ComparingReferee):
    rules: rules.FeatureRules

    def __init__(self, match: Match) -> None:
        game = self.game = match.game
        item, is_vector = seats.Item(game), game.targets > 1
        player = (seats.VectorSeat if is_vector else seats.FeatureSeat)(match.player, item, game)
        opponent = (seats.VectorOpponentSeat if is_vector else seats.FeatureOpponentSeat)(
            match.opponent, item, game
        )
        super().__init__(match, player, opponent, game.targets * (1024 if game.sparse else game.dimension))
        self.compare(
            player, self._solve if game.comparator == "best-linear" else None, game.dimension, game.sparse
        )
        self.kernel_hindsight: Any = None
        if self.compares and game.outputs == 1 and (kernel := match.player.theorem_kernel()):
            from arena.games.prediction.features.kernel_space import KernelHindsight  # imports SciPy

            self.kernel_hindsight = KernelHindsight(self.archive, kernel, game.loss == "zero-one")
            self.reviewers.append(self.kernel_hindsight)
        self.loss = self.square_radius = 0.0
        self.queries, self.confusion = 0, np.zeros(3, int)
        self.use_rules(rules.FeatureRules(self, item, player, opponent))

    def _solve(self, features: Any, outcomes: np.ndarray, tasks: np.ndarray) -> np.ndarray:
        from arena.games.prediction.features.solvers import candidates  # imports SciPy

        return candidates(self.game, features, outcomes, tasks)

    def prepare(self, rounds: int) -> None:
        if self.rules.is_selective:
            self.match.rng.random(out=self.rules.uniforms[:rounds])

    def explain(self, error: Exception) -> Foul | None:
        state, game = self.rules, self.game
        domain = f"a class, from 0 to {game.classes - 1}" if game.classes > 2 else game.domain
        rule = f"; under the {game.loss} loss it must be {domain}"
        match error:
            case IllegalPrediction():
                return Foul("player", f"it predicted {state.move.squeeze()}{rule}")
            case rules.IllegalChance():
                return Foul("player", f"`query` returned {state.chance[0]}, which is not a probability")
            case IllegalOutcome():
                return Foul("opponent", f"it gave the outcome {state.response.squeeze()}{rule}")
            case rules.IllegalFeatures():
                value = state.values[np.abs(state.values[: state.count[0]]).argmax()]
                return Foul(
                    "opponent", f"it showed the feature {value}; ‖x‖ must be at most {LARGEST_NORM:g}"
                )
            case rules.IllegalIndices():
                shown = np.array2string(state.places[: state.count[0]], threshold=20)
                return Foul(
                    "opponent", f"its `indices` {shown} must ascend, within 0 to {game.dimension - 1}"
                )
            case rules.IllegalTask():
                return Foul("opponent", f"it named task {state.task[0]}, and the game has {game.tasks}")
        return None

    def stretch(self, rounds: int) -> Stretch:
        state = self.rules
        predictions, outcomes, queried = (
            state.predictions[:rounds],
            state.outcomes[:rounds],
            state.queried[:rounds],
        )
        history = FeatureHistory(
            self.hindsight,
            self.kernel_hindsight,
            outcomes,
            game=self.game,
            predictions=predictions[:, 0] if self.game.targets == 1 else predictions,
            loss=self.loss + state.loss[:rounds].cumsum(),
            queried=queried,
            earlier=(self.queries, self.square_radius),
            square_norms=state.square_norms[:rounds],
            trace=state.tracer.trace(rounds),
            is_oblivious=self.match.opponent.oblivious,
        )
        self.loss, self.queries = history.loss[-1], self.queries + int(np.count_nonzero(queried))
        self.square_radius = max(self.square_radius, history.square_lengths.max())
        self.confusion += _confusion(predictions, outcomes)
        columns = dict.fromkeys(("loss", "expected_loss"), state.loss[:rounds]) | {"queried": queried}
        columns.update(cumulative_loss=history.loss, cumulative_expected_loss=history.loss)
        if self.game.targets == 1:
            columns.update(prediction=history.predictions, outcome=history.outcomes)
        if self.compares:
            columns["best_loss"] = history.best_loss
        return Stretch(columns, history)

    def metrics(self) -> dict[str, Any]:
        game, opponent = self.game, self.match.opponent
        mean_loss = self.loss / (game.rounds * game.targets)
        metrics: dict[str, Any] = {"queries": self.queries, "query_rate": self.queries / game.rounds}
        if game.loss == "zero-one":
            metrics.update(mistakes=int(self.loss), error_rate=mean_loss)
            if game.classes == 2:
                metrics["f1"] = _f1(self.confusion)
            if opponent.facts().get("iid"):
                metrics["risk_bound"] = mean_loss + math.sqrt(math.log(1 / _RISK_DELTA) / (2 * game.rounds))
        if game.loss == "square":
            metrics["rmse"] = math.sqrt(mean_loss)
        return metrics | super().metrics() | self._test_metrics()

    def _test_metrics(self) -> dict[str, Any]:
        game, player = self.game, self.match.player
        pairs = [(player.predict(context), outcome) for context, outcome in self.match.opponent.test_items()]
        if not pairs:
            return {}
        forecasts, outcomes = (np.array(side, float) for side in zip(*pairs, strict=True))
        if np.isnan(forecasts).any() or forecasts.shape != outcomes.shape:
            raise Foul("player", "`predict` must give a forecast, shaped as the outcome, for each test item")
        metrics = {}
        if game.loss == "zero-one" and game.classes == 2:
            forecasts = np.where(forecasts >= 0, 1.0, -1.0)
            metrics["test_f1"] = _f1(_confusion(forecasts, outcomes))
        return metrics | held_out_metrics(game.loss, game.loss_of(forecasts, outcomes).mean())


def _confusion(predictions: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """How often label 1 was rightly predicted, was predicted, and came."""
    said, came = predictions == 1, outcomes == 1
    return np.array([np.count_nonzero(rounds) for rounds in (said & came, said, came)])


def _f1(confusion: np.ndarray) -> float:
    return 2 * confusion[0] / confusion[1:].sum() if confusion.any() else math.nan
