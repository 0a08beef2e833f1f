"""A run as it is read back. Opening one runs no plugin's code."""

import functools
import itertools
import json
import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from arena.engine.log import Level, Rows
from arena.engine.match import Played, play_match
from arena.engine.over_seeds import judge_over_seeds
from arena.engine.result import Result
from arena.errors import InputError
from arena.tournament import tasks
from arena.tournament.arrays import to_numpy
from arena.tournament.manifest import layout_of, pairings_of
from arena.tournament.plan import Planned
from arena.tournament.shift import failed
from arena.tournament.store import Store, Stored, rows_of
from arena.tournament.table import match_table

_CURVES_AT_ONCE = 1024


class Run:
    """The results in a run's folder.

    - `results`: a `Result` for each finished or failed match, in the scenario's order. `missing` counts the
      matches that an interrupted run has yet to play.
    - `matches`: the same as an Arrow table, with a column for each parameter, game key and metric.
    - `guarantees`: those that are judged over seeds.
    - `scenario`, `versions`, `entrants`: what was played, and with what, in JSON's types.
    """

    def __init__(self, path: Path, reused: Container[tuple[str, int]] = ()) -> None:
        self.path, self._store = path, Store(path)
        manifest = self._store.manifest()
        try:
            self.scenario: dict[str, Any] = manifest["scenario"]
            self.versions: dict[str, str] = manifest["versions"]
            self._layout = layout_of(manifest)
            pairings = pairings_of(manifest, path)
        except (LookupError, TypeError) as error:
            raise InputError(f"{path}: run.json is damaged ({error!r})") from None
        self.entrants: dict[str, dict[str, dict[str, Any]]] = {
            role: {
                entrant["label"]: {"plugin": entrant["plugin"], "parameters": entrant["parameters"]}
                for entrant in self.scenario[f"{role}s"]
            }
            for role in ("player", "opponent")
        }
        self._pairings: dict[tuple[str, str, int], list[Planned]] = defaultdict(list)
        for planned in pairings:
            heading = planned.heading(0)
            self._pairings[heading.player, heading.opponent, heading.rounds].append(planned)
        self._stored: dict[tuple[str, int], Stored] = {}
        self.results: list[Result] = list(self._read(pairings, reused))
        self.missing = len(pairings) * len(self.scenario["seeds"]) - len(self.results)

    def _read(self, pairings: list[Planned], reused: Container[tuple[str, int]]) -> Iterator[Result]:
        texts = {}
        for match, place, result in self._store.matches():
            texts[match], self._stored[match] = result, place
        for planned, seed in itertools.product(pairings, self.scenario["seeds"]):
            if planned.failure:
                yield failed(planned.heading(seed), planned.failure, planned.game)
            elif text := texts.pop((planned.key, seed), None):
                own = {"game": planned.game, "reused": (planned.key, seed) in reused}
                yield Result.from_json(json.loads(text) | own)

    @functools.cached_property
    def guarantees(self) -> list[dict[str, Any]]:
        return judge_over_seeds(self.results)

    @functools.cached_property
    def matches(self) -> pa.Table:
        labels = [self._pairing(result).fixture.variant.label for result in self.results]
        return match_table(self.results, labels, self.entrants)

    @property
    def is_sound(self) -> bool:
        """Whether no match failed and no guarantee was violated."""
        is_refuted = any(verdict["status"] == "violated" for verdict in self.guarantees)
        return not is_refuted and all(result.is_sound for result in self.results)

    def to_json(self) -> dict[str, Any]:
        return {"matches": [result.to_json() for result in self.results], "guarantees": self.guarantees}

    def __repr__(self) -> str:
        failures = sum(result.status == "failed" for result in self.results)
        return f"<run in {self.path}: {len(self.results)} matches, {failures} failed, {self.missing} to play>"

    def _repr_html_(self) -> str:
        from arena.analysis.notebook import to_html

        return to_html(self)

    def _pairing(self, result: Result) -> Planned:
        alike = self._pairings.get((result.player, result.opponent, result.rounds), [])
        same = (planned for planned in alike if planned.game is result.game)
        equal = (planned for planned in alike if planned.game == result.game)
        if not (planned := next(itertools.chain(same, equal), None)):
            raise InputError(f"{self.path} has no such match of {result.player!r} and {result.opponent!r}")
        return planned

    def _place(self, result: Result) -> Stored | None:
        return self._stored.get((self._pairing(result).key, result.seed))

    def curves(self, results: Iterable[Result]) -> Iterator[dict[str, np.ndarray]]:
        """Each match's log at its checkpoints, at any log level. A null is NaN; a failed match has no rows."""
        places = map(self._place, results)
        while batch := list(itertools.islice(places, _CURVES_AT_ONCE)):
            curves = {}
            for part, own in itertools.groupby(sorted(filter(None, batch)), lambda place: place.part):
                table = self._store.results(part, [f"curve_{name}" for name in self._layout.scalars])
                lists = [column.combine_chunks() for column in table.columns]
                offsets = to_numpy(lists[0].offsets)
                columns = dict(
                    zip(self._layout.scalars, (to_numpy(column.values) for column in lists), strict=True)
                )
                for place in own:
                    rows = slice(*offsets[place.position : place.position + 2])
                    curves[place] = {name: column[rows].copy() for name, column in columns.items()}
            nothing = {name: np.zeros(0) for name in self._layout.scalars}
            yield from (curves[place] if place else nothing for place in batch)

    def log(self, result: Result) -> pa.Table:
        """One match's stored rows."""
        if not ((place := self._place(result)) and place.rows):
            return self._layout.log_schema().empty_table()
        pieces = rows_of(self._store.file("rounds", place.part), place.start, place.rows)
        return pa.concat_tables(pieces).cast(self._layout.log_schema())

    def replay(
        self, result: Result, log: Level = "curve", sink: Callable[[Rows], None] | None = None
    ) -> Played:
        """Play a match again, in this process, and pass its log to `sink` a stretch at a time.

        This runs the plugins' code. Raises InputError if their source or data has changed since.
        """
        planned = self._pairing(result)
        if planned.failure:
            raise planned.failure
        pairing = tasks.make_pairing(planned.fixture)
        return play_match(pairing, result.seed, log=log, compile=self.scenario["compile"], sink=sink)


def open_run(path: str | os.PathLike[str]) -> Run:
    """Read the run in a folder, whether or not it finished."""
    return Run(Path(path).expanduser().absolute())
