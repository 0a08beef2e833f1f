"""Shrinks a failure to few rounds, few actions and simple numbers."""

from collections.abc import Iterator

import attrs
import numpy as np

from arena.errors import MatchError
from arena.testing.games.actions import Erratic
from arena.testing.hunt import Failure, Hunt, Purse
from arena.testing.search.board import Board
from arena.testing.trial import Trial

_MOST_CELLS = 300_000


@attrs.frozen
class Counterexample:
    """If the opponent's moves fit in a `table`, the failure's trial replays that table."""

    failure: Failure
    board: Board | None = None
    table: np.ndarray | None = None

    def lines(self, most: int = 12) -> list[str]:
        """The table, with equal rows run together."""
        if self.board is None or self.table is None:
            return []
        table, header = self.table, self.board.header(self.table)
        starts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
        ends = [*starts[1:], len(table)]
        rows = [
            [f"{start + 1}" + f"-{end}" * (end > start + 1), *(f"{cell:.6g}" for cell in table[start])]
            for start, end in zip(starts.tolist(), map(int, ends), strict=True)
        ]
        if len(rows) > most:
            rows[most - 4 : -3] = [["..."] * len(rows[0])]
        if len(header) > 6:
            header = [name.rpartition("_")[2] for name in header]
        rows = [row if len(row) < 36 else [*row[:32], "...", row[-1]] for row in (["round", *header], *rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [" ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]


class _Shrinker:
    def __init__(self, failure: Failure, work: float) -> None:
        self.failure, self.purse = failure, Purse(work)

    def accepts(self, trial: Trial) -> bool:
        """Whether a trial fails in the same way. If so, it is the failure from now on."""
        if not self.purse:
            return False
        hunt = Hunt()
        hunt.attempt(trial, self.purse)
        old, new = self.failure.verdict, hunt.failure and hunt.failure.verdict
        if not hunt.failure or (old and old.name) != (new and new.name):
            return False
        self.failure = hunt.failure
        return True

    def shrink_sizes(self) -> None:
        """Fewer rounds and fewer actions against the same opponent."""
        for share in (0.001, 0.01, 0.1, 0.3, 0.5, 0.5, 0.7, 0.9):
            trial = self.failure.trial
            if (rounds := max(1, int(trial.rounds * share))) < trial.rounds:
                self.accepts(trial.but(rounds=rounds))
        trial = self.failure.trial
        for actions in (count for count in (2, 3, 4, 8, 16, 64) if count < trial.settings.get("actions", 0)):
            if self.accepts(trial.but(settings={**trial.settings, "actions": actions})):
                break

    def shrink_table(self, board: Board, table: np.ndarray) -> np.ndarray:
        while self.purse:
            before = table
            for step in (_shorter, _narrower, _simpler):
                skipped = 0  # after a success, go on from the same place in the list of edits
                while self.purse:
                    for index, smaller in enumerate(step(board, table)):
                        if (
                            index >= skipped
                            and smaller.size
                            and self.accepts(board.scripted(self.failure.trial, smaller))
                        ):
                            table, skipped = smaller, index
                            break
                        if not self.purse:
                            break
                    else:
                        break
            if table is before:
                break
        return table


def _blocks(count: int) -> Iterator[slice]:
    length = count // 2
    while length:
        yield from (slice(max(0, end - length), end) for end in range(count, 0, -length))
        length = 2 if length == 3 else length // 2


def _shorter(board: Board, table: np.ndarray) -> Iterator[np.ndarray]:
    if len(table) > 1:
        yield table[::2]
    for block in _blocks(len(table)):
        yield np.delete(table, block, axis=0)


def _narrower(board: Board, table: np.ndarray) -> Iterator[np.ndarray]:
    for block in _blocks(table.shape[1] - len(board.extra_columns)):
        yield np.delete(table, block, axis=1)


def _simpler(board: Board, table: np.ndarray) -> Iterator[np.ndarray]:
    span = board.high - board.low
    grids = [
        board.low + np.round((table - board.low) / span * steps) * span / steps for steps in (1, 2, 10, 100)
    ]
    for steps, rounded in enumerate(grids):
        is_finer = np.all([table != grid for grid in grids[: steps + 1]], axis=0)
        if is_finer.any():
            yield np.where(is_finer, rounded, table)
        for cell in np.argwhere(is_finer)[:50]:
            edited = table.copy()
            edited[tuple(cell)] = rounded[tuple(cell)]
            yield edited


def shrink(failure: Failure, boards: list[Board], work: float) -> Counterexample:
    if failure.seeds > 1:  # each step would need a test of its own
        return Counterexample(failure)
    shrinker = _Shrinker(failure, work)
    shrinker.shrink_sizes()
    trial = shrinker.failure.trial
    game = trial.pairing.game
    for board in boards if trial.rounds * getattr(game, "actions", 1) <= _MOST_CELLS else ():
        if all(getattr(game, key) == value for key, value in board.settings.items()):
            table = _moves(board, trial)
            if table is not None and board.low <= table.min() and table.max() <= board.high:
                shrinker.purse = Purse(work)
                if shrinker.accepts(
                    board.scripted(trial.but(settings={**trial.settings, **board.settings}), table)
                ):
                    table = shrinker.shrink_table(board, table)
                    return Counterexample(shrinker.failure, board, table)
    return Counterexample(shrinker.failure)


def _moves(board: Board, trial: Trial) -> np.ndarray | None:
    """What the opponent played. If the player crashes, what it plays against one that does not."""
    try:
        return board.table_of(trial)
    except MatchError:
        stand_in = trial.but(player=attrs.evolve(trial.player, maker=Erratic, parameters={}))
        return None if stand_in.refusal() else board.table_of(stand_in)
    except KeyError:  # this form of the game logs no such table
        return None
