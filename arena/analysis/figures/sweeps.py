"""The score and the chief metrics against each swept number; for T and N, the exponents of their growth."""

from collections import ChainMap
from collections.abc import Iterator

from arena.analysis.charts import against_sweep, line_charts, with_fits
from arena.analysis.drawing import Chart
from arena.analysis.study import Study
from arena.analysis.summaries import headline_metrics
from arena.analysis.sweeps import Growth, find_sweeps, growth_along
from arena.analysis.tables import Table
from arena.analysis.text import as_heading, in_words, number

ORDER = 20
USES_EVERY_PLAYER = True
_MOST_METRICS = 2


def figures(study: Study) -> Iterator[Chart | Table]:
    sizes = ChainMap({"rounds": "T"}, *study.declared("SIZES"))
    for sweep in find_sweeps(study):
        fit = study.fit_ranges.get(f"{sweep.owner}.{sweep.key}")
        is_size = sweep.key in sizes or fit is not None
        key = "the horizon" if sweep.key == "rounds" else f"the {sweep.owner}'s {sweep.key}"
        caption = "Each point is the mean over the seeds of separate matches, at their last round."
        if is_size:
            caption += " A dotted line is a power law, fitted to the points that it spans."
        for metric in [study.score, *headline_metrics(study)[:_MOST_METRICS]]:
            name = f"{metric}-by-{sweep.owner}-{sweep.key}"
            panels = against_sweep(sweep, metric)
            growths = growth_along(sweep, metric, fit) if is_size else []
            yield from line_charts(
                study,
                name,
                f"{as_heading(metric)} against {key}",
                caption,
                with_fits(panels, growths) if is_size else panels,
                (sweep.key, in_words(metric)),
                ("log", "log") if is_size else ("auto", "auto"),
            )
            if is_size:
                yield _exponents(growths, sizes.get(sweep.key, sweep.key), metric, f"growth-of-{name}")


def _exponents(growths: list[Growth], size: str, metric: str, name: str) -> Table:
    rows = [
        [
            fit.setting.label,
            fit.player,
            ", ".join(number(x).replace(",", "") for x in fit.sizes),
            fit.exponent,
            fit.factor,
            {True: "no bend found", False: "not straight", None: None}[fit.is_straight],
        ]
        for fit in growths
    ]
    caption = (
        f"The slope of log(mean {in_words(metric)}) on log {size}, with a 95% interval. "
        "There is none where a mean is zero or negative. Where the curve is not straight, no one exponent "
        "describes it: arena report --fit chooses the range to fit over."
    )
    return Table(
        name,
        f"Growth of {in_words(metric)} in {size}",
        caption,
        ["Opponent", "Player", size, "Exponent", "Factor", "On log axes"],
        rows,
    )
