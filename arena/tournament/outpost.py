"""A run's foothold on a Dask worker: copies of its files, and keepers that play there as they do at home."""

import os
import pickle
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from arena.tournament.parts import RESULTS_FILE, ROUNDS_FILE
from arena.tournament.plan import Planned
from arena.tournament.recipe import Recipe, pack, unpack
from arena.tournament.shift import Task, work
from arena.tournament.worker import Killed, Worker

PIECE_BYTES = 2**24
# A client that is killed cannot say that it has left.
_IDLE_KEEPER_SECONDS, _IDLE_FOLDER_SECONDS = 5, 600
_lock = threading.Lock()
_outposts: dict[str, "_Outpost"] = {}


class Gone(Exception):
    """A shift was cancelled, or lost its process or its files. Its matches are played again."""


@attrs.frozen
class Site:
    """A run's name, and the working folder and import path of its client."""

    name: str
    folder: Path
    paths: list[str]


def with_pairings(matches: list[Task], change: Callable[[Planned], Planned]) -> list[Task]:
    changed = {planned: change(planned) for planned in {planned for planned, _ in matches}}
    return [(changed[planned], seed) for planned, seed in matches]


class _Outpost:
    """Under `root`, the client's files keep their absolute paths, so relative paths and imports still work."""

    def __init__(self, site: Site, contents: Mapping[str, bytes], parent: str) -> None:
        self.site, self.home = site, Path(tempfile.mkdtemp(prefix="arena-", dir=parent))
        self.idle: list[Worker] = []
        self.shifts, self.used, self.is_left = 0, time.monotonic(), False
        for file, content in contents.items():
            self.folder(Path(os.path.normpath(file)).parent)
            self.moved(Path(file)).write_bytes(content)
        threading.Thread(target=self._clear_when_unused, daemon=True).start()

    def moved(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(self.moved, value))
        if isinstance(value, dict):
            return {key: self.moved(item) for key, item in value.items()}
        if isinstance(value, str | Path) and Path(value).is_absolute():
            return type(value)(f"{self.home}/root{os.path.normpath(value)}")
        return value

    def folder(self, path: Path) -> Path:
        self.moved(path).mkdir(parents=True, exist_ok=True)
        return self.moved(path)

    def settle(self, planned: Planned) -> Planned:
        def side(recipe: Recipe) -> Recipe:
            plugin = pack(self.moved(unpack(recipe.plugin))) if recipe.is_text else recipe.plugin
            return attrs.evolve(recipe, plugin=plugin, files=self.moved(recipe.files))

        fixture = planned.fixture
        places = {"folder": self.folder(fixture.folder), "game_files": self.moved(fixture.game_files)}
        fixture = attrs.evolve(
            fixture, player=side(fixture.player), opponent=side(fixture.opponent), **places
        )
        return attrs.evolve(planned, fixture=fixture)

    def _clear_when_unused(self) -> None:
        while self.site.name in _outposts or self.shifts:
            time.sleep(0.5)
            with _lock:
                self.clear()

    def clear(self) -> None:
        unused = 0 if self.shifts else float("inf") if self.is_left else time.monotonic() - self.used
        while self.idle and unused > _IDLE_KEEPER_SECONDS:
            self.idle.pop().close()
        if unused > _IDLE_FOLDER_SECONDS:
            _outposts.pop(self.site.name, None)
            shutil.rmtree(self.home, ignore_errors=True)


def work_here(order: bytes, contents: Mapping[str, bytes]) -> tuple[str, list[Any], list[Any]]:
    """The Dask task. Returns our address, what was logged, and each part with the first piece of its files."""
    from distributed import get_worker

    site, matches, seconds, terms = pickle.loads(order)
    logged: list[Any] = []
    parts: list[Any] = []
    host = get_worker()
    task = host.state.tasks[host.get_current_task()]

    def listen(kind: str, *content: Any) -> None:
        if task.state == "cancelled" or post.is_left:
            raise Gone("it was cancelled")
        if kind == "log":
            logged.append((kind, *content))
        elif kind == "part":
            parts.append(content)

    with _lock:
        if site.name not in _outposts:
            _outposts[site.name] = _Outpost(site, contents, host.local_directory)
        post = _outposts[site.name]
        worker = (
            post.idle.pop() if post.idle else Worker(False, post.moved(site.paths), post.folder(site.folder))
        )
        post.shifts += 1
    try:
        worker.ask(partial(work, with_pairings(matches, post.settle), seconds, terms, post.home), listen)
        files = ROUNDS_FILE, RESULTS_FILE
        parts = [
            (*part, {file: piece_of(site.name, f"{part[0]}/{file}", 0) for file in files}) for part in parts
        ]
    except BaseException as error:
        worker.close()
        raise Gone(str(error)) if isinstance(error, Killed) else error from None
    else:
        post.idle.append(worker)
    finally:
        with _lock:
            post.shifts, post.used = post.shifts - 1, time.monotonic()
    return host.address, logged, parts


def piece_of(site: str, file: str, start: int) -> bytes:
    """A file is removed once its last piece, which is a short one, has been read."""
    post = _outposts[site]
    post.used, path = time.monotonic(), post.home / file
    with path.open("rb") as stream:
        stream.seek(start)
        piece = stream.read(PIECE_BYTES)
    if len(piece) < PIECE_BYTES:
        path.unlink()
    return piece


def leave(site: str) -> None:
    with _lock:
        if post := _outposts.get(site):
            post.is_left = True
            post.clear()
