"""A game's matrix in a table, with or without labels on its rows and columns."""

import logging
import re

import attrs
import numpy as np

from arena.errors import InputError
from arena.readers.cells import kind
from arena.readers.nfg import number_in
from arena.readers.roles import TOTAL
from arena.readers.sources import Source, open_table
from arena.readers.table import Table

# In other tables "(3,5)" is an accountant's -3.5.
_PAIR = re.compile(r"\([^,]+,[^,]+\)")
_CORNER = re.compile(
    r"|Unnamed: 0|\D*[/\\]\D*|#"
    r"|((my|own|row|player)[ _]?)?(strateg(y|ies)|(action|move|row|name|label)s?|player|id|index)",
    re.IGNORECASE,
)


@attrs.frozen(eq=False)
class Matrix:
    """`rows` and `columns` are the labels, where the table has them."""

    values: np.ndarray
    rows: list[str] | None
    columns: list[str] | None


def read_matrix(source: Source, *, header: bool | None = None) -> Matrix:
    """Every cell must be a number or a fraction. The first row and the first column may be labels.

    >>> matrix = read_matrix({"": ["up", "down"], "left": ["1/4", "1"], "right": [0, 2]})
    >>> matrix.values.tolist(), matrix.rows, matrix.columns
    ([[0.25, 0.0], [1.0, 2.0]], ['up', 'down'], ['left', 'right'])
    """
    table = open_table(source, header, doubts_years=False)  # `_has_header` may yet take them for labels
    if header is None and (has_header := _has_header(table)) != any(table.headings):
        table = open_table(source, has_header)
    used = [c for c in range(len(table.columns)) if table.headings[c] or any(table.texts(c))]
    labelling = list(table.index) or [c for c in used[:1] if _labels_rows(table, c)]
    used = [column for column in used if column not in labelling]
    remarks = [column for column in used if _is_remark(table, column)]
    used = [column for column in used if column not in remarks]
    if not used or not len(table):
        raise InputError(f"{table.source}: holds no numbers")
    for column in remarks:
        message = (
            f"{table.source}: column {table.names[column]!r} holds words, so it is no part of the matrix"
        )
        logging.getLogger("arena").warning(message)
    labelling += remarks
    if all(table.is_text(column) and all(map(_PAIR.fullmatch, table.texts(column))) for column in used):
        raise InputError(
            f"{table.place(0, used[0])}: the cells look like pairs of payoffs; give the first of each pair in "
            "`matrix` and the second in `opponent_matrix`, or write a negative number with a minus sign"
        )
    values = np.column_stack([_numbers(table, column) for column in used])
    if not labelling and any(table.headings) and _may_number_rows(values):
        logging.getLogger("arena").warning(
            f"{table.source}: column {table.names[used[0]]!r} is read as part of the matrix; "
            "if it numbers the rows, leave its heading blank"
        )
    rows = table.texts(labelling[0]) if labelling else None
    if rows and _is_margin(table, "row", rows[-1], values):
        values, rows = values[:-1], rows[:-1]
    if _is_margin(table, "column", table.headings[used[-1]], values.T):
        values, used = values[:, :-1], used[:-1]
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise InputError(f"{table.place(row, used[column])}: is blank, and a matrix needs every entry")
    return Matrix(values, rows, [table.names[column] for column in used] if any(table.headings) else None)


def _may_number_rows(values: np.ndarray) -> bool:
    """Whether the first column counts from 0 or 1, and the matrix is not square with it."""
    counts = values[0, 0] in (0, 1) and bool((np.diff(values[:, 0]) == 1).all())
    return counts and 1 < len(values) != values.shape[1] > 1


def _is_margin(table: Table, noun: str, label: str, lines: np.ndarray) -> bool:
    """Whether the last line is called a total or a mean, and is one. If it is not, an action has that name."""
    is_mean = label.casefold() in ("mean", "average")
    if len(lines) < 3 or not (is_mean or re.match(TOTAL, label)):
        return False
    # A margin may be rounded, and the corner where two of them meet may be blank.
    expected, slack = (
        lines[:-1].sum(axis=0) / (len(lines) - 1 if is_mean else 1),
        0.01 * np.abs(lines[:-1]).max(0),
    )
    is_margin = not (np.abs(lines[-1] - expected) > slack).any()
    fate = (
        "sums up the others, so it is no part of the matrix"
        if is_margin
        else "does not sum up the others, so it is an action"
    )
    logging.getLogger("arena").warning(f"{table.source}: the {noun} {label!r} {fate}")
    return is_margin


def _number_in(cell: str) -> float | None:
    return number_in(re.sub(" ?/ ?", "/", cell.replace("−", "-")))


def _is_fraction(cell: str) -> bool:
    return "/" in cell and _number_in(cell) is not None


def _has_header(table: Table) -> bool:
    """Mends the guess that suits tables in general, in which a fraction is a word and 1, 2, 3 are data."""
    if any(table.headings):
        corner, *others = table.headings
        is_typo = re.fullmatch(r"[-+.]?[\d¼-¾⅐-⅞][^\\]*", corner) and all(
            kind(other) == "number" for other in others
        )
        return not (any(map(_is_fraction, table.headings)) or (is_typo and kind(corner) == "word"))
    corner, *others = (table.texts(column, len(table))[0] for column in range(len(table.columns)))
    if len(table) < 2 or not others or not all(table.texts(0)[1:]):
        return False
    is_counted = others in ([str(first + i) for i in range(len(others))] for first in (0, 1))
    if corner:
        is_mirrored = corner[0].isalpha() and others == table.texts(0)[1:]  # as in a game of prices
        return is_mirrored or (is_counted and bool(re.search(r"[^\d\s] *[/\\]", corner)))
    if (is_counted and len(others) > 1) or _are_words(table.texts(0)[1:]):
        return True
    raise InputError(
        f"{table.place(0, 0)}: is blank; fill it in or, if the first row and column are labels, set header = true"
    )


def _are_words(cells: list[str]) -> bool:
    return all(kind(cell) in ("word", "date") and not _is_fraction(cell) for cell in cells)


def _labels_rows(table: Table, column: int) -> bool:
    corner, *others = table.headings[column:]
    if any(table.headings) and others:
        is_odd_one = kind(corner) == "word" and all(kind(other) == "number" for other in others)
        if is_odd_one or _CORNER.fullmatch(corner):
            return True
    return _are_words(table.texts(column))


def _is_remark(table: Table, column: int) -> bool:
    """Whether a column has a heading, and beneath it only prose and blanks."""
    cells = list(filter(None, table.texts(column))) if table.is_text(column) else []
    return bool(table.headings[column] and cells) and _are_words(cells) and all(c[0].isalpha() for c in cells)


def _numbers(table: Table, column: int) -> np.ndarray:
    cells = table.texts(column) if table.is_text(column) else []
    is_fraction = np.array([_is_fraction(cell) for cell in cells], bool)
    if not is_fraction.any():
        return table.numbers(column)
    numbers = np.array([_number_in(cell) for cell in cells], float)
    numbers[~is_fraction] = table.take(np.flatnonzero(~is_fraction)).numbers(column)
    return numbers
