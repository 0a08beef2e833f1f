"""What the engine asks of a game: settings that it can check, and a referee for each match."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from arena.errors import InputError
from arena.games.history import History
from arena.parameters import construct, convert_all, within
from arena.plugin import Opponent, Player

MOST_ROUNDS = 10**12


class Foul(Exception):
    """An illegal move by the "player" or the "opponent". The engine adds the plugin's name and the round."""

    def __init__(self, role: str, message: str) -> None:
        super().__init__(role, message)
        self.role, self.message = role, message


@attrs.frozen
class Stretch:
    """Consecutive rounds, as the referee scored them. Its arrays may be reused for the next stretch.

    `columns` has a row a round, in the user's units: `loss` and `expected_loss` of that round; the running
    totals `cumulative_loss`, `cumulative_expected_loss` and, if known, `best_loss`; and the game's own.
    `history` is what the player's guarantees read, and `opponent_history`, if it differs, the opponent's.
    """

    columns: Mapping[str, np.ndarray]
    history: History
    opponent_history: History | None = None


class Referee:
    """Plays one match between plugins that have been started, and scores it."""

    round: int = 0  # the round in play, for messages
    capacity: int = 1024  # the most rounds in the next stretch
    unit: float = 1.0  # a regret of 1 as the player sees it, in the user's units

    def play(self, rounds: int) -> Stretch:
        """Play the next rounds. Raise `Foul` for an illegal move."""
        raise NotImplementedError

    def metrics(self) -> dict[str, Any]:
        """What is particular to the game, once all rounds are played."""
        return {}

    def culprit(self) -> str | None:
        """After an exception in compiled code, which leaves no traceback: the role that raised it."""
        return None

    def close(self) -> None:
        """Called last, however the match ended."""


@attrs.frozen(kw_only=True)
class Match:
    """What a referee is given. With `vectors`, it must record them for the log or for a guarantee."""

    game: Any
    player: Any
    opponent: Any
    rng: np.random.Generator
    compile: bool = True
    vectors: bool = False


@attrs.frozen(kw_only=True)
class Game:
    """The settings of a match. A subclass's `init` fields are the keys of a scenario's `[game]` table."""

    kind: ClassVar[str]
    player_kinds: ClassVar[tuple[str, ...]] = ()  # other games whose players can play this one
    columns: ClassVar[Mapping[str, str]] = {}  # the game's own log columns, with their Arrow type names
    vector_columns: ClassVar[tuple[str, ...]] = ()  # lists of floats, logged when log = "full"

    rounds: int = attrs.field(validator=within(1, MOST_ROUNDS, "[]"))
    comparator: str | None = None

    @classmethod
    def settle(cls, settings: Mapping[str, Any], opponent: Opponent, folder: Path) -> Self:
        """The game from the user's settings, with the gaps filled by what the opponent implies."""
        return construct(cls, convert_all(cls, {**opponent.implies(), **settings}, folder, "game key"))

    def reopen(self, opponent: Any, encoding: Mapping[str, Any]) -> None:
        """For a saved player: get back what `settle` took from the opponent, from its class and `encoding`."""

    def admit(self, player: Player, opponent: Opponent) -> None:
        """Raise InputError, with the reason, if this pairing cannot work."""
        if player.kind not in (self.kind, *self.player_kinds):
            raise InputError(f"the player plays `{player.kind}` games, and this is a game of `{self.kind}`")

    def seen_by(self, player: Player) -> "Game":
        """The game that a player is given, without any setting that would reveal what its feedback hides."""
        return self

    def guarantee_name(self, declared: str) -> str:
        """The name under which a plugin's guarantee is reported."""
        return declared

    def enlist(self, build: Callable[[], Player]) -> Player:
        """The player for a match. `build` makes a fresh one, so a reduction may field several as one."""
        return build()

    def referee(self, match: Match) -> Referee:
        raise NotImplementedError


def settings_of(game: Game) -> dict[str, Any]:
    """The value of each key of `[game]`, but for `kind`."""
    return {field.alias: getattr(game, field.name) for field in attrs.fields(type(game)) if field.init}
