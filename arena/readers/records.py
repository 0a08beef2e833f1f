"""The rows of a text file or a sheet as they stand, before a header is found among them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING

import attrs
import numpy as np

from arena.errors import InputError
from arena.readers import limits

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_CELLS = 50_000  # only so many cells are Python strings at one time


@attrs.frozen(eq=False)
class Records:
    """Rows of any length: their trimmed cells end to end, and where each row starts."""

    name: str
    separator: str  # empty for a sheet
    cells: pa.ChunkedArray
    starts: np.ndarray
    fields: np.ndarray  # cells in each row
    extents: np.ndarray  # the same without blank cells at the end, so 0 for a blank row
    lines: np.ndarray

    @property
    def unit(self) -> str:
        return "line" if self.separator else "row"

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def row(self, row: int) -> list[str]:
        return self.cells.slice(self.starts[row], self.extents[row]).to_pylist()

    def columns(self, rows: np.ndarray, width: int) -> list[pa.ChunkedArray]:
        """The given rows as columns; a row that is too short has blank cells."""
        import pyarrow as pa

        # A chunk at a time, because Arrow would join all chunks into a copy for each `take`.
        pieces: list[list[pa.Array]] = [[] for _ in range(width)]
        starts, fields, offset = self.starts[rows], self.fields[rows], 0
        for chunk in self.cells.chunks:
            inside = slice(*np.searchsorted(starts, [offset, offset + len(chunk)]))
            for column, piece in enumerate(pieces):
                where = pa.array(starts[inside] - offset + column, mask=fields[inside] <= column)
                piece.append(chunk.take(where).fill_null(""))
            offset += len(chunk)
        return [pa.chunked_array(piece, pa.string()) for piece in pieces]


def collect(name: str, separator: str, numbered_rows: Iterable[tuple[int, list[str]]]) -> Records:
    """Pack (line, cells) pairs into Arrow arrays."""
    import pyarrow as pa
    import pyarrow.compute as pc

    chunks, shapes, count, widest = [], [], 0, 1
    remaining = iter(numbered_rows)
    while batch := list(itertools.islice(remaining, max(_BATCH_CELLS // widest, 1000) if count else 20)):
        rows = pa.array([row or [""] for _, row in batch], pa.list_(pa.string()))
        offsets = rows.offsets.to_numpy()
        fields = np.diff(offsets)
        count, widest = count + len(batch), max(widest, int(fields.max()))
        limits.check_shape(name, count, widest)
        cells = pc.utf8_trim_whitespace(rows.values)
        ends = np.where(pc.binary_length(cells).to_numpy() > 0, np.arange(1, len(cells) + 1), 0)
        extents = np.maximum(np.maximum.reduceat(ends, offsets[:-1]) - offsets[:-1], 0)
        chunks.append(cells)
        shapes.append(np.array([fields, extents, [line for line, _ in batch]], np.int32))
    if not any(shape[1].any() for shape in shapes):
        raise InputError(f"{name}: is empty")
    fields, extents, lines = np.concatenate(shapes, axis=1)
    starts = np.cumsum(fields) - fields
    return Records(name, separator, pa.chunked_array(chunks), starts, fields, extents, lines)
