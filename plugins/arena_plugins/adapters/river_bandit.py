from pathlib import Path
from typing import Any

import numpy as np

import arena
from arena.numerics import one_hot
from arena_plugins.adapters.river_models import features_of, river_model, seeded


class RiverBandit(arena.ActionPlayer):
    """Any bandit policy of River. Further parameters are the policy's.

    Rule: `pull` among the actions that are awake; then `update` with the reward 1 - loss. A contextual
    policy gets the context's features. `model` is a name such as "bandit.UCB". It needs the extra `river`.

    >>> player = RiverBandit("bandit.UCB", delta=1)
    >>> arena.play(player, arena.opponents["bernoulli"](means=[0.1, 0.9]), rounds=1000).regret < 50
    True
    """

    feedback = "bandit"
    samples = True  # River gives the arm, and keeps its law to itself
    rival = False

    def __init__(self, model: Any, **parameters: Any) -> None:
        self.template = river_model(model, parameters)
        from river.bandit import base

        if not isinstance(self.template, base.Policy):
            raise arena.InputError(
                f'`model` must be a policy of River, such as "bandit.UCB", not {type(self.template).__name__}'
            )
        self.is_contextual = isinstance(self.template, base.ContextualPolicy)

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, Any]]:
        return [
            {"model": "bandit.EpsilonGreedy", "epsilon": 0.1},
            {"model": "bandit.ThompsonSampling", "reward_obj": {"class": "proba.Beta"}},
        ]

    def start(self, game: arena.ActionGame, rng: np.random.Generator) -> None:
        self.model, self.strategy = seeded(self.template, rng), np.zeros(game.actions)

    def act(self, context: arena.Context) -> np.ndarray:
        arms = np.flatnonzero(context.awake).tolist() or list(range(len(self.strategy)))
        self.shown = [features_of(context)] if self.is_contextual else []
        return one_hot(self.model.pull(arms, *self.shown), self.strategy)

    def observe(self, action: int, losses: np.ndarray) -> None:
        self.model.update(action, *self.shown, 1 - float(losses[action]))
