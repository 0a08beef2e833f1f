"""Plays a run's stored matches again, and compares their results, curves and logs."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import pyarrow as pa

from arena.tournament.manifest import layout_of, pairings_of
from arena.tournament.parts import RESULTS_FILE, ROUNDS_FILE
from arena.tournament.running import check_workers
from arena.tournament.schedule import Crew, Progress, Queue
from arena.tournament.shift import Terms
from arena.tournament.store import Store, Stored, read_table, rows_of
from arena.tournament.worker import Messages, Worker

_MAY_DIFFER = ("seconds", "reused", "statement", "source")  # timing, and the wording of a theorem


@attrs.define
class Verification:
    """`skipped` counts the matches that failed or were never played."""

    verified: int = 0
    skipped: int = 0
    differences: list[dict[str, Any]] = attrs.field(factory=list)


def verify(path: Path, workers: int = 1, progress: Progress | None = None) -> Verification:
    """It changes nothing in the folder."""
    check_workers(workers)
    store = Store(path.expanduser().absolute())
    manifest = store.manifest()
    scenario, pairings = manifest["scenario"], pairings_of(manifest, store.path)
    with store.locked(), tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        judge = _Judge(store, {planned.key: planned for planned in pairings}, Path(scratch))
        every = [(planned, seed) for planned in pairings for seed in scenario["seeds"]]
        matches = [(planned, seed) for planned, seed in every if (planned.key, seed) in judge.sound]
        judge.found.skipped = len(every) - len(matches)
        terms = Terms(layout_of(manifest), scenario["compile"], scenario["timeout"])
        with contextlib.closing(Worker()) as first:
            Crew(Queue(matches, progress), terms, Path(scratch), judge.compare, Messages()).play(
                first, workers
            )
    return judge.found


class _Judge:
    def __init__(self, store: Store, pairings: dict[str, Any], scratch: Path) -> None:
        self.store, self.pairings, self.scratch, self.found = store, pairings, scratch, Verification()
        self.sound, choices = store.survey(lambda key, seed: True)
        self.places: dict[tuple[str, int], Stored] = {}
        faults = dict.fromkeys(
            store.strays(), "is no part of the run, and readers of the log will take it in"
        )
        for match, place, _ in store.matches():
            if self.places.setdefault(match, place) != place:
                faults[store.file("rounds", place.part)] = "repeats a match that is already in the log"
        for part in (part for part, chosen in choices.items() if not chosen):
            faults[store.file("rounds", part)] = "or its results are damaged or missing"
        for file, fault in sorted(faults.items()):
            self.found.differences.append({"difference": f"{file.relative_to(store.path)} {fault}"})

    def compare(self, part: str) -> None:
        replayed, start = read_table(self.scratch / part / RESULTS_FILE), 0
        matches = replayed.select(["key", "seed", "rows"]).to_pylist()
        tables: dict[str, pa.Table] = {}
        for position, match in enumerate(matches):
            place = self.places[match["key"], match["seed"]]
            try:
                if place.part not in tables:
                    tables = {place.part: self.store.results(place.part)}
                stored = tables[place.part].slice(place.position, 1)
                difference = _of_results(stored, replayed.slice(position, 1))
            except (pa.ArrowException, OSError, KeyError, ValueError) as error:
                difference = f"its stored result cannot be read: {error}"
            rows = rows_of(self.scratch / part / ROUNDS_FILE, start, match["rows"])
            if difference := difference or self._of_logs(place, rows):
                heading = attrs.asdict(self.pairings[match["key"]].heading(match["seed"]))
                del heading["key"]
                self.found.differences.append(heading | {"difference": difference})
            self.found.verified += 1
            start += match["rows"]
        shutil.rmtree(self.scratch / part)

    def _of_logs(self, place: Stored, replayed: Iterator[pa.Table]) -> str | None:
        start = place.start
        for new in replayed:
            try:
                old = pa.concat_tables(rows_of(self.store.file("rounds", place.part), start, len(new)))
            except (pa.ArrowException, OSError) as error:
                return f"its log cannot be read: {error}"
            if difference := _of_rows(old, new):
                return difference
            start += len(new)
        return None


def _of_results(stored: pa.Table, replayed: pa.Table) -> str | None:
    old, new = (json.loads(table["result"][0].as_py()) for table in (stored, replayed))
    if new["status"] == "failed":
        return f"it fails now: {new['error']}"
    if change := next(_changes({"regret": None} | old, new, ""), None):
        return change
    curves = (name for name in replayed.column_names if name.startswith("curve_"))
    return next((f"`{name}` differs" for name in curves if not stored[name].equals(replayed[name])), None)


def _changes(old: Any, new: Any, name: str) -> Iterator[str]:
    """A field that a later version has added is no change."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old if key not in _MAY_DIFFER):
            yield from _changes(old[key], new.get(key), f"{name}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, item in enumerate(old):
            yield from _changes(item, new[index], f"{name}[{index}]")
    elif old != new:
        yield f"`{name[1:]}` was {old!r:.200}, and is now {new!r:.200}"


def _of_rows(old: pa.Table, new: pa.Table) -> str | None:
    for name in new.column_names:
        if name not in old.column_names:
            return f"its log lacks `{name}`"
        if not old[name].equals(new[name]):
            for round, was, now in zip(
                *(c.to_pylist() for c in (new["round"], old[name], new[name])), strict=True
            ):
                if was != now:
                    return f"in round {round} of its log, `{name}` was {was!r:.200}, and is now {now!r:.200}"
    return None
