"""Sets up a match of `prediction`, and reports on it."""

from typing import Any

import numpy as np

from arena.games.actions.chooser import ActionSeat, IllegalStrategy, fault_in
from arena.games.actions.protocol import ActionPlayer
from arena.games.actions.rules import IllegalLoss, NoneAwake
from arena.games.base import Foul, Match, Stretch
from arena.games.context import Context
from arena.games.history import ExpertHistory
from arena.games.prediction import rules
from arena.games.prediction.losses import NAMES, held_out_metrics, lowest_tangent
from arena.games.prediction.mix import MixComparator
from arena.games.seated import SeatedReferee, best_of, loss_fault
from arena.games.stage import Stage, arrays_in
from arena.numerics import normalise


class PredictionReferee(SeatedReferee):
    rules: rules.PredictionRules
    low: float

    def __init__(self, match: Match) -> None:
        game, experts = match.game, match.game.experts
        first = arrays_in(match.opponent.context())
        if "advice" not in first and "features" in first:
            raise Foul(
                "opponent", "it shows features and no advice; give their dimension as the game's `features`"
            )
        for name in ("advice", *first.keys() & {"awake"}):
            if (shape := np.shape(first.get(name, ()))) != (experts,):
                raise Foul("opponent", f"its `{name}` has shape {shape}, but the game has {experts} experts")
        self.stage = Stage(first, always_awake=experts)
        self.is_reduced = isinstance(match.player, ActionPlayer)
        seat_class = ActionSeat if self.is_reduced else rules.PredictionSeat
        player = seat_class(match.player, self.stage.outgoing, experts)
        opponent = rules.PredictionOpponentSeat(match.opponent, self.stage.incoming)
        super().__init__(match, player, opponent, experts)
        # The expected zero-one loss is linear already.
        self.is_linearised = (
            self.is_reduced and game.loss != "zero-one" and bool(game.gradient or match.player.gradient)
        )
        limits = game.limits(match.player)
        self.low, high = limits or (0.0, 1.0)
        if limits and self.is_linearised:
            self.low = lowest_tangent(NAMES.index(game.loss), game.quantile, high)
        self.unit = high - self.low
        self.use_rules(rules.PredictionRules(self, player, opponent))
        self.mix = MixComparator(game) if game.comparator == "best-mix" else None
        self.rules.ledger.is_wanted |= self.mix is not None  # it reads each round's advice

    @property
    def capacity(self) -> int:  # type: ignore[override]
        ledger, seen = self.rules.ledger, self.rules.seen
        ledger.is_wanted = seen.is_wanted = ledger.is_wanted or seen.is_wanted
        return ledger.capacity(self.round)

    def prepare(self, rounds: int) -> None:
        self.rules.ledger.begin_stretch(self.round)
        self.rules.seen.begin_stretch(self.round)
        if self.is_reduced:
            self.match.rng.random(out=self.rules.chooser.uniforms[:rounds])

    def explain(self, error: Exception) -> Foul | None:
        state, game = self.rules, self.match.game
        domain = f"; under the {game.loss} loss it must be {game.domain}"
        match error:
            case IllegalStrategy():
                return Foul("player", fault_in(state.strategy))
            case rules.IllegalPrediction():
                return Foul("player", f"it predicted {state.move[0]}{domain}")
            case rules.IllegalOutcome():
                return Foul("opponent", f"it gave the outcome {state.response[0]}{domain}")
            case rules.IllegalAdvice():
                expert = np.flatnonzero(~game.is_legal(state.advice) & ~np.isnan(state.advice))[0]
                return Foul("opponent", f"it gave expert {expert} the advice {state.advice[expert]}{domain}")
            case IllegalLoss():
                return loss_fault(
                    game.loss_of(state.advice, state.response[0]), state.low, state.high, "expert"
                )
            case NoneAwake():
                return Foul("opponent", "it put every expert to sleep")
        return None

    def stretch(self, rounds: int) -> Stretch:
        state = self.rules
        predictions, outcomes = state.predictions[:rounds], state.outcomes[:rounds]
        shared = {
            "predictions": predictions,
            "outcomes": outcomes,
            "trace": state.tracer.trace(rounds),
            "has_slept": state.has_slept,
            "is_randomised": state.is_randomised,
        }
        columns = state.ledger.columns(rounds)
        columns.update(prediction=predictions, outcome=outcomes, queried=np.ones(rounds, bool))
        if state.ledger.recording[0]:
            columns["advice"] = state.advice_rows[:rounds]
        compared = None
        if self.mix:
            # An expert is a mix too, and may be ahead of one that was solved for at another round.
            totals = self.mix.totals(columns["advice"], predictions, outcomes)
            columns["best_loss"] = np.minimum(totals, columns["best_loss"])
            compared = columns["cumulative_expected_loss"] - columns["best_loss"]
        true_history = ExpertHistory(state.ledger, rounds, _compared=compared, **shared)
        if not self.is_reduced:
            columns.pop("strategy", None)
            return Stretch(columns, true_history)
        seen = ExpertHistory(
            state.seen, rounds, self.low, self.unit, actions=state.actions[:rounds], **shared
        )
        return Stretch(columns, seen, true_history)

    def metrics(self) -> dict[str, Any]:
        game, ledger = self.match.game, self.rules.ledger
        best = min(ledger.best_total, self.mix.total if self.mix else np.inf)
        metrics: dict[str, Any] = {
            "best_expert": best_of(ledger.lags, self.match.opponent.facts()),
            "realised_regret": ledger.drawn_total - best,
        }
        if self.mix:
            metrics["best_mix"] = self.mix.weights
            if self.mix.fitted_rounds < game.rounds:
                metrics["comparator_rounds"] = self.mix.fitted_rounds
        if game.loss == "zero-one":
            metrics.update(mistakes=int(ledger.drawn_total), error_rate=ledger.drawn_total / game.rounds)
        if game.loss == "square":
            metrics["rmse"], metrics["best_rmse"] = np.sqrt(
                np.array([ledger.drawn_total, best]) / game.rounds
            )
        if losses := [self._test_loss(*item) for item in self.match.opponent.test_items()]:
            metrics |= held_out_metrics(game.loss, float(np.mean(losses)))
        return metrics

    def _test_loss(self, shown: Context, outcome: float) -> float:
        game, fields = self.match.game, arrays_in(shown)
        awake = fields["awake"] = fields.get("awake", True) & ~np.isnan(fields["advice"])
        advice = fields["advice"][awake]
        move = self.match.player.predict(Context(**fields))
        if not self.is_reduced:
            return game.loss_of(move, outcome)
        strategy = normalise(np.asarray(move, float)[awake], np.empty(len(advice)))
        if game.loss == "zero-one":
            return strategy @ game.loss_of(advice, outcome)
        return game.loss_of(np.clip(strategy @ advice, advice.min(), advice.max()), outcome)
