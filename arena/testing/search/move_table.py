"""One form of a game, with the opponent's moves written as a table so that they can be searched and shrunk."""

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from arena import registry
from arena.engine.entrant import Entrant
from arena.errors import MatchError
from arena.testing import patterns
from arena.testing.game_trials import Settings
from arena.testing.interceptors import MoveRecorder
from arena.testing.layout import Layout, Move
from arena.testing.regions import region_of
from arena.testing.trial import Trial

Size = tuple[Settings, int]  # settings, such as a number of actions, and rounds
_HORIZONS = (60, 8, 300, 2, 24, 1500)


@attrs.frozen
class MoveTable:
    """Works from the spaces that the game declares. A subclass adds what is known of one game.

    A *plan* is a short description of an adversary, from which a search starts. Here it is a pattern. A
    subclass's plans may also adapt to the player.
    """

    settings: Settings = attrs.field(factory=dict)

    reader: ClassVar[str] = "move-table"  # the registered opponent that replays a table from a file
    reader_parameters: ClassVar[Mapping[str, Any]] = {}  # besides the path
    size_key: ClassVar[str | None] = None  # a setting that is the table's width, and that a search varies

    def obstacle(self, trial: Trial) -> str | None:
        """Why the opponent's moves cannot be searched in this game, if they cannot."""
        spaces = trial.trials.move_spaces(trial.pairing.game, "opponent")
        if unbounded := [name for name, space in spaces.items() if not region_of(space)]:
            return f"only bounded spaces are searched, and the opponent's `{unbounded[0]}` has none"
        return None if spaces else "the game declares no space for the opponent's moves"

    def layout(self, trial: Trial) -> Layout:
        return _layout(trial)

    def header(self, trial: Trial) -> list[str]:
        return self.layout(trial).header()

    def as_data(self, trial: Trial, table: np.ndarray) -> dict[str, Any]:
        """The table as the parameter `data` of the `reader`."""
        return {name: rows.tolist() for name, rows in self.layout(trial).split(table).items()}

    def sizes(self, player: Any) -> Sequence[Size]:
        """The sizes to search, in the order in which a small budget takes them."""
        return [({}, rounds) for rounds in _HORIZONS]

    def first_opponent(self) -> Entrant:
        """One that fits every size, with which the game can be settled."""
        return Entrant("opponent", "a pattern", patterns.PatternOpponent)

    def openings(self, rounds: int) -> list[Any]:
        return patterns.openings(rounds)

    def first_plans(self) -> list[Any]:
        """Those that `worst-case` tries whatever its budget. The last makes random moves."""
        return [(patterns.Passage((1, -1)),), (patterns.Passage(()),)]

    def mutate(self, plan: Any, rng: np.random.Generator) -> Any:
        return patterns.mutate(plan, rng)

    def planned(self, trial: Trial, plan: Any) -> Trial:
        rng = np.random.default_rng(trial.seed)
        return self.scripted(trial, patterns.table_of(plan, self.layout(trial), trial.rounds, rng))

    def seeds_needed(self, plan: Any) -> int:
        """On how many seeds to try a plan, against a bound that holds on average."""
        return 1

    def long_plans(self) -> Sequence[tuple[Any, Sequence[Settings], float]]:
        """Plans for very long matches. Each has settings to try in order, and a share of the work."""
        return ()

    def scripted(self, trial: Trial, table: np.ndarray) -> Trial:
        """The trial in which the opponent replays a table."""
        script = script_of(self.layout(trial), table)
        return trial.against(script, len(table))

    def script_in(self, trial: Trial) -> np.ndarray | None:
        """The table, if the trial's opponent replays one."""
        if trial.opponent.label != SCRIPT or not isinstance(data := trial.opponent.parameters["data"], dict):
            return None
        return np.hstack([rows.reshape(len(rows), -1) for rows in data.values()])

    def table_of(self, trial: Trial) -> np.ndarray | None:
        """What the trial's opponent plays, or None if its moves do not fit this table."""
        if (table := self.script_in(trial)) is not None:
            return table
        layout, table = recorded_moves(trial) or (None, None)
        return table if layout and layout.width == self.layout(trial).width else None

    def look_ahead(self, trial: Trial, work: float) -> Iterator[tuple[np.ndarray, bool]]:
        """Tables found on copies of the player, each with whether no table of extreme moves gives more regret."""
        return iter(())

    def narrower(self, table: np.ndarray) -> Iterator[np.ndarray]:
        """Tables for smaller values of `size_key`."""
        return iter(())

    def plainer(self, trial: Trial, fixed: Settings) -> Trial | None:
        """A trial in this form of the game that shows the player what a trial in a more intricate form does."""
        return None

    def describe(self, trial: Trial) -> list[str]:
        """In words, what an adaptive opponent does, if a plan of this table made it."""
        return []


SCRIPT = "a table"


def script_of(layout: Layout, table: np.ndarray) -> Entrant:
    return Entrant("opponent", SCRIPT, _replayer(), {"data": layout.split(np.array(table, float))})


@functools.cache
def _replayer() -> Any:
    return registry.opponents[MoveTable.reader]


@functools.lru_cache(maxsize=16)
def _layout(trial: Trial) -> Layout:
    return Layout.of(trial.trials.move_spaces(trial.pairing.game, "opponent"))


@attrs.frozen(kw_only=True)
class RecordedTable(MoveTable):
    """The moves that some opponent made. They have no known spaces, so rows can be cut but not edited."""

    recorded: Layout

    def layout(self, trial: Trial) -> Layout:
        return self.recorded

    def scripted(self, trial: Trial, table: np.ndarray) -> Trial:
        return trial.but(opponent=script_of(self.recorded, table), rounds=len(table), compiles_rival=True)


def recorded_moves(trial: Trial) -> tuple[Layout, np.ndarray] | None:
    """Play a trial, to its end or its error, and note the opponent's moves. None unless each keeps one shape."""
    recorder = MoveRecorder(trial := trial.but(role="opponent", compiles_rival=True))
    with contextlib.suppress(MatchError):
        trial.play(recorder)
    moves = recorder.moves
    if not (moves and recorder.are_numbers) or any(
        len({move.shape for move in made}) > 1 for made in moves.values()
    ):
        return None
    layout = Layout(tuple(Move(name, made[0].shape) for name, made in moves.items()))
    # After an error the last rounds are missing. The horizon may matter, so the moves made are repeated.
    rounds = max(trial.rounds, *map(len, moves.values()))
    return layout, np.hstack([np.resize(made, (rounds, made[0].size)) for made in moves.values()])


def halving_blocks(count: int) -> Iterator[slice]:
    """Runs of rows or columns to cut: halves first, then quarters, and so on down to single ones."""
    length = count // 2
    while length:
        yield from (slice(max(0, end - length), end) for end in range(count, 0, -length))
        length = 2 if length == 3 else length // 2
