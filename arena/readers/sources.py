"""Open a table, whichever kind of file or object holds it."""

from __future__ import annotations

import gzip
import io
import logging
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from arena.errors import InputError
from arena.readers import delimited, frames, limits, workbook
from arena.readers.cells import plain
from arena.readers.layout import lay_out
from arena.readers.table import Table

# `Any` stands for arrays, Arrow tables and the frames of libraries that need not be installed.
Source: TypeAlias = Path | str | Mapping[str, Any] | Any


def read_table(source: Source, *, header: bool | None = None) -> Table:
    """Read a CSV, TSV, Parquet or xlsx file, gzipped or not, or take an array, mapping or frame.

    A file's kind is told from its contents. `header=None` detects whether a row names the columns.

    >>> table = read_table({"Day": ["Mon", "Tue"], "Load": ["1,5", ""]})
    >>> table.names, table.numbers("load").tolist(), table.place(1, 1)
    (['Day', 'Load'], [1.5, nan], "data, row 2, column 'Load'")
    """
    return open_table(source, header)


def open_table(
    source: Source,
    header: bool | None,
    named: Iterable[object] = (),
    prose: bool = False,
    pending: object = None,
) -> Table:
    """`read_table`, helped to find the header by the columns that the caller has `named`."""
    if header is not None and not isinstance(header, bool):
        raise InputError(f"header is true or false, not {header!r}")
    if not isinstance(source, str | os.PathLike):
        return frames.from_object(source)
    name = os.fspath(source)
    data = _read_bytes(name)
    if not data:
        raise InputError(f"{name}: is empty")
    if data.startswith(b"PAR1"):
        return frames.from_parquet(name, data)
    names = frozenset(plain(column) for column in named if isinstance(column, str))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        records = workbook.read_sheet(name, data, names)
    else:
        data = _to_utf8(name, data)
        records = delimited.split(name, data)
    del data  # the file's bytes, its records and its columns need not be in memory all at once
    return lay_out(records, header, names, prose, plain(pending) if isinstance(pending, str) else None)


def read_text(name: str) -> str:
    """The text of a file, gzipped or not."""
    return _to_utf8(name, _read_bytes(name)).decode("utf-8-sig")


def _read_bytes(name: str) -> bytes:
    try:
        path = Path(name).expanduser()
        limits.check_bytes(name, path.stat().st_size)
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data = io.BytesIO()
            while block := stream.read(2**20):
                data.write(block)
                limits.check_bytes(name, data.tell())
            return data.getvalue()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _to_utf8(name: str, data: bytes) -> bytes:
    # A byte-order mark decides, then UTF-8, then Excel's Windows-1252. Detectors that go by statistics
    # garble short UTF-8 files.
    from bs4.dammit import UnicodeDammit

    if not data:  # of which it would warn that it could not be decoded
        return data
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    if "\0\0" in text[:4096]:
        raise InputError(f"{name}: is not text, Parquet or a spreadsheet; save it as UTF-8 CSV")
    if not encoding.startswith("utf"):
        logging.getLogger("arena").warning(
            f"{name}: is not UTF-8, and is read as {encoding}; if its letters look wrong, save it as UTF-8"
        )
    return text.encode()
