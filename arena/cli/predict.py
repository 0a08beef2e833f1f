"""`arena predict`: use a saved player on new data."""

from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli import output
from arena.writing import check_parent


def command(
    model: Annotated[Path, typer.Argument(help="A file that `arena play --save` or `match.save` wrote.")],
    data: Annotated[
        list[str], typer.Argument(help="A file like the one it was trained on; or a file a view.")
    ],
    out: Annotated[Path | None, typer.Option(help="Write to this new file, not to standard output.")] = None,
    player: Annotated[str | None, typer.Option(help="file.py:Class, if the player is not installed.")] = None,
    opponent: Annotated[str | None, typer.Option(help="Likewise, for the opponent.")] = None,
) -> None:
    """Apply a saved player to new data."""
    if out and out.exists():
        raise arena.InputError(f"{out} exists; choose another name")
    if out:
        check_parent(out)
    trained = arena.load(model, player=player, opponent=opponent)
    if len(data) > 1 and trained.game.kind == "structured":  # whose tasks would take a list for lines of text
        raise arena.InputError(f"{model} reads one file at a time, and {len(data)} were given")
    text = trained.render(data[0] if len(data) == 1 else data)
    if out:
        out.write_text(text, encoding="utf-8")
    else:
        stream = output.answer()
        stream.write(output.printable(text) if stream.isatty() else text)
