"""Figures of a run, its folder, a match or a list of matches. Each draws on `ax`, or new axes, and returns them."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from arena.analysis import charts, drawing
from arena.analysis.lettering import add_fallback_fonts
from arena.analysis.measures import vectors
from arena.analysis.study import Study
from arena.analysis.sweeps import Range, growth_along, sweep_over
from arena.analysis.text import in_words, mathematics
from arena.errors import InputError

__all__ = ["regret", "scaling", "weights"]

_MOST_POINTS = 400
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
Labels = str | Sequence[str] | None


def regret(
    source: Any,
    *,
    player: Labels = None,
    opponent: Labels = None,
    bound: bool = True,
    ax: Axes | None = None,
    column: str = "regret",
    math: bool = False,
) -> Axes:
    """Regret against round: the mean over seeds, its 95% band, and the declared bound.

    `column` may name another column of the log, such as "pseudo_regret". With `math`, labels may hold formulas.
    """
    study = Study.of(source)
    study.check_column(column)
    panels = charts.against_round(study.only(player, opponent), column)
    with mathematics(math):
        return _draw(study, panels, ax, ("round", in_words(column)), ("linear", "auto"), bound)


def scaling(
    source: Any,
    over: str = "rounds",
    metric: str = "regret",
    *,
    player: Labels = None,
    opponent: Labels = None,
    ax: Axes | None = None,
    fit: Range | None = None,
    bound: bool = True,
    math: bool = False,
) -> Axes:
    """A metric against a swept key, on logarithmic axes, with fitted lines and their exponents.

    `fit` is the least and the greatest value of the key to fit over; either may be None.
    """
    study = Study.of(source)
    study.check_metric(metric)
    sweep = sweep_over(study.only(player, opponent), over)
    panels = charts.with_fits(charts.against_sweep(sweep, metric), growth_along(sweep, metric, fit))
    with mathematics(math):
        return _draw(study, panels, ax, (sweep.key, in_words(metric)), ("log", "log"), bound)


def weights(
    source: Any,
    *,
    player: Labels = None,
    opponent: Labels = None,
    seed: int | None = None,
    ax: Axes | None = None,
    math: bool = False,
) -> Axes:
    """The player's distribution over time, stacked, in one match played with `log="full"`.

    `seed` defaults to the first, and of a sweep over `rounds` it draws the longest. A long match is averaged
    over 400 stretches of rounds.
    """
    study = Study.of(source).only(player, opponent)
    pairings = {(cell.player, cell.setting.without("rounds")) for cell in study.cells}
    if len(pairings) > 1:
        raise InputError(f"{len(pairings)} pairings fit; choose one with `player` and `opponent`")
    fitting = (result for result in study.finished if seed in (None, result.seed))
    result = max(fitting, key=lambda result: result.rounds, default=None)
    if result is None:
        raise InputError("no match finished" + ("" if seed is None else f" with the seed {seed}"))
    if (strategies := vectors(study.run.log(result), "strategy")) is None:
        raise InputError(
            'weights need a player that gives a distribution, and a match played with log = "full"'
        )
    edges = np.unique(np.linspace(0, len(strategies), _MOST_POINTS + 1).astype(int))
    shares = np.add.reduceat(strategies, edges[:-1]) / np.diff(edges)[:, None]
    heaviest = np.sort(np.argsort(-shares.mean(axis=0), kind="stable")[: len(drawing.COLOURS)])
    layers = [
        (shares[:, i], colour, f"action {i}") for i, colour in zip(heaviest, drawing.COLOURS, strict=False)
    ]
    if others := shares.shape[1] - len(heaviest):
        layers.append((np.delete(shares, heaviest, axis=1).sum(axis=1), drawing.GREY, f"{others} more"))
    ax = _axes(ax)
    heights = [np.append(height, height[-1]) for height, _, _ in layers]
    ax.stackplot(edges + 0.5, *heights, colors=[colour for _, colour, _ in layers], step="post", lw=0)
    ax.set(xlabel="round", ylabel="probability", xlim=(0.5, edges[-1] + 0.5), ylim=(0, 1))
    with mathematics(math):
        ax.set_title(drawing.plain(f"{result.player} against {result.opponent}"), fontsize="medium")
    entries = [(Patch(color=colour), label) for _, colour, label in reversed(layers)]
    drawing.add_legend(ax, entries, fontsize="small", **_BESIDE)
    add_fallback_fonts(ax)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(8, 4.5), layout="constrained")[1]


def _legend(ax: Axes, entries: list[tuple[Any, str]]) -> None:
    """Inside the axes if it hides little of them; otherwise beside wide axes, or under narrow ones."""
    drawing.add_legend(ax, entries, fontsize="small")
    add_fallback_fonts(ax)  # before the legend is measured
    legend = ax.get_legend()
    assert legend
    width, height = np.divide(legend.get_window_extent().size, ax.bbox.size)
    if width * height > 0.2 or max(width, height) > 0.75:
        under_label = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
        under = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "bbox_transform": under_label,
            "frameon": False,
        }
        drawing.add_legend(ax, entries, fontsize="small", **(_BESIDE if width < 0.6 else under))
        add_fallback_fonts(ax)


def _draw(
    study: Study,
    panels: charts.Panels,
    ax: Axes | None,
    axes: tuple[str, str],
    scales: tuple[str, str],
    bound: bool,
) -> Axes:
    lines = [
        line if len(panels) == 1 else attrs.evolve(line, label=f"{line.label} against {title}")
        for title, group in panels.items()
        for line in group
    ]
    if not bound:
        lines = [attrs.evolve(line, bound=None) for line in lines]
    if not lines:
        raise InputError(f"no finished match here has a value for {axes[1]}")
    ax = _axes(ax)
    ax.set(xlabel=drawing.plain(axes[0]), ylabel=drawing.plain(axes[1]))
    if len(panels) == 1:
        ax.set_title(drawing.plain(f"against {next(iter(panels))}"), fontsize="medium")
    colours = charts.player_colours(study, lines)  # by the whole source, so that panels agree
    drawing.draw(ax, lines, colours, scales)
    _legend(ax, drawing.legend_entries(lines, colours))
    return ax
