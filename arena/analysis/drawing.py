"""Lines with bands, on one pair of axes or on a page of panels.

Pages are laid out in inches by hand, and ticks are plain text: Matplotlib's layout engines, its
mathematical type and pyplot would together triple the time that a small report takes.
"""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from arena.analysis.text import number, shortened, visible

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#8c564b", "#17becf", "#222222"),
)
GREY, INK = "#b4b9c0", "#3c434c"
WIDTH = 10.0  # of a figure, in inches
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Noto Sans", "Arial Unicode MS", "Microsoft YaHei", "Nirmala UI")
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # left to itself, Matplotlib measures every tick to place a title
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser then draws the text, in whatever script it is
    "svg.hashsalt": "arena",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.usetex": False,
    "text.parse_math": True,  # `plain` relies on it
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@attrs.frozen(eq=False)
class Series:
    """A line with a band of ± `margin`, and a dashed `bound`. `note` follows its label in a legend."""

    label: str
    x: Any
    y: Any
    margin: Any = None
    bound: Any = None
    note: str = ""


@attrs.frozen
class Chart:
    """A figure of the report. `name` names the exported files."""

    name: str
    title: str
    caption: str
    figure: Figure

    def to_bytes(self, kind: str) -> bytes:
        """As "svg", "png" or "pdf"."""
        file = io.BytesIO()
        with house_style():
            self.figure.savefig(file, format=kind, dpi=150, metadata=_UNDATED.get(kind))
        return file.getvalue()


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]
    style: Any = {**_STYLE, "font.family": fonts}
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing|Matplotlib currently does not support")
        yield


def plain(text: str, most: int = 60) -> str:
    """A user's text, for Matplotlib to draw as it stands."""
    return shortened(visible(text), most).replace("$", r"\$")


def colours_for(labels: Sequence[str]) -> dict[str, str]:
    """Past a dozen, colours cannot be told apart; the rest are drawn in grey."""
    return dict(zip(labels, COLOURS, strict=False))


def draw(ax: Axes, lines: Sequence[Series], colours: Mapping[str, str], scales: tuple[str, str]) -> None:
    """A scale is "linear" or "log", or "auto" to be logarithmic only where the values are far apart."""
    bands = sum(line.label in colours and _has_band(line) for line in lines)
    alpha = min(0.18, 0.6 / max(1, bands))  # or a dozen alike would add up to a blot
    for line in lines:
        is_named = line.label in colours
        style: dict[str, Any] = {"color": colours.get(line.label, GREY), "zorder": 3 if is_named else 1}
        marker = "o" if len(line.x) <= 20 else None
        ax.plot(
            line.x,
            line.y,
            lw=1.6 if is_named else 0.7,
            marker=marker,
            ms=3.5,
            label=plain(line.label),
            **style,
        )
        if is_named and _has_band(line):
            if len(line.x) == 1:
                ax.errorbar(line.x, line.y, line.margin, lw=1, **style)
            ax.fill_between(line.x, line.y - line.margin, line.y + line.margin, alpha=alpha, lw=0, **style)
        if is_named and _has_bound(line):
            ax.plot(line.x, line.bound, lw=1, ls=(0, (4, 2.5)), marker=marker and "_", **style)
    if lines:
        _scale_x(ax, np.concatenate([line.x for line in lines]), scales[0])
        _scale_y(ax, lines, scales[1])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: _tick(value)))
        axis.set_minor_locator(ticker.NullLocator())


def _tick(value: float) -> str:
    if abs(value) >= 1e5 or 0 < abs(value) < 1e-3:
        digits, exponent = f"{value:.5e}".split("e")
        return f"{float(digits):g}e{int(exponent)}"
    return f"{value:,g}" if value else number(value)


def _has_band(line: Series) -> bool:
    return line.margin is not None and bool((line.margin > 0).any())


def _has_bound(line: Series) -> bool:
    return line.bound is not None and bool(np.isfinite(line.bound).any())


def _scale_x(ax: Axes, x: np.ndarray, scale: str) -> None:
    if x.min() > 0 and (scale == "log" or (scale == "auto" and x.max() >= 20 * x.min())):
        ax.set_xscale("log")
        points = np.unique(x)
        are_apart = np.diff(np.log(points)).min(initial=np.inf) >= np.log(x.max() / x.min()) / 5.5
        ax.xaxis.set_major_locator(ticker.FixedLocator(points.tolist()) if are_apart else _log_ticks(x))
    else:
        ax.xaxis.set_major_locator(
            ticker.MaxNLocator(4, integer=bool((x % 1 == 0).all()), steps=[1, 2, 2.5, 5, 10])
        )


def _log_ticks(values: np.ndarray) -> ticker.Locator:
    decades = math.log10(values.max() / values.min())
    if decades < 0.7:
        return ticker.MaxNLocator(4)
    return ticker.LogLocator(subs=(1, 2, 5) if decades < 2 else (1,), numticks=7)


def _scale_y(ax: Axes, lines: Sequence[Series], scale: str) -> None:
    y = np.concatenate([line.y for line in lines])
    drawn = np.concatenate([y, *(line.bound for line in lines if _has_bound(line))])
    drawn = drawn[np.isfinite(drawn)]
    peaks = sorted(peak for line in lines if (peak := np.abs(line.y).max()) > 1e-9)
    typical, reach = peaks[(len(peaks) - 1) // 2] if peaks else math.inf, np.abs(drawn).max()
    if scale == "log" and y.min() > 1e-9:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(_log_ticks(drawn[drawn > 0]))
        ax.autoscale_view()
        ax.set_ylim(bottom=max(ax.get_ylim()[0], drawn[drawn > 0].min() / 3))  # a band may reach down to zero
    elif scale != "linear" and reach > 15 * typical and (peaks[-1] > 15 * typical or reach > 6 * peaks[-1]):
        # One learner with linear regret, or one loose bound, would flatten all the other lines.
        knee = 10.0 ** round(math.log10(typical))
        decades = math.ceil(math.log10(reach / knee))
        ax.set_yscale("symlog", linthresh=knee, linscale=max(1, decades / 3))
        powers = knee * 10.0 ** np.arange(0, decades + 1, math.ceil(decades / 6))
        ax.yaxis.set_major_locator(ticker.FixedLocator([*-powers[::-1], -knee / 2, 0, knee / 2, *powers]))
        ax.autoscale_view()  # the margins were taken on the linear scale
        ax.set_ylabel(f"{ax.get_ylabel()} (log scale past {_tick(knee)})")
    else:
        ax.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))


def legend_entries(lines: Sequence[Series], colours: Mapping[str, str]) -> list[tuple[Any, str]]:
    notes = {line.label: line.note for line in lines}
    entries: list[tuple[Any, str]] = [
        (Line2D([], [], color=colour, lw=2.2), plain(label) + notes[label])
        for label, colour in colours.items()
        if label in notes
    ]
    if others := len(notes) - len(entries):
        entries.append((Line2D([], [], color=GREY, lw=1), f"{others} more"))
    named = [line for line in lines if line.label in colours]
    if any(map(_has_band, named)):
        entries.append((Patch(color=INK, alpha=0.18, lw=0), "95% interval of the mean"))
    if any(map(_has_bound, named)):
        entries.append((Line2D([], [], color=INK, lw=1, ls=(0, (4, 2.5))), "bound"))
    return entries


def add_legend(owner: Axes | Figure, entries: Sequence[tuple[Any, str]], **placing: Any) -> None:
    legend = owner.legend([handle for handle, _ in entries], [" "] * len(entries), **placing)
    # Set afterwards, since some versions of Matplotlib drop a label that starts with an underscore.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def page(titles: Sequence[str], legend: Sequence[tuple[Any, str]] = ()) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each title, under a legend of (handle, label) pairs."""
    columns = 1 if len(titles) == 1 else 2 if len(titles) in (2, 4) else 3
    rows, row_height = math.ceil(len(titles) / columns), (4.2, 3.5, 2.8)[columns - 1]
    longest = max((len(label) for _, label in legend), default=0)
    legend_columns = max(1, int(WIDTH / (0.65 + 0.068 * longest)))
    if sum(0.65 + 0.068 * len(label) for _, label in legend) < WIDTH:
        legend_columns = max(1, len(legend))
    height = rows * row_height + 0.1 + 0.2 * math.ceil(len(legend) / legend_columns)
    figure, axes, width = Figure((WIDTH, height)), [], WIDTH / columns
    room = int((width - 0.85) / 0.088)  # characters of a title at full size
    title_size = max(7, 10 * room / max(room, *map(len, titles)))
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        left, bottom = column * width + 0.8, (rows - 1 - row) * row_height + 0.5
        ax = figure.add_axes(
            (left / WIDTH, bottom / height, (width - 1) / WIDTH, (row_height - 0.9) / height)
        )
        ax.set_title(plain(title, int(room * 1.4)), fontsize=title_size)
        axes.append(ax)
    if legend:
        add_legend(figure, legend, loc="upper center", ncols=legend_columns, columnspacing=1.4)
    return figure, axes
