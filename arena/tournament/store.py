"""The folder of a run. docs/log.md describes its format.

A part is built in `.arena/NAME/`, and committed by moving its rows to `rounds/`. Its results follow, but
count from that moment. So a kill at any point leaves the log and the results in agreement.
"""

import contextlib
import fcntl
import functools
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from arena.errors import InputError
from arena.tournament.parts import RESULTS_FILE, ROUNDS_FILE, open_log, write_results

FORMAT, VERSION = "arena-run", 1
_MANIFEST = "run.json"
_CLAIMED = (_MANIFEST, "rounds", "results")
_PART = re.compile(r"part-([0-9a-f]{32})\.parquet")


class Stored(NamedTuple):
    """Where a match lies: its place among a part's results, and its rows in the part's log."""

    part: str
    position: int
    start: int
    rows: int


class Store:
    def __init__(self, path: Path) -> None:
        self.path, self.scratch = path, path / ".arena"

    def file(self, folder: str, part: str) -> Path:
        return self.path / folder / f"part-{part}.parquet"

    def _names(self, folder: str) -> set[str]:
        found = (_PART.fullmatch(file.name) for file in (self.path / folder).glob("part-*"))
        return {match[1] for match in found if match}

    def strays(self) -> list[Path]:
        """Files that are no part of the run, and that a reader of `rounds/` would take in."""
        files = (self.path / "rounds").glob("[!._]*")
        return sorted(file for file in files if not _PART.fullmatch(file.name))

    def _half_moved(self) -> list[str]:
        names = (file.parent.name for file in self.scratch.glob(f"*/{RESULTS_FILE}"))
        moved = (name for name in names if not (self.scratch / name / ROUNDS_FILE).exists())
        return [name for name in moved if self.file("rounds", name).exists()]

    def parts(self) -> list[str]:
        return sorted({*self._half_moved(), *self._names("results")})

    def results(self, part: str, columns: list[str] | None = None) -> pa.Table:
        if not (self.scratch / part / ROUNDS_FILE).exists():
            with contextlib.suppress(FileNotFoundError):
                return read_table(self.scratch / part / RESULTS_FILE, columns)
        return read_table(self.file("results", part), columns)

    def _records(self, columns: list[str]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Each part that can be read, with those columns of its results."""
        for part in self.parts():
            try:
                yield part, self.results(part, columns).to_pylist()
            except (pa.ArrowException, OSError):
                message = "%s is damaged; its matches count as not played"
                logging.getLogger("arena").warning(message, self.file("results", part))

    def matches(self) -> Iterator[tuple[tuple[str, int], Stored, str]]:
        """Each stored match: its pairing's key and its seed, its place, and its result as JSON."""
        for part, records in self._records(["key", "seed", "rows", "result"]):
            start = 0
            for position, record in enumerate(records):
                place = Stored(part, position, start, record["rows"])
                yield (record["key"], record["seed"]), place, record["result"]
                start += place.rows

    def manifest(self) -> dict[str, Any]:
        file = self.path / _MANIFEST
        try:
            manifest = json.loads(file.read_bytes())
            if manifest["format"] != FORMAT:
                raise KeyError
            is_newer = manifest["version"] > VERSION
        except OSError as error:
            raise InputError(f"{self.path} holds no run: {_MANIFEST}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{file} is damaged, or was not written by arena") from None
        if is_newer:
            raise InputError(
                f"{self.path} was written by a later arena, in format {manifest['version']}; upgrade"
            )
        return manifest

    def refuse_if_foreign(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; a run needs a folder")
        if (self.path / _MANIFEST).exists():
            self.manifest()
        elif taken := [name for name in _CLAIMED if os.path.lexists(self.path / name)]:
            raise InputError(
                f"{self.path} is not a run, and holds a `{taken[0]}` of its own; choose another folder"
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock with our process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path} is in use by another run") from None
            yield
        finally:
            os.close(descriptor)

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, "version": VERSION, **manifest}, allow_nan=False, indent=1)
        self.scratch.mkdir(exist_ok=True)
        (self.scratch / _MANIFEST).write_text(text)
        (self.scratch / _MANIFEST).replace(self.path / _MANIFEST)
        for folder in ("rounds", "results"):
            (self.path / folder).mkdir(exist_ok=True)

    def commit(self, part: str) -> None:
        (self.scratch / part / ROUNDS_FILE).replace(self.file("rounds", part))
        (self.scratch / part / RESULTS_FILE).replace(self.file("results", part))
        (self.scratch / part).rmdir()

    def tidy(self) -> None:
        """Finish a commit that was cut short, and remove work that was never committed."""
        for part in self._half_moved():
            (self.scratch / part / RESULTS_FILE).replace(self.file("results", part))
        for folder in self.scratch.glob("[0-9a-f]" * 32):
            (folder / RESULTS_FILE).unlink(missing_ok=True)  # first: alone, it would count as committed
            shutil.rmtree(folder, ignore_errors=True)
        (self.scratch / _MANIFEST).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.scratch.rmdir()

    def survey(
        self, is_wanted: Callable[[str, int], bool]
    ) -> tuple[set[tuple[str, int]], dict[str, list[bool]]]:
        """The stored matches that can be kept, and for each part which of its matches those are."""
        kept: set[tuple[str, int]] = set()
        choices: dict[str, list[bool]] = {part: [] for part in self._names("rounds") | self._names("results")}
        for part, records in self._records(["key", "seed", "status", "rows"]):
            if self._rows_in(part) == sum(record["rows"] for record in records):
                for record in records:
                    match = record["key"], record["seed"]
                    choices[part].append(record["status"] == "ok" and is_wanted(*match) and match not in kept)
                    if choices[part][-1]:
                        kept.add(match)
        return kept, choices

    def _rows_in(self, part: str) -> int | None:
        try:
            return pq.read_metadata(self.file("rounds", part)).num_rows
        except (pa.ArrowException, OSError):
            return None

    def prune(self, choices: dict[str, list[bool]]) -> None:
        """Parts that go whole go first, to make room for those that are rewritten."""
        for part in (part for part, chosen in choices.items() if not any(chosen)):
            self.file("rounds", part).unlink(missing_ok=True)
            self.file("results", part).unlink(missing_ok=True)
        for part in (part for part, chosen in choices.items() if any(chosen) and not all(chosen)):
            self._rewrite(part, np.array(choices[part]))

    def _rewrite(self, part: str, chosen: np.ndarray) -> None:
        results, folder = self.results(part), self.scratch / part
        ends, start = np.cumsum(results["rows"].to_numpy()), 0
        folder.mkdir(parents=True)
        with (
            pq.ParquetFile(self.file("rounds", part)) as old,
            open_log(folder / ROUNDS_FILE, old.schema_arrow) as new,
        ):
            for group in map(old.read_row_group, range(old.num_row_groups)):
                owners = ends.searchsorted(np.arange(start, start + len(group)), "right")
                if chosen[owners].any():
                    new.write_table(group.filter(chosen[owners]))
                start += len(group)
        write_results(results.filter(chosen), folder / RESULTS_FILE)
        self.commit(part)


def read_table(file: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(file) as source:
        return source.read(columns, use_threads=False)


def rows_of(file: Path, start: int, count: int) -> Iterator[pa.Table]:
    """Consecutive rows of a Parquet file, a row group at a time."""
    version = file.stat().st_mtime_ns
    starts = _group_starts(file, version)
    for group in range(starts.searchsorted(start, "right") - 1, starts[:-1].searchsorted(start + count)):
        first, end = max(start, starts[group]), min(start + count, starts[group + 1])
        yield _group(file, version, group).slice(first - starts[group], end - first)


@functools.lru_cache(maxsize=4)
def _metadata(file: Path, version: int) -> pq.FileMetaData:
    return pq.read_metadata(file)


@functools.lru_cache(maxsize=4)
def _group_starts(file: Path, version: int) -> np.ndarray:
    metadata = _metadata(file, version)
    return np.cumsum([0, *(metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))])


@functools.lru_cache(maxsize=4)  # many short matches share a group
def _group(file: Path, version: int, group: int) -> pa.Table:
    with pq.ParquetFile(file, metadata=_metadata(file, version)) as source:
        return source.read_row_group(group)
