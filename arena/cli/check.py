"""`arena check`: conformance and guarantee tests for one plugin."""

from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli import output
from arena.cli.options import Budget, GameKeys, Json, Parameters, Seed, table_of


def command(
    plugin: Annotated[str, typer.Argument(help="A player or an opponent: a name, or file.py:Class.")],
    parameters: Parameters = None,
    game: GameKeys = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="PLUGIN", help="Meet only this rival. May be repeated.")
    ] = None,
    budget: Budget = 15.0,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Save a counterexample here.")] = Path(
        "arena-failures"
    ),
    as_json: Json = False,
) -> None:
    """Test a plugin's conformance, and try to refute its guarantees."""
    report = arena.testing.check(
        plugin,
        table_of(parameters or [], "--parameter"),
        game=table_of(game or [], "--game"),
        against=against or (),
        budget=budget,
        seed=seed,
        save=out,
    )
    if as_json:
        output.print_json(report.to_json())
    else:
        print(output.printable(str(report)), file=output.answer())
    raise typer.Exit(0 if report.passed else 1)
