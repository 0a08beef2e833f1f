"""Writes a part: consecutive matches, as one Parquet file of their rows and one of their results."""

import functools
import json
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from arena.engine.log import NUMBER_COLUMNS, Level, Rows
from arena.tournament.arrays import from_integers, from_numpy, from_texts

ROUNDS_FILE, RESULTS_FILE = "rounds.parquet", "results.parquet"
MATCH_COLUMNS = {
    "player": "string",
    "opponent": "string",
    "seed": "int64",
    "rounds": "int64",
    "game": "string",
}
GROUP_BYTES = 2**22  # of rows held before they are written
_MOST_CURVE_ROWS, _LONG_PIECE = 2**17, 2**13


@attrs.frozen
class Layout:
    """The columns of a whole run. Readers drop in silence a column that only some files have."""

    level: Level
    columns: Mapping[str, str]
    vector_columns: tuple[str, ...]

    @property
    def scalars(self) -> dict[str, str]:
        return {"round": "int64", **dict.fromkeys(NUMBER_COLUMNS, "float64"), **self.columns}

    def log_schema(self) -> pa.Schema:
        scalars = [(name, pa.type_for_alias(kind)) for name, kind in (MATCH_COLUMNS | self.scalars).items()]
        vectors = [(name, pa.list_(pa.float64())) for name in self.vector_columns if self.level == "full"]
        return pa.schema(scalars + vectors)


@attrs.frozen
class Heading:
    """What all the rows of one match share: `key`, the identity of its pairing, and the `MATCH_COLUMNS`."""

    key: str
    player: str
    opponent: str
    seed: int
    rounds: int
    game: str


def open_log(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Without Arrow's own schema in the file, a column written as a dictionary is read as plain text."""
    encodings = {
        "round": "DELTA_BINARY_PACKED",
        "seed": "DELTA_BINARY_PACKED",
        "rounds": "DELTA_BINARY_PACKED",
    }
    encodings |= {field.name: "BYTE_STREAM_SPLIT" for field in schema if field.type == pa.float64()}
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=-1,  # on these columns as small as level 1, and quicker
        use_dictionary=[name for name in MATCH_COLUMNS if name not in encodings],
        column_encoding=encodings,
        write_statistics=["player", "round"],
        write_batch_size=2**14,
        store_schema=False,
    )


def _column(name: str, kind: pa.DataType, pieces: list[Rows]) -> pa.Array:
    """One column of consecutive pieces. Where a piece lacks it, and for NaN, it is null."""
    if all(name in rows and rows[name].ndim == 1 for rows in pieces):
        values = np.concatenate([rows[name] for rows in pieces]) if len(pieces) > 1 else pieces[0][name]
        return from_numpy(values, kind)
    if len(pieces) > 1:
        return pa.concat_arrays([_column(name, kind, [rows]) for rows in pieces])
    if name not in pieces[0]:
        return pa.nulls(len(pieces[0]["round"]), kind)
    vectors = pieces[0][name]
    offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
    return pa.ListArray.from_arrays(
        from_integers(offsets, "int32"), from_numpy(vectors.ravel(), pa.float64())
    )


def _as_written(field: pa.Field) -> pa.Field:
    """Text is cheapest to write as a dictionary, and any column if it cannot be null."""
    if field.name in MATCH_COLUMNS and field.type == pa.string():
        field = field.with_type(pa.dictionary(pa.int32(), pa.string()))
    return field.with_nullable(field.name not in (*MATCH_COLUMNS, "round"))


@functools.lru_cache(maxsize=10)  # the pieces of a long match are alike
def _repeated(values: tuple[Any, ...], counts: tuple[int, ...]) -> pa.Array:
    if not isinstance(values[0], str):
        return from_integers(np.repeat(values, counts))
    codes = {text: code for code, text in enumerate(dict.fromkeys(values))}
    indices = np.repeat(np.array([codes[text] for text in values], np.int32), counts)
    return pa.DictionaryArray.from_arrays(
        from_integers(indices, "int32"), from_texts(list(codes)), safe=False
    )


def _table(schema: pa.Schema, held: list[tuple[Heading, Rows]]) -> pa.Table:
    """Long pieces are written from where they lie. Short ones are joined first, since each call costs."""
    pieces = [rows for _, rows in held]
    lengths = [len(rows["round"]) for rows in pieces]
    if (
        len(held) > 1
        and len(held) * _LONG_PIECE < sum(lengths)
        and len({heading for heading, _ in held}) == 1
    ):
        return pa.concat_tables(_table(schema, [piece]) for piece in held)

    def column(field: pa.Field) -> pa.Array:
        if field.name not in MATCH_COLUMNS:
            return _column(field.name, field.type, pieces)
        return _repeated(tuple(getattr(heading, field.name) for heading, _ in held), tuple(lengths))

    return pa.Table.from_arrays(list(map(column, schema)), schema=schema)


class Part:
    """Built in a folder of its own under `scratch`. Rows are encoded on another thread."""

    def __init__(self, scratch: Path, layout: Layout) -> None:
        self.name, self.layout, self.begun = uuid.uuid4().hex, layout, time.monotonic()
        self.folder = scratch / self.name
        self.folder.mkdir()
        self.records: list[dict[str, Any]] = []
        self._curves: list[Rows] = []
        self._pieces: list[tuple[Heading, Rows]] = []
        self._held = self._curve_rows = 0
        self._schema = pa.schema(map(_as_written, layout.log_schema()))
        self._writer = open_log(self.folder / ROUNDS_FILE, self._schema)
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    @property
    def is_full(self) -> bool:
        return self._curve_rows + len(self.records) > _MOST_CURVE_ROWS

    def add_rows(self, heading: Heading, rows: Rows) -> None:
        self._pieces.append((heading, rows))
        self._held += sum(column.nbytes for column in rows.values())
        if self._held >= GROUP_BYTES:
            self._write_held()

    def add_result(self, heading: Heading, result: Mapping[str, Any], curve: Rows | None) -> None:
        """After the match's rows. A failed match has none, and no curve."""
        points = len(curve["round"]) if curve else 0
        rows = points if self.layout.level == "curve" or not curve else heading.rounds
        summary = json.dumps({key: value for key, value in result.items() if key != "game"}, allow_nan=False)
        self.records.append(
            {
                "key": heading.key,
                "seed": heading.seed,
                "status": result["status"],
                "rows": rows,
                "result": summary,
            }
        )
        self._curves.append(curve or {"round": np.zeros(0, np.int64)})
        self._curve_rows += points

    def wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write_held(self) -> None:
        self.wait()
        self._writing = self._thread.submit(self._write, self._pieces)
        self._pieces, self._held = [], 0

    def _write(self, held: list[tuple[Heading, Rows]]) -> None:
        self._writer.write_table(_table(self._schema, held))

    def finish(self) -> None:
        if self._pieces:
            self._write_held()
        self.wait()
        self._thread.shutdown()
        self._writer.close()
        fields = {name: [record[name] for record in self.records] for name in self.records[0]}
        columns = {
            name: from_texts(values) if isinstance(values[0], str) else from_integers(values)
            for name, values in fields.items()
        }
        offsets = from_integers(np.cumsum([0, *(len(curve["round"]) for curve in self._curves)]), "int32")
        for name, kind in self.layout.scalars.items():
            values = _column(name, pa.type_for_alias(kind), self._curves)
            columns[f"curve_{name}"] = pa.ListArray.from_arrays(offsets, values)
        table = pa.Table.from_arrays(list(columns.values()), names=list(columns))
        write_results(table, self.folder / RESULTS_FILE)

    def discard(self) -> None:
        self._thread.shutdown()
        try:
            self._writer.close()
        finally:
            (self.folder / ROUNDS_FILE).unlink(missing_ok=True)


def write_results(table: pa.Table, path: Path) -> None:
    pq.write_table(table, path, compression="zstd", use_dictionary=False, write_statistics=False)
