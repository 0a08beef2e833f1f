"""Runs `arena check` on each planted bug, and on the sound plugins that they derive from.

Usage: python benchmarks/planted_bugs.py [NAME ...]
"""

import sys
import time
from pathlib import Path

from planted import BUGS, SOUND

import arena


def main(names: list[str]) -> int:
    wrong, slowest = [], 0.0
    for name in names:
        started = time.process_time()
        report = arena.testing.check(f"{Path(__file__).with_name('planted.py')}:{name}")
        seconds = time.process_time() - started
        slowest = max(slowest, seconds)
        if report.passed != (name in SOUND):
            wrong.append(name)
        found = "; ".join(f"{finding.name}: {finding.detail[:90]}" for finding in report.failures)
        print(f"{name:<34}{seconds:5.1f} s  {found or 'passed'}", flush=True)
    print(
        f"{len(names) - len(wrong)} of {len(names)} judged rightly, the slowest in {slowest:.0f} s of CPU",
        *wrong,
    )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [*BUGS, *SOUND]))
