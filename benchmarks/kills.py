"""Stops runs at random moments, and checks what is left: `python benchmarks/kills.py [KILLS]`.

After each stop the folder must open, hold every result that it held before, have a log of exactly its
results, and have no worker running. Each run, resumed to its end, must equal an unbroken one. A new run
starts from the folder of another scenario, so that some stops land while stale rows are being dropped.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import attrs
import duckdb
import psutil
from runs import command, measure

import arena

SCENARIO = """
sweep.rounds = [200, 20_000, 120_000]
seeds = {seeds}
players = ["hedge", "uniform"]
opponents = ["bernoulli", "punish-leader"]
"""
LONGEST_WAITS = (2.0, 0.1, 1.0)
WAYS = {
    "kill -9 of the command": (os.kill, signal.SIGKILL),
    "kill -9 of all its processes": (os.killpg, signal.SIGKILL),
    "Ctrl-C": (os.killpg, signal.SIGINT),
}


def contents(folder: Path) -> dict[Any, Any]:
    """Each match's result, less its timing, and a hash of its rows as DuckDB reads them."""
    columns = "player, opponent, seed, rounds, count(*), sum(hash(t))"
    query = f"select {columns} from '{folder}/rounds/*.parquet' t group by all"
    rows = duckdb.sql(query).fetchall() if any((folder / "rounds").iterdir()) else []
    logs = {row[:4]: row[4:] for row in rows}
    results = {(r.player, r.opponent, r.seed, r.rounds): r for r in arena.open_run(folder).results}
    assert logs.keys() == results.keys(), "the log and the results disagree"
    return {match: (attrs.evolve(result, seconds=0), logs[match]) for match, result in results.items()}


def survivors(group: int) -> list[int]:
    def is_member(process: psutil.Process) -> bool:
        try:
            return os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE
        except (OSError, psutil.Error):
            return False

    deadline = time.monotonic() + 10
    while (alive := [p.pid for p in psutil.process_iter() if is_member(p)]) and time.monotonic() < deadline:
        time.sleep(0.05)
    return alive


def stop_one(line: list[str], out: Path, way: str, rng: random.Random) -> bool:
    """Whether the run was stopped before it ended: at a random time after it starts, plans or first writes."""

    def stage() -> int:
        with contextlib.suppress(FileNotFoundError):  # the folder changes as we look
            is_planned = (out / "run.json").stat().st_mtime_ns != manifest
            if is_planned and any(out.glob(".arena/*/*")):
                return 2
        return int(out.stat().st_mtime_ns != folder)

    folder, manifest = (path.stat().st_mtime_ns for path in (out, out / "run.json"))
    silent = subprocess.DEVNULL
    process = subprocess.Popen(line, stdout=silent, stderr=silent, start_new_session=True)
    awaited = rng.choice([0, 1, 2, 2, 2])
    while process.poll() is None and stage() < awaited:
        time.sleep(0.01)
    try:
        assert process.wait(rng.random() * LONGEST_WAITS[awaited]) == 0
        return False
    except subprocess.TimeoutExpired:
        send, number = WAYS[way]
        send(process.pid, number)
        process.wait()
    assert not survivors(process.pid), "a worker was left running"
    return process.returncode != 0


def main(kills: int) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job passes on an ignored SIGINT
    rng, stops, finished = random.Random(), Counter[str](), 0
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for title, seeds in {"unbroken": list(range(12)), "other": [0, 100, 1, 101]}.items():
            (home / f"{title}.toml").write_text(SCENARIO.format(seeds=seeds))
            measure("run", home / f"{title}.toml", "--out", home / title, "--no-report", "--json")
        expected, out = contents(home / "unbroken"), home / "out"
        while stops.total() < kills:
            shutil.rmtree(out, ignore_errors=True)
            held = contents(shutil.copytree(home / "other", out)).keys() & expected.keys()
            run = ("run", home / "unbroken.toml", "--out", out, "--no-report", "--json", "--workers")
            while held != expected.keys() and stops.total() < kills:
                way = rng.choice(list(WAYS))
                stops[way] += stop_one(command(*run, rng.choice([1, 2])), out, way, rng)
                now = {match: found for match, found in contents(out).items() if match in expected}
                assert held <= now.keys(), "a finished result was lost"
                assert all(found == expected[match] for match, found in now.items()), "a result is wrong"
                held = set(now)
                print(f"{stops.total():3} {way}: {len(held)} of {len(expected)} matches", flush=True)
            measure(*run, 1)
            assert contents(out) == expected, "the resumed run differs from the unbroken one"
            finished += 1
    print(f"{dict(stops)}; all {finished} resumed runs equal the unbroken one")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
