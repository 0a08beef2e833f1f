"""Games that can be given by name."""

import itertools
from typing import Any

import numpy as np

from arena.readers.nfg import StrategicGame


def _game(strategies: str, *payoffs: Any) -> StrategicGame:
    seats = range(1, len(payoffs) + 1)
    return StrategicGame(
        "", [str(k) for k in seats], [strategies.split() for _ in seats], np.array(payoffs, float)
    )


def _zero_sum(strategies: str, payoffs: Any) -> StrategicGame:
    return _game(strategies, payoffs, np.negative(payoffs))


def _symmetric(strategies: str, payoffs: Any) -> StrategicGame:
    return _game(strategies, payoffs, np.transpose(payoffs))


def _jordan() -> StrategicGame:
    """The first seat wants to match the second, the second the third, and the third to avoid the first."""
    wins = [(a == b, b == c, c != a) for a, b, c in itertools.product((0, 1), repeat=3)]
    return _game("heads tails", *np.transpose(wins).reshape(3, 2, 2, 2))


CLASSICS = {
    "battle-of-the-sexes": _game("opera football", [[3, 0], [0, 2]], [[2, 0], [0, 3]]),
    "biased-rock-paper-scissors": _zero_sum("rock paper scissors", [[0, -1, 2], [1, 0, -1], [-2, 1, 0]]),
    "chicken": _symmetric("swerve straight", [[6, 2], [7, 0]]),
    "jordan": _jordan(),
    "matching-pennies": _zero_sum("heads tails", [[1, -1], [-1, 1]]),
    "oneill": _zero_sum(
        "joker ace two three", [[1, -1, -1, -1], [-1, -1, 1, 1], [-1, 1, -1, 1], [-1, 1, 1, -1]]
    ),
    "prisoners-dilemma": _symmetric("cooperate defect", [[3, 0], [5, 1]]),
    "rock-paper-scissors": _zero_sum("rock paper scissors", [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]),
    "shapley": _symmetric("a b c", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "stag-hunt": _symmetric("stag hare", [[4, 0], [3, 2]]),
}
