"""`arena.play`: one match from Python, with its log in memory."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from arena.engine.log import Level, Rows, schema, to_table
from arena.engine.match import play_match
from arena.engine.pairing import Entrant, Pairing, pair, settle_game
from arena.engine.result import Result
from arena.errors import InputError
from arena.games.base import Game
from arena.parameters import convert_all

if TYPE_CHECKING:
    import pyarrow as pa

DEFAULT_ROUNDS = 1000
MOST_SEED = 2**63 - 1


@attrs.frozen(slots=False, repr=False, eq=False)
class PlayedMatch:
    """The fields of `result` read as attributes too, except that `player` and `opponent` are the plugins."""

    result: Result
    player: Any
    opponent: Any
    game: Game
    _level: Level
    _rows: list[Rows]
    _pairing: Pairing

    def __getattr__(self, name: str) -> Any:
        if name not in attrs.fields_dict(Result):
            raise AttributeError(f"a match has no attribute {name!r}")
        return getattr(self.result, name)

    @functools.cached_property
    def log(self) -> "pa.Table":
        """The per-round log, as an Arrow table."""
        import pyarrow as pa

        game_class: Any = type(self.game)
        names = (schema(game_class, self._level), self.result.player, self.result.opponent, self.result.seed)
        return pa.concat_tables(to_table(rows, *names) for rows in self._rows)

    def save(self, path: str | Path) -> None:
        """Write the trained player to a file, which `arena.load` and `arena predict` read."""
        from arena.engine.model import save

        save(path, self._pairing, self.player, self.opponent)

    def _repr_html_(self) -> str:
        from arena.analysis.notebook import to_html

        return to_html(self)

    def __repr__(self) -> str:
        result = self.result
        regret = "unknown" if result.regret is None else f"{result.regret:.6g}"
        verdicts = "".join(f"; {verdict.name}: {verdict.status}" for verdict in result.guarantees)
        return (
            f"<{result.player} against {result.opponent}, {result.rounds} rounds: regret {regret}{verdicts}>"
        )


def play(
    player: Any,
    opponent: Any,
    game: Mapping[str, Any] | None = None,
    rounds: int | None = None,
    seed: int = 0,
    *,
    log: Level = "rounds",
    compile: bool = True,
) -> PlayedMatch:
    """Play one match. Each side is a name, "file.py:Class", a class or an instance, which is left unchanged.

    `game` has the keys of a scenario's `[game]` table. `rounds` defaults to the length of the opponent's
    file, or else 1000. Raises InputError before any play, and MatchError if a plugin fails.

    >>> match = play("hedge", "punish-leader", game={"actions": 2}, rounds=100)
    >>> round(match.regret, 2), match.guarantees[0].status, match.log.num_rows
    (2.93, 'held', 100)
    """
    options = convert_all(_options, {"seed": seed, "log": log}, Path(), "argument")
    check_seed(options["seed"])
    entrants = Entrant.of("player", player), Entrant.of("opponent", opponent)
    pairing = pair(*entrants, settle_game(entrants[1], game, rounds, default_rounds=DEFAULT_ROUNDS))
    rows: list[Rows] = []
    played = play_match(pairing, options["seed"], log=options["log"], compile=compile, sink=rows.append)
    return PlayedMatch(
        played.result, played.player, played.opponent, pairing.game, options["log"], rows, pairing
    )


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MOST_SEED:
        raise InputError(f"`seed` must be a whole number from 0 to 2^63 - 1, not {seed}")


def _options(seed: int, log: Level) -> None:
    """The arguments of `play` that are checked by their annotations."""
