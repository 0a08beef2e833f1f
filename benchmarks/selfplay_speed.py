"""Regret-matching self-play, beside OpenSpiel's Python regret matching on the same zero-sum games.

Run with `uv run --group bench python benchmarks/selfplay_speed.py`.
"""

import numpy as np
from open_spiel.python.algorithms.regret_matching import regret_matching
from timing import seconds_a_round

import arena


def open_spiel(losses: np.ndarray, rounds: int) -> float:
    row, column = regret_matching([-losses, losses], iterations=rounds)
    return (row @ losses).max() - (losses @ column).min()


def match(losses: np.ndarray, rounds: int) -> float:
    opponent = arena.opponents["learner"]("regret-matching")
    return arena.play("regret-matching", opponent, {"matrix": losses}, rounds, log="curve").metrics[
        "duality_gap"
    ]


def selfplay(losses: np.ndarray, rounds: int) -> float:
    return arena.selfplay(losses, "regret-matching", rounds=rounds).metrics["duality_gap"]


def main() -> None:
    for size, rounds in ((10, 2_000_000), (100, 300_000)):
        losses = np.random.default_rng(0).random((size, size))
        works = {open_spiel: 10_000, match: rounds, selfplay: rounds}
        times = seconds_a_round(
            {
                work.__name__: (lambda t, work=work, a=losses: work(a, t), count)
                for work, count in works.items()
            },
            repeats=3,
        )
        print(f"{size} x {size}")
        for work in works:
            seconds = times[work.__name__]
            print(
                f"  {work.__name__:<11}{1 / seconds:12,.0f} rounds a second{times['open_spiel'] / seconds:7.1f}x"
                f"   gap after 10,000 rounds {work(losses, 10_000):.5f}"
            )


if __name__ == "__main__":
    main()
