"""`arena verify`: replay a run."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import output
from arena.cli.progress import rounds_bar
from arena.cli.run import Json, Workers

_MOST_SHOWN = 20


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")],
    workers: Workers = 1,
    as_json: Json = False,
) -> None:
    """Replay a run's stored matches and report any difference."""
    import attrs

    from arena.tournament.verify import verify

    with rounds_bar() as progress:
        found = verify(folder, workers, progress)
    if as_json:
        output.print_json(attrs.asdict(found))
    else:
        for item in found.differences[:_MOST_SHOWN]:
            match = (
                "{player} against {opponent}, seed {seed}, {rounds} rounds"
                if "seed" in item
                else "the folder"
            )
            line = (match + (", {game}" if item.get("game") else "") + ": {difference}").format_map(item)
            print(output.printable(line), file=output.answer())
        skipped = f"; {found.skipped} failed or unplayed, and not replayed" if found.skipped else ""
        differences = len(found.differences) or "none"
        print(
            f"Matches replayed: {found.verified}{skipped}. Differences: {differences}.", file=output.answer()
        )
    raise typer.Exit(1 if found.differences else 0)
