"""What in a table its owner should look at. None of it changes a forecast."""

import shlex
from collections.abc import Iterator

import numpy as np

from arena.analysis.text import counted, number
from arena.readers.forecasts import Forecasts

_FEWEST_ROWS = 3  # to judge a column by


def doubts_about(table: Forecasts, order: np.ndarray) -> Iterator[str]:
    has_advice, has_target = ~np.isnan(table.advice[order]).all(axis=1), ~np.isnan(table.outcomes[order])
    is_overtaken = np.logical_or.accumulate(has_target[::-1])[::-1]
    for rows, fault, result in (
        (order[~has_advice], "no expert's forecast", "not forecast or scored"),
        (order[has_advice & ~has_target & is_overtaken], "no target", "forecast, but not scored"),
    ):
        if len(rows):
            also = f" (as in {counted(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
            yield f"{table.place(rows[0])}: has {fault}{also}, so it is {result}"
    if has_target.any() and not has_target[0] and has_target[-1]:
        yield "the first row has no target and the last has one; if the newest row is first, put it last"
    yield from _strangers(table)


def _strangers(table: Forecasts) -> Iterator[str]:
    """Columns that look like no forecast of the target. Quantiles keep one mistyped number from counting."""
    judged = {}
    for name, column in zip(table.names, table.advice.T, strict=True):
        both = ~np.isnan(column - table.outcomes)
        if both.any():
            judged[name] = column[both], table.outcomes[both]
        elif np.isnan(column).all():
            yield f"column {name!r} is blank, so it gets no weight"
    errors = {name: _size(said - came) for name, (said, came) in judged.items()}
    settled = (errors[name] for name, (said, _) in judged.items() if len(said) >= _FEWEST_ROWS)
    least = min(filter(None, settled), default=np.inf)
    faults = {}
    for name, (said, came) in judged.items():
        if (said == came).all() and len(np.unique(came)) >= _FEWEST_ROWS:
            faults[name] = "equals the target in every row"
        elif errors[name] > 3 * least and _is_elsewhere(said, came):
            typical, target = (number(float(np.median(values))) for values in (said, came))
            faults[name] = f"looks like no forecast: its median is {typical}, and the target's is {target}"
    yield from (f"column {name!r} {fault}" for name, fault in faults.items())
    if faults:
        options = " ".join(f"--ignore {shlex.quote(name)}" for name in faults)
        yield f"such a column still counts as an expert; to leave it out, add {options} (in Python, ignore=)"


def _is_elsewhere(said: np.ndarray, came: np.ndarray) -> bool:
    """Whether a column lies around another level than the target, or is of another size."""
    gap = abs(np.median(said) - np.median(came))
    smaller, larger = sorted([_size(said), _size(came)])
    return bool(gap > max(2 * came.std(), _size(came) / 2) or larger > 10 * smaller)


def _size(values: np.ndarray) -> float:
    """Above the median, which is 0 for such a target as solar power."""
    return float(np.quantile(np.abs(values), 0.75))
