"""A keeper's turn of work: it plays matches in order until its time is up, and hands over parts as they fill."""

import itertools
import math
import time
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from arena.engine.log import Rows
from arena.engine.result import Result
from arena.errors import InputError, MatchError
from arena.tournament import tasks
from arena.tournament.cell import ROUNDS, Stopped
from arena.tournament.keeper import Keeper, blamed
from arena.tournament.parts import GROUP_BYTES, Heading, Layout, Part
from arena.tournament.plan import Planned

Task = tuple[Planned, int]  # a match: its pairing and its seed
_PROGRESS_SECONDS = 0.1
_NONE: Any = (None, None)


@attrs.frozen
class Terms:
    """What is the same for all the matches of a run."""

    layout: Layout
    compile: bool
    timeout: float | None
    save: Path | None = None  # where the trained player goes, in a run of one match


def failed(heading: Heading, error: MatchError, game: dict[str, Any]) -> Result:
    role = None if error.role == "engine" else error.role
    return Result(
        player=heading.player,
        opponent=heading.opponent,
        seed=heading.seed,
        rounds=heading.rounds,
        game=game,
        status="failed",
        error=str(error),
        failed_by=role and getattr(heading, role),
        failed_role=role,
    )


def work(matches: list[Task], seconds: float, terms: Terms, scratch: Path, keeper: Keeper) -> None:
    """Tell ("part", name, matches) for each part, in order, and ("rounds", count) for the match in play.

    No match is ordered after `seconds`, and no result waits much longer than that to be handed over.
    """
    shift, deadline = _Shift(keeper, terms, scratch, seconds), time.monotonic() + seconds
    try:
        pace = math.inf
        for (planned, seed), (later, later_seed) in itertools.zip_longest(
            matches, matches[1:], fillvalue=_NONE
        ):
            begun = time.monotonic()
            following = later_seed if later is planned and begun + pace < deadline else None
            shift.play(planned, seed, following)
            pace = time.monotonic() - begun if later is planned else math.inf
            if following is None and time.monotonic() > deadline:
                break
    except Stopped:
        keeper.close()
        shift.hand_over()
        raise
    shift.hand_over()


class _Shift:
    def __init__(self, keeper: Keeper, terms: Terms, scratch: Path, seconds: float) -> None:
        self.keeper, self.terms, self.scratch, self.seconds = keeper, terms, scratch, seconds
        self.part: Part | None = None
        self.prepared: tuple[Any, Planned] | None = None
        self.refusals: dict[Planned, MatchError] = {}
        self.reported = time.monotonic()
        # A match's rows are held back until it ends, unless they are many: then it has the part to itself.
        self.held: list[Rows] = []
        self.is_long = False
        keeper.before_fork = self._before_fork

    def _before_fork(self) -> None:
        tasks.warm_up()
        if self.part:
            self.part.wait()

    def _open_part(self) -> Part:
        self.part = self.part or Part(self.scratch, self.terms.layout)
        return self.part

    def hand_over(self) -> None:
        if self.part and self.part.records:
            part, self.part = self.part, None
            part.finish()
            self.keeper.tell("part", part.name, len(part.records))

    def play(self, planned: Planned, seed: int, following: int | None) -> None:
        """`following` is the seed of the same pairing that must be played next, if any."""
        self.heading, sides = planned.heading(seed), (planned.fixture.player, planned.fixture.opponent)
        try:
            result, curve = blamed(partial(self._attempt, planned, seed, following), "in play", *sides)
        except MatchError as error:
            self._drop_rows()
            result, curve = failed(self.heading, error, {}).to_json(), None
        part = self._open_part()
        for rows in [curve] if curve and self.terms.layout.level == "curve" else self.held:
            part.add_rows(self.heading, rows)
        part.add_result(self.heading, result, curve)
        self.held, self.is_long = [], False
        if part.is_full:
            self.hand_over()

    def _drop_rows(self) -> None:
        if self.is_long and self.part:
            self.part.discard()
            self.part = None
        self.held, self.is_long = [], False

    def _attempt(self, planned: Planned, seed: int, following: int | None, traced: bool) -> Any:
        self._drop_rows()
        self._prepare(planned)
        play = partial(tasks.play, self.terms.layout.level, self.terms.compile, self.terms.save)
        then = None if following is None else partial(play, following)
        try:
            return self.keeper.call(partial(play, seed), self.terms.timeout, self._listen, traced, then)
        except InputError as error:  # a plugin that could be made once, and not again
            raise MatchError(
                str(error), "opponent" if str(error).startswith("opponent") else "player"
            ) from None

    def _prepare(self, planned: Planned) -> None:
        if planned in self.refusals:
            raise self.refusals[planned]
        if self.prepared == (self.keeper.cell, planned):
            return
        fixture = planned.fixture
        self.keeper.host(fixture.player, fixture.opponent)
        try:
            for side in (fixture.player, fixture.opponent):
                self._load(partial(tasks.check_sources, fixture, side), side)
            self._load(partial(tasks.prepare, fixture), fixture.opponent, fixture.player)
        except MatchError as error:
            self.refusals[planned] = error
            raise
        self.prepared = self.keeper.cell, planned

    def _load(self, task: Any, *sides: Any) -> None:
        try:
            self.keeper.load(task, self.terms.timeout, *sides)
        except InputError as error:  # its files have changed since the run began
            raise MatchError(str(error), sides[0].role) from None

    def _listen(self, kind: str, *content: Any) -> None:
        self.keeper.listen(kind, *content)
        if kind == "rows":
            self._take(content[0])
        now = time.monotonic()
        if self.part and not self.is_long and now - self.part.begun > self.seconds:
            self.hand_over()
        if now - self.reported > _PROGRESS_SECONDS and self.keeper.cell:
            self.reported = now
            self.keeper.tell("rounds", int(self.keeper.cell.lights[ROUNDS]))

    def _take(self, rows: Rows) -> None:
        self.held.append(rows)
        if not self.is_long and sum(map(_size, self.held)) > GROUP_BYTES:
            self.hand_over()
            self.is_long = True
        while self.is_long and self.held:
            self._open_part().add_rows(self.heading, self.held.pop(0))


def _size(rows: Rows) -> int:
    return sum(column.nbytes for column in rows.values())
