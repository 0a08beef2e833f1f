"""Plays a queue on a Dask cluster whose workers share no disk with us. Each task is one shift."""

import contextlib
import logging
import pickle
import queue
import sys
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import attrs

import arena
from arena import registry
from arena.errors import InputError, missing_extra
from arena.tournament import outpost
from arena.tournament.plan import Planned
from arena.tournament.recipe import Recipe, pack
from arena.tournament.schedule import Crew
from arena.tournament.shift import Task

_CONNECT_SECONDS, _POLL_SECONDS = 10, 1


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("a scheduler", "dask") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        # A lambda travels by value, so it runs even where arena is missing.
        found = client.run(lambda: __import__("arena").__version__, on_error="return")
        for worker, version in found.items():
            if version != arena.__version__:
                raise InputError(
                    f"the Dask worker {worker} needs arena {arena.__version__}, and has: {version}"
                )
        yield client


def play(client: Any, crew: Crew, files: set[Path]) -> None:
    if not crew.queue:
        return
    site = outpost.Site(uuid.uuid4().hex, Path.cwd(), [str(Path(path).absolute()) for path in sys.path])
    with warnings.catch_warnings():
        # Scattered data would be lost with its worker; the result of a task is made again.
        warnings.filterwarnings("ignore", "Sending large graph")
        contents = {str(file): client.submit(bytes, file.read_bytes(), pure=False) for file in files}
    shifts: dict[Any, list[Task]] = {}
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        while crew.queue or shifts:
            if not (threads := sum(client.nthreads().values())):
                crew.listen("log", logging.INFO, "waiting for a worker to join the cluster")
            while crew.queue and len(shifts) <= threads:  # one more than can run, so that none waits for us
                matches = crew.queue.take(threads + 1)
                order = pickle.dumps((site, _anchored(matches), crew.queue.shift_seconds, crew.terms))
                future = client.submit(outpost.work_here, order, contents, pure=False)
                shifts[future] = matches
                future.add_done_callback(ended.put)
            with contextlib.suppress(queue.Empty):
                future = ended.get(timeout=_POLL_SECONDS)
                _collect(client, crew, site, future, shifts.pop(future))
    finally:
        with contextlib.suppress(Exception):  # the cluster may be gone; an outpost also clears itself
            client.cancel(list(shifts))
            client.run(outpost.leave, site.name, on_error="ignore")


def _anchored(matches: list[Task]) -> list[Task]:
    """With each plugin's file given by the path at which it was loaded here, past any links."""

    def anchor(recipe: Recipe, folder: Path) -> Recipe:
        if not (recipe.is_text and (parts := registry.split_path(recipe.name))):
            return recipe
        file = (folder / Path(parts[0]).expanduser()).resolve()
        return attrs.evolve(recipe, plugin=pack(f"{file}:{parts[1]}".rstrip(":")))

    def anchored(planned: Planned) -> Planned:
        fixture = planned.fixture
        player, opponent = anchor(fixture.player, fixture.folder), anchor(fixture.opponent, fixture.folder)
        return attrs.evolve(planned, fixture=attrs.evolve(fixture, player=player, opponent=opponent))

    return outpost.with_pairings(matches, anchored)


def _collect(client: Any, crew: Crew, site: outpost.Site, future: Any, matches: list[Task]) -> None:
    from distributed import KilledWorker

    try:
        address, logged, parts = future.result()
        for message in logged:
            crew.listen(*message)
        for name, count, beginnings in parts:
            (crew.scratch / name).mkdir()
            for file, piece in beginnings.items():
                with (crew.scratch / name / file).open("wb") as stream:
                    while stream.write(piece) == outpost.PIECE_BYTES:
                        piece = _fetch(client, address, site.name, f"{name}/{file}", stream.tell())
            crew.accept(None, name, matches, count)
    except (KilledWorker, CancelledError, outpost.Gone) as error:
        crew.mourn(f"Dask's workers keep being lost ({error!r})")
    crew.queue.give_back(matches)


def _fetch(client: Any, address: str, *place: Any) -> bytes:
    try:
        return client.run(outpost.piece_of, *place, workers=[address])[address]
    except (OSError, KeyError) as error:
        raise outpost.Gone(str(error)) from None
