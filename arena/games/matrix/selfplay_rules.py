"""The rules of self-play: a learner in each of any number of seats of a game in strategic form."""

import functools
from typing import Annotated, Any

import numpy as np

from arena.context import Context
from arena.engine.contexts import NO_CONTEXTS, ContextBuffer
from arena.games.actions.comparators import BestAction
from arena.games.actions.history import ExpertHistory, RegretTracker
from arena.games.actions.protocol import DelayedPlayer
from arena.games.actions.sampler import ActionSampler
from arena.games.actions.variations import Delay
from arena.games.matrix.equilibria import by_seat
from arena.jit import compiled
from arena.jit.game_products import Joint, Mixer
from arena.jit.handover import hand_over
from arena.numerics import dot
from arena.rules import Log, Rules
from arena.spaces import Vector

MOST_TRAILED_ACTIONS = 12
_FIRST_TRAILED, _EVENLY_TRAILED = 500, 2000


class SeatLog(Log):
    action: int
    losses: Annotated[np.ndarray, Vector("actions")]


@compiled
class SeatState:
    """One seat's side of the rules. `others` is the distribution over the other seats' profiles.

    `trail` keeps its strategy in `trail_rounds`, for plots, if it has few actions.
    """

    def __init__(self, side: Any, losses: np.ndarray, rng: np.random.Generator) -> None:
        game, (low, high) = side.game, side.game.loss_range
        self.sampler = ActionSampler(side.plugin, game.actions, rng, np.zeros(0, bool), low, high - low)
        self.delivery, self.best_action = Delay(game, side.plugin, None), BestAction.among(game.actions)
        self.mixer, self.tracker = Mixer(losses[None], low, high), RegretTracker(game, high - low)
        self.strategy, self.others = np.zeros(game.actions), np.zeros(len(losses))
        evenly = np.linspace(1, game.rounds, _EVENLY_TRAILED).round().astype(np.int64)
        self.trail_rounds = np.union1d(np.arange(1, min(game.rounds, _FIRST_TRAILED) + 1), evenly)
        self.trail = np.zeros((len(self.trail_rounds), game.actions * (game.actions <= MOST_TRAILED_ACTIONS)))
        self.trailed = 0

    def meet(self, strategy: np.ndarray, profiles: int) -> int:
        """Extend the first `profiles` entries of `others` by one more seat, and return their new number."""
        for profile in range(profiles - 1, -1, -1):
            chance, block = self.others[profile], self.others[profile * len(strategy) :]
            for action in range(len(strategy)):
                block[action] = chance * strategy[action]
        return profiles * len(strategy)

    def keep_trail(self, played: int) -> None:
        if played == self.trail_rounds[self.trailed]:
            for action in range(self.trail.shape[1]):
                self.trail[self.trailed, action] = self.strategy[action]
            self.trailed += 1


@compiled
class SelfPlayRules(Rules):
    _borrows_moves = True

    def round(self, players: list[DelayedPlayer], logs: list[SeatLog]) -> None:
        self.played += 1
        if self.played == 1 or not self.alternating:
            for number in range(len(players)):
                self.ask(number, players[number])
        self.enter_joint()
        for number in range(len(players)):
            seat, log = self.seats[number], logs[number]
            if self.alternating or number < len(players) - 1:  # else `enter_joint` has gathered them
                self.gather_others(number)
            is_random = self.random_start and self.played == 1
            seat.mixer.mix(0, self.random_others[number] if is_random else seat.others, log.losses)
            action = log.action = seat.sampler.draw(seat.strategy)
            log.loss, log.expected_loss = log.losses[action], dot(seat.strategy, log.losses)
            log.comparator_loss = seat.best_action.rise(log.losses)
            seen = seat.sampler.as_seen(action, log.losses)
            seat.delivery.deliver(players[number], 0, action, seat.strategy[action], seen)
            seat.keep_trail(self.played)
            if self.alternating:
                self.ask(number, players[number])

    def ask(self, number: int, player: Any) -> None:
        seat = self.seats[number]
        hand_over(seat.strategy, seat.sampler.ask(player, self.context)[1])

    def enter_joint(self) -> None:
        last, weight = self.seats[-1], float(self.played) ** self.power if self.power else 1.0
        self.gather_others(len(self.seats) - 1)
        self.joint.enter(last.others, last.strategy, weight)

    def gather_others(self, number: int) -> None:
        if len(self.seats) == 2:  # `others` is then the other's strategy itself
            return
        seat, profiles = self.seats[number], 1
        seat.others[0] = 1.0
        for other in range(len(self.seats)):
            if other != number:
                profiles = seat.meet(self.seats[other].strategy, profiles)

    def prepare(self, match: Any) -> None:
        losses, sides = match.game.form.losses, match.sides
        streams = match.rng.spawn(len(sides))
        self.seats = [SeatState(side, by_seat(losses[k], k), streams[k]) for k, side in enumerate(sides)]
        if len(sides) == 2:
            self.seats[1].others, self.seats[0].others = (seat.strategy for seat in self.seats)
        game, self.last_correlated = match.game, 0
        self.alternating, self.power, self.random_start = game.alternating, game.power, game.random_start
        mixes = [match.rng.dirichlet(np.ones(actions)) for actions in losses.shape[1:]]
        others = (mixes[:k] + mixes[k + 1 :] if game.random_start else [] for k in range(len(sides)))
        kron: Any = np.kron
        self.random_others = [functools.reduce(kron, each, np.ones(1)) for each in others]
        self.joint, self.played = Joint(len(self.seats[-1].others), losses.shape[-1]), 0
        self.context, self._contexts, self._round_cost = (
            Context(),
            [*map(_contexts_for, sides)],
            losses.size // 4,
        )

    def histories(self, columns: Any) -> tuple[ExpertHistory, ExpertHistory]:
        seat = self.seats[columns.seat]
        seat.tracker.follow(columns)
        history = ExpertHistory(
            seat.tracker, columns.totals(), seat.sampler.low, seat.sampler.span, has_slept=False
        )
        return history, history


def _contexts_for(side: Any) -> ContextBuffer:
    """Empty, but for the complete graph that a learner on graphs expects."""
    if side.plugin.feedback != "graph":
        return NO_CONTEXTS
    return ContextBuffer(None, fixed={"graph": np.broadcast_to(True, (side.game.actions,) * 2)})
