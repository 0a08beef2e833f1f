"""Structured prediction: the loss saved, the chain from cost to primal, and a few sample predictions."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from arena.analysis.charts import against_round, line_charts
from arena.analysis.drawing import COLOURS, Chart, Series, page, plain
from arena.analysis.study import Cell, Study
from arena.analysis.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ORDER = 45
LEFT_OUT = ("dual", "cumulative_dual", "primal", "cumulative_shortfall", "chain_factor")
WORDS = {"best-weights": "best weights"}
MOST_PLAYERS, MOST_WORDS = 6, 60
_SURE, _POSSIBLE = "#9cc7e4", "#e0edf6"
_CHAIN = (
    "The cost Σρ is at most κ times the dual D, with κ = 2 max(1/C, X²/ρ_min), and D is at most the primal "
    "P(u) of a comparator u drawn from the learner's mean weights. D alone need not bound the cost. First seed."
)


def headline(study: Study) -> list[str]:
    """A reranker's BLEU means little without that of the decoder's own first choice."""
    return ["first_bleu", "bleu", "error_rate" if "error_rate" in study.metrics else "mistakes", "f1"]


def figures(study: Study) -> Iterator[Chart | Table]:
    if study.score != "regret":
        # The players' cumulative losses lie almost on one line, and no comparator takes out what they share.
        saved = {title: _saved(lines) for title, lines in against_round(study, "cumulative_loss").items()}
        caption = (
            "The cumulative loss of the panel's worst player, less each player's own. Means over the seeds."
        )
        yield from line_charts(study, "saved", "Loss saved", caption, saved, ("round", "loss saved"))
    cells = [cell for cell in study.cells if cell.finished]
    panels = {}
    for cell, rows in zip(cells, study.run.curves([cell.finished[0] for cell in cells]), strict=True):
        title = cell.player if len(study.settings) == 1 else f"{cell.player}; {cell.setting.label}"
        panels[title] = _chain(rows)
    yield from line_charts(
        study,
        "duality",
        "From cost through dual to primal",
        _CHAIN,
        panels,
        ("round", "total"),
        ("log", "log"),
    )
    for number, (setting, group) in enumerate(study.settings.items(), 1):
        shown = [cell for cell in group if cell.finished and cell.finished[0].metrics.get("samples")][
            :MOST_PLAYERS
        ]
        if shown:
            draw = _grids if "across" in _samples(shown[0])[0] else _table
            yield draw(f"predictions-{number}", f"Predictions against {setting.label}", shown)


def _saved(lines: Sequence[Series]) -> list[Series]:
    if len(lines) < 2:
        return []
    worst = max(lines, key=lambda line: line.y[-1])
    return [Series(line.label, line.x, np.interp(line.x, worst.x, worst.y) - line.y) for line in lines]


def _chain(rows: Any) -> list[Series]:
    if "cumulative_dual" not in rows:
        return []
    cost, factor, dual = rows["cumulative_shortfall"], rows["chain_factor"], rows["cumulative_dual"]
    lines = {"κ P(u)": factor * rows["primal"], "κ D": factor * dual, "cost Σρ": cost, "D": dual}
    known = (cost > 0) & (dual > 0)
    return [Series(label, rows["round"][known], y[known]) for label, y in lines.items() if known.any()]


def _samples(cell: Cell) -> list[dict[str, Any]]:
    return cell.finished[0].metrics["samples"]


def _table(name: str, title: str, cells: list[Cell]) -> Table:
    rows: list[list[Any]] = []
    is_by_word = isinstance(_samples(cells[0])[0]["words"], list)
    for number, versions in enumerate(zip(*map(_samples, cells), strict=False), 1):
        words, gold = versions[0]["words"], versions[0]["gold"]
        rows.append([number, "input", " ".join(_cut(words)) if is_by_word else words])
        rows.append(["", "gold", _by_word(words, gold) if is_by_word else gold])
        players: dict[str, list[str]] = {}
        for cell, sample in zip(cells, versions, strict=True):
            predicted = sample["predicted"]
            text = _by_word(words, predicted, gold) if is_by_word else predicted
            players.setdefault("as gold" if predicted == gold else text, []).append(cell.player)
        for text, names in players.items():
            rows.append(["", "every player" if len(names) == len(cells) > 1 else ", ".join(names), text])
    caption = "Evenly spaced held-out examples, first seed."
    if is_by_word:
        caption += " A player's row lists only the words that it got wrong."
    return Table(name, title, caption, ["Example", "From", "Text"], rows)


def _by_word(words: list[str], answers: list[Any], gold: list[Any] | None = None) -> str:
    items = [f"{words[i]}/{answer}" for i, answer in enumerate(answers) if gold is None or answer != gold[i]]
    return " ".join(_cut(items))


def _cut(items: list[str]) -> list[str]:
    return items[:MOST_WORDS] + ["…"] * (len(items) > MOST_WORDS)


def _grids(name: str, title: str, cells: list[Cell]) -> Chart:
    """The shortest examples, whose words can still be read, for the player with the least test loss."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    cell = min(cells, key=lambda cell: cell.finished[0].metrics["test_loss"])
    samples = sorted(_samples(cell), key=lambda sample: len(sample["words"]) + len(sample["across"]))[:2]
    legend = [
        (Patch(color=_SURE), "sure link"),
        (Patch(color=_POSSIBLE), "possible link"),
        (Line2D([], [], color=COLOURS[1], marker="o", lw=0), f"predicted by {plain(cell.player)}"),
    ]
    figure, axes = page([""] * len(samples), legend)
    figure.set_figheight(5.5)
    for number, (ax, sample) in enumerate(zip(axes, samples, strict=True)):
        ax.set_position((0.12 + number / len(axes), 0.2, 1 / len(axes) - 0.14, 0.72))
        _draw_grid(ax, sample)
    return Chart(name, title, f"Held-out pairs, first seed, up to {MOST_WORDS} words a side.", figure)


def _draw_grid(ax: "Axes", sample: dict[str, Any]) -> None:
    down, across = sample["words"][:MOST_WORDS], sample["across"][:MOST_WORDS]
    for links, colour in ((sample["gold"], _SURE), (sample["possible"], _POSSIBLE)):
        ax.bar([j for _, j in links], 1, 1, [i - 0.5 for i, _ in links], color=colour)
    size = min(9, 230 / max(len(down), len(across), 1))
    ax.scatter(
        [j for _, j in sample["predicted"]],
        [i for i, _ in sample["predicted"]],
        3 * size,
        COLOURS[1],
        zorder=3,
    )
    ax.set_yticks(range(len(down)), [plain(word, 16) for word in down], fontsize=size)
    ax.set_xticks(range(len(across)), [plain(word, 16) for word in across], fontsize=size, rotation=90)
    ax.set(xlim=(-0.5, max(len(across), 1) - 0.5), ylim=(max(len(down), 1) - 0.5, -0.5))
