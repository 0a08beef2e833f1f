"""The summary and the files of self-play."""

import io
import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from arena.analysis.files import OwnFiles
from arena.analysis.tables import Table
from arena.analysis.text import as_heading, shortened, shown, visible
from arena.engine.selfplay import Seat, SelfPlay

if TYPE_CHECKING:
    from rich.console import Console

_MOST_SHOWN_ACTIONS = 6


def print_selfplay(play: SelfPlay, console: "Console") -> None:
    holds_payoffs = "payoff_value" in play.metrics
    rows = [
        [
            number,
            seat.player,
            0.0 - seat.average_loss if holds_payoffs else seat.average_loss,
            seat.regret,
            ", ".join(f"{n} {status}" for status, n in Counter(v.status for v in seat.guarantees).items()),
            _mix(seat),
        ]
        for number, seat in enumerate(play.seats, 1)
    ]
    average = "Average payoff" if holds_payoffs else "Average loss"
    headings = ["Seat", "Player", average, "Regret", "Theorems", "Average strategy"]
    console.print(Table("seats", "", "", headings, rows).without_empty_columns().to_rich())
    console.line()
    for name, value in play.metrics.items():
        if value is not None and not (holds_payoffs and name == "value"):
            console.print(f"{as_heading(name)}: {value:.4g}")
    for number, seat in enumerate(play.seats, 1):
        for verdict in (verdict for verdict in seat.guarantees if verdict.status == "violated"):
            where = f"`{verdict.name}` of {seat.player} in seat {number}, round {verdict.round}"
            console.print(
                visible(f"Violated: {where}: value {shown(verdict.value)}, bound {shown(verdict.bound)}"),
                style="red",
            )


def _mix(seat: Seat) -> str:
    """The likeliest actions, in their own order."""
    chosen = sorted((-seat.strategy).argsort(kind="stable")[:_MOST_SHOWN_ACTIONS])
    shares = [f"{shortened(seat.actions[i], 20)}={seat.strategy[i]:.3f}" for i in chosen]
    return ", ".join(shares + ["..."] * (len(chosen) < len(seat.actions)))


def write_selfplay(play: SelfPlay, folder: Path, plots: bool = True) -> list[Path]:
    """Write the summary, the log and the plots. Plots of an earlier play are removed."""
    import pyarrow.parquet as pq

    pq.write_table(play.log, log := io.BytesIO())
    contents = {
        "selfplay.json": json.dumps(play.to_json(), indent=2).encode(),
        "selfplay.parquet": log.getvalue(),
    }
    if plots:
        from arena.analysis.selfplay_plots import charts_of  # imports Matplotlib

        contents |= {f"{chart.name}.png": chart.to_bytes("png") for chart in charts_of(play)}
    files = OwnFiles(folder)
    for stale in {"gaps.png", "simplex.png"} - contents.keys():
        files.remove(stale)
    return [files.write(name, data) for name, data in contents.items()]
