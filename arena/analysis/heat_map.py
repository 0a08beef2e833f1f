"""The player-by-opponent table in colour: cells of the page, and a figure for export."""

import math

import matplotlib as mpl
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from arena.analysis.drawing import Chart, plain
from arena.analysis.study import Study
from arena.analysis.tables import Table
from arena.analysis.text import MISSING, in_words, number

MOST_DRAWN = 60  # rows, and columns
_COLOURS = LinearSegmentedColormap.from_list("heat", ["#fdf7ee", "#fbd3a2", "#f09a62", "#b5381f"])


def grid_table(study: Study, players: list[str]) -> Table:
    means = {(cell.player, cell.setting): cell.mean(study.score) for cell in study.cells}
    rows = [[player, *(means.get((player, setting)) for setting in study.settings)] for player in players]
    title = f"Mean {in_words(study.score)} of each player against each opponent"
    caption = (
        "Each column has its own logarithmic colour scale, from its lowest (pale) to its highest (dark)."
    )
    return Table("heat-map", title, caption, ["Player", *(setting.label for setting in study.settings)], rows)


def shades(grid: Table) -> list[list[float | None]]:
    """Where each entry lies in its column, from 0 to 1, on a scale that one outlier cannot flatten."""
    columns = []
    for column in list(zip(*grid.rows, strict=True))[1:]:
        values = [entry.value for entry in column if entry]
        low = min(values, default=0)
        gaps = sorted(value - low for value in values if value - low > 1e-9 * max(1, abs(low))) or [math.inf]
        unit = gaps[(len(gaps) - 1) // 2]
        top = math.log1p(gaps[-1] / unit) if unit < math.inf else 1
        columns.append([math.log1p((entry.value - low) / unit) / top if entry else None for entry in column])
    return [list(row) for row in zip(*columns, strict=True)]


def colours_of(shade: float | None) -> tuple[str, str]:
    """A cell's background, and the ink that can be read on it."""
    if shade is None:
        return "#ffffff", "#666666"
    return mpl.colors.to_hex(_COLOURS(float(shade))), "#ffffff" if shade > 0.85 else "#1b1f24"


def heat_map(grid: Table) -> Chart:
    rows = [row[: MOST_DRAWN + 1] for row in grid.rows[:MOST_DRAWN]]
    depths = [row[:MOST_DRAWN] for row in shades(grid)[:MOST_DRAWN]]
    players, opponents = (
        [plain(row[0]) for row in rows],
        [plain(h) for h in grid.headings[1 : MOST_DRAWN + 1]],
    )
    longest = max(map(len, opponents))
    left, right = 0.3 + 0.075 * max(map(len, players)), 0.2 + 0.06 * longest
    width, height = 0.8 * len(opponents), 0.3 * len(players)
    size = max(6.5, left + width + right), 0.45 + height + 0.4 + 0.045 * longest
    figure = Figure(size)
    ax = figure.add_axes((left / size[0], 0.45 / size[1], width / size[0], height / size[1]))
    ax.pcolormesh(
        np.ma.masked_invalid(np.array(depths, float)), cmap=_COLOURS, vmin=0, vmax=1, ec="white", lw=0.5
    )
    ax.set_xticks(np.arange(len(opponents)) + 0.5, opponents, rotation=35, ha="left", rotation_mode="anchor")
    ax.set_yticks(np.arange(len(players)) + 0.5, players)
    ax.tick_params(labeltop=True, labelbottom=False)
    ax.invert_yaxis()
    ax.grid(False)
    ax.spines[:].set_visible(False)
    for i, row in enumerate(rows):
        for j, entry in enumerate(row[1:]):
            text = number(entry.value) if entry else MISSING
            ax.text(
                j + 0.5, i + 0.5, text, ha="center", va="center", size=8, color=colours_of(depths[i][j])[1]
            )
    figure.text(0.1 / size[0], 0.15 / size[1], f"{grid.title}. Each column has its own colour scale.", size=8)
    return Chart(grid.name, grid.title, grid.caption, figure)
