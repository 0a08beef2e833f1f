"""The rules of the game `prediction` over features."""

import functools
import math
from typing import Annotated, Any

import numpy as np

from arena.context import Context
from arena.engine import comparison
from arena.game import Foul
from arena.games.prediction.domain import Domain, VectorDomain
from arena.games.prediction.features.candidates import Archive, Candidates
from arena.games.prediction.features.contexts import FeatureBuffer
from arena.games.prediction.features.history import FeatureHistory
from arena.games.prediction.features.scores import confusion, f1, scores_on_test_items
from arena.games.prediction.losses import NAMES, loss_of
from arena.games.prediction.protocol import PredictionOpponent, PredictionPlayer
from arena.games.vectors import LARGEST_NORM
from arena.jit import compiled
from arena.numerics import dot
from arena.rules import Comparator, Log, Rules
from arena.spaces import Vector

_RISK_DELTA = 0.05
Targets = Annotated[np.ndarray, Vector("targets")]


def _ascends(places: np.ndarray) -> bool:
    return bool((places[:-1] < places[1:]).all())


class ItemLog(Log):
    queried: bool
    features: Annotated[np.ndarray, Vector("logged_features")]
    _square_norm: float


class FeatureLog(ItemLog):
    prediction: float


@compiled
class FeatureRules(Rules):
    _borrows_moves = True
    experts = 0  # so the player is told no expert's loss

    def round(self, player: PredictionPlayer, opponent: PredictionOpponent, log: FeatureLog) -> None:
        context = opponent.context()
        self.check_item(log)
        prediction = self.forecast(player.act(context), log)
        log.queried = not self.is_selective or self.rng.random() < player.query(context)
        outcome = opponent.respond(prediction)
        log.loss = self.loss_of(prediction, outcome)
        if log.queried:
            player.observe(context, outcome, self.no_losses)
        opponent.observe(prediction)

    def check_item(self, log: ItemLog) -> None:
        values, places = self.item_values[: self.count[0]], self.places[: self.count[0]]
        log._square_norm = dot(values, values)
        if not log._square_norm <= LARGEST_NORM**2:
            worst = 0.0
            for value in values:
                worst = worst if abs(value) <= abs(worst) or worst != worst else value
            raise Foul("opponent", "it showed the feature {}; ‖x‖ must be at most {:g}", worst, LARGEST_NORM)
        if len(places) and not (_ascends(places) and places[0] >= 0 and places[-1] < self.dimension):
            raise Foul("opponent", "its `indices` {} must ascend, within 0 to {}", places, self.dimension - 1)
        group = self.tasks[0] if len(self.tasks) else 0
        if not 0 <= group < self.task_count:
            raise Foul("opponent", "it named task {}, and the game has {game.tasks}", group)
        if self.archive.is_open:
            self.archive.keep(values, places, group)

    def forecast(self, move: Any, log: Any) -> Any:
        log.prediction = 2.0 * (move >= 0) - 1.0 if self.takes_scores else move
        return log.prediction

    def loss_of(self, prediction: Any, outcome: Any) -> float:
        return loss_of(self.loss_kind, self.quantile, prediction, outcome)

    def must_pause(self) -> bool:
        return self.archive.is_full

    def start(self, game: Any, rng: np.random.Generator) -> None:
        self.game, self.rng, self.no_losses = game, rng, np.zeros(0)
        self.loss_kind, self.quantile = NAMES.index(game.loss), game.quantile
        self.dimension, self.task_count = game.dimension, game.tasks
        self.takes_scores = game.loss == "zero-one" and game.classes == 2
        self.logged_features = 0 if game.sparse else game.dimension
        self._round_cost = game.targets * (1024 if game.sparse else game.dimension)
        domain = Domain if game.targets == 1 else VectorDomain
        self.spaces = {"player.act": domain.of(game, self.takes_scores), "opponent.respond": domain.of(game)}
        self.queries, self.square_radius, self.confusion = 0, 0.0, np.zeros(3, int)

    def prepare(self, match: Any) -> None:
        self.match, game, player = match, match.game, match.player
        self._contexts = [item := FeatureBuffer(game, player.flat)]
        self.item_values, self.places, self.tasks, self.count = (
            item.values.ravel(),
            item.places,
            item.tasks,
            item.count,
        )
        self._log_arrays = {"features": self.item_values[: self.logged_features]}
        self.is_selective = player.feedback == "on-query"
        self.linear: Any = None
        self.in_kernel: Any = None
        if game.comparator != "best-linear":
            self.archive = Archive(0, game.dimension, game.sparse)
            return
        from arena.games.prediction.features.kernel_space import KernelCandidates  # these import SciPy
        from arena.games.prediction.features.solvers import candidates

        widest = max(self.logged_features, np.size(player.trace()), game.targets)
        rows = min(game.rounds, comparison.MOST_ROWS, -(-comparison.MOST_ENTRIES // widest))
        self.stretch_ends = [min(point, rows) for point in Comparator().checkpoints(game.rounds)]
        self.archive = Archive(rows, game.dimension, game.sparse)
        self.linear = Candidates(self.archive, functools.partial(candidates, game), game.outputs)
        if game.outputs == 1 and (kernel := player.theorem_kernel()):
            self.in_kernel = KernelCandidates(self.archive, kernel, game.loss == "zero-one")

    def _predictions_and_outcomes(self, columns: Any) -> tuple[np.ndarray, np.ndarray]:
        return columns["prediction"], columns["outcome"]

    def histories(self, columns: Any) -> tuple[FeatureHistory, FeatureHistory]:
        predictions, outcomes = self._predictions_and_outcomes(columns)
        by_target = outcomes.reshape(columns.rounds, -1)
        if self.linear:
            with comparison.off_the_clock():
                for candidates in filter(None, (self.linear, self.in_kernel)):
                    candidates.review(by_target, columns["queried"])
            if self.linear.is_final:
                self.archive.clear()
        history = FeatureHistory(
            columns,
            self.linear,
            self.in_kernel,
            by_target,
            (self.queries, self.square_radius),
            game=self.game,
            predictions=predictions,
            loss=columns["cumulative_loss"],
            square_norms=columns["_square_norm"],
            trace=columns.trace,
            is_oblivious=self.match.opponent.oblivious,
        )
        self.queries += int(np.count_nonzero(columns["queried"]))
        self.square_radius = max(self.square_radius, history.square_lengths.max())
        self.confusion += confusion(predictions, outcomes)
        if self.linear:
            columns["best_loss"] = history.best_loss
        return history, history

    def metrics(self, history: Any) -> dict[str, Any]:
        game, total = self.game, history.loss[-1]
        mean_loss = total / (game.rounds * game.targets)
        metrics: dict[str, Any] = {"queries": self.queries, "query_rate": self.queries / game.rounds}
        if game.loss == "zero-one":
            metrics.update(mistakes=int(total), error_rate=mean_loss)
            if game.classes == 2:
                metrics["f1"] = f1(self.confusion)
            if self.match.opponent.facts().get("iid"):
                metrics["risk_bound"] = mean_loss + math.sqrt(math.log(1 / _RISK_DELTA) / (2 * game.rounds))
        if game.loss == "square":
            metrics["rmse"] = math.sqrt(mean_loss)
        if self.linear and self.linear.fitted_rounds < game.rounds:
            metrics["comparator_rounds"] = self.linear.fitted_rounds
        if self.linear and self.linear.doubt:
            metrics["comparator_error"] = self.linear.doubt
        return metrics | scores_on_test_items(game, self.match.player, self.match.opponent)


class VectorPlayer(PredictionPlayer):
    """The methods of a `PredictionPlayer`, with the types that they have when there are several targets."""

    def act(self, context: Context) -> Targets: ...  # type: ignore[override, empty-body]

    def observe(  # type: ignore[override]
        self, context: Context, outcome: Targets, losses: Annotated[np.ndarray, Vector("experts")]
    ) -> None: ...


class VectorOpponent(PredictionOpponent):
    def respond(  # type: ignore[override, empty-body]
        self, prediction: Targets
    ) -> Annotated[np.ndarray, Vector("targets", column="outcomes")]: ...

    def observe(self, prediction: Targets) -> None: ...  # type: ignore[override]


class VectorLog(ItemLog):
    predictions: Targets


@compiled
class VectorRules(FeatureRules):
    """With several targets, a forecast and an outcome are vectors, and their losses add up."""

    def round(self, player: VectorPlayer, opponent: VectorOpponent, log: VectorLog) -> None:  # type: ignore[override]
        FeatureRules.round(self, player, opponent, log)  # type: ignore[arg-type]

    def forecast(self, move: Any, log: Any) -> Any:
        for i in range(len(move)):
            log.predictions[i] = 2.0 * (move[i] >= 0) - 1.0 if self.takes_scores else move[i]
        return log.predictions

    def loss_of(self, prediction: Any, outcome: Any) -> float:
        loss = 0.0
        for i in range(len(outcome)):
            loss += loss_of(self.loss_kind, self.quantile, prediction[i], outcome[i])
        return loss

    def _predictions_and_outcomes(self, columns: Any) -> tuple[np.ndarray, np.ndarray]:
        return columns["predictions"], columns["outcomes"]
