"""The matrices on which opponents of matrix games are tried, and on which players meet them."""

import numpy as np

from arena.games.matrix.protocol import MatrixOpponent
from arena.plugin import Opponent
from arena.testing.lineup import Settings

# `form` is no key of the game: `fitted` replaces it by a matrix with as many rows as there are actions.
GAMES = [{"actions": 3, "form": form} for form in ("general-sum", "changing", "vectors")]
_COLUMNS = 4


def fitted(stock: Settings, chosen: Settings, opponent: Opponent) -> Settings | None:
    keys = {**stock, **chosen}
    form = keys.pop("form", None)
    if chosen.keys() & {"matrix", "vectors"}:
        return {key: keys[key] for key in keys if key != "actions" or key in chosen}
    if not isinstance(opponent, MatrixOpponent):
        return None if form else keys
    actions = keys.get("actions", 3)
    first, second = np.random.default_rng(0).normal(3, 5, (2, actions, _COLUMNS)).round(2)
    if form == "vectors":  # of regrets, for which the negative orthant is approachable
        return keys | {
            "vectors": (first[:, :, None] - first.T).round(2).tolist(),
            "target": {"high": [0] * actions},
        }
    if form == "changing":
        return keys | {"matrix": [first.tolist(), second.tolist()], "period": 7}
    return keys | {"matrix": first.tolist()} | ({"opponent_matrix": second.tolist()} if form else {})
