from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import arena


@attrs.define
class WorstCase(arena.ActionOpponent):
    """Searches for the losses that hurt each player most, and then plays them.

    Rule: before the match, run the search of `arena worst-case` on fresh copies of the player, for `budget`
    seconds of work. With `guarantee`, aim at that bound and not at the regret. It knows the player's
    algorithm but not its random draws, so against a random player it plays the best adaptive plan.

    Weakness: every match pays for a search of its own.

    >>> round(arena.play("cover", WorstCase(budget=0.1), game={"actions": 2}, rounds=10).regret * 256)
    315
    """

    gives_losses = True

    budget: float = attrs.field(default=2.0, validator=arena.within(0, 86_400, "(]"))
    guarantee: str | None = None
    make_player: Callable[[], Any] = attrs.field(init=False, repr=False)
    found: arena.ActionOpponent = attrs.field(init=False, repr=False)

    @classmethod
    def examples(cls, folder: Path) -> Iterable[dict[str, Any]]:
        return [{"budget": 0.01}]

    def study(self, make_player: Callable[[], Any]) -> None:
        self.make_player = make_player

    def start(self, game: arena.ActionGame, rng: np.random.Generator) -> None:
        settings = {
            field.alias: getattr(game, field.name) for field in attrs.fields(type(game)) if field.init
        }
        self.found = arena.testing.worst_case(
            self.make_player(),
            actions=settings.pop("actions"),
            rounds=settings.pop("rounds"),
            game=settings,
            guarantee=self.guarantee,
            budget=self.budget,
            seed=int(rng.integers(2**62)),
        ).opponent
        self.found.start(game, rng)

    def respond(self, strategy: np.ndarray) -> np.ndarray:
        return self.found.respond(strategy)
