"""Dynamic programming over 0/1 losses, on copies of a player whose play no draw can change.

Two histories that leave the same totals and the same state have the same future, so only the one that cost
the player more is kept. While a level fits in the beam this is exhaustive. Beyond that, each pattern of
totals keeps its costliest histories, which is still exact for a player whose move depends on that pattern alone.
"""

import itertools
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from arena.context import Context
from arena.testing.budget import COPY_PRICE
from arena.testing.search.copies import clone, fingerprint, started
from arena.testing.trial import Trial

_MOST_ACTIONS, _NARROWEST = 6, 6
_NOTHING = Context()


class _Node(NamedTuple):
    regret: float
    behind: tuple[float, ...]  # each action's total less the least
    player: Any  # after `act`, which leaves its scratch arrays alike in equal states
    strategy: np.ndarray
    path: tuple[Any, ...] | None  # the last losses, and the path before them


def worst_losses(trial: Trial, work: float) -> tuple[np.ndarray, bool] | None:
    """The table with the most regret that the work allows, and whether it is the best of all 0/1 tables."""
    actions, rounds = trial.pairing.game.actions, trial.rounds  # type: ignore[attr-defined]
    steps = work / COPY_PRICE
    if actions > _MOST_ACTIONS or steps / rounds / 2**actions < _NARROWEST:
        return None
    moves = np.array(list(itertools.product((0.0, 1.0), repeat=actions)))
    if (rounds + 1) ** actions * len(moves) * rounds / (actions + 1) > steps and actions > 1:
        moves = moves[1:-1]  # equal losses teach most players nothing, and there is no room for all
    moves.flags.writeable = False
    is_exhaustive = len(moves) == 2**actions
    level = [_root(trial)]
    for left in reversed(range(rounds)):
        steps -= len(level) * len(moves)
        level = _expand(level, moves, is_last=not left)
        width = max(_NARROWEST, int(steps / max(left, 1) / len(moves)))
        if left and len(level) > width:
            level, is_exhaustive = _thin(level, width), False
    best = max(level, key=lambda node: node.regret)
    rows, path = [], best.path
    while path:
        rows.append(path[0])
        path = path[1]
    table = np.array(rows[::-1])
    # Copies that share a state, as in a closure, have disturbed one another. A player by itself shows that.
    return table, is_exhaustive and math.isclose(best.regret, _regret_alone(trial, table), abs_tol=1e-9)


def _root(trial: Trial) -> _Node:
    player = started(trial)
    strategy = np.array(player.act(_NOTHING), float)
    return _Node(0.0, (0.0,) * len(strategy), player, strategy, None)


def _regret_alone(trial: Trial, table: np.ndarray) -> float:
    level = [_root(trial)]
    for played, losses in enumerate(table, 1):
        level = _expand(level, np.array([losses]), is_last=played == len(table))
    return level[0].regret


def _expand(level: list[_Node], moves: np.ndarray, is_last: bool) -> list[_Node]:
    children: dict[Any, _Node] = {}
    for node in level:
        totals = moves + node.behind
        least = totals.min(axis=1)
        regrets, action = node.regret + moves @ node.strategy - least, int(node.strategy.argmax())
        for losses, regret, behind in zip(
            moves, regrets.tolist(), (totals - least[:, None]).tolist(), strict=True
        ):
            player, strategy = None, node.strategy
            if not is_last:
                player = clone(node.player)
                player.observe(action, losses if player.feedback == "full" else _masked(losses, action))
                strategy = np.array(player.act(_NOTHING), float)
            key = (*behind, fingerprint(player))
            if key not in children or regret > children[key].regret:
                children[key] = _Node(regret, tuple(behind), player, strategy, (losses, node.path))
    return list(children.values())


def _masked(losses: np.ndarray, action: int) -> np.ndarray:
    return np.where(np.arange(len(losses)) == action, losses, np.nan)


def _thin(level: list[_Node], width: int) -> list[_Node]:
    """The costliest of each pattern first. Patterns take turns by two orders: most level totals, and most regret."""
    patterns: dict[tuple[float, ...], list[_Node]] = defaultdict(list)
    for node in sorted(level, key=lambda node: -node.regret):
        patterns[node.behind].append(node)
    by_spread = sorted(patterns, key=sum)
    order = dict.fromkeys(itertools.chain.from_iterable(zip(by_spread, patterns, strict=True)))
    ranks = itertools.zip_longest(*(patterns[behind] for behind in order))
    return list(itertools.islice((node for rank in ranks for node in rank if node), width))
