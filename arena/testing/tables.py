"""A table of an opponent's moves, for a reader and for a file."""

import io

import numpy as np

from arena.testing.search.board import Board


def as_csv(board: Board, table: np.ndarray) -> str:
    """CSV, with every digit that it takes to read the same numbers back."""
    text = io.StringIO()
    print(*board.header(table), sep=",", file=text)
    for row in table.tolist():
        print(*(repr(cell).removesuffix(".0") for cell in row), sep=",", file=text)
    return text.getvalue()


def as_lines(board: Board, table: np.ndarray, most: int = 12) -> list[str]:
    """Equal rows are run together, and the middle of a long table is left out."""
    header = board.header(table)
    starts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
    ends = [*starts[1:], len(table)]
    rows = [
        [f"{start + 1}" + f"-{end}" * (end > start + 1), *(f"{cell:.6g}" for cell in table[start])]
        for start, end in zip(starts.tolist(), map(int, ends), strict=True)
    ]
    if len(rows) > most:
        rows[most - 4 : -3] = [["..."] * len(rows[0])]
    if len(header) > 6:
        header = [name.rpartition("_")[2] for name in header]
    rows = [row if len(row) < 36 else [*row[:32], "...", row[-1]] for row in (["round", *header], *rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [" ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
