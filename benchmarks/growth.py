"""Time and peak memory of whole commands at a usual size and at ten times that, in T, N, d and matches.

Each is first run at a tiny size, which compiles, and then again, which shows the start-up.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from runs import Cost, measure

HEDGE = 'players = ["hedge"]\nopponents = ["punish-leader"]\n'
PERCEPTRON = 'players = ["perceptron"]\nopponents = ["separable"]\ngame.comparator = "none"\n'
SHORT_MATCHES = """
rounds = 20
players = [{plugin = "hedge", sweep.eta = [0.1, 0.2, 0.4, 0.8]}, "follow-the-leader"]
opponents = ["bernoulli", "punish-leader"]
"""
GROWING: dict[str, tuple[int, Callable[[int], str]]] = {
    "T": (10**7, lambda size: f"{HEDGE}rounds = {size}"),
    "N": (1000, lambda size: f"{HEDGE}rounds = 500_000\ngame.actions = {size}"),
    "d": (100, lambda size: f"{PERCEPTRON}rounds = 1_000_000\ngame.features = {size}"),
    "matches": (10_000, lambda size: f"{SHORT_MATCHES}seeds = {size // 10}"),
}


def costs(scenario: str) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "growing.toml")
        file.write_text(scenario)
        run = ("run", file, "--out", folder, "--no-report")
        for step, line in {"play": run, "resume": run, "report": ("report", folder)}.items():
            yield step, measure(*line)


def main() -> None:
    for name, (usual, scenario) in GROWING.items():
        next(costs(scenario(10)))
        for size in (10, usual, 10 * usual):
            figures = (
                f"{step} {cost.seconds:5.1f} s {cost.peak_megabytes:4.0f} MB"
                for step, cost in costs(scenario(size))
            )
            print(f"{name:>7} = {size:<11,}", *figures, sep="   ", flush=True)


if __name__ == "__main__":
    main()
