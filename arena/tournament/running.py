"""`arena.run`: plan a scenario, keep what its folder already has, and play the rest."""

import contextlib
import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from arena.engine.log import checkpoints
from arena.errors import InputError
from arena.tournament.manifest import describe
from arena.tournament.parts import Layout
from arena.tournament.plan import Plan, make_plan
from arena.tournament.run import Run
from arena.tournament.scenario import Scenario, read_scenario
from arena.tournament.schedule import Crew, Progress, Queue
from arena.tournament.shift import Task, Terms
from arena.tournament.store import Store
from arena.tournament.worker import Messages, Worker

MOST_WORKERS = 1024
_BYTES_A_NUMBER = 4  # on disk, between a count's fraction of a byte and a random float's 7


@attrs.frozen
class Options:
    """How to play, as against what."""

    workers: int = attrs.field(default=1, validator=lambda options, field, value: check_workers(value))
    scheduler: str | None = None
    compile: bool = True
    fresh: bool = False
    progress: Progress | None = None
    save: Path | None = None
    meanwhile: Callable[[], object] | None = None


def run(
    scenario: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    compile: bool = True,
    fresh: bool = False,
) -> Run:
    """Play a scenario: a file, a shipped scenario's name, or a mapping with the same keys.

    Matches that `out` already holds are kept, unless `fresh`. Without `out`, the run lies in a temporary
    folder that lasts as long as the returned object. `scheduler` is the address of a Dask cluster.
    Raises InputError before any play. A plugin that fails costs only its own matches.
    """
    return play_scenario(read_scenario(scenario), out, Options(workers, scheduler, compile, fresh))


def play_scenario(scenario: Scenario, out: str | os.PathLike[str] | None, options: Options) -> Run:
    with contextlib.ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix="arena-") if out is None else out).expanduser().absolute()
        if out is None:
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        played = _play(scenario, Store(folder), options)
        weakref.finalize(played, cleanup.pop_all().close)
    return played


def check_workers(workers: int) -> None:
    if type(workers) is not int or not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"`workers` must be a whole number from 1 to {MOST_WORKERS}, not {workers!r}")


def _play(scenario: Scenario, store: Store, options: Options) -> Run:
    store.refuse_if_foreign()
    if scenario.timeout is None and any(recipe.glob for recipe in [*scenario.players, *scenario.opponents]):
        logging.getLogger("arena").info(
            "there is no `timeout`, so an entry that never returns will hold up the run"
        )
    with contextlib.ExitStack() as stack:
        if was_there := store.path.exists():
            stack.enter_context(store.locked())
        first, messages = Worker(interactive=not options.compile and options.workers == 1), Messages()
        stack.callback(first.close)
        if options.scheduler:
            from arena.tournament import cluster

            client = stack.enter_context(cluster.connect(options.scheduler))
        plan: Plan = first.ask(partial(make_plan, scenario, options.compile), messages)
        manifest = describe(scenario, plan, options.compile, store.path)
        if not was_there:  # it is made only now, so that a refusal leaves nothing behind
            _refuse_if_too_large(_matches(scenario, plan, set()), plan.layout, store.path, 0)
            stack.enter_context(store.locked())
        terms = Terms(plan.layout, options.compile, scenario.timeout, options.save)
        try:
            kept, matches = _make_room(store, scenario, plan, options.fresh)
            store.write_manifest(manifest)
            crew = Crew(Queue(matches, options.progress), terms, store.scratch, store.commit, messages)
            if options.scheduler:
                first.close()
                cluster.play(client, crew, plan.files)
            else:
                crew.play(first, options.workers, options.meanwhile)
        except OSError as error:
            raise OSError(f"{store.path}: {error}. Finished matches are kept; run again to resume") from error
        finally:
            first.close()
            store.tidy()
        return Run(store.path, kept)


def _matches(scenario: Scenario, plan: Plan, kept: set[tuple[str, int]]) -> list[Task]:
    playable = (planned for planned in plan.pairings if not planned.failure)
    return [
        (planned, seed) for planned in playable for seed in scenario.seeds if (planned.key, seed) not in kept
    ]


def _make_room(
    store: Store, scenario: Scenario, plan: Plan, fresh: bool
) -> tuple[set[tuple[str, int]], list[Task]]:
    """Drop what is stale. Return the matches that stay, and those to play."""
    keys, seeds = {planned.key for planned in plan.pairings}, set(scenario.seeds)
    store.tidy()
    kept, choices = store.survey(lambda key, seed: not fresh and key in keys and seed in seeds)
    matches = _matches(scenario, plan, kept)
    stale = [store.file("rounds", part) for part, chosen in choices.items() if not any(chosen)]
    _refuse_if_too_large(
        matches, plan.layout, store.path, sum(file.stat().st_size for file in stale if file.exists())
    )
    if stale_count := sum(chosen.count(False) for chosen in choices.values()):
        reason = "for a fresh run" if fresh else "that failed, have changed or are no longer in the scenario"
        logging.getLogger("arena").info("removing %d stored matches %s", stale_count, reason)
    store.prune(choices)
    if kept:
        logging.getLogger("arena").info("reusing %d stored matches; %d to play", len(kept), len(matches))
    return kept, matches


def _refuse_if_too_large(matches: list[Task], layout: Layout, folder: Path, freed: int) -> None:
    numbers = 0
    for planned, _ in matches:
        rounds = planned.game["rounds"]
        points = len(checkpoints(rounds))
        numbers += len(layout.scalars) * (points + (points if layout.level == "curve" else rounds))
        if layout.level == "full":
            numbers += rounds * len(layout.vector_columns) * (planned.game.get("actions") or 1)
    free = shutil.disk_usage(next(filter(Path.exists, [folder, *folder.parents]))).free + freed
    if numbers * _BYTES_A_NUMBER > free:
        advice = (
            "play fewer matches" if layout.level == "curve" else 'set log = "curve" to keep only checkpoints'
        )
        raise InputError(
            f"the log would take about {numbers * _BYTES_A_NUMBER / 1e9:,.3f} GB, and the disk of {folder} has "
            f"{free / 1e9:,.3f} GB free; {advice}, or write to another disk"
        )
