"""The rows of a table of numbers that are rounds."""

import logging
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

import arena


def read_only(array: np.ndarray) -> np.ndarray:
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


@attrs.frozen(eq=False)
class Rows:
    """`values` has a column for each of `names`. `place(row, column)` says where a value stands in its file."""

    names: list[str]
    values: np.ndarray
    outcomes: np.ndarray
    place: Callable[[int, int | None], str]

    def matched_to(self, other: "Rows") -> "Rows":
        """These rows, with their columns in the order of the other's."""
        mine, theirs = ([name.casefold() for name in rows.names] for rows in (self, other))
        if mine == theirs:
            return self
        if sorted(mine) != sorted(set(theirs)):
            raise arena.InputError(
                f"`test` has the columns {', '.join(self.names)}, not {', '.join(other.names)}"
            )
        order = [mine.index(name) for name in theirs]
        return Rows(
            other.names,
            self.values[:, order],
            self.outcomes,
            lambda row, column: self.place(row, None if column is None else order[column]),
        )


def filled_rows(is_filled: np.ndarray, table: Any, lack: str) -> np.ndarray:
    """The numbers of the rows that can be played. The user hears of the others."""
    skipped = np.flatnonzero(~is_filled)
    if len(skipped) == len(is_filled):
        raise arena.InputError(f"{table.place(0)}: every row {lack}")
    if len(skipped):
        others = f", like {len(skipped) - 1} more" if len(skipped) > 1 else ""
        logging.getLogger("arena").warning(
            "%s: the row %s%s, and is skipped", table.place(skipped[0]), lack, others
        )
    return np.flatnonzero(is_filled)
