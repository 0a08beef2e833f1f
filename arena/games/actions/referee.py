"""The round of the game `actions`."""

from typing import Any

import numpy as np

from arena.games.actions.chooser import ActionSeat, Chooser, IllegalStrategy, fault_in
from arena.games.actions.comparators import Comparator, IllegalAdvice, Policies
from arena.games.actions.graph_mask import GraphMask, arrange_graph
from arena.games.actions.protocol import ActionOpponent
from arena.games.base import Foul, Match, Stretch
from arena.games.context import Context
from arena.games.history import ExpertHistory
from arena.games.ledger import Ledger
from arena.games.seated import LARGEST_LOSS, SeatedReferee, Tracer, best_of, loss_fault
from arena.games.seats import MOVE, OBSERVE, SHOW, OpponentSeat, overrides
from arena.games.stage import Stage, fields_of, read_only
from arena.machine import compiled
from arena.machine.handover import hand_over
from arena.machine.kernels import common_length
from arena.machine.lanes import any_below, greater, lesser, load, splat, total
from arena.machine.runner import Runner
from arena.machine.strips import strips
from arena.numerics import normalise


class IllegalLoss(Exception):
    pass


class NoneAwake(Exception):
    pass


def trimmed(loss: float, low: float, high: float) -> float:
    """A loss in [low, high]. Rounding may have carried it just outside, as in a mean of ones."""
    slack = 1e-13 * max(abs(low), abs(high))
    if not low - slack <= loss <= high + slack:
        raise IllegalLoss
    return min(max(loss, low), high)


def checked_mean(strategy: np.ndarray, losses: np.ndarray, low: float, high: float) -> float:
    """strategy · losses, if every loss lies in [low, high]."""
    products, smallest, largest = splat(0.0), splat(low), splat(high)
    for i in strips(common_length(strategy, losses)):
        loss = load(losses, i, low)
        products += load(strategy, i, 0.0) * loss
        smallest, largest = lesser(smallest, loss), greater(largest, loss)
    mean = total(products)
    if any_below(smallest, low) or any_below(high, largest) or mean != mean:
        for action in range(len(losses)):
            losses[action] = trimmed(losses[action], low, high)
    return mean


def charge_sleepers(losses: np.ndarray, awake: np.ndarray, loss: float) -> None:
    for i in range(len(awake)):
        if not awake[i]:
            losses[i] = loss


@compiled
class ActionOpponentSeat(OpponentSeat):
    def __init__(self, plugin: ActionOpponent, incoming: Context, actions: int) -> None:
        super().__init__(plugin, incoming, actions)
        self.shown = np.zeros(actions)
        self.strategy = read_only(self.shown)
        self.action = np.zeros(1, np.int64)

    def ask(self) -> None:
        hand_over(self.response, self.plugin.respond(self.strategy))

    def tell(self) -> None:
        self.plugin.observe(int(self.action[0]))


@compiled
class ActionRules:
    low: float
    high: float

    def __init__(self, referee: "ActionReferee", player: ActionSeat, opponent: ActionOpponentSeat) -> None:
        match, rows, limits = referee.match, referee.rows, referee.limits
        self.opponent, self.losses, self.told_action = referee.opponent, opponent.response, opponent.action
        self.stage, self.awake = referee.stage, referee.stage.arrays.get("awake", np.zeros(0, bool))
        self.low, self.high = limits or (-LARGEST_LOSS, LARGEST_LOSS)
        self.chooser = Chooser(player, referee.player, self.awake, rows, referee.low, referee.unit)
        self.chooser.shown = opponent.shown
        self.ledger = Ledger(match.game.actions, rows, referee.means(), match.vectors)
        self.tracer = Tracer(player, rows)
        self.actions = np.empty(rows, np.int32)
        self.has_context = overrides(match.opponent, "context", ActionOpponent)
        self.opponent_observes = overrides(match.opponent, "observe", ActionOpponent)
        self.has_slept = False
        self.round = 0

    def step(self, rounds: int) -> None:
        for row in range(rounds):
            self.round += 1
            if self.has_context:
                self.show_context()
            action = self.chooser.choose(row)
            self.opponent.call(MOVE)
            strategy, losses = self.chooser.strategy, self.losses
            charge_sleepers(losses, self.awake, self.low)  # whatever the opponent gave them is ignored
            expected = checked_mean(strategy, losses, self.low, self.high)
            # Charged the player's loss, a sleeper neither gains nor loses regret.
            charge_sleepers(losses, self.awake, min(max(expected, self.low), self.high))
            self.ledger.enter(row, strategy, losses, losses[action], expected)
            self.chooser.teach(losses)  # last, since it may hide and rescale them in place
            self.tracer.keep(row)
            self.actions[row] = action
            if self.opponent_observes:
                self.told_action[0] = action
                self.opponent.call(OBSERVE)

    def show_context(self) -> None:
        if self.round > 1:  # the first context was fetched to learn its shapes
            self.opponent.call(SHOW)
        sleepers = 0
        for is_awake in self.awake:
            sleepers += not is_awake
        if sleepers == len(self.losses):
            raise NoneAwake
        self.has_slept |= sleepers > 0
        self.stage.publish()


class ActionReferee(SeatedReferee):
    rules: ActionRules
    low: float
    mask: GraphMask | None = None
    policies: Policies | None = None

    def __init__(self, match: Match) -> None:
        actions = match.game.actions
        first = fields_of(match.opponent.context())
        if "awake" in first and first["awake"].shape != (actions,):
            raise Foul("opponent", f"its `awake` has shape {first['awake'].shape}, for {actions} actions")
        self.has_policies = np.shape(first.get("advice", ()))[1:] == (actions,)
        if match.game.comparator == "best-policy" and not self.has_policies:
            raise Foul("opponent", f"`best-policy` needs `advice` with a row a policy and {actions} columns")
        self.stage = Stage(first)
        self.has_mask = arrange_graph(match, self.stage)
        player = ActionSeat(match.player, self.stage.outgoing, actions)
        opponent = self.seat_opponent(match)
        if type(opponent) is ActionOpponentSeat and not self.has_policies:
            opponent.response = player.feedback  # saves a copy: the player runs only once they are scored
        super().__init__(match, player, opponent, actions)
        self.facts = match.opponent.facts()
        self.limits: tuple[float, float] | None = match.game.limits(match.player)
        self.low, high = self.limits or (0.0, 1.0)
        self.unit = high - self.low
        self.use_rules(ActionRules(self, player, opponent))

    def use_rules(self, rules: ActionRules) -> None:
        game, chooser = self.match.game, rules.chooser
        if self.has_mask:
            self.mask = GraphMask(game, chooser, self.stage, self.rows)
            self.runners["mask"] = Runner(self.mask, "the rules of graph feedback")
            chooser.player = self.runners["mask"].callee
        if self.has_policies:
            self.policies = Policies(self.stage.arrays["advice"], chooser, rules.losses, self.rows)
            self.runners["policies"] = Runner(self.policies, "the regret against policies")
            chooser.player = self.runners["policies"].callee
        self.comparator = Comparator(game, rules.ledger, self.policies)
        super().use_rules(rules)

    def seat_opponent(self, match: Match) -> ActionOpponentSeat:
        return ActionOpponentSeat(match.opponent, self.stage.incoming, match.game.actions)

    def means(self) -> np.ndarray | None:
        if "means" not in self.facts:
            return None
        means = np.array(self.facts["means"], float)
        if means.shape != (self.match.game.actions,):
            raise Foul("opponent", f"it declared `means` of shape {means.shape}")
        return means

    @property
    def capacity(self) -> int:  # type: ignore[override]
        rounds = self.rules.ledger.capacity(self.round)
        return min(rounds, len(self.policies.regrets)) if self.policies else rounds

    def prepare(self, rounds: int) -> None:
        self.rules.ledger.begin_stretch(self.round)
        self.match.rng.random(out=self.rules.chooser.uniforms[:rounds])
        for part in filter(None, (self.mask, self.policies)):
            part.row[0] = 0  # type: ignore[attr-defined]

    def explain(self, error: Exception) -> Foul | None:
        for name in self.runners.keys() & {"mask", "policies"}:
            self.runners[name].pull()  # which shows whether the player was running
        if self.policies and isinstance(error, IllegalAdvice):
            return Foul("opponent", self.policies.fault())
        if isinstance(error, IllegalStrategy):
            return Foul("player", fault_in(self.rules.chooser.strategy))
        if isinstance(error, IllegalLoss):
            return loss_fault(self.rules.losses, self.rules.low, self.rules.high, "action")
        return Foul("opponent", "it put every action to sleep") if isinstance(error, NoneAwake) else None

    def stretch(self, rounds: int) -> Stretch:
        ledger, actions = self.rules.ledger, self.rules.actions[:rounds]
        shared: dict[str, Any] = {
            "actions": actions,
            "trace": self.rules.tracer.trace(rounds),
            "has_slept": self.rules.has_slept,
            "_policy_regrets": self.policies.regrets if self.policies else None,
            **(self.mask.history(rounds) if self.mask else {}),
        }
        columns = {**ledger.columns(rounds), "action": actions}
        if self.match.game.comparator != "best-action":
            shared["_compared"] = regret = self.comparator.regret(rounds)
            columns["best_loss"] = columns["cumulative_expected_loss"] - regret
        self.best_loss = columns["best_loss"][-1]
        return Stretch(
            columns,
            ExpertHistory(ledger, rounds, self.low, self.unit, **shared),
            ExpertHistory(ledger, rounds, **shared),
        )

    def metrics(self) -> dict[str, Any]:
        ledger = self.rules.ledger
        metrics = {
            "best_action": best_of(ledger.lags, self.facts),
            "realised_regret": ledger.drawn_total - self.best_loss,
            "pseudo_regret": ledger.pseudo_total,
        }
        if self.match.game.comparator != "best-action":
            metrics["best_action_regret"] = ledger.regret_total
        if self.policies:
            metrics["policy_regret"] = self.policies.totals.max()
        if self.match.game.graph is not None:
            metrics["independence_number"] = self.match.game.graph.independence_number
        if losses := [self._test_loss(*item) for item in self.match.opponent.test_items()]:
            metrics["test_loss"] = np.mean(losses)
        return metrics

    def _test_loss(self, context: Context, losses: np.ndarray) -> float:
        awake = context.awake if len(context.awake) else np.ones(len(losses), bool)
        strategy = np.asarray(self.match.player.predict(context), float)[awake]
        return normalise(strategy, strategy) @ losses[awake]
