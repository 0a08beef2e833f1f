"""The tables of the report, other than the standings."""

import itertools
import re
from collections import defaultdict
from typing import Any

import attrs

from arena.analysis.comparisons import Comparison
from arena.analysis.study import Cell, Setting, Study
from arena.analysis.tables import Table
from arena.analysis.text import Share, as_heading, counted, in_words, told_apart
from arena.analysis.theorems import Finding, mean_bound, most_used, tally
from arena.engine.result import Result

_REGRETS = ("realised_regret", "regret", "pseudo_regret")
_REASONS = {"comparator_error": "regret", "value_error": "value"}  # the metric that says why a figure is null
_MEANINGS = {
    "Expected regret": "Expected regret is the mean over the player's draws. It is negative if the player did better.",
    "Realised regret": "Realised regret counts the losses that were drawn.",
    "Pseudo-regret": "Pseudo-regret uses the mean losses that the opponent declares.",
    "Bound": "The bound is that of the last round, and the share used is the largest of any round.",
}
NO_CULPRIT = "neither side"


def share(fraction: float | None) -> Share | None:
    return None if fraction is None else Share(fraction)


def headline_metrics(study: Study) -> list[str]:
    """The metrics that say how well a player did, the most telling first."""
    tests = [name for name in study.metrics if name.startswith("test_") and name != "test_loss"]
    modules = [pair for pair in study.game_modules if hasattr(pair[1], "headline")]
    chosen = [name for matches, module in modules for name in module.headline(matches)]
    means = [] if modules else [name for name in study.metrics if name.startswith("mean_")]
    tests = [name for name in tests if name not in chosen]  # these lead, unless the game places them
    return [name for name in dict.fromkeys(tests + chosen + means) if name in study.metrics]


def unknowns_table(study: Study) -> Table:
    groups: dict[tuple[str, str], list[tuple[Cell, Result]]] = defaultdict(list)
    for cell in study.cells:
        for result, metric in itertools.product(cell.finished, _REASONS):
            if isinstance(result.metrics.get(metric), str):
                groups[metric, cell.setting.label].append((cell, result))
    rows = [
        [
            _REASONS[metric],
            len(group),
            f"{cell.player} against {setting}",
            str(result.seed),
            result.metrics[metric],
        ]
        for (metric, setting), group in groups.items()
        for cell, result in group[:1]
    ]
    caption = "A solver could not prove its answer, so the figure is null. The first such match is named."
    return Table(
        "unknowns", "Unknown figures", caption, ["Figure", "Matches", "First in", "Seed", "Reason"], rows
    )


def violations_table(findings: list[Finding]) -> Table:
    rows = [
        [
            found.owner,
            found.verdict.name,
            found.cell.player,
            found.cell.setting.label,
            f"over {counted(len(found.cell.finished), 'seed')}, {found.verdict.place()}"
            if found.seed is None
            else f"seed {found.seed}, {found.verdict.place()}",
            *told_apart(found.value, found.bound),
            found.verdict.source,
        ]
        for found in findings
        if found.status == "violated"
    ]
    headings = ["Declared by", "Guarantee", "Player", "Opponent", "Where", "Value", "Bound", "Source"]
    caption = "Either the plugin or the statement of its theorem is wrong."
    return Table("violations", "Violated theorems", caption, headings, rows)


def failures_table(study: Study) -> Table:
    groups: dict[tuple[Any, ...], list[tuple[Cell, Result]]] = defaultdict(list)
    for cell in study.cells:
        for result in cell.failed:
            groups[result.failed_role, result.failed_by].append((cell, result))
    rows = []
    for (role, culprit), group in groups.items():
        cell, result = group[0]
        rival = {
            "player": cell.setting.label,
            "opponent": Setting(cell.player, cell.setting.swept).label,
        }.get(role, f"{cell.player} against {cell.setting.label}")
        # An error starts by naming the plugin, which here has a column of its own.
        named = f"^({re.escape(f'{role} {culprit!r}')}|{re.escape(str(culprit))})[,:] "
        error = re.sub(named, "", result.error or "")
        rows.append([culprit or NO_CULPRIT, len(group), rival, str(result.seed), error])
    headings = ["At fault", "Matches", "Against", "Seed", "Error"]
    caption = "A line for each plugin at fault, with the first of its failed matches."
    if (None, None) in groups:
        caption += " An error in the game's own code, or in arena, is a forfeit for neither side."
    return Table("failures", "Failed matches", caption, headings, rows)


def theorems_table(findings: list[Finding]) -> Table:
    groups: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for found in findings:
        groups[found.verdict.role, found.owner, found.verdict.name].append(found)
    rows = []
    for (_, owner, name), group in groups.items():
        verdict = group[0].verdict
        holds = {"always": "always", "expectation": "in expectation"}.get(
            verdict.holds, f"with probability {1 - (verdict.delta or 0):g}"
        )
        reason = next((found.verdict.reason for found in group if found.verdict.reason), None)
        claim = [
            verdict.statement,
            verdict.source and f"({verdict.source})",
            reason and f"— assumes: {reason}",
        ]
        rows.append(
            [owner, name, holds, tally(group), share(most_used(group)), " ".join(filter(None, claim))]
        )
    caption = (
        "Outcomes count pairings. A theorem that holds always is checked in every match, and the share of its "
        "bound used is the largest in any round checked. The others are judged over the seeds, at the horizon."
    )
    headings = ["Declared by", "Guarantee", "Holds", "Outcome", "Bound used", "Claim"]
    return Table("theorems", "Theorems", caption, headings, rows).without_empty_columns()


def _cell_table(study: Study, name: str, title: str, caption: str, columns: dict[str, Any]) -> Table:
    rows = [
        [setting.label, cell.player, len(cell.finished), *(column(cell) for column in columns.values())]
        for setting, cells in study.settings.items()
        for cell in cells
        if cell.finished
    ]
    return Table(
        name, title, caption, ["Opponent", "Player", "Seeds", *columns], rows
    ).without_empty_columns()


def regrets_table(study: Study, findings: list[Finding]) -> Table:
    bounds = {f.cell: f for f in findings if (f.verdict.role, f.verdict.name) == ("player", "regret")}
    names = {"expected_loss": "Expected loss", "best_loss": "Comparator's loss"}
    names |= dict(zip(_REGRETS, ("Realised regret", "Expected regret", "Pseudo-regret"), strict=True))
    columns: dict[str, Any] = {
        title: lambda cell, name=name: cell.mean(name) for name, title in names.items()
    }
    columns["Bound"] = mean_bound
    columns["Bound used"] = lambda cell: share(bounds[cell].used) if cell in bounds else None
    table = _cell_table(study, "regrets", "Loss and regret in each pairing", "", columns)
    caption = " ".join(text for heading, text in _MEANINGS.items() if heading in table.headings)
    return attrs.evolve(table, caption=caption or "Means over seeds.")


def metrics_table(study: Study) -> Table | None:
    first, left_out = headline_metrics(study), set(_REGRETS).union(*study.declared("LEFT_OUT"))
    names = first + [name for name in study.metrics if name not in left_out and name not in first]
    columns = {as_heading(name): lambda cell, name=name: cell.mean(name) for name in names}
    return (
        _cell_table(study, "metrics", "The game's own metrics", "Means over seeds.", columns)
        if names
        else None
    )


def comparisons_table(study: Study, comparisons: list[Comparison]) -> Table:
    rows = [
        [test.setting.label, test.first, test.second, test.seeds, test.difference, test.p_value, test.winner]
        for test in comparisons
    ]
    caption = (
        f"The first player's mean {in_words(study.score)} less the second's, with a paired t-test over the seeds. "
        f"p-values have Holm's adjustment for {counted(len(rows), 'test')}."
    )
    headings = ["Opponent", "First", "Second", "Seeds", "Difference", "Adjusted p", "Better"]
    return Table("comparisons", "Paired comparisons", caption, headings, rows)
