"""What the report adds for `prediction`: mistakes against their bound, and error against labels queried."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from arena.analysis.charts import against_metric, line_charts
from arena.analysis.drawing import Chart, Series
from arena.analysis.study import Cell, Study
from arena.analysis.tables import Table
from arena.analysis.text import as_heading, in_words
from arena.games.actions.figures import stronger_comparators

ORDER = 10
SIZES = {"actions": "N", "experts": "N"}
LEFT_OUT = ("prediction", "outcome", "queried", "delay", "best_expert", "best_action")
WORDS = {"best-expert": "best expert", "best-mix": "best mix", "best-linear": "best linear predictor"}


def headline(study: Study) -> list[str]:
    errors = "error_rate" if "error_rate" in study.metrics else "mistakes"
    if _skips_labels(study):
        # A sampler's error means little without the number of labels that it cost.
        return ["queries", errors, "test_accuracy", "test_rmse", "rmse", "f1", "test_f1"]
    return [errors, "rmse", "f1"]


def _skips_labels(study: Study) -> bool:
    return any(result.metrics.get("query_rate", 1) < 1 for result in study.finished)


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
    if _skips_labels(study):
        yield from _label_charts(study)
    if {"risk_bound", "test_loss"} <= set(study.metrics):
        yield _risks([cell for group in cells.values() for cell in group])
    yield from stronger_comparators(study)


def _label_charts(study: Study) -> Iterator[Chart]:
    joined = "A line joins the entrants and horizons of one plugin."
    if "test_accuracy" in study.metrics:
        needs = {
            label: [
                Series(line.label, 1 / line.y[erred], line.x[erred])
                for line in lines
                if (erred := line.y > 0).any()
            ]
            for label, lines in _against_queries(study, "test_loss").items()
        }
        caption = f"{joined} ε is the mean test error, so labels that grow as log(1/ε) make a straight line."
        axes = ("1/ε", "labels queried")
        yield from line_charts(
            study, "labels-needed", "Labels against 1/ε", caption, needs, axes, ("log", "linear")
        )
    metric = next((name for name in ("f1", "error_rate", "test_rmse") if name in study.metrics), "loss")
    title = f"{as_heading(metric)} against labels queried"
    caption = joined if metric == "test_rmse" else f"{joined} Every round counts, queried or not."
    curves, axes = _against_queries(study, metric), ("labels queried", in_words(metric))
    yield from line_charts(study, "labels", title, caption, curves, axes, ("log", "linear"))


def _against_queries(study: Study, metric: str) -> dict[str, list[Series]]:
    """A longer match also queries more labels, so a sweep over `rounds` stays in one panel."""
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
    return bool(game.get("features") and game["loss"] == "zero-one")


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
