"""Short matches by the ten and hundred thousand: the time to play, resume and report should be linear."""

import sys
import tempfile
from pathlib import Path

from runs import measure

SCENARIO = """
rounds = 20
seeds = {seeds}
players = [{{plugin = "hedge", sweep.eta = [0.1, 0.2, 0.4, 0.8]}}, "follow-the-leader"]
opponents = ["bernoulli", "punish-leader"]
"""


def main(counts: list[int]) -> None:
    for matches in (10, *counts):  # the first compiles, and shows the start-up
        with tempfile.TemporaryDirectory() as folder:
            scenario = Path(folder, "many.toml")
            scenario.write_text(SCENARIO.format(seeds=matches // 10))
            run = ("run", scenario, "--out", folder, "--no-report")
            for name, line in {"play": run, "resume": run, "report": ("report", folder)}.items():
                cost = measure(*line)
                print(
                    f"{matches:>7,} matches, {name:<6} {cost.seconds:6.1f} s, {cost.cpu_seconds:6.1f} s of CPU, "
                    f"{cost.peak_megabytes:4.0f} MB, {len(list(Path(folder, 'rounds').iterdir()))} log files",
                    flush=True,
                )


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [10_000, 100_000])
