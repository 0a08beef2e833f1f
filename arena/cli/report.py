"""`arena report`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import output


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")],
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write PDF and PNG figures, and CSV and LaTeX tables, here."),
    ] = None,
) -> None:
    """Write DIR/report.html from the stored results."""
    from arena.analysis.report import write_report

    print(output.printable(str(write_report(folder, export))), file=output.answer())
    if export is not None:
        output.say(f"Figures and tables are in {export}")
