"""Shares matches among this machine's workers."""

import contextlib
import selectors
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from arena.tournament.shift import Task, Terms, work
from arena.tournament.worker import Worker

Progress = Callable[[int, int], None]  # takes the rounds played and the rounds in all
_LONGEST_SHIFT, _MOST_MATCHES, _MOST_DEATHS = 2.0, 4096, 3


class Queue:
    """The matches still to play. A shift takes its share, and gives back what it had no time for."""

    def __init__(self, matches: Iterable[Task], progress: Progress | None) -> None:
        self._matches, self._progress, self._begun = deque(matches), progress, time.monotonic()
        self._total, self._done = _rounds(self._matches), 0
        self._in_play: dict[object, int] = {}

    def __len__(self) -> int:
        return len(self._matches)

    def take(self, workers: int) -> list[Task]:
        return [self._matches.popleft() for _ in range(min(-(-len(self) // workers), _MOST_MATCHES))]

    def give_back(self, matches: list[Task]) -> None:
        self._matches.extendleft(reversed(matches))

    @property
    def shift_seconds(self) -> float:
        """A kill loses at most one shift; longer ones make fewer files."""
        return min(_LONGEST_SHIFT, 0.2 + (time.monotonic() - self._begun) / 10)

    def report(self, worker: object, finished: Iterable[Task] = (), in_play: int = 0) -> None:
        self._done += _rounds(finished)
        self._in_play[worker] = in_play
        if self._progress:
            self._progress(min(self._done + sum(self._in_play.values()), self._total), self._total)


def _rounds(matches: Iterable[Task]) -> int:
    return sum(planned.fixture.variant.rounds or 0 for planned, _ in matches)


@attrs.define
class Crew:
    """Plays a queue. `deliver` is given the name of each finished part in `scratch`."""

    queue: Queue
    terms: Terms
    scratch: Path
    deliver: Callable[[str], None]
    listen: Callable[..., None]
    shifts: dict[Worker, list[Task]] = attrs.field(factory=dict, init=False)
    deaths: int = attrs.field(default=0, init=False)

    def accept(self, worker: object, part: str, matches: list[Task], count: int) -> None:
        """Take a part that holds the first `count` matches of a shift, and strike them from it."""
        self.deliver(part)
        self.queue.report(worker, matches[:count])
        del matches[:count]
        self.deaths = 0

    def mourn(self, cause: str) -> None:
        """A worker was lost. Its matches go to another, unless that keeps happening."""
        self.deaths += 1
        if self.deaths > _MOST_DEATHS:
            raise OSError(cause)

    def play(self, first: Worker, count: int, meanwhile: Callable[[], object] | None = None) -> None:
        """`meanwhile` is called once, while the workers start."""
        with contextlib.ExitStack() as stack, selectors.DefaultSelector() as selector:
            idle = [first]
            try:
                while self.queue or self.shifts:
                    while self.queue and len(self.shifts) < count:
                        worker = idle.pop() if idle else stack.enter_context(contextlib.closing(Worker()))
                        self.shifts[worker] = self.queue.take(count)
                        selector.register(worker.channel, selectors.EVENT_READ, worker)
                        with contextlib.suppress(EOFError):  # which its next message will show
                            shift = self.shifts[worker], self.queue.shift_seconds, self.terms, self.scratch
                            worker.channel.send(partial(work, *shift))
                    if meanwhile:
                        meanwhile()
                        meanwhile = None
                    for key, _ in selector.select():
                        if (kind := self._hear(key.data)) in ("value", "death"):
                            selector.unregister(key.fileobj)
                            self.queue.give_back(self.shifts.pop(key.data))
                            idle += [key.data] * (kind == "value")
            except KeyboardInterrupt:
                self._save_what_is_finished()
                raise

    def _hear(self, worker: Worker) -> str:
        try:
            kind, *content = worker.receive()
        except EOFError:
            self.mourn("worker processes keep being killed; is the machine out of memory?")
            return "death"
        self._note(worker, kind, *content)
        return kind

    def _note(self, worker: Worker, kind: str, *content: Any) -> None:
        if kind == "part":
            self.accept(worker, content[0], self.shifts[worker], content[1])
        elif kind == "rounds":
            self.queue.report(worker, in_play=content[0])
        else:
            self.listen(kind, *content)

    def _save_what_is_finished(self) -> None:
        for worker in self.shifts:
            worker.stop()
        for worker in self.shifts:
            worker.channel.connection.settimeout(2)
            with contextlib.suppress(Exception):  # it ends, or the interrupt cut a message in two
                while True:
                    self._note(worker, *worker.receive())
