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
    """Columns that look like no forecast of the target. Medians keep one mistyped number from counting."""
    judged = {}
    for name, column in zip(table.names, table.advice.T, strict=True):
        both = ~np.isnan(column - table.outcomes)
        if both.sum() >= _FEWEST_ROWS:
            judged[name] = column[both], table.outcomes[both]
        elif np.isnan(column).all():
            yield f"column {name!r} is blank, so it gets no weight"
    errors = {name: np.median(np.abs(said - came)) for name, (said, came) in judged.items()}
    least = min(filter(None, errors.values()), default=0.0)
    faults = {}
    for name, (said, came) in judged.items():
        if (said == came).all() and len(np.unique(came)) >= _FEWEST_ROWS:
            faults[name] = "equals the target in every row"
        elif errors[name] > 3 * least and errors[name] > max(2 * came.std(), np.median(np.abs(came)) / 2):
            typical, target = (number(float(np.median(values))) for values in (said, came))
            faults[name] = f"looks like no forecast: its median is {typical}, and the target's is {target}"
    yield from (f"column {name!r} {fault}" for name, fault in faults.items())
    if faults:
        options = " ".join(f"--ignore {shlex.quote(name)}" for name in faults)
        yield f"such a column counts as an expert, and can spoil the forecast, until you add {options} (in Python, ignore=)"
