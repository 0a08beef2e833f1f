"""A run's results as one table."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from arena.engine.result import Result
from arena.tournament.parts import MATCH_COLUMNS

_TEXT, _NUMBER = pa.string(), pa.float64()
_MATCH = {name: pa.type_for_alias(kind) for name, kind in MATCH_COLUMNS.items() if name != "game"}
_OUTCOME = {
    "status": _TEXT,
    "reused": pa.bool_(),
    **dict.fromkeys(("loss", "expected_loss", "best_loss", "regret", "seconds"), _NUMBER),
    **dict.fromkeys(("error", "failed_by", "failed_role"), _TEXT),
}


def match_table(results: Sequence[Result], games: list[str], entrants: Mapping[str, Any]) -> pa.Table:
    """A row a match. Its first five columns are those that tell matches apart in the log."""

    def fields(kinds: Mapping[str, Any]) -> dict[str, pa.Array]:
        return {
            name: pa.array([getattr(result, name) for result in results], kind)
            for name, kind in kinds.items()
        }

    columns = fields(_MATCH) | {"game": pa.array(games, _TEXT)} | fields(_OUTCOME)
    columns["bound"] = pa.array(list(map(_regret_bound, results)), _NUMBER)
    columns["violated"] = pa.array(
        [result.status == "ok" and not result.is_sound for result in results], pa.bool_()
    )
    for role in ("player", "opponent"):
        own = [entrants[role][getattr(result, role)] for result in results]
        columns[f"{role}_plugin"] = pa.array([entrant["plugin"] for entrant in own], _TEXT)
        columns |= _spread(role, [entrant["parameters"] for entrant in own])
    columns |= _spread("game", [result.game for result in results])
    columns.pop("game_rounds", None)
    return pa.table(columns | _spread("metric", [result.metrics for result in results]))


def _regret_bound(result: Result) -> float | None:
    own = (verdict for verdict in result.guarantees if (verdict.role, verdict.name) == ("player", "regret"))
    return next((verdict.bound for verdict in own), None)


def _spread(prefix: str, tables: list[Mapping[str, Any]]) -> dict[str, pa.Array]:
    names = dict.fromkeys(name for table in tables for name in table)
    return {f"{prefix}_{name}": _column([table.get(name) for table in tables]) for name in names}


def _column(values: list[Any]) -> pa.Array:
    """Values of mixed types, such as a number for one entrant and a word for another, become text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if len(kinds) <= 1 or kinds == {int, float}:
            return pa.array(values, None if kinds else _NUMBER)
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(
        [value if isinstance(value, str | None) else json.dumps(value) for value in values], _TEXT
    )
