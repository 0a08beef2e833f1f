"""`exp3` with 10 arms beside River's Exp3, both on Bernoulli losses. Needs the `bench` dependency group."""

import math

import numpy as np
from river import bandit
from timing import seconds_a_round

import arena

MEANS = [0.5] * 9 + [0.4]


def river(rounds: int) -> None:
    """Only pulls and updates are in the loop: it keeps no regret, no log and no bound."""
    arms = list(range(len(MEANS)))
    gamma = min(1, math.sqrt(len(arms) * math.log(len(arms)) / ((math.e - 1) * rounds)))
    policy = bandit.Exp3(gamma=gamma, seed=0)
    for uniform in np.random.default_rng(0).random(rounds).tolist():
        arm = policy.pull(arms)
        policy.update(arm, float(uniform >= MEANS[arm]))


def engine(rounds: int, log: str) -> None:
    losses = arena.opponents["bernoulli"](means=MEANS)
    match = arena.play("exp3", losses, {"feedback": "bandit"}, rounds, log=log)
    assert match.result.is_sound


def main() -> None:
    times = seconds_a_round(
        {
            "River": (river, 30_000),
            'arena, log = "curve"': (lambda rounds: engine(rounds, "curve"), 1_000_000),
            'arena, log = "rounds"': (lambda rounds: engine(rounds, "rounds"), 1_000_000),
        }
    )
    for name, seconds in times.items():
        print(f"{name:<22}{1 / seconds:12,.0f} rounds a second  {times['River'] / seconds:5.1f}x")


if __name__ == "__main__":
    main()
