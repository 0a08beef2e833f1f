"""`hedge` against `punish-leader` at N = 10 with every round written to Parquet: speed, and peak memory.

A round's time is the difference between a long run and a short one, which leaves out the start-up.
"""

import tempfile
import time
from pathlib import Path

from engine_speed import numpy_loop
from runs import Cost, measure

SHORT, LONG, BASELINE_ROUNDS, REPEATS = 10**6, 3 * 10**7, 100_000, 3


def logged(rounds: int) -> tuple[Cost, int]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "logged.toml")
        scenario.write_text(f'rounds = {rounds}\nplayers = ["hedge"]\nopponents = ["punish-leader"]')
        cost = measure("run", scenario, "--out", folder, "--no-report", "--json")
        return cost, sum(file.stat().st_size for file in Path(folder, "rounds").iterdir())


def baseline() -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    numpy_loop(10, BASELINE_ROUNDS)
    return (time.perf_counter() - wall) / BASELINE_ROUNDS, (time.process_time() - cpu) / BASELINE_ROUNDS


def main() -> None:
    logged(10)  # compiles
    turns = [(baseline(), logged(SHORT)[0], logged(LONG)[0]) for _ in range(REPEATS)]
    for clock, name in enumerate(("elapsed", "CPU, all processes")):
        loop, short, long = (min(cost[clock] for cost in costs) for costs in zip(*turns, strict=True))
        ours = (long - short) / (LONG - SHORT)
        print(
            f"{name}: NumPy loop {loop * 1e9:.0f} ns a round; logged {ours * 1e9:.0f} ns, {loop / ours:.1f}x"
        )
    (small, _), (large, size) = logged(10**6), logged(10**7)
    print(
        f"peak memory: {small.peak_megabytes:.0f} MB at 10^6 rounds, {large.peak_megabytes:.0f} MB at 10^7 "
        f"({large.peak_megabytes / small.peak_megabytes - 1:+.1%}); {size / 10**7:.1f} bytes a row on disk"
    )


if __name__ == "__main__":
    main()
