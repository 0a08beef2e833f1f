"""Times several pieces of work side by side."""

import time
from collections.abc import Callable, Mapping


def seconds_a_round(
    works: Mapping[str, tuple[Callable[[int], object], int]], repeats: int = 5
) -> dict[str, float]:
    """The best time of each work, given as a function of a number of rounds and that number.

    The works take turns, so that a noisy moment on the machine hurts them alike. The first turn is short
    and is not timed: it compiles and loads.
    """
    for work, _ in works.values():
        work(10)
    best = dict.fromkeys(works, float("inf"))
    for _ in range(repeats):
        for name, (work, rounds) in works.items():
            started = time.perf_counter()
            work(rounds)
            best[name] = min(best[name], (time.perf_counter() - started) / rounds)
    return best
