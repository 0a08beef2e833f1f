from typing import Any

import attrs
import numpy as np

import arena
from arena_plugins.structured.dual import DualLearner
from arena_plugins.structured.sparse import add_to, inner

_TOLERANCE, _MOST_SWEEPS = 1e-10, 1000


@arena.compiled
@attrs.define(kw_only=True)
class Mira(DualLearner):
    """Passive-Aggressive against each of the `n` best outputs at once.

    Rule: minimise ½‖w - w_t‖² + Cξ subject to w·Δ_k ≥ ρ_k - ξ for each of the N best outputs that costs more
    than the target, and ξ ≥ 0. They share one slack, so with ℓ_k = ρ_k - w_t·Δ_k the dual is to maximise
    D_t = Σα_k ℓ_k - ½‖Σα_k Δ_k‖² over α ≥ 0 with Σα ≤ C. Then w += Σα_k Δ_k.

    Guarantee: that of `structured-pa`, where P(u) charges each round its worst constraint.

    Weakness: a round costs an N-best search, and the N best are often near copies of one another.

    Paper: Crammer and Singer 2003; McDonald, Crammer and Pereira 2005.

    >>> match = arena.play(Mira(n=3), "hidden-markov", rounds=200, compile=False)
    >>> match.metrics["mistakes"], [verdict.status for verdict in match.guarantees]
    (70, ['held', 'held', 'held'])
    """

    n: int = attrs.field(default=5, validator=arena.within(1, 1000, "[]"))

    def refuses(self, game: arena.StructuredGame) -> str | None:
        return None if game.space.offers("n_best") else "it needs N-best lists, which this task does not give"

    def learn(self, x: Any, prediction: np.ndarray, gold: Any) -> None:
        target = self.outputs.target(self.weights, x, gold)
        aim, floor = self.outputs.features(x, target), self.outputs.cost(x, gold, target)
        rivals = [prediction]  # first, even among ties, since the theorem is about it
        for rival in self.outputs.n_best(self.weights, x, self.n):
            if len(rivals) < self.n and not np.array_equal(rival, prediction):
                rivals.append(rival)
        changes: list[tuple[np.ndarray, np.ndarray]] = []
        losses = np.empty(len(rivals))
        for rank, rival in enumerate(rivals):
            margin = self.margin(x, gold, rival, floor)
            if margin > 0:
                indices, values, square = self.difference(x, aim, rival)
                losses[len(changes)] = margin - inner(self.weights, indices, values)
                changes.append((indices, values))
                self.witness.note(self.round, indices, values, margin)
                if rank == 0:
                    self.count_mistake(margin, square)
        if len(changes) and losses[: len(changes)].max() > 0:
            steps, gain = solve_dual(self.gram(changes), losses[: len(changes)], self.C)
            self.dual += gain
            for k, (indices, values) in enumerate(changes):
                if steps[k] > 0:
                    self.move(indices, values, steps[k])

    def gram(self, changes: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        products = np.empty((len(changes), len(changes)))
        for k, (indices, values) in enumerate(changes):
            add_to(self.zeros, indices, values, 1.0)
            for j in range(k + 1):
                products[k, j] = products[j, k] = inner(self.zeros, changes[j][0], changes[j][1])
            add_to(self.zeros, indices, values, -1.0)
        return products


@arena.compiled
def solve_dual(gram: np.ndarray, losses: np.ndarray, c: float) -> tuple[np.ndarray, float]:
    """The α ≥ 0 with Σα ≤ c that maximises α·losses - ½ α·gram·α, and that maximum.

    One more variable holds the unused part of c. Each turn moves the best amount from one variable to
    another. The first is the Passive-Aggressive step and none lowers the objective, so the theorem holds
    wherever it stops.
    """
    n = len(losses)
    steps, slopes, products = np.zeros(n + 1), np.zeros(n + 1), np.zeros((n + 1, n + 1))
    steps[n], gain, scale = c, 0.0, 0.0
    for k in range(n):
        slopes[k], scale = losses[k], max(scale, losses[k])
        for j in range(n):
            products[k, j] = gram[k, j]
    up, down = 0, n
    for _ in range(_MOST_SWEEPS * n):
        slope = slopes[up] - slopes[down]
        curvature = products[up, up] + products[down, down] - 2 * products[up, down]
        if slope > 0:
            amount = steps[down] if slope >= curvature * steps[down] else slope / curvature
            steps[up], steps[down] = steps[up] + amount, steps[down] - amount
            gain += amount * slope - amount**2 * curvature / 2
            for k in range(n):
                slopes[k] -= amount * (products[k, up] - products[k, down])
        up = down = -1
        for k in range(n + 1):
            up = k if up < 0 or slopes[k] > slopes[up] else up
            down = k if steps[k] > 0 and (down < 0 or slopes[k] < slopes[down]) else down
        if slopes[up] - slopes[down] <= _TOLERANCE * scale:
            break
    return steps[:n], gain
