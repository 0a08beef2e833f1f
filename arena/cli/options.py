"""The options that several commands share, and the reading of KEY=VALUE."""

import contextlib
import datetime
import re
from typing import Annotated, Any

import typer

from arena.errors import InputError


def keys_option(*names: str, help: str) -> Any:
    return typer.Option(*names, metavar="KEY=VALUE", help=f"{help} May be repeated.")


Workers = Annotated[int, typer.Option(metavar="N", help="Play in this many processes.")]
NoCompile = Annotated[
    bool, typer.Option("--no-compile", help="Run plugins as plain Python, for print and pdb.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Parameters = Annotated[list[str] | None, keys_option("--parameter", "-p", help="A parameter of the plugin.")]
GameKeys = Annotated[list[str] | None, keys_option("--game", "-g", help="A key of the game.")]
Budget = Annotated[
    float, typer.Option(metavar="SECONDS", help="The work to do, in seconds of an ordinary core.")
]
Seed = Annotated[int, typer.Option(metavar="S", help="Another seed gives another search.")]


def table_of(assignments: list[str], option: str) -> dict[str, Any]:
    """Keys may be dotted, as in a scenario.

    >>> table_of(["eta=.5", "path=a b.csv", "sweep.k=[1, 2]", "gradient=True"], "--player")
    {'eta': 0.5, 'path': 'a b.csv', 'sweep': {'k': [1, 2]}, 'gradient': True}
    """
    whole: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = map(str.strip, assignment.partition("="))
        if not (key and equals):
            raise InputError(f"{option} takes KEY=VALUE, not {assignment!r}")
        *parents, name = key.split(".")
        table: Any = whole
        for parent in parents:
            table = table.setdefault(parent, {}) if isinstance(table, dict) else None
        if not isinstance(table, dict) or name in table:
            raise InputError(f"{option}: `{key}` is given twice")
        table[name] = _value(text)
    return whole


def _value(text: str) -> Any:
    """A TOML value, or else the text itself."""
    import tomllib

    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
        value = tomllib.loads("value = " + re.sub(r"(^|[\[,]\s*)(-?)\.(?=\d)", r"\1\g<2>0.", text))["value"]
        if not isinstance(value, datetime.date | datetime.time):
            return value
    return text
