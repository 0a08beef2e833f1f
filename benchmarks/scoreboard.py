"""Runs every speed comparison beside its peer, or those named. docs/performance.md holds the figures.

uv run --group bench python benchmarks/scoreboard.py [NAME...]
"""

import importlib.metadata
import os
import platform
import subprocess
import sys
from pathlib import Path

from llvmlite import binding

SCRIPTS = {
    script.stem.removesuffix("_speed"): script
    for script in [*sorted(Path(__file__).parent.glob("*_speed.py")), Path(__file__).with_name("growth.py")]
}
LIBRARIES = "numba numpy scikit-learn river open-spiel vowpalwabbit python-crfsuite axelrod"


def main(names: list[str]) -> int:
    if unknown := [name for name in names if name not in SCRIPTS]:
        sys.exit(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(SCRIPTS)}")
    print(f"{os.cpu_count()} cores of {binding.get_host_cpu_name()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in LIBRARIES.split()))
    failed = []
    for name in names or SCRIPTS:
        print(f"\n== {name}", flush=True)
        # A process each, so that no library's threads or memory weigh on the next comparison.
        failed += [name] * bool(subprocess.run([sys.executable, SCRIPTS[name]], check=False).returncode)
    if failed:
        print(f"\nfailed: {', '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
