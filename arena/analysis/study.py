"""Results, grouped so that the matches of a group differ only in their seed."""

import functools
import json
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

import arena
from arena import registry
from arena.analysis.statistics import Estimate, mean_of
from arena.engine.log import checkpoints
from arena.engine.result import Result, describe_plots
from arena.errors import InputError, unknown
from arena.plot_spec import Plot

if TYPE_CHECKING:
    import pyarrow as pa

_OWN_FIELDS = ("loss", "expected_loss", "best_loss", "regret", "seconds", "rounds")
_LONGEST_VALUE = 40


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def value_of(result: Result, name: str) -> float | None:
    """A number of a match: one of its own fields, or a metric."""
    value = getattr(result, name) if name in _OWN_FIELDS else result.metrics.get(name)
    return value if is_number(value) else None


def horizon_of(result: Result) -> int:
    """The rounds that were asked for. A referee may have ended the match sooner."""
    return result.game.get("rounds") or result.rounds


class Setting(NamedTuple):
    """An opponent, and the values of any game keys that were swept. `rounds` is one of those keys."""

    opponent: str
    swept: tuple[tuple[str, Any], ...] = ()

    @property
    def label(self) -> str:
        return ", ".join([self.opponent, *(f"{key}={value}" for key, value in self.swept)])

    def without(self, key: str) -> "Setting":
        return Setting(self.opponent, tuple(item for item in self.swept if item[0] != key))


@attrs.frozen(eq=False)
class Cell:
    """One player in one setting, over the seeds."""

    player: str
    setting: Setting
    finished: list[Result] = attrs.field(factory=list)
    failed: list[Result] = attrs.field(factory=list)

    def by_seed(self, name: str) -> dict[int, float]:
        pairs = ((result.seed, value_of(result, name)) for result in self.finished)
        return {seed: value for seed, value in pairs if value is not None}

    def mean(self, name: str) -> Estimate | None:
        """The mean of a field or a metric over the seeds that have it."""
        values = list(self.by_seed(name).values())
        return mean_of(values) if values else None


class _PlayedMatches:
    """Matches from `arena.play`, read as a run is."""

    def __init__(self, matches: Sequence[Any]) -> None:
        self.results = [match.result for match in matches]
        self.entrants: dict[str, Any] = {}
        self.missing = 0
        self._plots = {match.game.kind: describe_plots(match.game) for match in matches}
        self._matches = {id(match.result): match for match in matches}

    def log(self, result: Result) -> "pa.Table":
        return self._matches[id(result)].log

    def curves(self, results: Iterable[Result]) -> Iterator[dict[str, np.ndarray]]:
        from pyarrow.types import is_primitive

        for result in results:
            log = self.log(result)
            rounds = np.unique(checkpoints(horizon_of(result)).clip(max=result.rounds))
            log = log.take(log["round"].to_numpy().searchsorted(rounds))
            yield {name: log[name].to_numpy() for name in log.column_names if is_primitive(log[name].type)}


class Study:
    """What every table and figure reads. `run` is the run, for its curves and logs."""

    def __init__(self, run: Any, results: list[Result] | None = None) -> None:
        self.run = run
        self.results: list[Result] = run.results if results is None else results
        self.finished = [result for result in self.results if result.status == "ok"]
        self.cells = _group(self.results)
        self.players = list(dict.fromkeys(cell.player for cell in self.cells))
        self.settings: dict[Setting, list[Cell]] = {}
        for cell in self.cells:
            self.settings.setdefault(cell.setting, []).append(cell)
        # Without a comparator there is no regret, and loss is what is left to compare.
        has_regret = all(result.regret is not None for result in self.finished)
        self.score = "regret" if has_regret else "expected_loss"
        self.fit_ranges: dict[str, Any] = {}  # by sweep, such as "game.rounds"
        self.standings: dict[str, Any] = {}  # by role, once they have been worked out

    @classmethod
    def of(cls, source: Any) -> "Study":
        """From a run, its folder, a match or several matches."""
        if isinstance(source, Study):
            return source
        if isinstance(source, str | os.PathLike):
            return cls(arena.open_run(source))
        if hasattr(source, "results"):
            return cls(source)
        matches = list(source) if isinstance(source, Iterable) else [source]
        if not all(isinstance(getattr(match, "result", None), Result) for match in matches):
            raise InputError(f"give a run, its folder, or matches from `arena.play`, not {source!r:.60}")
        return cls(_PlayedMatches(matches))

    def where(self, is_kept: Callable[[Result], bool]) -> "Study":
        """Some of the matches, scored as the whole study is."""
        results = list(filter(is_kept, self.results))
        if len(results) == len(self.results):
            return self
        part = Study(self.run, results)
        part.score, part.fit_ranges = self.score, self.fit_ranges
        return part

    @functools.cached_property
    def horizons(self) -> dict[int, "Study"]:
        """The matches of each horizon, if `rounds` was swept."""
        is_swept = any(key == "rounds" for setting in self.settings for key, _ in setting.swept)
        found = sorted({horizon_of(result) for result in self.results}) if is_swept else []
        return {rounds: self.at_horizon(rounds) for rounds in found}

    def at_horizon(self, rounds: int | None) -> "Study":
        part = self.where(lambda result: rounds in (None, horizon_of(result)))
        if self.results and not part.results:
            known = ", ".join(map(str, sorted({horizon_of(result) for result in self.results})))
            raise InputError(f"no match has {rounds!r} rounds; the horizons are {known}")
        return part

    def only(self, player: str | Sequence[str] | None, opponent: str | Sequence[str] | None) -> "Study":
        """The matches of the entrants with these labels. None stands for all."""
        results = self.results
        for role, labels in (("player", player), ("opponent", opponent)):
            if labels is None:
                continue
            wanted, known = (
                {labels} if isinstance(labels, str) else set(labels),
                {getattr(r, role) for r in results},
            )
            if wanted - known:
                raise InputError(unknown(role, min(wanted - known), known))
            results = [result for result in results if getattr(result, role) in wanted]
        return Study(self.run, results)

    def check_column(self, name: str) -> None:
        if self.finished and name not in self.columns:
            raise InputError(unknown("column of numbers", name, self.columns))

    def check_metric(self, name: str) -> None:
        """Refuse a name that is neither a field nor a metric, or that holds something other than a number."""
        values = (item for result in self.finished for item in result.metrics.items())
        known = {*_OWN_FIELDS, *(key for key, value in values if value is None or is_number(value))}
        if self.finished and name not in known:
            raise InputError(unknown("numeric metric", name, known))

    @functools.cached_property
    def metrics(self) -> list[str]:
        """The names of the metrics that are a number in some match."""
        names = (
            name for result in self.finished for name, value in result.metrics.items() if is_number(value)
        )
        return list(dict.fromkeys(names))

    @functools.cached_property
    def columns(self) -> list[str]:
        """The names of the log's columns that the curves have."""
        firsts = {result.opponent: result for result in self.finished}.values()
        return list(dict.fromkeys(name for curve in self.run.curves(list(firsts)) for name in curve))

    @functools.cached_property
    def game_modules(self) -> list[tuple["Study", Any]]:
        """Each module that the hook `arena_figures` offers for a game played here, with that game's matches."""
        found = []
        for kind in dict.fromkeys(result.game["kind"] for result in self.finished):
            own = self.of_game(kind)
            for name in (name for name in registry.figures if name.partition("/")[0] == kind):
                try:
                    found.append((own, registry.figures[name]))
                except InputError as error:
                    logging.getLogger("arena").warning("the figures of `%s` are left out: %s", name, error)
        return found

    @property
    def plots(self) -> list[tuple["Study", Plot]]:
        """The `plots` that each game declares, with that game's matches."""
        stored = getattr(self.run, "_plots", {})
        return [(self.of_game(kind), Plot(**plot)) for kind, plots in stored.items() for plot in plots]

    def of_game(self, kind: str) -> "Study":
        return self.where(lambda result: result.game.get("kind", kind) == kind)

    def declared(self, name: str) -> list[Any]:
        """The value of a constant, such as `WORDS`, in each of the `game_modules` that has it."""
        return [getattr(module, name) for _, module in self.game_modules if hasattr(module, name)]

    def entrant(self, role: str, label: str) -> Mapping[str, Any]:
        """An entrant's `plugin` and `parameters`."""
        return self.run.entrants.get(role, {}).get(label, {"plugin": label, "parameters": {}})


def _group(results: list[Result]) -> list[Cell]:
    games: dict[str, list[dict[str, Any]]] = defaultdict(list)
    places: list[tuple[str, int]] = []
    for result in results:
        known, game = games[result.opponent], {**result.game, "rounds": horizon_of(result)}
        # The seeds of a pairing are consecutive, so try the previous match's game first.
        if places and places[-1][0] == result.opponent and known[places[-1][1]] == game:
            places.append(places[-1])
            continue
        if game not in known:
            known.append(game)
        places.append((result.opponent, known.index(game)))
    settings = {opponent: _settings(opponent, known) for opponent, known in games.items()}
    cells: dict[tuple[str, Setting], Cell] = {}
    for result, (opponent, number) in zip(results, places, strict=True):
        key = result.player, settings[opponent][number]
        if key not in cells:
            cells[key] = Cell(*key)
        (cells[key].finished if result.status == "ok" else cells[key].failed).append(result)
    for cell in cells.values():
        if len({result.seed for result in cell.finished}) < len(cell.finished):
            raise InputError(
                f"two matches of {cell.player!r} against {cell.setting.label!r} have the same seed; "
                "give them different seeds, or the plugins different labels"
            )
    return list(cells.values())


def _settings(opponent: str, games: list[dict[str, Any]]) -> list[Setting]:
    """Keys that differ only from one opponent to the next, such as a file's length, are not sweeps."""
    keys = dict.fromkeys(key for game in games for key in game)
    swept = [key for key in keys if any(game.get(key) != games[0].get(key) for game in games)]

    def named(key: str, value: Any) -> Any:
        if is_number(value) or isinstance(value, str):
            return value
        if len(text := json.dumps(value)) <= _LONGEST_VALUE:
            return text
        return f"#{[game.get(key) for game in games].index(value) + 1}"  # such as a matrix

    return [Setting(opponent, tuple((key, named(key, game.get(key))) for key in swept)) for game in games]
