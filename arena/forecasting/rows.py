"""What to call the rows of a table of forecasts, and in what order to take them."""

import re

import numpy as np

from arena.errors import InputError
from arena.readers.cells import kind, plain
from arena.readers.dates import readings
from arena.readers.forecasts import Forecasts

_NUMBERED_DATE = re.compile(r"\b(date|datetime|timestamp|year|ds)\b")


def labels_of(table: Forecasts) -> tuple[str, list[str]]:
    """A heading, and for each row its date with any time of day, or else its name or its number."""
    filled = {name: cells for name, cells in table.index.items() if 2 * sum(map(bool, cells)) > len(cells)}
    if not filled:
        return "row", [str(row + 1) for row in range(len(table.outcomes))]
    (heading, labels), *others = filled.items()
    sample = max(labels, key=len)
    for name, cells in others if kind(sample) == "date" and ":" not in sample else ():
        if re.match(r"\d\d?:\d\d", max(cells, key=len)) or (plain(name) == "hour" and max(cells).isdigit()):
            clocks = (f"{cell}:00" if cell.isdigit() else cell for cell in cells)
            return heading, [f"{day} {clock}".strip() for day, clock in zip(labels, clocks, strict=True)]
    return heading, labels


def in_time(table: Forecasts, heading: str, labels: list[str]) -> tuple[np.ndarray, str | None]:
    """The rows from the oldest to the newest, and a note if that is not the order of the file."""
    rows, candidates = np.arange(len(labels)), readings(labels)
    if not candidates and _NUMBERED_DATE.search(plain(heading)):
        is_number = all(re.fullmatch(r"(\d+(\.\d+)?)?", label) for label in labels)
        candidates = [np.array([label or "nan" for label in labels], float)] if is_number else []
    steps = [np.diff(times[~np.isnan(times)]) for times in candidates]
    if not candidates or any((step >= 0).all() for step in steps):
        return rows, None
    if any((step <= 0).all() for step in steps):
        return rows[::-1], "the newest row comes first, so the rows are taken from the bottom up"
    if np.isnan(times := candidates[0]).any():
        raise InputError(
            f"{table.place(int(np.isnan(times).argmax()))}: has no date, and the other dates are out of "
            "order; fill it in, or sort the rows"
        )
    order, *others = (times.argsort(kind="stable") for times in candidates)
    row = int((steps[0] < 0).argmax()) + 1
    fault = f"{table.place(row)}: {labels[row]!r} comes after {labels[row - 1]!r}"
    if any((other != order).any() for other in others):
        raise InputError(
            f"{fault}, and it is not clear which number is the day; sort the rows, or write dates as 2024-01-31"
        )
    return order, f"{fault}, so the rows are taken in the order of their dates"
