"""Runs `arena check` on registered plugins under many seeds. Every failure is a bug or a false alarm.

Usage: python benchmarks/false_alarms.py SEEDS BUDGET [NAME ...]
"""

import sys

import arena


def main(seeds: int, budget: float, names: list[str]) -> int:
    plugins = [
        found[name]
        for found in (arena.players, arena.opponents)
        for name in found
        if name in names or not names
    ]
    failures = 0
    for seed in range(seeds):
        for plugin in plugins:
            report = arena.testing.check(plugin, budget=budget, seed=seed)
            failures += not report.passed
            if not report.passed:
                print(f"seed {seed}: {report}")
        print(f"{failures} failures in {len(plugins)} plugins x {seed + 1} seeds", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
