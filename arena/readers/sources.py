"""Open a table, whichever kind of file or object holds it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from arena.errors import InputError
from arena.readers import delimited, frames, matlab, workbook
from arena.readers.cells import plain
from arena.readers.layout import lay_out
from arena.readers.table import Table
from arena.readers.unpacking import read_bytes, to_utf8

# `Any` stands for arrays, Arrow tables and the frames of libraries that need not be installed.
Source: TypeAlias = Path | str | Mapping[str, Any] | Any


def read_table(source: Source, *, header: bool | None = None) -> Table:
    """Read text, Parquet or a workbook, compressed or not, or take an array, mapping or frame.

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
    doubts_years: bool = True,
) -> Table:
    """`read_table`, helped to find the header by the columns that the caller has `named`."""
    if header is not None and not isinstance(header, bool):
        raise InputError(f"header is true or false, not {header!r}")
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return frames.from_object(source)
    name = os.fspath(source)
    if os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112 (they never raise)
        return frames.from_parquet_folder(name)
    data = read_bytes(name)
    if not data:
        raise InputError(f"{name}: is empty")
    if data.startswith(b"PAR1"):
        return frames.from_parquet(name, data)
    if matlab.is_matlab(data):
        return attrs.evolve(frames.from_object(matlab.read_single(name, data)), source=name)
    names = frozenset(plain(column) for column in named if isinstance(column, str))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        records = workbook.read_sheet(name, data, names)
    else:
        data = to_utf8(name, data)
        if printed := delimited.printed_array(name, data):
            records, header = printed, bool(header)
        else:
            records = delimited.split(name, data, prose)
    del data  # the file's bytes, its records and its columns need not be in memory all at once
    pending_name = plain(pending) if isinstance(pending, str) else None
    return lay_out(records, header, names, prose, pending_name, doubts_years)
