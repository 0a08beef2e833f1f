"""An `ActionPlayer`'s side of a round, the same in every game that it plays."""

from typing import Any

import numpy as np

from arena.context import Context
from arena.jit import compiled
from arena.jit.handover import hand_over
from arena.jit.hints import rarely_run
from arena.numerics import normalise
from arena.numerics.rounds import draw_action, only_at, rescale


@compiled
class ActionSampler:
    """Asks for the distribution, draws from it, and puts losses in the form that the player takes.

    `is_awake` is empty if no action can sleep. The player sees `low` as 0 and `low + span` as 1. With
    `fills_hidden`, it sees the least loss in place of a hidden one.
    """

    def __init__(
        self,
        player: Any,
        actions: int,
        rng: np.random.Generator,
        is_awake: np.ndarray,
        low: float,
        span: float,
    ) -> None:
        self.rng, self.is_awake, self.low, self.span = rng, is_awake, float(low), float(span)
        self.samples, self.is_bandit, self.fills_hidden = (
            bool(player.samples),
            player.feedback == "bandit",
            False,
        )
        self.shown, self.seen = np.zeros(actions), np.zeros(actions)

    def ask(self, player: Any, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """The strategy to show the opponent, and the one to play. They differ if the player `samples`."""
        if self.samples:
            self.ask_for_show(player, context)
        strategy = self.ask_once(player, context)
        return self.shown if self.samples else strategy, strategy

    @rarely_run
    def ask_for_show(self, player: Any, context: Context) -> None:
        hand_over(self.shown, self.ask_once(player, context))

    def ask_once(self, player: Any, context: Context) -> np.ndarray:
        strategy = player.act(context)
        if len(self.is_awake):
            self.keep_to_awake(strategy)
        return strategy

    @rarely_run
    def keep_to_awake(self, strategy: np.ndarray) -> None:
        has_mass = False
        for i in range(len(strategy)):
            strategy[i] *= self.is_awake[i]
            has_mass |= strategy[i] > 0
        if not has_mass:
            for i in range(len(strategy)):
                strategy[i] = self.is_awake[i]
        normalise(strategy, strategy)

    def draw(self, strategy: np.ndarray) -> int:
        return draw_action(strategy, self.rng.random())

    def as_seen(self, action: int, losses: np.ndarray) -> np.ndarray:
        """However rich the feedback, a player is shown no more than it needs."""
        if self.fills_hidden:
            for i in range(len(losses)):
                losses[i] = self.low if np.isnan(losses[i]) else losses[i]
        if self.is_bandit:
            return only_at(action, (losses[action] - self.low) / self.span, self.seen)
        if self.low != 0 or self.span != 1:
            return rescale(losses, self.low, self.span, self.seen)
        return losses


def charge_sleepers(losses: np.ndarray, is_awake: np.ndarray, loss: float) -> None:
    for i in range(len(is_awake)):
        if not is_awake[i]:
            losses[i] = loss
