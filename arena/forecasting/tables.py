"""A forecast as people read it."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from arena.analysis.tables import Table
from arena.analysis.text import Share, as_heading, counted, in_step, shortened, visible
from arena.forecasting.rules import MEAN, RECOMMENDED
from arena.forecasting.scores import BEST_EXPERT, BEST_MIX

if TYPE_CHECKING:
    from rich.console import Console

    from arena.forecasting.result import Forecast

_MOST_EXPERTS, _MOST_UPCOMING, _LONGEST_NAME = 12, 24, 24
_HEADINGS = {"rmse": "RMSE", "mae": "MAE", "mape": "MAPE"}


def shown_tables(result: "Forecast") -> list[Table]:
    """The answer comes last, where a terminal leaves it in sight."""
    tables = [_experts(result), _errors(result), _upcoming(result)]
    return [table.without_empty_columns() for table in tables if table.rows]


def print_forecast(result: "Forecast", console: "Console") -> None:
    for number, table in enumerate(shown_tables(result)):
        console.print("\n" * bool(number) + visible(table.title), style="bold")
        console.print(table.to_rich())
        if table.caption:
            console.print(visible(table.caption), style="dim")
    if not result.upcoming:
        console.print("\nTo forecast ahead, add rows with the experts' forecasts and a blank target.")


def _measures(result: "Forecast") -> dict[str, str]:
    """The keys of the errors with their headings. The one that the rules minimise comes first."""
    first = {"square": "rmse", "absolute": "mae"}.get(result._loss, "loss")
    own = f"pinball {result._quantile:g}" if result._loss == "pinball" else "log loss"
    return {first: _HEADINGS.get(first, own)} | _HEADINGS


def _entries(result: "Forecast", errors: dict[str, float]) -> Iterator[float | None]:
    for key in _measures(result):
        if math.isnan(errors[key]):
            yield None
        else:
            yield (
                Share(errors[key]) if key == "mape" else in_step(errors[key], result.errors[RECOMMENDED][key])
            )


def _errors(result: "Forecast") -> Table:
    measures, errors = _measures(result), result.errors
    key, heading = next(iter(measures.items()))
    names = {BEST_EXPERT: f"{BEST_EXPERT}: {shortened(result.best_expert, _LONGEST_NAME)}"}
    rows = [
        [
            names.get(name, name),
            *_entries(result, own),
            Share(1 - own[key] / errors[MEAN][key]) if errors[MEAN][key] and name != MEAN else None,
        ]
        for name, own in errors.items()
    ]
    caption = f"Gain: the fall in {heading} from the plain mean's. Best: in hindsight"
    is_blank = np.isnan(result._table.advice[~np.isnan(result._yardsticks[BEST_MIX])]).any()
    caption += ", with the plain mean in place of a blank." if is_blank else "."
    title = f"Errors on {counted(int(errors[MEAN]['rows']), 'row')}, each forecast from the rows before it"
    return Table("errors", title, caption, ["Forecast", *map(as_heading, measures.values()), "Gain"], rows)


def _experts(result: "Forecast") -> Table:
    measures, scores = _measures(result), result._expert_scores
    is_partial = any(own["rows"] < result.errors[MEAN]["rows"] for own in scores.values())
    names = sorted(scores, key=lambda name: -scores[name]["weight"])
    rows = [
        [
            shortened(name, _LONGEST_NAME),
            scores[name]["rows"] if is_partial else None,
            *_entries(result, scores[name]),
            Share(scores[name]["weight"]),
            Share(result.best_mix[name]),
        ]
        for name in names[:_MOST_EXPERTS]
    ]
    notes = ["An expert's errors are those of its own rows."] * is_partial
    if rest := names[_MOST_EXPERTS:]:
        weight = sum(scores[name]["weight"] for name in rest)
        notes.append(f"Not shown: {counted(len(rest), 'expert')} with {weight:.1%} of the weight.")
    if others := [name for name in result._table.index if name != result._heading]:
        notes.append(f"Not taken as experts: {shortened(', '.join(others), 200)}.")
    title = f"{counted(len(names), 'expert')} for {result._table.target}"
    headings = ["Expert", "Rows", *map(as_heading, measures.values()), "Weight now", "In best mix"]
    return Table("experts", title, " ".join(notes), headings, rows)


def _upcoming(result: "Forecast") -> Table:
    upcoming, advice = result._upcoming_rows, result._table.advice
    size = 10 * result.errors[RECOMMENDED]["mae"]  # digits far below the usual error are noise
    rows = []
    for row in upcoming[:_MOST_UPCOMING]:
        values = result.values[row], np.nanmin(advice[row]), np.nanmax(advice[row])
        rows.append([result.labels[row], *(in_step(value, size) for value in values)])
    caption = f"The first {len(rows)} of {len(upcoming):,} rows." if len(upcoming) > len(rows) else ""
    headings = [result._heading, "Forecast", "Lowest expert", "Highest expert"]
    return Table("upcoming", f"Recommended forecast of {result._table.target}", caption, headings, rows)
