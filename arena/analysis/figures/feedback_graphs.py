"""Regret against the independence number, for runs that sweep the feedback graph."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from arena.analysis.charts import against_sweep, line_charts
from arena.analysis.drawing import Chart
from arena.analysis.study import Study
from arena.analysis.sweeps import Sweep, growth_along
from arena.analysis.tables import Table

ORDER = 15


def figures(study: Study) -> Iterator[Chart | Table]:
    found: Any = defaultdict(lambda: defaultdict(dict))
    for cell in study.cells:
        if alpha := cell.mean("independence_number"):
            found[cell.setting.without("graph")][cell.player].setdefault(alpha.value, cell)
    lines = {
        setting: {player: dict(sorted(line.items())) for player, line in players.items() if len(line) > 1}
        for setting, players in found.items()
    }
    if not any(lines.values()):
        return
    sweep = Sweep("game", "independence_number", lines)
    yield from line_charts(
        study,
        "regret-by-independence-number",
        "Regret against the independence number of the feedback graph",
        "Each point is the mean over the seeds at the last round. Of graphs with one number, the first is drawn.",
        against_sweep(sweep, "regret"),
        ("independence number α", "regret"),
        ("log", "log"),
    )
    yield Table(
        "growth-by-independence-number",
        "Growth of regret in the independence number",
        "The slope of log(mean regret) on log α, with a 95% interval.",
        ["Opponent", "Player", "Exponent"],
        [[fit.setting.label, fit.player, fit.exponent] for fit in growth_along(sweep, "regret")],
    )
