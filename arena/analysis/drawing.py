"""Lines with bands, on one pair of axes or on a page of panels.

Pages are laid out by hand, in inches, since Matplotlib's layout engines are slow. Matplotlib is imported only
when something is drawn: the standings import this module too, through each game's `figures`.
"""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from arena.analysis.lettering import add_fallback_fonts
from arena.analysis.lettering import plain as plain
from arena.analysis.text import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#8c564b", "#17becf", "#222222"),
)
GREY, INK = "#b4b9c0", "#3c434c"
WIDTH = 10.0  # of a figure, in inches
_STYLE: Any = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # otherwise Matplotlib measures every tick to place a title, which is slow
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
_DASHED, _DOTTED = (0, (4, 2.5)), (0, (1, 1))
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@attrs.frozen(eq=False)
class Series:
    """A line with a band of ± `margin`, and a dashed `bound`. `note` follows its label in a legend.

    `fit` is the x and the y of a fitted line, which is dotted.
    """

    label: str
    x: Any
    y: Any
    margin: Any = None
    bound: Any = None
    note: str = ""
    bound_name: str = "bound"
    fit: Any = None


@attrs.frozen
class Chart:
    """A figure of the report. `name` names the exported files."""

    name: str
    title: str
    caption: str
    figure: "Figure"

    def __attrs_post_init__(self) -> None:
        add_fallback_fonts(self.figure)

    def to_bytes(self, kind: str) -> bytes:
        """As "svg", "png" or "pdf"."""
        file = io.BytesIO()
        with house_style():
            self.figure.savefig(file, format=kind, dpi=150, metadata=_UNDATED.get(kind))
        return file.getvalue()


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    import matplotlib as mpl

    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing|Matplotlib currently does not support")
        yield


def colours_for(labels: Sequence[str]) -> dict[str, str]:
    """Past a dozen, colours cannot be told apart; the rest are drawn in grey."""
    return dict(zip(labels, COLOURS, strict=False))


def draw(ax: "Axes", lines: Sequence[Series], colours: Mapping[str, str], scales: tuple[str, str]) -> None:
    """A scale is "linear" or "log", or "auto" to be logarithmic only where the values are far apart.

    The vertical one may also be "cut": linear, but a few lines that would flatten the rest leave at the top.
    """
    from arena.analysis.scales import set_scales

    bands = sum(line.label in colours and _has_band(line) for line in lines)
    alpha = min(0.18, 0.6 / max(1, bands))  # many bands on top of each other must stay pale
    for line in lines:
        is_named = line.label in colours
        style: dict[str, Any] = {"color": colours.get(line.label, GREY), "zorder": 3 if is_named else 1}
        marker = "o" if len(line.x) <= 20 else None
        width = 1.6 if is_named and line.fit is None else 0.6  # a thick line would hide a good fit
        ax.plot(line.x, line.y, lw=width, marker=marker, ms=3.5, label=plain(line.label), **style)
        if is_named and _has_band(line):
            if len(line.x) == 1:
                ax.errorbar(line.x, line.y, line.margin, lw=1, **style)
            ax.fill_between(line.x, line.y - line.margin, line.y + line.margin, alpha=alpha, lw=0, **style)
        if is_named and _has_bound(line):
            ax.plot(line.x, line.bound, lw=1, ls=_DASHED, marker=marker and "_", **style)
        if is_named and line.fit is not None:
            ax.plot(*line.fit, lw=2.2, ls=_DOTTED, **style)
    if lines:
        bounds = [line.bound for line in lines if line.label in colours and _has_bound(line)]
        set_scales(ax, np.concatenate([line.x for line in lines]), [line.y for line in lines], bounds, scales)
    if scales[1] == "cut":
        _mark_cut_lines(ax, [line for line in lines if line.label in colours], colours)


def _mark_cut_lines(ax: "Axes", lines: Sequence[Series], colours: Mapping[str, str]) -> None:
    """Say where each line that leaves the axes ends, and how many bounds never enter them."""
    top = ax.get_ylim()[1]
    notes = [
        (f"↑ {plain(line.label, 24)} ends at {number(float(line.y[-1]))}", colours[line.label])
        for line in lines
        if line.y.max() > top
    ]
    if unseen := sum(_has_bound(line) and np.nanmin(line.bound) > top for line in lines):
        notes.append((f"↑ {unseen} {'bound is' if unseen == 1 else 'bounds are'} off the scale", INK))
    for row, (note, colour) in enumerate(notes):
        ax.annotate(
            note,
            (0.98, 1),
            (0, -3 - 11 * row),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="right",
            va="top",
            size="small",
            color=colour,
            bbox={"fc": "white", "ec": "none", "alpha": 0.8, "pad": 1},
        )


def _has_band(line: Series) -> bool:
    return line.margin is not None and bool((line.margin > 0).any())


def _has_bound(line: Series) -> bool:
    return line.bound is not None and bool(np.isfinite(line.bound).any())


def legend_entries(lines: Sequence[Series], colours: Mapping[str, str]) -> list[tuple[Any, str]]:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    notes = {line.label: line.note for line in lines}
    entries: list[tuple[Any, str]] = [
        (Line2D([], [], color=colour, lw=2.2), plain(label) + (notes[label] and f": {notes[label]}"))
        for label, colour in colours.items()
        if label in notes
    ]
    if others := len(notes) - len(entries):
        entries.append((Line2D([], [], color=GREY, lw=1), f"{others} more"))
    named = [line for line in lines if line.label in colours]
    if any(map(_has_band, named)):
        entries.append((Patch(color=INK, alpha=0.18, lw=0), "95% interval of the mean"))
    for name in dict.fromkeys(line.bound_name for line in named if _has_bound(line)):
        entries.append((Line2D([], [], color=INK, lw=1, ls=_DASHED), plain(name)))
    if any(line.fit is not None for line in named):
        entries.append((Line2D([], [], color=INK, lw=2.2, ls=_DOTTED), "fitted power law"))
    return entries


def add_notes(ax: "Axes", lines: Sequence[Series], colours: Mapping[str, str]) -> None:
    """The lines' notes as a legend of one panel, since they differ from panel to panel."""
    from matplotlib.lines import Line2D

    noted = [line for line in lines if line.note and line.label in colours]
    if entries := [(Line2D([], [], color=colours[line.label], lw=2.2), line.note) for line in noted]:
        add_legend(
            ax, entries, fontsize="small", handlelength=1, labelspacing=0.2, frameon=True, edgecolor="none"
        )


def add_legend(owner: "Axes | Figure", entries: Sequence[tuple[Any, str]], **placing: Any) -> None:
    legend = owner.legend([handle for handle, _ in entries], [" "] * len(entries), **placing)
    # Set afterwards, since some versions of Matplotlib drop a label that starts with an underscore.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def page(titles: Sequence[str], legend: Sequence[tuple[Any, str]] = ()) -> tuple["Figure", list["Axes"]]:
    """A figure with a panel for each title, under a legend of (handle, label) pairs."""
    from matplotlib.figure import Figure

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
