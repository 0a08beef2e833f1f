"""What the learners for feedback graphs share."""

from typing import Any

import attrs
import numpy as np

import arena
from arena_plugins.bandits.base import ExponentialBandit
from arena_plugins.experts.base import Game


@attrs.define
class GraphBandit(ExponentialBandit):
    """Estimates each loss that it sees by ℓ_i/P_i, where P_i is the chance of seeing it."""

    feedback = "graph"

    chances: np.ndarray = attrs.field(init=False, repr=False)
    starts: np.ndarray = attrs.field(init=False, repr=False)
    targets: np.ndarray = attrs.field(init=False, repr=False)
    sees_own: bool = attrs.field(init=False, repr=False)  # its own loss alone
    reads_context: bool = attrs.field(init=False, repr=False)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        graph, nothing = fixed_graph(game), np.frombuffer(b"", np.int32)
        self.starts, self.targets = (graph.starts, graph.targets) if graph else (nothing, nothing)
        self.sees_own, self.reads_context = game.feedback == "bandit", game.kind == "actions"
        self.chances = np.ones(game.actions)

    def find_chances(self, graph: np.ndarray) -> None:
        """P_i, the sum of p_j over the edges j → i. Under full feedback with no graph, it stays 1."""
        chances, strategy = self.chances, self.strategy
        if self.sees_own:
            for i in range(len(chances)):
                chances[i] = strategy[i]
        elif len(self.starts):
            chances.fill(0.0)
            for j in range(len(chances)):
                for i in self.targets[self.starts[j] : self.starts[j + 1]]:
                    chances[i] += strategy[j]
        elif self.reads_context and len(graph):
            chances.fill(0.0)
            for j in range(len(chances)):
                for i in range(len(chances)):
                    chances[i] += strategy[j] * graph[j, i]

    def observe(self, action: int, losses: np.ndarray) -> None:
        for i in range(len(losses)):
            if not np.isnan(losses[i]):
                self.charge(i, losses[i] / self.chances[i])


def fixed_graph(game: Game) -> Any:
    return game.graph if isinstance(game, arena.ActionGame) else None


def graph_changes(history: arena.ExpertHistory) -> bool:
    return hasattr(history, "acyclic_bounds")


def has_self_loops(history: arena.ExpertHistory) -> Any:
    if graph_changes(history):
        return history.have_self_loops
    return (graph := fixed_graph(history.game)) is None or graph.has_self_loops
