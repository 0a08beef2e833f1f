"""A closer look at each theorem of which `arena check` uses under half: is the bound loose, or the search weak?

Each gets a search aimed at it alone, or a game built for it. docs/bound-shares.md draws the conclusions.

Usage: python benchmarks/low_shares.py [NAME ...]
"""

import sys

import numpy as np

import arena


class OneGoodArm(arena.opponents["linear-arms"]):
    """Each action has an axis of its own, so to try one says nothing of the others. The last is the best."""

    def start(self, game, rng):
        self.features, self.rng = np.eye(game.actions), rng
        self.theta = -self.norm * self.features[-1]

    def context(self):
        return arena.Context(features=self.features)


def searched(player, guarantee, rounds, parameters=None, **game):
    def share():
        aim = {"rounds": rounds, "guarantee": guarantee, "game": game}
        worst = arena.testing.worst_case(player, parameters, **aim, budget=6)
        return max(verdict.used or 0 for verdict in worst.guarantees if verdict.name == guarantee)

    return player, f"{guarantee}, searched at T = {rounds}, {(parameters or {}) | game}", share


def played(player, guarantee, rounds, opponent, parameters=None, **game):
    """The largest share in one match or, for a bound that holds on average, the mean share at the horizon."""

    def share():
        learner = arena.make_player(player, **(parameters or {}))
        matches = (arena.play(learner, opponent, game, rounds, seed) for seed in range(20))
        verdicts = [next(each for each in match.guarantees if each.name == guarantee) for match in matches]
        if verdicts[0].holds == "always":
            return max(verdict.used for verdict in verdicts)
        return np.sum([each.value for each in verdicts]) / np.sum([each.bound for each in verdicts])

    return player, f"{guarantee}, played at T = {rounds}, {(parameters or {}) | game}", share


def cases():
    thresholds = arena.make_opponent("thresholds", noise=0.0)
    moving = {"plugin": "moving-point", "moves": 3}
    two_points = {"vectors": [[[1]], [[-1]]], "target": {"low": [0], "high": [0]}}
    yield played("a-squared", "excess-error", 20_000, thresholds, features=200)
    yield searched("ader", "dynamic-regret", 60, comparator=moving, dimension=2)
    yield played("blackwell", "distance", 10, "fixed-mix", **two_points)
    yield searched(
        "blum-mansour", "swap-regret", 200, {"base": "regret-matching"}, actions=2, loss_range=[0, 1]
    )
    yield searched("budget-perceptron", "mistakes", 4, features=2)
    yield played("cal", "expected-queries", 3000, thresholds, features=1000)
    yield searched("exp3-g", "pseudo-regret", 1000, actions=3, graph="revealing-action", self_loops=False)
    yield searched("exp3-ix", "realised-regret", 1000, actions=30)
    for noise in "exponential", "hannan":
        for actions in 2, 64:
            yield searched("follow-the-perturbed-leader", "regret", 400, {"noise": noise}, actions=actions)
    for name in "linucb", "linear-thompson":
        yield played(name, "regret", 60, OneGoodArm(60, 0.5, 0.0), {"noise": 0.0}, actions=60)
    yield played("square-cb", "regret", 60, OneGoodArm(60, 0.5, 0.0), actions=60)
    yield played("square-cb", "regret", 2, OneGoodArm(2, 0.5, 0.0), actions=2)
    for p in 2, 3:
        yield searched("matrix-perceptron", "growth", 20, {"p": p}, features=3, views=3)
    yield searched("multiview-pa", "mistakes", 8, {"p": 2}, features=2, views=2)
    for rounds in 3, 200:
        yield searched("ml-poly", "regret", rounds, actions=2)
    yield searched("neighbourhood-watch", "regret", 1000, matrix="apple-tasting")
    for rounds in 30, 1000:
        yield searched("newton-step", "regret", rounds, loss="square", dimension=1)
    yield searched("strongly-adaptive", "reduction", 256, {"shortest": 4}, actions=2)
    yield searched("tsallis-inf", "pseudo-regret", 1000, actions=30)
    yield played("ucb1", "pseudo-regret", 10**6, arena.make_opponent("bernoulli", means=[0.0, 1.0]))


def main(names):
    for name, experiment, share in cases():
        if name in names or not names:
            print(f"{name:<28}{share():7.1%}  {experiment}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
