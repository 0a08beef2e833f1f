"""What to call the rows of a table of forecasts, and in what order to take them."""

import re

import numpy as np

from arena.errors import InputError
from arena.readers.cells import kind, plain
from arena.readers.dates import readings
from arena.readers.forecasts import Forecasts

_NUMBERED_DATE = re.compile(r"\b(date|datetime|datum|fecha|timestamp|time|year|day|ds)\b")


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
    rows, candidates = np.arange(len(labels)), readings(labels) or _as_numbers(heading, labels)
    sample = max(labels, key=len)
    if not candidates and len(rows) > 1 and (kind(sample) == "date" or plain(heading) == "date"):
        words = [row for row, label in enumerate(labels) if kind(label) == "word"]
        if 0 < 2 * len(words) < len(rows):
            fault = f"{table.place(words[0])}: {labels[words[0]]!r} counts as a row of data, but has no date"
        else:
            fault = f"column {heading!r} has no full dates all written alike"
        return rows, f"{fault}, so the first row is taken as the oldest"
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


def _as_numbers(heading: str, labels: list[str]) -> list[np.ndarray]:
    """Years, or day numbers such as a spreadsheet's. Other small numbers, such as 1430 for a time, start again."""
    digits = 4 if "year" in plain(heading) else 5
    pattern = re.compile(rf"([1-9]\d{{{digits - 1},}}([.,]\d+)?)?")
    if not (_NUMBERED_DATE.search(plain(heading)) and all(map(pattern.fullmatch, labels))):
        return []
    return [np.array([label.replace(",", ".") or "nan" for label in labels], float)]
