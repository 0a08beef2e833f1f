"""Find the table among a file's records: below any title, with or without a header."""

import logging
import re
from collections import Counter
from itertools import chain, zip_longest

import numpy as np

from arena.errors import InputError
from arena.readers.cells import FRACTION, Kind, kind, plain
from arena.readers.dates import are_times
from arena.readers.levels import find_levels
from arena.readers.records import Records
from arena.readers.roles import INDEX_NAMES, LABEL_NAMES, TEXT_NAMES, TOTAL
from arena.readers.table import Table

_SAMPLE_CELLS = 20_000
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 50
_UNIT = r"[^\d#]\D{0,11}[23]?(/\D{1,4})?[)\]]?"
_YEAR = re.compile(r"(19|20)[0-9]{2}")


def lay_out(
    records: Records,
    header: bool | None,
    names: frozenset[str],
    prose: bool,
    pending: str | None,
    doubts_years: bool,
) -> Table:
    """Cut the table out. `names` are expected in a header; with `prose` the last cell may hold separators.

    If the last column is the one named `pending`, the last rows may stop short of it. With `doubts_years`,
    a first row that is read as data, but looks like a heading of years, brings a warning.
    """
    filled = np.flatnonzero(records.extents)
    sample = min(max(_SAMPLE_CELLS // int(records.extents.max()), 12), _SAMPLE_ROWS)
    head = _Head(records, filled[:sample], names)
    top = head.first_below_title()
    if header is None:
        header = head.is_header(top) or head.is_numbered_header(top)
        if header is None:
            raise InputError(
                f"{records.place(filled[top])}: 0, 1, 2... may be column names or data; "
                "set header = true or header = false"
            )
        is_count = head.rows[top] == ["0", "1"] and len(filled) - top > 2
        if not header and (is_count or (doubts_years and head.is_years(top))):
            logging.getLogger("arena").warning(
                f"{records.place(filled[top])}: is read as data; "
                f"if {'0 and 1' if is_count else 'these years'} name the columns, set header = true"
            )
    has_units = header and not prose and head.is_units(top + 1)
    levels = None
    if header and not prose:
        is_set_apart = top + 1 < len(filled) and filled[top + 1] > filled[top] + 1
        levels = find_levels(head.rows, head.usual, top, not records.separator, has_units, is_set_apart)
    header_rows = levels.end - top if levels else header + has_units
    body = filled[top + header_rows :]
    if not len(body):
        raise InputError(f"{records.name}: has a header and no rows")
    while len(body) > 1 and head.is_lone_phrase(records.row(body[-1])):
        body = body[:-1]

    titles = levels.titles if levels else head.rows[top] if header else []
    if titles and re.match(r"# +\w", titles[0]):  # as numpy.savetxt writes a header
        titles = [titles[0].lstrip("# "), *titles[1:]]
    elif titles[:1] == ["#"] and records.separator == " ":
        titles = titles[1:]
    expected = int(records.fields[filled[top]] if header else np.bincount(records.fields[body]).argmax())
    if header and (records.extents[body].max() == expected + 1) and head.has_row_names(top, expected):
        titles, expected = ["", *titles], expected + 1
    width = max(len(titles), min(int(records.extents[body].max()), expected))
    surplus = records.extents[body] > width
    # Without a header, many long rows are a third column rather than separators inside texts.
    mendable = prose and width == 2 and (header or surplus.mean() < 0.5)
    ragged = (records.fields[body] < width) | (surplus & (not mendable))
    if len(titles) == width and plain(titles[-1]) == pending:
        ragged &= ~np.logical_and.accumulate(records.fields[body[::-1]] == width - 1)[::-1]
    if ragged.any():
        row = body[ragged.argmax()]
        raise InputError(
            f"{records.place(row)}: has {records.fields[row]} cell(s) where "
            f"{'the header has' if header else 'other rows have'} {width}"
        )
    columns = records.columns(body, width)
    if surplus.any():
        import pyarrow as pa

        texts = columns[1].to_pylist()
        for row in np.flatnonzero(surplus):
            texts[row] = records.separator.join(records.row(body[row])[1:])
        columns[1] = pa.chunked_array([texts])
    first = filled[top + header_rows - 1] + 1 if header else (body[0] if top else 0)
    return Table(
        records.name,
        titles + [""] * (width - len(titles)),
        columns,
        records.lines[body],
        unit=records.unit,
        separator=records.separator,
        slots=body - first,
        span=len(records.lines) - first - int((filled > body[-1]).sum()),
    )


class _Head:
    """The first rows that are not blank, and the kind of cell that each column holds further down."""

    def __init__(self, records: Records, positions: np.ndarray, names: frozenset[str]) -> None:
        self.records, self.positions, self.names = records, positions, names
        self.rows = [records.row(position) for position in positions]
        self.kinds = [[kind(cell) for cell in row] for row in self.rows]
        last_data = max(
            (i for i, kinds in enumerate(self.kinds) if "number" in kinds), default=len(self.rows)
        )
        lower = self.kinds[(last_data + 1) // 2 : last_data + 1] or self.kinds[-1:]
        self.usual = [_usual(column) for column in zip_longest(*lower, fillvalue="missing")]

    def first_below_title(self) -> int:
        """The header, if only lesser rows stand above it, or else the first row that is no remark."""
        sizes = [sum(map(bool, row)) for row in self.rows]
        remarks = 0
        while remarks < len(self.rows) - 1 and self._is_remark(remarks):
            remarks += 1
        found, widest = None, 0
        for i in range(min(len(self.rows) - 1, _MOST_TITLE_ROWS)):
            spans = len(self.rows[i]) >= len(self.usual) - (sizes[i] > 1 or self.has_row_names(i, 1))
            commented = self.rows[i][0].startswith("#")
            fits = not commented or len(self.rows[i]) - (self.rows[i][0] == "#") <= len(self.usual)
            if (
                sizes[i] > widest
                and spans
                and fits
                and self.rows[i] != ["sep="]
                and (self.is_header(i) or (i == remarks and self.is_numbered_header(i)))
            ):
                found = i
            if next(k for k in [*self.kinds[i], "word"] if k != "missing") != "word" and i >= remarks:
                break
            set_apart = len(self.usual) == 1 and self.positions[i + 1] > self.positions[i] + 1
            if not (commented or set_apart or (i < remarks and found != i)):
                widest = max(widest, sizes[i])
        return remarks if found is None else found

    def _is_remark(self, i: int) -> bool:
        """Whether a row at the top is a comment, a title or Excel's line that declares the separator."""
        row = self.rows[i]
        if row == ["sep="] or (re.match("#( |$)", row[0]) and self.usual[0] != "word"):
            return True
        is_short = len(row) == 1 < len(self.usual) and self.kinds[i] == ["word"]
        return is_short and (self.usual[0] != "word" or " " in row[0] or not self._recurs(i))

    def is_lone_phrase(self, row: list[str]) -> bool:
        """Whether a row at the foot is a note, such as "Source: RTE". Labelled text loses no row to this."""
        if row == ["```"]:  # the end of a block of Markdown
            return True
        if len(row) > 1 or len(self.usual) == 1 or kind(row[0]) != "word" or "word" in self.usual[1:]:
            return False
        return self.usual[0] == "date" or " " in row[0] or bool(re.match(TOTAL, row[0]))

    def is_units(self, i: int) -> bool:
        """Whether a row under the header has only such cells as "MW", "[%]" or "-" above the numbers."""
        if i >= len(self.rows) - 1:
            return False
        cells = [pair for pair in zip(self.rows[i], self.kinds[i], self.usual, strict=False) if pair[0]]
        units = [cell for cell, its_kind, usual in cells if (its_kind, usual) == ("word", "number")]
        has_label = any(
            its_kind in ("number", "date") or (usual == "word" and cell[0] not in "-[(")
            for cell, its_kind, usual in cells
        )
        return len(units) > 1 and not has_label and all(re.fullmatch(_UNIT, unit) for unit in units)

    def is_header(self, i: int) -> bool:
        row = self.rows[i]
        pairs = Counter(zip(self.kinds[i], self.usual, strict=False))
        if pairs["date", "date"]:
            return False
        words, numbers = pairs["word", "number"] + pairs["word", "missing"], pairs["number", "number"]
        if words > numbers or pairs["word", "date"] or pairs["date", "number"] > numbers:
            return True
        known = {plain(cell) for cell in row if kind(cell) == "word"}
        if known & (self.names | INDEX_NAMES) and not self._recurs(i):
            return True
        if numbers or "word" not in self.usual or max(map(len, row)) > 30:
            return False
        if len(self.rows) == 1:
            return not any(map(FRACTION.fullmatch, row))
        if len(known & (LABEL_NAMES | TEXT_NAMES)) > 1 or (known & LABEL_NAMES and not self._recurs(i)):
            return True
        below = list(zip(*self.rows[i + 1 :], strict=False))
        classes = [set(map(plain, column)) for column in below]
        # Over a column of classes, a header is the one cell that is none of them.
        return any(1 < len(seen) <= len(below[0]) / 2 for seen in classes) and not self._recurs(i)

    def _recurs(self, i: int) -> bool:
        import pyarrow.compute as pc

        cells = self.records.cells.slice(self.records.starts[self.positions[i]])
        return any(
            pc.sum(pc.equal(cells, cell)).as_py() > 1 for cell in self.rows[i][:4] if kind(cell) == "word"
        )

    def is_numbered_header(self, i: int) -> bool | None:
        """Whether a row is the 0, 1, 2... with which pandas heads columns that have no names. None if unclear."""
        row, below = self.rows[i], self.rows[i + 1 :]
        counts = [str(number) for number in range(len(row))]
        if len(row) > 1 and kind(row[0]) != "number" and row[1:] == counts[:-1]:  # after an index
            return (not row[0] and self.has_row_names(i, len(row) - 1)) or self.kinds[i][0] != self.usual[0]
        if not below or (row != counts and not (len(row) > 4 and row[:-1] == counts[:-1])):
            return False
        columns = list(zip(*below, strict=False))
        fractions = [column for column in columns if all(re.search(r"[.,]\d", cell) for cell in column)]
        # A program that writes 1.0 below would not have written 1 above.
        if fractions and (len(below) >= 5 or any(re.search(r"[.,]0$", cell) for cell in chain(*fractions))):
            return True
        if len(row) < 3 or np.count_nonzero(self.records.extents) - i == len(row):  # a square matrix
            return False
        if len(row) >= 10 or (len(below) >= 5 and not any(counts[-1] in cells for cells in below)):
            return True
        return None

    def is_years(self, i: int) -> bool:
        """Whether a row's numbers are all different years, unlike the numbers below them."""
        columns = [column for column, its_kind in enumerate(self.kinds[i]) if its_kind == "number"]
        cells = [self.rows[i][column] for column in columns]
        if not (1 < len(cells) == len(set(cells)) and all(map(_YEAR.fullmatch, cells))):
            return False
        below = [row[column] for row in self.rows[i + 1 :] for column in columns if column < len(row)]
        # Whole measurements near 2000 look like years too, but seldom make a long run.
        is_run = len(cells) > 2 and are_times(np.array(cells, int))
        return bool(below) and (is_run or not any(map(_YEAR.fullmatch, below)))

    def has_row_names(self, i: int, named: int) -> bool:
        """Whether each row below has a name of its own before `named` cells, as R writes a table."""
        below = self.rows[i + 1 :]
        firsts = [row[0] for row in below]
        return (
            len(self.usual) == named + 1
            and all(self.records.fields[self.positions[i + 1 :]] > named)
            and len(set(firsts)) == len(firsts)
            and (self.usual[0] != "number" or all(first.isdigit() for first in firsts))
            and (named > 1 or (self.usual[1] == "number" and (self.usual[0] != "number" or len(firsts) > 2)))
        )


def _usual(kinds: tuple[Kind, ...]) -> Kind:
    candidates: tuple[Kind, ...] = ("number", "date", "word")
    commonest = max(candidates, key=kinds.count)
    return commonest if commonest in kinds else "missing"
