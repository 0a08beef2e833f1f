"""`hedge` against `punish-leader`, beside a NumPy loop that does the same work."""

import numpy as np
from timing import seconds_a_round

import arena


def numpy_loop(actions: int, rounds: int) -> float:
    """Softmax, draw, opponent, regret and log arrays, a round at a time."""
    rng = np.random.default_rng(0)
    eta = np.sqrt(8 * np.log(actions) / rounds)
    total, expected_total = np.zeros(actions), 0.0
    drawn, loss, expected, regret = np.empty(rounds, int), *np.empty((3, rounds))
    for t in range(rounds):
        weights = np.exp(-eta * (total - total.min()))
        strategy = weights / weights.sum()
        action = min(np.searchsorted(np.cumsum(strategy), rng.random()), actions - 1)
        losses = np.zeros(actions)
        losses[np.argmax(strategy)] = 1.0
        total += losses
        drawn[t], loss[t], expected[t] = action, losses[action], strategy @ losses
        expected_total += expected[t]
        regret[t] = expected_total - total.min()
    return regret[-1]


def engine(actions: int, rounds: int, compile: bool = True) -> float:
    match = arena.play("hedge", "punish-leader", {"actions": actions}, rounds, log="curve", compile=compile)
    assert match.guarantees[0].status == "held"
    return match.regret


def main() -> None:
    for actions in (10, 100, 1000):
        times = seconds_a_round(
            {
                "numpy": (lambda rounds, n=actions: numpy_loop(n, rounds), 20_000),
                "compiled": (lambda rounds, n=actions: engine(n, rounds), 20_000_000 // actions),
                "plain": (lambda rounds, n=actions: engine(n, rounds, compile=False), 20_000),
            }
        )
        baseline = times.pop("numpy")
        print(f"N = {actions}: NumPy loop {baseline * 1e9:.0f} ns a round")
        for name, seconds in times.items():
            print(f"  {name:<9}{seconds * 1e9:8.0f} ns  {baseline / seconds:6.1f}x")


if __name__ == "__main__":
    main()
