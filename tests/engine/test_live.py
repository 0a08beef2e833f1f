import copy
import logging
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import arena
from arena.engine import state
from arena.engine.seeds import random_stream
from arena.testing.lineup import Lineup
from arena.testing.variants import variants

OF_LIBRARIES = ("river", "scikit-learn")  # whose models only pickle can save
RELEASED = Path(__file__).parents[1] / "promises" / "format-1"


def started(opponent, game, seed=0):
    opponent = arena.opponents[opponent]() if isinstance(opponent, str) else copy.deepcopy(opponent)
    opponent.start(game, random_stream(seed, "opponent"))
    return opponent


def one_round(learner, opponent):
    """The opponent's side of a round, written out for each game."""
    game = learner.game
    if game.kind == "actions":
        directions = np.eye(3, game.payoff_vectors.shape[2]) if hasattr(game, "payoff_vectors") else None
        move = learner.act(opponent.context() if directions is None else arena.Context(features=directions))
        is_plain = type(game) is arena.ActionGame
        learner.observe(
            opponent.respond(move.strategy) if is_plain else np.linspace(*game.loss_range, game.actions)
        )
        opponent.observe(move.action)
        return move.action, move.strategy
    if game.kind in ("prediction", "structured"):
        move = learner.act(opponent.context())
        outcome = opponent.respond(move.prediction)
        if getattr(move, "query", True):
            learner.observe(outcome)
        return move.prediction, getattr(move, "query", True)
    move = learner.act()
    played = move.point if game.kind == "convex" else move.projection
    learner.observe(opponent.respond(played)[: game.dimension])
    return played


def moves(learner, opponent, rounds):
    return [one_round(learner, opponent) for _ in range(rounds)]


@pytest.mark.parametrize(
    ("player", "opponent", "game", "column"),
    [
        ("exp3", "bernoulli", {"actions": 4, "feedback": "bandit"}, "action"),
        ("hedge", "punish-leader", {"actions": 3, "loss_range": [-1, 2]}, "action"),
        ("exp3-g", "bernoulli", {"actions": 5, "graph": "cycle"}, "action"),
        ("hedge", "noisy-expert", {"experts": 4, "loss": "zero-one"}, "prediction"),
        ("weighted-majority", "noisy-expert", {"experts": 4}, "prediction"),
        ("selective-perceptron", "separable", {"features": 5}, "prediction"),
    ],
)
@pytest.mark.slow
def test_it_makes_the_moves_of_a_match(player, opponent, game, column):
    match = arena.play(player, opponent, game, 60, seed=3, compile=False)
    learner = arena.live(player, game, 60, seed=3, opponent=opponent, compile=False)
    played = [move for move, _ in moves(learner, started(opponent, learner.game, 3), 60)]
    assert played == match.log[column].to_pylist()


def test_one_loss_is_enough_for_a_bandit_and_compiled_play_is_the_same():
    plain, compiled = (arena.live("exp3", {"actions": 4}, 100, compile=each) for each in (False, True))
    for t in range(50):
        first, second = plain.act(), compiled.act()
        assert first.action == second.action
        plain.observe(np.where(np.arange(4) == first.action, first.action / 4, np.nan))
        if t % 7 == 0:
            assert compiled.player.kind == "actions"  # which interrupts the machine code
        compiled.observe(second.action / 4)
    np.testing.assert_allclose(compiled.act().strategy, plain.act().strategy)
    assert compiled.waiting[0].strategy.argmax() == 0


@pytest.mark.slow
def test_late_feedback_is_that_of_a_match_with_a_delay(tmp_path):
    game = {"actions": 3, "feedback": "bandit", "delay": 2}
    match = arena.play("exp3", "bernoulli", game, 40, log="full", compile=False)
    losses, learner, played = match.log["losses"].to_pylist(), arena.live("exp3", game, 40, compile=False), []
    for t in range(40):
        played.append(learner.act())
        if t == 20:
            learner.save(tmp_path / "m.arena")
            learner = arena.load(tmp_path / "m.arena", compile=False)
        if t >= 2:
            learner.observe(losses[t - 2][played[t - 2].action], move=played[t - 2])
    assert [move.action for move in played] == match.log["action"].to_pylist()
    learner.act()
    with pytest.raises(arena.InputError, match="round 39 awaits its feedback, and `delay` is 2"):
        learner.act()
    with pytest.raises(arena.InputError, match="say which this is for"):
        learner.observe(0.5)


def case(name):
    is_quick = name in ("hedge", "exp3", "perceptron", "gradient-descent")
    return pytest.param(name, marks=() if is_quick else pytest.mark.slow)


@pytest.mark.parametrize("name", [case(name) for name in arena.players if name not in OF_LIBRARIES])
def test_saving_and_loading_half_way_changes_no_later_move(name, tmp_path, plain_functions):
    lineup = Lineup(variants("player", name, None, tmp_path), tmp_path)
    trial = next(lineup.pairings(np.random.default_rng(0), [40]))
    match = trial.play(compile=False)
    if match.game.kind not in ("actions", "prediction", "structured", "convex", "subspace"):
        pytest.skip("a game in a plugin has its own test")
    match.save(tmp_path / "trained.arena")
    task = type(trial.opponent.build())

    def loaded(file):
        return arena.load(tmp_path / file, opponent=task, compile=False)

    whole = loaded("trained.arena")
    rounds = min(12, match.game.rounds // 2)
    expected = moves(whole, started(trial.opponent.build(), match.game), 2 * rounds)
    learner, opponent = loaded("trained.arena"), started(trial.opponent.build(), match.game)
    first = moves(learner, opponent, rounds)
    learner.save(tmp_path / "half.arena")
    np.testing.assert_equal(first + moves(loaded("half.arena"), opponent, rounds), expected)


def test_a_loaded_player_goes_on_from_the_end_of_its_match(tmp_path):
    game = {"actions": 4, "feedback": "bandit"}
    player = arena.players["exp3"](eta=0.1)
    whole = arena.play(player, "bernoulli", game, 40, log="full", compile=False).log
    arena.play(player, "bernoulli", game, 20, compile=False).save(tmp_path / "m.arena")
    learner = arena.load(tmp_path / "m.arena", compile=False)
    for action, losses in zip(
        whole["action"].to_pylist()[20:], whole["losses"].to_pylist()[20:], strict=True
    ):
        assert learner.act().action == action
        learner.observe(losses[action])


@pytest.mark.parametrize(
    ("player", "opponent", "game"),
    [
        ("exp3-g", "bernoulli", {"actions": 5, "graph": "cycle"}),
        ("hedge", "best-response", {"matrix": [[0, 1, 2], [3, 0, 1]], "payoffs": True}),
        ("exp3", "best-response", {"matrix": "random", "period": 4}),
    ],
)
def test_a_graph_and_a_matrix_are_saved_with_the_player(tmp_path, player, opponent, game):
    match = arena.play(player, opponent, game, 10, compile=False)
    match.save(tmp_path / "m.arena")
    learner = arena.load(tmp_path / "m.arena", compile=False)
    assert (learner.game.graph, learner.game.loss_range) == (match.game.graph, match.game.loss_range)
    np.testing.assert_equal(getattr(learner.game, "matrices", 0), getattr(match.game, "matrices", 0))
    graph = match.game.graph and match.game.graph.adjacency.toarray()
    expected = match.player.act(arena.Context(graph=graph) if match.game.graph else arena.Context())
    np.testing.assert_allclose(learner.act().strategy, expected)


class Lossy(arena.Feedback):
    def reveal(self, action, losses):
        return np.where(np.arange(3) == 1, np.nan, losses)


def test_losses_that_a_users_feedback_hid_may_stay_hidden_after_a_load(tmp_path):
    game = {"actions": 3, "feedback": Lossy}
    arena.live("hedge", game, 10).save(tmp_path / "m.arena")
    learner, told_zero = (
        arena.load(tmp_path / "m.arena", compile=False),
        arena.live("hedge", {"actions": 3}, 10),
    )
    for each, losses in ((learner, [0.5, np.nan, 1]), (told_zero, [0.5, 0, 1])):
        each.act(), each.observe(losses)
    np.testing.assert_allclose(learner.act().strategy, told_zero.act().strategy)


def test_a_model_of_the_first_release_goes_on_learning():
    learner = arena.load(RELEASED / "hedge.arena", compile=False)
    before = learner.act().strategy
    learner.observe(np.eye(learner.game.actions)[0])
    after = learner.act().strategy
    assert before.min() < before.max()
    assert after[0] < before[0]
    np.testing.assert_allclose(after[1:] / after[1:].sum(), before[1:] / before[1:].sum())


def snapshot(learner):
    arrays = []
    return pickle.dumps(
        (state.pack(learner.player, arrays, ""), arrays, learner.rounds, len(learner.waiting))
    )


BANDIT, FULL = ("exp3", {"actions": 3}, (), 0.5), ("hedge", {"actions": 3}, (), [0, 1, 0])
FEATURES = ("perceptron", {"features": 2}, ([1, 2],), -1)
ADVICE = ("hedge", {"experts": 2, "loss": "square"}, ([0.2, 0.4],), 0.3)
CONVEX = ("gradient-descent", {"dimension": 2}, (), [1, 0])


@pytest.mark.parametrize(
    ("setup", "method", "given", "message"),
    [
        (BANDIT, "observe", np.nan, r"the loss of action \d is nan"),
        (BANDIT, "observe", 1.5, r"`loss_range`, \[0, 1\]"),
        (BANDIT, "observe", "much", "the loss must be a number"),
        (FULL, "observe", 0.5, "the loss of each of the 3 actions"),
        (FULL, "observe", [0, 1], r"shape \(3,\), not shape \(2,\)"),
        (FULL, "observe", [0, np.nan, 1], "action 1 is nan"),
        (FEATURES, "act", [1, 2, 3], r"shape \(2,\), not \(3,\)"),
        (FEATURES, "act", [1, np.nan], "the feature nan"),
        (FEATURES, "observe", 0, "must be -1 or 1"),
        (ADVICE, "act", [np.nan, np.nan], "every expert to sleep"),
        (ADVICE, "act", [0.5], "must have the shape"),
        (ADVICE, "observe", np.inf, "the outcome inf"),
        (ADVICE, "observe", 7.0, "loss_range"),
        (CONVEX, "observe", [np.nan, 0], "`gradient` must be"),
        (CONVEX, "observe", [1, 0, 0], "shape"),
    ],
)
def test_bad_input_leaves_the_learner_as_it_was(setup, method, given, message):
    player, game, context, feedback = setup
    learner, untroubled = (arena.live(player, game, 100, compile=False) for _ in range(2))
    for each in (learner, untroubled):
        each.act(*context), each.observe(feedback)
        if method == "observe":
            each.act(*context)
    with pytest.raises(arena.InputError, match=message):
        getattr(learner, method)(given)
    assert snapshot(learner) == snapshot(untroubled)
    for each in (learner, untroubled):
        if method == "observe":
            each.observe(feedback)
    np.testing.assert_equal(vars(learner.act(*context)), vars(untroubled.act(*context)))


def test_calls_out_of_order():
    learner = arena.live("follow-the-leader", {"actions": 2}, compile=False)
    with pytest.raises(arena.InputError, match="no move awaits feedback"):
        learner.observe([0, 1])
    move = learner.act()
    with pytest.raises(arena.InputError, match="call `observe` first"):
        learner.act()
    learner.observe([0, 1])
    with pytest.raises(arena.InputError, match="does not await feedback"):
        learner.observe([0, 1], move=move)


def test_a_sparse_item_may_be_given_in_three_ways():
    x, predictions = np.array([0, 2.0, 0, -1]), []
    for context in (arena.Context(features=[2, -1], indices=[1, 3]), x, sparse.csr_array([x])):
        learner = arena.live("perceptron", {"features": 4, "sparse": True}, compile=False)
        learner.act(context), learner.observe(False)
        learner.act(arena.Context()), learner.observe(True)
        for unit in np.eye(4)[[1, 3]]:
            predictions.append(learner.act(unit).prediction)
            learner.observe(predictions[-1])
    assert predictions == [-1, 1] * 3


class Tuned(arena.ActionPlayer):
    def start(self, game, rng):
        self.game = game

    def act(self, context):
        return [1 / self.game.rounds, 1 - 1 / self.game.rounds]


@pytest.mark.parametrize("player", ["exp3", Tuned])
def test_a_player_that_is_tuned_to_a_horizon_needs_one(player):
    with pytest.raises(arena.InputError, match="give `rounds`"):
        arena.live(player, {"actions": 2})


def test_a_trained_player_says_that_it_starts_afresh(caplog):
    with caplog.at_level(logging.WARNING, "arena"):
        trained = arena.play(arena.players["hedge"](), "bernoulli", rounds=5, compile=False).player
        assert not caplog.text
        arena.play(trained, "bernoulli", rounds=5, compile=False)
    assert "starts afresh" in caplog.text


class Bidder(arena.Player):
    def bid(self, value: float) -> float: ...
    def lose(self, price: float) -> None: ...


class Auction(arena.Rules):
    def round(self, player: Bidder, opponent: arena.Opponent, log):
        log.loss = player.bid(1.0)
        player.lose(0.5)

    def hindsight(self, bid):
        return 0 * bid


class Matching(Bidder):
    def start(self, game, rng):
        self.price = 0.0

    def bid(self, value):
        return min(value, self.price)

    def lose(self, price):
        self.price = price


def test_a_users_own_game(tmp_path):
    learner = arena.live(Matching)
    assert learner.act(0.9).bid == 0
    with pytest.raises(arena.InputError, match="`price` must be"):
        learner.observe(np.nan)
    learner.observe(0.4)
    learner.save(tmp_path / "m.arena")
    assert arena.load(tmp_path / "m.arena", player=Matching).call("bid", 0.9) == 0.4
