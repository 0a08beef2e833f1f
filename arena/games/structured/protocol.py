"""The plugins and the settings of the game `structured`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from arena.errors import InputError
from arena.games.base import Game, Match, Referee
from arena.games.structured.space import OutputSpace
from arena.parameters import within
from arena.plugin import Opponent, Player


class StructuredPlayer(Player):
    """A learner that answers each input with an output of `game.space`."""

    __slots__ = ()
    kind = "structured"

    def act(self, x: Any) -> np.ndarray:
        """The output for this input."""
        raise NotImplementedError("a player must define `act`")

    def observe(self, x: Any, prediction: np.ndarray, gold: Any) -> None:
        """Learn from the gold answer."""

    def predict(self, x: Any) -> np.ndarray:
        """The output for a held-out input. It must change no state."""
        return self.act(x)

    def duality(self) -> tuple[float, float, float, float]:
        """For the log, if the player ascends a dual objective, four totals so far.

        They are the cost that it answers for, the factor κ with cost <= κ D, the dual D and a primal P >= D.
        """
        return np.nan, np.nan, np.nan, np.nan


class StructuredOpponent(Opponent):
    """A task: it shows an input, sees the prediction, and gives the gold answer."""

    __slots__ = ()
    kind = "structured"

    def space(self) -> OutputSpace:
        """The task's outputs. Asked before `start`."""
        raise NotImplementedError("an opponent of the game `structured` must define `space`")

    @classmethod
    def saved_space(cls, encoding: Mapping[str, Any]) -> OutputSpace:
        """The space again, from what `encoding` returned. By default, that of an opponent with no parameters."""
        return cls().space()

    def context(self) -> Any:
        """This round's input."""
        raise NotImplementedError("an opponent of the game `structured` must define `context`")

    def respond(self, prediction: np.ndarray) -> Any:
        """The gold answer for this round's input."""
        raise NotImplementedError("an opponent must define `respond`")

    def score(self, predictions: Sequence[np.ndarray]) -> Mapping[str, Any]:
        """The task's own metrics, given the trained player's output for each of `test_items`."""
        return {}


@attrs.frozen(kw_only=True)
class StructuredGame(Game):
    """Each round the opponent shows an input, the player picks an output, and pays its cost.

    With `epoch`, the opponent promises that each run of so many rounds holds the same examples.
    """

    kind = "structured"
    columns: ClassVar[Mapping[str, str]] = {
        "dual": "float64",
        "cumulative_dual": "float64",
        "primal": "float64",
        "cumulative_shortfall": "float64",
        "chain_factor": "float64",
    }

    feedback: Literal["full"] = "full"
    comparator: Literal["best-weights"] = "best-weights"
    epoch: int | None = attrs.field(default=None, validator=within(0))
    space: Any = attrs.field(default=None, init=False, eq=False, repr=False)

    @classmethod
    def settle(cls, settings: Mapping[str, Any], opponent: Any, folder: Path) -> Self:
        game, space = super().settle(settings, opponent, folder), opponent.space()
        if not isinstance(space, OutputSpace):
            raise InputError(f"`space` returned {space!r:.60} in place of an arena.OutputSpace")
        if not hasattr(space, "dimension"):
            raise InputError("its space must have a `dimension`, the length of a weight vector")
        object.__setattr__(game, "space", space)
        return game

    def reopen(self, opponent: Any, encoding: Mapping[str, Any]) -> None:
        if opponent is None:
            raise InputError("its task is not installed under a name; name the `opponent` to load it")
        object.__setattr__(self, "space", opponent.saved_space(encoding))

    def referee(self, match: Match) -> Referee:
        from arena.games.structured.referee import StructuredReferee  # imports Numba

        return StructuredReferee(match)
