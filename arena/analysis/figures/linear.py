"""Mistakes against their bound, and what labels bought, for games of `prediction` over features."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from arena.analysis.charts import against_metric, line_charts
from arena.analysis.drawing import Chart, Series
from arena.analysis.study import Cell, Study
from arena.analysis.tables import Table

ORDER = 25


def figures(study: Study) -> Iterator[Chart | Table]:
    cells = {
        setting.label: [cell for cell in group if cell.finished and _has_labels(cell)]
        for setting, group in study.settings.items()
    }
    panels = {label: [_mistakes(study, cell) for cell in group] for label, group in cells.items()}
    if any(line.bound is not None for lines in panels.values() for line in lines):
        caption = (
            "Means over the seeds. A dashed line is the player's mistake bound, for the best predictor that a solver "
            "found; it steps where the solver is asked again."
        )
        yield from line_charts(
            study, "mistakes", "Mistakes against the bound", caption, panels, ("round", "mistakes")
        )
    if any(result.metrics.get("query_rate", 1) < 1 for result in study.finished):
        metric, name = next(
            pair
            for pair in (
                ("test_loss", "test error"),
                ("f1", "F1"),
                ("error_rate", "error rate"),
                ("loss", "loss"),
            )
            if pair[0] in (*study.metrics, "loss")
        )
        title = f"{name[0].upper()}{name[1:]} against labels queried"
        caption = "A line joins the entrants and horizons of one plugin. Every round counts, queried or not."
        curves = _against_queries(study, metric)
        yield from line_charts(
            study, "labels", title, caption, curves, ("labels queried", name), ("log", "linear")
        )
    if {"risk_bound", "test_loss"} <= set(study.metrics):
        yield _risks([cell for group in cells.values() for cell in group])


def _against_queries(study: Study, metric: str) -> dict[str, list[Series]]:
    """A longer match is one more way to buy labels, so a sweep over `rounds` stays in one panel."""
    apart = against_metric(study, "queries", metric)
    points: dict[str, dict[str, list[tuple[float, ...]]]] = defaultdict(lambda: defaultdict(list))
    for setting in study.settings:
        for line in apart[setting.label]:
            points[setting.without("rounds").label][line.label] += zip(
                line.x, line.y, line.margin, strict=True
            )
    return {
        title: [Series(label, *np.array(sorted(rows)).T) for label, rows in lines.items()]
        for title, lines in points.items()
    }


def _has_labels(cell: Cell) -> bool:
    game = cell.finished[0].game
    return bool(game["kind"] == "prediction" and game.get("features") and game["loss"] == "zero-one")


def _mistakes(study: Study, cell: Cell) -> Series:
    curves = list(study.run.curves(cell.finished))
    mistakes, regret, bound = (
        np.mean([curve[name] for curve in curves], axis=0) for name in ("cumulative_loss", "regret", "bound")
    )
    # The log holds the bound on the regret, which is that on the mistakes less the comparator's.
    limit = bound + mistakes - regret
    return Series(
        cell.player,
        curves[0]["round"],
        mistakes,
        np.zeros(len(mistakes)),
        limit if np.isfinite(limit).any() else None,
    )


def _risks(cells: list[Cell]) -> Table:
    rows = [
        [cell.setting.label, cell.player, *map(cell.mean, ("error_rate", "risk_bound", "test_loss"))]
        for cell in cells
    ]
    caption = (
        "After one pass over i.i.d. items, with probability 0.95 the predictor of a random round has a risk within the "
        "bound. The test error is that of the last or the averaged predictor, of which the theorem says nothing."
    )
    headings = ["Opponent", "Player", "Online error", "Risk bound", "Test error"]
    return Table("risk", "Online-to-batch", caption, headings, rows)
