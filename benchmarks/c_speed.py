"""`hedge` against `punish-leader`, beside the same round in C. Needs a C compiler, named by `CC`.

hedge.c is built three ways, and the quickest at each N is the limit.
"""

import ctypes
import functools
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from engine_speed import engine
from timing import seconds_a_round

BUILDS = {"C, vector sums": ["-fopenmp-simd"], "C, scalar sums": [], "C, libm's exp": ["-DLIBRARY_EXP"]}


def build(flags: list[str], library: Path) -> Callable[[int, int], float]:
    line = [os.environ.get("CC", "gcc"), "-O3", "-march=native", "-shared", "-fPIC", *flags]
    subprocess.run([*line, Path(__file__).with_name("hedge.c"), "-o", library, "-lm"], check=True)
    play = ctypes.CDLL(library).play
    play.argtypes = ctypes.c_int, ctypes.c_int64, ctypes.POINTER(ctypes.c_double)
    play.restype = ctypes.c_double
    return lambda actions, rounds: play(actions, rounds, ctypes.c_double())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        peers = {name: build(flags, Path(folder, f"{name}.so")) for name, flags in BUILDS.items()}
    for actions, rounds in ((10, 2_000_000), (100, 600_000), (1000, 100_000)):
        assert all(math.isclose(play(actions, 5000), engine(actions, 5000)) for play in peers.values())
        sides = {"arena": engine, **peers}
        times = seconds_a_round(
            {name: (functools.partial(play, actions), rounds) for name, play in sides.items()}, repeats=9
        )
        ours = times.pop("arena")
        print(
            f"N = {actions}: arena {ours * 1e9:.0f} ns a round, {ours / min(times.values()):.2f}x the limit"
        )
        for name, seconds in times.items():
            print(f"  {name:<16}{seconds * 1e9:7.0f} ns")


if __name__ == "__main__":
    main()
