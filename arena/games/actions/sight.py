"""Which losses a player with partial feedback is shown."""

import attrs
import numpy as np

from arena.games.actions.graphs import MOST_DENSE_ACTIONS, FeedbackGraph, cover_by_cliques
from arena.games.actions.protocol import ActionGame
from arena.games.base import Foul, Match
from arena.games.stage import Stage, read_only
from arena.machine import compiled
from arena.machine.lanes import splat, store
from arena.machine.strips import strips

_NO_MATRIX = np.zeros((0, 0), bool)


@compiled
class Sight:
    """A fixed graph, or the `matrix` that the opponent refills each round, or else the drawn action alone."""

    def __init__(
        self, graph: FeedbackGraph | None = None, matrix: np.ndarray = _NO_MATRIX, loops: bool = True
    ) -> None:
        self.starts = graph.starts if graph else np.frombuffer(b"", np.int32)
        self.targets = graph.targets if graph else self.starts
        self.matrix, self.adds_loops, count = matrix, loops, len(matrix)
        self.link_starts, self.links = np.zeros(count + 1, np.int32), np.empty(count**2, np.int16)
        self.order, self.scratch = np.arange(count), np.empty(count, np.int64)

    def study(self) -> tuple[int, bool]:
        """Add any loops to this round's matrix. Return a bound on its m, and whether every action has a loop."""
        matrix, used, has_loops = self.matrix, 0, True
        for j in range(len(matrix)):
            matrix[j, j] |= self.adds_loops
            has_loops &= matrix[j, j]
            for i in range(len(matrix)):
                self.links[used] = i
                used += matrix[j, i] & matrix[i, j]
            self.link_starts[j + 1] = used
        return cover_by_cliques(self.link_starts, self.links, self.order, self.scratch), has_loops

    def reveal(self, action: int, losses: np.ndarray, low: float, span: float, out: np.ndarray) -> None:
        for i in strips(len(out)):
            store(out, i, splat(np.nan))
        if len(self.starts):
            for i in self.targets[self.starts[action] : self.starts[action + 1]]:
                out[i] = (losses[i] - low) / span
        elif len(self.matrix):
            for i in range(len(out)):
                out[i] = (losses[i] - low) / span if self.matrix[action, i] else np.nan
        else:
            out[action] = (losses[action] - low) / span


def sight_for(match: Match, stage: Stage) -> Sight | None:
    """None for a player that sees every loss. One that takes graphs finds its graph in `stage.outgoing`."""
    game, needs, count = match.game, match.player.feedback, match.game.actions
    matrix = stage.arrays.get("graph")
    if game.feedback == "graph" and matrix is None and game.graph is None:
        raise Foul("opponent", "the feedback is `graph`, but neither the game nor its context has one")
    if needs != "graph":
        return Sight() if needs == "bandit" else None
    if matrix is not None and game.feedback != "bandit":
        if game.graph is not None:
            raise Foul("opponent", "its context has a graph, and so has the game; leave out the game's")
        if matrix.shape != (count, count):
            raise Foul("opponent", f"its `graph` has shape {matrix.shape}, for {count} actions")
        if count > MOST_DENSE_ACTIONS:
            raise Foul("opponent", f"a graph that changes may have {MOST_DENSE_ACTIONS} actions at most")
        return Sight(matrix=matrix, loops=game.self_loops)
    stage.outgoing = attrs.evolve(stage.outgoing, graph=read_only(_fixed_matrix(game)))
    return Sight(game.graph) if game.graph or game.feedback == "bandit" else None


def _fixed_matrix(game: ActionGame) -> np.ndarray:
    if game.actions > MOST_DENSE_ACTIONS:
        return _NO_MATRIX
    if game.graph:
        return game.graph.adjacency.toarray()
    return np.eye(game.actions, dtype=bool) | (game.feedback == "full")
