"""The plugins and the settings of the game `actions`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from arena.errors import InputError
from arena.games.actions.graph_sources import graph_source
from arena.games.base import Game, Match, Referee
from arena.games.context import Context
from arena.parameters import within
from arena.plugin import Opponent, Player

MOST_ACTIONS = 10**7
MOST_COMPARED_TOTALS = 4_000_000  # the swap and sequence comparators update each of theirs every round
# The needs that each kind of feedback can meet. Bandit feedback is a graph that has only self-loops.
_MEETS = {"bandit": ("bandit", "graph"), "graph": ("bandit", "graph"), "full": ("bandit", "graph", "full")}


class ActionPlayer(Player):
    """A learner that plays a distribution over actions. It can also play `prediction` over expert advice.

    Traits:
    - `feedback`: "full", "graph" or "bandit". It is shown no more than that, however rich the game.
    - `scale_free`: it takes losses of any size. Other players see them in [0, 1].
    - `samples`: `act` returns a random draw, not the law of the draw. The engine calls it twice a round
      and shows the opponent the other draw. The player's bounds then hold in expectation.
    - `gradient`: over numeric advice it observes the linearised losses, whatever the game says.
    """

    __slots__ = ()
    kind = "actions"
    scale_free: ClassVar[bool] = False
    samples: ClassVar[bool] = False
    gradient: bool = False

    def act(self, context: Context) -> np.ndarray:
        """A distribution over the actions."""
        raise NotImplementedError("a player must define `act`")

    def observe(self, action: int, losses: np.ndarray) -> None:
        """Learn from the action that was drawn and the losses. Those that the feedback hides are NaN."""

    def predict(self, context: Context) -> np.ndarray:
        """The distribution for a held-out item. It must change no state."""
        return self.act(context)


class ActionOpponent(Opponent):
    """Gives each action a loss, knowing the player's distribution but not this round's draw.

    In a matrix game it responds with a distribution over the columns, unless the trait `gives_losses`
    keeps it out of those games.
    """

    __slots__ = ()
    kind = "actions"
    gives_losses: ClassVar[bool] = False

    def context(self) -> Context:
        """The side information of the coming round."""
        return Context()

    def respond(self, strategy: np.ndarray) -> np.ndarray:
        """A loss for each action."""
        raise NotImplementedError("an opponent must define `respond`")

    def observe(self, action: int) -> None:
        """Learn which action was drawn."""


def interval(low: float, high: float) -> tuple[float, float]:
    """A range that holds both numbers and is not empty."""
    return float(low), float(high if high > low else low + max(1, abs(low)))


def _is_interval(instance: Any, field: Any, value: Any) -> None:
    if isinstance(value, tuple) and not (value[0] < value[1] and math.isfinite(value[1] - value[0])):
        raise InputError(f"`loss_range` must be [low, high], finite and with low < high, not {list(value)}")


@attrs.frozen(kw_only=True)
class ExpertGame(Game):
    """The settings shared by the games whose players can be `ActionPlayer`s."""

    actions: int = attrs.field(default=10, validator=within(1, MOST_ACTIONS, "[]"))
    feedback: str = "full"
    loss_range: tuple[float, float] | Literal["auto"] | None = attrs.field(
        default=None, validator=_is_interval
    )

    @classmethod
    def settle(cls, settings: Mapping[str, Any], opponent: Opponent, folder: Path) -> Self:
        game = super().settle(settings, opponent, folder)
        if game.actions != (implied := opponent.implies().get("actions", game.actions)):
            raise InputError(
                f"the game has {game.actions} actions or experts, but the opponent has {implied}"
            )
        if game.loss_range == "auto":
            game = attrs.evolve(game, loss_range=interval(*(opponent.loss_extremes(game) or (0.0, 1.0))))
        return game

    def admit(self, player: Player, opponent: Opponent) -> None:
        super().admit(player, opponent)
        if player.feedback not in _MEETS[self.feedback]:
            raise InputError(
                f"the player needs {player.feedback} feedback, and the game gives {self.feedback}"
            )
        limits = self.limits(player)
        if limits is None or (extremes := opponent.loss_extremes(self)) is None:
            return
        if extremes[0] < limits[0] or extremes[1] > limits[1]:
            raise InputError(
                f"the losses run from {extremes[0]:g} to {extremes[1]:g}, outside [{limits[0]:g}, {limits[1]:g}]. "
                'Under [game], add the line: loss_range = "auto" (or give [low, high]); or use a scale-free player'
            )

    def limits(self, player: Player) -> tuple[float, float] | None:
        """The range of losses that this player will see as [0, 1], or None if it takes them as they are."""
        if not isinstance(player, ActionPlayer):
            return None
        if isinstance(self.loss_range, tuple):
            return self.loss_range
        return None if player.scale_free else (0.0, 1.0)


@attrs.frozen(kw_only=True)
class ActionGame(ExpertGame):
    """Each round the player gives a distribution over N actions, and the opponent a loss for each.

    `feedback` shows the player every loss, the drawn action's alone, or those that the drawn action points
    to in `graph`. `self_loops` gives each action an edge to itself. The regret is against the `comparator`;
    "best-sequence" may change action `switches` times.
    """

    kind = "actions"
    columns: ClassVar[Mapping[str, str]] = {"action": "int32"}
    vector_columns = ("strategy", "losses")

    feedback: Literal["full", "bandit", "graph"] = "full"
    comparator: Literal["best-action", "best-swap", "best-sequence", "best-policy"] = "best-action"
    graph: Any = None  # once settled, a FeedbackGraph or None
    self_loops: bool = True
    switches: int | None = attrs.field(default=None, validator=within(0, ends="[)"))

    @classmethod
    def settle(cls, settings: Mapping[str, Any], opponent: Opponent, folder: Path) -> Self:
        from arena.games.matrix.variants import variant_for  # which imports this module

        settings = {**opponent.implies(), **settings}
        if cls is ActionGame and (variant := variant_for(settings)):
            return variant.settle(settings, opponent, folder)
        source = None if settings.get("graph") is None else graph_source(settings.pop("graph"), folder)
        if source:
            settings.setdefault("feedback", "graph")
            if source.size and attrs.fields(cls).actions.default:  # else a matrix gives the number
                settings.setdefault("actions", source.size)
        game = super().settle(settings, opponent, folder)
        if source:  # a family's graph can be made only now that the number of actions is known
            object.__setattr__(game, "graph", source.build(game.actions, game.self_loops))
        shows_context = getattr(type(opponent), "context", None) is not ActionOpponent.context
        if reason := game._feedback_fault(shows_context) or game._comparator_fault(shows_context):
            raise InputError(reason)
        return game

    def _feedback_fault(self, shows_context: bool) -> str | None:
        if self.feedback == "bandit" and self.graph is not None:
            return 'bandit feedback takes no `graph`; leave that out, or set feedback = "graph"'
        if self.feedback == "graph" and self.graph is None and not shows_context:
            return 'the opponent shows no graph; under [game], add a line such as: graph = "cycle"'
        return None

    def _comparator_fault(self, shows_context: bool) -> str | None:
        if self.switches is not None and self.comparator != "best-sequence":
            return '`switches` goes only with comparator = "best-sequence"'
        if self.comparator == "best-policy" and not shows_context:
            return "`best-policy` needs an opponent that shows policies' advice, such as `contextual`"
        rows = {"best-swap": self.actions, "best-sequence": 1 + self.most_switches}.get(self.comparator, 0)
        if rows * self.actions > MOST_COMPARED_TOTALS:
            return (
                f"`{self.comparator}` would keep {rows:,} x {self.actions:,} totals, "
                f"and the limit is {MOST_COMPARED_TOTALS:,}"
            )
        return None

    @property
    def most_switches(self) -> int:
        """How often the comparator "best-sequence" may change action."""
        return min(1 if self.switches is None else self.switches, self.rounds - 1)

    def admit(self, player: Player, opponent: Opponent) -> None:
        super().admit(player, opponent)
        has_loops = self.self_loops or (self.graph is not None and self.graph.has_self_loops)
        if (player.feedback, self.feedback) == ("bandit", "graph") and not has_loops:
            raise InputError(
                "the player needs the loss of the action that it drew, and the graph lacks self-loops"
            )

    def guarantee_name(self, declared: str) -> str:
        """Whatever is called `regret` refers to the comparator, so theorems on other regrets give way."""
        if self.comparator == "best-action":
            return declared
        own = self.comparator.removeprefix("best-") + "-regret"
        return {"regret": "best-action-regret", own: "regret"}.get(declared, declared)

    def referee(self, match: Match) -> Referee:
        from arena.games.actions.referee import ActionReferee  # imports Numba

        return ActionReferee(match)
