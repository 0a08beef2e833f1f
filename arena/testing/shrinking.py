"""Shrinks a failure to few rounds, a small game and simple numbers."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from arena.testing import betting
from arena.testing.attempts import Failure, Search
from arena.testing.budget import Budget
from arena.testing.game_trials import Settings
from arena.testing.layout import Layout
from arena.testing.search.move_table import MoveTable, RecordedTable, halving_blocks, recorded_moves
from arena.testing.trial import Trial

_MOST_CELLS, _MOST_RECORDED_ROUNDS = 300_000, 5000
_ON_AVERAGE = 5  # how much more work a failure gets whose every step takes several matches
Edits = Callable[[np.ndarray], Iterator[np.ndarray]]


@attrs.frozen
class Counterexample:
    """If the opponent's `moves` fit in a `table`, the failure's trial replays that table."""

    failure: Failure
    moves: MoveTable | None = None
    table: np.ndarray | None = None


class _Shrinker:
    """The settings that are `fixed` stay. With `keeps_rounds` so does the horizon, and cut rounds become idle."""

    def __init__(self, failure: Failure, work: float, fixed: Settings, keeps_rounds: bool) -> None:
        self.failure, self.work, self.budget = failure, work, Budget(work)
        self.fixed, self.keeps_rounds = fixed, keeps_rounds

    def accepts(self, trial: Trial) -> bool:
        """Whether a trial fails in the same way. If so, it is the failure from now on."""
        if not self.budget:
            return False
        (search := Search()).attempt(trial, self.budget)
        if not search.failure or _kind_of(search.failure) != _kind_of(self.failure):
            return False
        self.failure = search.failure
        return True

    def accepts_table(self, moves: MoveTable, table: np.ndarray) -> bool:
        trial = self.failure.trial
        if self.keeps_rounds and (missing := trial.rounds - len(table)) > 0:
            layout = moves.layout(trial)
            idle = layout.nearest(np.zeros(layout.width)) if layout.is_bounded else table[-1]
            table = np.vstack([table, np.resize(idle, (missing, table.shape[1]))])
        return self.accepts(moves.scripted(trial, table))

    def shrink_sizes(self) -> None:
        """Fewer rounds and a smaller game, against the same opponent."""
        for share in () if self.keeps_rounds else (0.001, 0.01, 0.1, 0.3, 0.5, 0.5, 0.7, 0.9):
            trial = self.failure.trial
            if (rounds := max(1, int(trial.rounds * share))) < trial.rounds:
                self.accepts(trial.but(rounds=rounds))
        for key in sorted(self.failure.trial.trials.smallest.keys() - self.fixed.keys()):
            trial = self.failure.trial
            now = trial.settings.get(key)
            for size in (size for size in (2, 3, 4, 8, 16, 64) if isinstance(now, int) and size < now):
                if self.accepts(trial.but(settings={**trial.settings, key: size})):
                    break

    def shrink_table(self, moves: MoveTable, table: np.ndarray) -> None:
        verdict, before = self.failure.verdict, None
        if verdict and verdict.round and self.accepts_table(moves, table[: verdict.round]):
            table = table[: verdict.round]
        while self.budget and table is not before:
            before = table
            for edits in self.edits(moves):
                table = self._exhaust(edits, moves, table)

    def edits(self, moves: MoveTable) -> Sequence[Edits]:
        narrower, simpler = (
            functools.partial(self.narrower, moves),
            functools.partial(self.simpler, moves, 50),
        )
        return _shorter, narrower, simpler, _more_alike

    def narrower(self, moves: MoveTable, table: np.ndarray) -> Iterator[np.ndarray]:
        return iter(()) if moves.size_key in self.fixed else moves.narrower(table)

    def simpler(self, moves: MoveTable, cells: int, table: np.ndarray) -> Iterator[np.ndarray]:
        layout = moves.layout(self.failure.trial)
        return _rounded(layout, table, cells) if layout.is_bounded else iter(())

    def _exhaust(self, edits: Edits, moves: MoveTable, table: np.ndarray) -> np.ndarray:
        """After each success, go on from the same place in the new table's list of edits."""
        place = 0
        while True:
            left = itertools.islice(enumerate(edits(table)), place, None)
            affordable = itertools.takewhile(lambda _: self.budget, left)
            if not (found := next((edit for edit in affordable if self.accepts_table(moves, edit[1])), None)):
                return table
            place, table = found


def _kind_of(failure: Failure) -> tuple[str | None, bool]:
    return failure.verdict.name if failure.verdict else None, failure.is_games_fault


class _MeanShrinker(_Shrinker):
    """Takes a step if the failure looks nearly as plain on a few seeds. Its result has yet to be confirmed."""

    def __init__(self, failure: Failure, work: float, fixed: Settings, keeps_rounds: bool) -> None:
        super().__init__(failure, work, fixed, keeps_rounds)
        self.least = max(0.0, 0.8 * betting.rough_gain(failure, self.budget))

    def accepts(self, trial: Trial) -> bool:
        candidate = attrs.evolve(self.failure, trial=trial)
        if is_plain := bool(self.budget) and betting.rough_gain(candidate, self.budget) > self.least:
            self.failure = candidate
        return is_plain

    def edits(self, moves: MoveTable) -> Sequence[Edits]:
        """It can afford few steps, so the boldest come first."""
        return functools.partial(self.simpler, moves, 0), functools.partial(self.narrower, moves), _shorter


def _shorter(table: np.ndarray) -> Iterator[np.ndarray]:
    if len(table) > 1:
        yield table[::2]
    for block in halving_blocks(len(table)):
        yield np.delete(table, block, axis=0)


def _more_alike(table: np.ndarray) -> Iterator[np.ndarray]:
    """The table with the commonest row in place of some others."""
    rows, counts = np.unique(table, axis=0, return_counts=True)
    commonest = rows[counts.argmax()]
    for block in itertools.islice((slice(None), *halving_blocks(len(table))), 60):
        if (table[block] != commonest).any():
            changed = table.copy()
            changed[block] = commonest
            yield changed


def _rounded(layout: Layout, table: np.ndarray, cells: int) -> Iterator[np.ndarray]:
    """The table on ever finer grids: all at once, and then up to so many `cells` singly. Rows stay legal."""
    low, high = layout.per_column("low"), layout.per_column("high")
    span, is_finer = np.where(high > low, high - low, 1), np.ones(table.shape, bool)
    for steps in (1, 2, 10, 100):
        grid = low + np.round((table - low) / span * steps) * span / steps
        is_finer &= table != grid
        changes = is_finer & layout.are_legal(np.where(is_finer, grid, table))[:, None]
        if changes.any():
            yield np.where(changes, grid, table)
        for row, column in np.argwhere(is_finer)[:cells]:
            changed = table.copy()
            changed[row, column] = grid[row, column]
            if layout.are_legal(changed[row]):
                yield changed


def shrink(
    failure: Failure,
    tables: Sequence[MoveTable],
    work: float,
    fixed: Settings | None = None,
    keeps_rounds: bool = False,
) -> Counterexample:
    """`tables` are the forms in which the opponent's moves might be written. `fixed` are the user's settings."""
    if failure.is_timeout:  # each replay would take as long again
        return Counterexample(failure)
    if not failure.is_on_average:
        return _shrunk(_Shrinker(failure, work, fixed or {}, keeps_rounds), tables)
    # An enumerated failure is small already. One that took very many seeds is too faint for a few to guide a step.
    if not failure.outcomes and failure.seeds * failure.trial.price <= work * _ON_AVERAGE:
        example = _shrunk(_MeanShrinker(failure, work * _ON_AVERAGE, fixed or {}, keeps_rounds), tables)
        if confirmed := betting.confirm(example.failure, Budget(work * _ON_AVERAGE)):
            return attrs.evolve(example, failure=confirmed)
    return _as_it_is(failure, tables)


def _as_it_is(failure: Failure, tables: Sequence[MoveTable]) -> Counterexample:
    for moves in tables:
        if (table := moves.script_in(failure.trial)) is not None:
            return Counterexample(failure, moves, table)
    return Counterexample(failure)


def _shrunk(shrinker: _Shrinker, tables: Sequence[MoveTable]) -> Counterexample:
    shrinker.shrink_sizes()
    if tables and (plainer := tables[0].plainer(shrinker.failure.trial, shrinker.fixed)):
        shrinker.budget = Budget(shrinker.work)
        shrinker.accepts(plainer)
    # A table in the rival's place will not imply the settings that the rival did, such as `features`.
    found, trial = shrinker.failure, shrinker.failure.trial
    implied = {key: value for key, value in trial.opponent.build().implies().items() if key != "rounds"}
    shrinker.failure = attrs.evolve(found, trial=trial.but(settings={**implied, **trial.settings}))
    for moves, table in _as_tables(trial, tables):
        shrinker.budget = Budget(shrinker.work)
        if shrinker.accepts_table(moves, table):
            shrinker.shrink_table(moves, table)
            return Counterexample(shrinker.failure, moves, moves.script_in(shrinker.failure.trial))
    return Counterexample(found)


def _as_tables(trial: Trial, tables: Sequence[MoveTable]) -> Iterator[tuple[MoveTable, np.ndarray]]:
    """The opponent's moves in each form that holds them legally; and last, just as they were made."""
    for moves in tables:
        if moves.obstacle(trial) or trial.rounds * (layout := moves.layout(trial)).width > _MOST_CELLS:
            continue
        if (table := moves.table_of(trial)) is not None and layout.are_legal(table).all():
            yield moves, table
    if trial.role == "player" and trial.rounds <= _MOST_RECORDED_ROUNDS and (made := recorded_moves(trial)):
        yield RecordedTable(recorded=made[0]), made[1]
