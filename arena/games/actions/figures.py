"""What the report adds for `actions`: regret against the feedback graph, and against stronger comparators."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from arena.analysis.charts import against_round, against_sweep, line_charts, with_fits
from arena.analysis.drawing import Chart
from arena.analysis.measures import regret_measures
from arena.analysis.statistics import mean_of
from arena.analysis.study import Study
from arena.analysis.sweeps import Sweep, growth_along
from arena.analysis.tables import Table
from arena.engine.result import Result

ORDER = 1
SIZES = {"actions": "N", "delay": "d"}
LEFT_OUT = ("action", "best_action", "delay", "pseudo_regret")
WORDS = {
    "best-action": "best action",
    "best-swap": "best swap of actions",
    "best-sequence": "best sequence of actions",
    "best-policy": "best policy",
    "best-each-round": "best action of each round",
}
MOST_ACTIONS = 1000
MOST_LOSSES_A_MATCH = 2_000_000  # rounds x actions; this keeps the report's memory flat in T
MOST_LOSSES = 50_000_000
_LEAST_COST = 50_000  # opening a match's log takes about as long as measuring this many losses
_HEADINGS = {
    "regret": "Regret",
    "swap_regret": "Swap",
    "1_switch_regret": "1 switch",
    "10_switch_regret": "10 switches",
    "interval_regret": "Worst interval",
}


def headline(study: Study) -> list[str]:
    return ["switches"]


def figures(study: Study) -> Iterator[Chart | Table]:
    if "pseudo_regret" in study.metrics:
        caption = (
            "Pseudo-regret is the regret in the mean losses that the opponent declares, so it leaves out their noise. "
            "Lines are means over seeds, with a 95% band."
        )
        panels, axes = against_round(study, "pseudo_regret"), ("round", "pseudo-regret")
        title = "Pseudo-regret against round"
        yield from line_charts(study, "pseudo-regret", title, caption, panels, axes, ("linear", "cut"))
    yield from by_independence_number(study)
    yield from stronger_comparators(study)


def by_independence_number(study: Study) -> Iterator[Chart | Table]:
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
    growths = growth_along(sweep, "regret")
    yield from line_charts(
        study,
        "regret-by-independence-number",
        "Regret against the independence number of the feedback graph",
        "Each point is the mean over the seeds at the last round. Of graphs with one number, the first is drawn.",
        with_fits(against_sweep(sweep, "regret"), growths),
        ("independence number α", "regret"),
        ("log", "log"),
    )
    yield Table(
        "growth-by-independence-number",
        "Growth of regret in the independence number",
        "The slope of log(mean regret) on log α, with a 95% interval.",
        ["Opponent", "Player", "Exponent"],
        [[fit.setting.label, fit.player, fit.exponent] for fit in growths],
    )


def _size(result: Result) -> int:
    return result.rounds * result.game["actions"]


def stronger_comparators(study: Study) -> Iterator[Table]:
    """Swap, k-switch and worst-interval regret, for runs with a full log."""
    cells = [cell for group in study.settings.values() for cell in group if cell.finished]
    cells = [cell for cell in cells if cell.finished[0].game.get("actions")]
    if getattr(study.run, "scenario", {}).get("log") != "full" or not cells:
        return
    small = [
        cell
        for cell in cells
        if _size(first := cell.finished[0]) <= MOST_LOSSES_A_MATCH and first.game["actions"] <= MOST_ACTIONS
    ]
    seeds = MOST_LOSSES // max(1, sum(max(_LEAST_COST, _size(cell.finished[0])) for cell in small))
    rows = []
    for cell in small if seeds else []:
        measured = []
        for result in cell.finished[:seeds]:
            log = study.run.log(result)
            if "losses" in log.column_names and not log["losses"].null_count:
                measured.append({"regret": result.regret, **regret_measures(log)})
        if measured:
            columns = ([found[name] for found in measured] for name in _HEADINGS)
            means = (None if None in values else mean_of(values) for values in columns)  # type: ignore[arg-type]
            rows.append([cell.setting.label, cell.player, len(measured), *means])
    caption = (
        "Expected regret against the best rule that swaps each action for another, against the best sequence "
        "with so many switches, and in the worst run of consecutive rounds."
    )
    if len(small) < len(cells) or seeds < max(len(cell.finished) for cell in cells):
        caption += (
            f" The report measures matches of up to {MOST_LOSSES_A_MATCH:,} losses and {MOST_ACTIONS:,} actions, "
            "and as many seeds as it can in a few seconds. arena.analysis.regret_measures has no limit."
        )
    elif not rows:
        return
    headings = ["Opponent", "Player", "Seeds", *_HEADINGS.values()]
    yield Table(
        "comparators", "Regret against stronger comparators", caption, headings, rows
    ).without_empty_columns()
