"""The rules of `prediction` over features, and its comparator."""

import re
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import arena
from arena.engine import comparison
from arena.games import solving

RNG = np.random.default_rng(0)
X = RNG.standard_normal((300, 5)) * (RNG.random((300, 5)) < 0.6)
Y = np.where(X @ np.arange(1, 6) + RNG.standard_normal(300) > 0, 1.0, -1.0)


class Script(arena.PredictionOpponent):
    """Shows an ordinary item twice, and then the given one."""

    def __init__(self, outcome=1.0, **third):
        self.outcome, self.third = outcome, third

    def start(self, game, rng):
        self.round = 0
        self.usual = {"features": [1.0, 0.0], "indices": [0, 1] * game.sparse, "task": [0] * (game.tasks > 1)}

    def context(self):
        self.round += 1
        return arena.Context(**{**self.usual, **(self.third if self.round == 3 else {})})

    def respond(self, prediction):
        return self.outcome if self.round == 3 else 1.0


class Asker(arena.PredictionPlayer):
    feedback = "on-query"

    def __init__(self, chance=0.3, forecast=1.0):
        self.chance, self.forecast, self.round, self.told = chance, forecast, 0, []

    def act(self, context):
        self.round += 1
        return self.forecast

    def query(self, context):
        return self.chance

    def observe(self, context, outcome, losses):
        self.told.append((self.round, outcome))


@pytest.mark.parametrize("feedback", ["full", "on-query"])
def test_a_label_is_delivered_only_if_it_was_asked_for(on, feedback):
    match = on(Asker(), X, Y, {"feedback": feedback})
    asked = np.flatnonzero(match.log["queried"].to_numpy())
    assert match.player.told == list(zip(asked + 1, Y[asked], strict=True))
    assert match.metrics["queries"] == len(asked) == pytest.approx(90, abs=30)
    assert match.metrics["mistakes"] == (Y == -1).sum()
    assert on(Asker(False), X, Y).player.told == []


@pytest.mark.parametrize(
    ("opponent", "game", "message"),
    [
        (Script(features=[1e200, 0]), {}, "feature 1e[+]200"),
        (Script(features=[np.nan, 0]), {}, "feature nan"),
        (Script(features=[1.0]), {}, "length 1"),
        (Script(0.5), {}, "outcome 0.5"),
        (Script(indices=[1, 1]), {"sparse": True}, "must ascend"),
        (Script(indices=[0, 2]), {"sparse": True}, "within 0 to 1"),
        (Script(indices=[-1, 0]), {"sparse": True}, "within 0 to 1"),
        (Script(features=[1, 1, 1], indices=[0, 1, 2]), {"sparse": True}, "3 features"),
        (Script(task=[2]), {"tasks": 2}, "task 2"),
        (Script(3), {"classes": 3}, "from 0 to 2"),
    ],
)
def test_an_illegal_item_fails_the_opponent_in_its_round(opponent, game, message):
    label = "Script" if opponent.outcome == 1 else f"Script(outcome={opponent.outcome})"
    with pytest.raises(arena.MatchError, match=f"opponent '{re.escape(label)}', round 3: .*{message}"):
        arena.play("perceptron", opponent, {"features": 2, **game}, 5, compile=False)


def test_illegal_moves_and_pairings_are_named(on):
    for player, label, message in (
        (Asker(chance=2), "Asker(chance=2)", "not a number in"),
        (Asker(forecast=np.nan), "Asker(forecast=nan)", "predicted nan"),
    ):
        with pytest.raises(arena.MatchError, match=f"player '{re.escape(label)}', round 1: .*{message}"):
            on(player, X, Y)
    for player, opponent in (("hedge", "separable"), ("halving", "separable"), ("perceptron", "contrarian")):
        with pytest.raises(arena.InputError, match="the player reads"):
            arena.play(player, opponent)


def test_scores_agree_with_scikit_learn(on):
    from sklearn import metrics

    match = on("perceptron", X, Y, options={"test": (X[:50], Y[:50]), "shuffle": True})
    outcomes, predictions = (match.log[name].to_numpy() for name in ("outcome", "prediction"))
    held_out = np.where(X[:50] @ match.player.weights >= 0, 1, -1)
    assert match.metrics["f1"] == pytest.approx(metrics.f1_score(outcomes, predictions))
    assert match.metrics["test_accuracy"] == pytest.approx(metrics.accuracy_score(Y[:50], held_out))
    assert match.metrics["risk_bound"] == pytest.approx(match.loss / 300 + np.sqrt(np.log(20) / 600))


class Witness(Asker):
    """Keeps the candidates of each round, and what the history said of them."""

    feedback = "full"

    def guarantees(self, game):
        self.seen = []

        def check(history):
            self.seen += [
                (t, history.weights[:, 0], hinge) for t, hinge in zip(history.t, history.hinge(), strict=True)
            ]
            return 0, 1

        return [arena.Guarantee("witness", check)]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("room", [comparison.MOST_ENTRIES, 350])
def test_hinge_losses_are_totals_from_round_1_even_once_the_archive_is_full(on, monkeypatch, form, room):
    monkeypatch.setattr(comparison, "MOST_ENTRIES", room)
    match = on(Witness(), form(X), Y)
    assert len(match.player.seen) == 300
    for t, weights, hinge in match.player.seen:
        assert hinge == pytest.approx(np.maximum(0, 1 - Y[:t] * (weights @ X[:t].T)).sum(axis=1))
    assert match.best_loss == (np.where(weights @ X.T >= 0, 1, -1) != Y).sum(axis=1).min()
    assert ("comparator_rounds" in match.metrics) == (room == 350)


def test_a_false_mistake_bound_is_caught_and_players_share_one_solve(on, monkeypatch):
    class Lazy(arena.players["perceptron"]):
        def observe(self, context, outcome, losses):
            pass

    assert on("perceptron", X, Y).guarantees[0].status == "held"
    labels = np.sign(X[:, 0] + 1e-9)
    features = X + np.outer(3 * labels, np.eye(5)[0])
    assert on("perceptron", features, labels).guarantees[0].status == "held"
    monkeypatch.setattr("arena.games.prediction.features.solvers.fit", None)
    assert on(Lazy(), features, labels).guarantees[0].status == "violated"
    assert on("perceptron", X, Y, {"comparator": "none"}).regret is None


def test_a_solver_gets_one_blas_thread_and_the_users_setting_comes_back(on, monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def fit(features, targets, are_labels):
        seen.update(threads())
        return np.zeros((2, features.shape[1]))

    seen = set()
    monkeypatch.setattr(solving, "_solutions", {})
    monkeypatch.setattr("arena.games.prediction.features.solvers.fit", fit)
    with threadpool_limits(2, "blas"):
        before = threads()
        on("perceptron", X, Y)
        assert threads() == before
    assert seen == ({1} if before else set())  # some BLAS builds cannot be seen or set


def test_the_regression_comparator_is_least_squares(on):
    targets = X @ np.arange(5) + RNG.standard_normal(300)
    assert on("vovk-azoury-warmuth", X, targets).best_loss == pytest.approx(np.linalg.lstsq(X, targets)[1][0])


@pytest.mark.slow
def test_classes_and_targets_are_played_by_a_copy_each(on):
    classes = X[:, :3].argmax(axis=1)
    match = on("passive-aggressive", X, classes)
    alone = [on("passive-aggressive", X, classes == c).player.weights for c in range(3)]
    assert np.array_equal([learner.weights for learner in match.player.learners], alone)
    assert match.best_loss < match.loss < 100
    targets = X[:, :2] * 0.5 + 0.1
    both = on("vovk-azoury-warmuth", X, targets)
    apart = [on("vovk-azoury-warmuth", X, column) for column in targets.T]
    assert both.loss == pytest.approx(sum(match.loss for match in apart))
    assert both.best_loss == pytest.approx(sum(match.best_loss for match in apart))


def test_a_million_sparse_features_stay_sparse(on):
    wide = sparse.csr_array(
        (X.ravel(), np.tile(np.arange(5) * 249_999, 300), np.arange(301) * 5), (300, 10**6)
    )
    for name in ("perceptron", "rls-sampler"):
        narrow = on(name, X, Y, {"comparator": "none"})
        tracemalloc.start()
        match = on(name, wide, Y, {"comparator": "none"})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (match.loss, peak < 80e6) == (narrow.loss, True)
    with pytest.raises(arena.InputError, match='use form = "kernel"'):
        on("rls-sampler", wide, Y, form="primal")
    with pytest.raises(arena.InputError, match="`perceptron`"):
        on("matrix-perceptron", wide, Y)
