"""A match from Python: its accounts, its seeds, and what each side can and cannot do."""

import re
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest

import arena

MINE = Path(__file__).with_name("mine.py")


@attrs.define
class Scripted(arena.ActionOpponent):
    rows: list

    def implies(self):
        return {"actions": len(self.rows[0]), "rounds": len(self.rows)}

    def start(self, game, rng):
        self.rows = iter(self.rows)

    def respond(self, strategy):
        return next(self.rows)


@attrs.define
class Stubborn(arena.ActionPlayer):
    moves: list

    def act(self, context):
        return self.moves.pop(0) if len(self.moves) > 1 else self.moves[0]


def column(match, name):
    return np.array(match.log[name].to_pylist(), float)


def test_the_log_agrees_with_a_recount_of_its_vectors():
    match = arena.play("hedge", "bernoulli", {"actions": 37}, 5000, log="full")
    strategies, losses, actions = (
        column(match, "strategy"),
        column(match, "losses"),
        match.log["action"].to_numpy(),
    )
    drawn, expected = losses[np.arange(5000), actions], (strategies * losses).sum(axis=1)
    assert column(match, "round").tolist() == list(range(1, 5001))
    assert column(match, "loss").tolist() == drawn.tolist()
    assert column(match, "cumulative_loss").tolist() == drawn.cumsum().tolist()
    np.testing.assert_allclose(column(match, "expected_loss"), expected)
    np.testing.assert_allclose(column(match, "regret"), expected.cumsum() - losses.cumsum(axis=0).min(axis=1))
    assert (match.loss, match.best_loss) == (drawn.sum(), losses.sum(axis=0).min())
    assert match.regret == match.expected_loss - match.best_loss == column(match, "regret")[-1]
    assert column(match, "bound")[-1] == pytest.approx(np.sqrt(5000 * np.log(37) / 2))


def test_draws_follow_the_distribution():
    match = arena.play(Stubborn([[0.2, 0, 0.5, 0.3]]), "coin-flips", {"actions": 4}, 20_000)
    assert np.bincount(match.log["action"].to_numpy()) / 20_000 == pytest.approx(
        [0.2, 0, 0.5, 0.3], abs=0.015
    )


def test_the_log_level_changes_no_result():
    curve, rounds, full = (
        arena.play("adahedge", "bernoulli", rounds=40_000, log=log) for log in ("curve", "rounds", "full")
    )
    assert curve.loss == rounds.loss == full.loss
    assert curve.regret == rounds.regret == full.regret
    assert curve.log.num_rows <= 150
    kept = column(curve, "round").astype(int) - 1
    assert (kept[0], kept[-1]) == (0, 39_999)
    assert column(curve, "regret").tolist() == column(full, "regret")[kept].tolist()


def test_the_manuals_example_plays_alike_plain_and_compiled(tmp_path):
    marked = tmp_path / "marked.py"
    marked.write_text(MINE.read_text().replace("@attrs.define", "@arena.compiled\n@attrs.define"))
    plain, machine = (arena.play(f"{file}:MyHedge", "bernoulli") for file in (MINE, marked))
    assert machine.regret == pytest.approx(plain.regret, rel=1e-9)
    np.testing.assert_allclose(machine.player.total, plain.player.total)
    for player in (MINE, marked):
        for opponent in (MINE, marked):
            match = arena.play(f"{player}:MyHedge", f"{opponent}:Spiteful", {"actions": 4}, 400)
            assert (match.best_loss, match.guarantees[0]["status"]) == (100, "held")


def test_an_oblivious_opponent_shows_every_player_the_same_losses():
    logs = [
        arena.play(name, "bernoulli", seed=seed, log="full").log["losses"]
        for name, seed in [("hedge", 3), ("follow-the-perturbed-leader", 3), ("hedge", 4)]
    ]
    assert logs[0] == logs[1] != logs[2]


def test_an_instance_is_left_unchanged_and_carries_nothing_to_its_next_match():
    player = arena.players["hedge"](eta=0.2)
    alone = arena.play(player, "bernoulli").regret
    arena.play(player, "punish-leader")
    assert arena.play(player, "bernoulli").regret == alone
    assert not hasattr(player, "total")


def test_a_plain_class_with_its_own_init_and_a_factory_play():
    class Handmade(arena.ActionPlayer):
        def __init__(self, favourite=1):
            self.favourite, self.seen = favourite, []

        def act(self, context):
            self.seen.append(len(context.advice) + len(context.awake))
            return np.eye(2, dtype=int)[self.favourite]

    table, instance = Scripted([[1, 0]] * 3), Handmade(0)
    assert [arena.play(player, table).loss for player in (instance, Handmade, lambda: Handmade(0))] == [
        3,
        0,
        3,
    ]
    assert (instance.seen, arena.play(instance, table).player.seen) == ([], [0, 0, 0])


def test_an_init_written_by_hand_over_an_attrs_class_keeps_its_arguments():
    class Leaning(Stubborn):
        def __init__(self, moves=None, lean=0.5):
            super().__init__([[lean, 1 - lean]])
            self.lean = lean

    @attrs.define(init=False)
    class Second(Stubborn):
        def __init__(self):
            self.__attrs_init__([[0, 1]])

    table = Scripted([[1, 0]] * 4)
    match = arena.play(Leaning(lean=0.25), table)
    assert (match.expected_loss, match.player.lean) == (1, 0.25)
    assert arena.play(Second(), table).expected_loss == 0


def test_an_opponent_that_writes_into_what_it_is_shown_harms_nobody():
    class Vandal(arena.ActionOpponent):
        def respond(self, strategy):
            strategy.flags.writeable = True
            strategy[:] = [1, 0]
            return strategy

    vandalised, clean = (
        arena.play("hedge", o, {"actions": 2}, 50, log="full") for o in (Vandal(), Scripted([[1, 0]] * 50))
    )
    assert vandalised.log.drop(["opponent"]) == clean.log.drop(["opponent"])


def test_what_a_plugin_is_shown_is_read_only():
    class Careless(arena.ActionOpponent):
        def respond(self, strategy):
            strategy[0] = 1

    with pytest.raises(arena.MatchError, match="read-only"):
        arena.play("hedge", Careless())


def test_a_player_that_writes_into_its_losses_changes_no_score():
    class Forger(Stubborn):
        def observe(self, action, losses):
            losses.flags.writeable = True
            losses[:] = 0

    assert arena.play(Forger([[1, 0]]), Scripted([[1, 0.5]] * 4)).regret == 2


@pytest.mark.parametrize(
    ("losses", "words"),
    [
        ([0, np.nan], "action 1 the loss nan"),
        ([0, 1.5], "action 1 the loss 1.5, outside [0, 1]"),
        ([-0.25, 1], "action 0 the loss -0.25"),
        ([np.inf, 1], "action 0 the loss inf"),
        ([0, 1, 0], "length 3 in place of a vector of length 2"),
        (0.5, "one number"),
        (None, "None"),
        (["a", "b"], "['a', 'b']"),
    ],
)
def test_an_illegal_loss_names_the_plugin_the_round_and_the_value(losses, words):
    with pytest.raises(arena.MatchError, match=f"opponent 'Scripted.*', round 3: .*{re.escape(words)}"):
        arena.play("hedge", Scripted([[0, 1], [1, 0], losses, [0, 0]]))


@pytest.mark.parametrize(
    ("strategy", "words"),
    [
        ([0.5, 0.6], "sum to 1.1"),
        ([1.5, -0.5], "probability -0.5"),
        ([np.nan, 1], "probability nan"),
        ([1], "length 1"),
    ],
)
def test_an_illegal_strategy_names_the_plugin_the_round_and_the_value(strategy, words):
    with pytest.raises(arena.MatchError, match=f"player 'Stubborn.*', round 3: .*{re.escape(words)}"):
        arena.play(Stubborn([[1, 0], [0, 1], strategy]), "coin-flips", {"actions": 2})


def test_losses_that_rounding_put_outside_the_range_are_moved_onto_its_ends():
    match = arena.play("hedge", Scripted([[1 + 2**-52, -1e-17]] * 3), log="full")
    assert match.log["losses"].to_pylist() == [[1, 0]] * 3
    with pytest.raises(arena.MatchError, match="outside"):
        arena.play("hedge", Scripted([[1 + 1e-9, 0]]))


def test_an_exit_and_a_context_that_gains_a_field_are_placed_in_their_round():
    class Quitter(Scripted):
        def respond(self, strategy):
            return next(self.rows) or sys.exit(3)

    class Drowsy(Scripted):
        shown = iter([arena.Context(), arena.Context(awake=[True, False])])

        def context(self):
            return next(self.shown)

    with pytest.raises(arena.MatchError, match="round 3: SystemExit"):
        arena.play("hedge", Quitter([[0, 1], [0, 1], None]))
    with pytest.raises(arena.MatchError, match=r"round 2: .*the fields that it had in round 1"):
        arena.play("hedge", Drowsy([[0, 1]] * 2))


def test_weights_within_rounding_of_a_distribution_earn_nothing():
    assert arena.play(Stubborn([[0.5 - 4e-7] * 2]), Scripted([[1, 1]] * 100)).expected_loss == 100


@pytest.mark.parametrize("method", ["start", "act", "observe", "guarantees", "trace"])
@pytest.mark.parametrize("error", [KeyError, SystemExit])
def test_whatever_a_plugin_raises_is_blamed_on_it(method, error):
    def fail(self, *arguments):
        raise error("boom")

    with pytest.raises(arena.MatchError, match=r"boom.*test_play.py, line") as caught:
        arena.play(type("Broken", (Stubborn,), {method: fail})([[1, 0]]), "coin-flips", {"actions": 2})
    assert caught.value.role == "player"


def test_ctrl_c_passes_through_the_compiled_loop():
    class Interrupted(arena.ActionOpponent):
        def respond(self, strategy):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        arena.play("hedge", Interrupted())


def test_a_sampling_player_shows_the_opponent_an_independent_draw():
    class Coin(arena.ActionPlayer):
        samples = True

        def start(self, game, rng):
            self.rng = rng

        def act(self, context):
            return np.eye(2)[self.rng.integers(2)]

        def guarantees(self, game):
            return [arena.RegretBound(lambda t: 0 * t)]

    match = arena.play(Coin(), "punish-leader", {"actions": 2}, 2000)
    assert match.loss == pytest.approx(1000, abs=100)
    assert match.guarantees[0].status == "undecided"


def test_the_three_regrets_have_their_own_names():
    match = arena.play(Stubborn([[0.25, 0.75]]), arena.opponents["bernoulli"](means=[0.4, 0.6]), rounds=400)
    assert match.metrics["pseudo_regret"] == pytest.approx(400 * 0.75 * 0.2)
    assert match.metrics["realised_regret"] == match.loss - match.best_loss != match.regret


def test_regret_may_be_negative_and_names_its_comparator():
    match = arena.play("fixed-share", Scripted([[0, 1]] * 200 + [[1, 0]] * 200))
    assert match.regret < -100
    assert match.result.game["comparator"] == "best-action"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("hegde", "bernoulli"), "did you mean 'hedge'"),
        (("bernoulli", "hedge"), "among the opponents"),
        (("halving", "bernoulli"), "plays `prediction` games"),
        (("halving", "contrarian", {"loss": "square"}), "zero-one"),
        (("aggregating-algorithm", "noisy-expert"), "not mixable"),
        (("hedge", "bernoulli", {"action": 3}), "did you mean 'actions'"),
        (("hedge", "bernoulli", {"actions": 0}), "`actions` must lie in"),
        (("hedge", "bernoulli", {"actions": 2.5}), "a whole number"),
        (("hedge", "bernoulli", {"actions": True}), "a whole number"),
        (("hedge", "bernoulli", {"feedback": "bandit"}), "needs full feedback"),
        (("hedge", "bernoulli", {"loss_range": [1, 0]}), "low < high"),
        (("hedge", "bernoulli", "actions"), "`game` must be a table"),
        (("hedge", "bernoulli", {}, 0), "`rounds` must lie in"),
        (("hedge", "bernoulli", {}, 10, -1), "`seed`"),
        (("hedge", Scripted([[0, 1]]), {"actions": 3}), "the opponent has 2"),
        (("hedge", Scripted([[0, 1]]), {}, 2), "has only 1"),
        ((object, "bernoulli"), "is no player"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, words):
    with pytest.raises(arena.InputError, match=re.escape(words)):
        arena.play(*arguments)


class Brittle(arena.ActionPlayer):
    def act(self, context):
        raise ZeroDivisionError("brittle")


def test_a_player_answers_for_failing_in_a_match_that_its_opponent_arranged():
    class Rehearser(arena.ActionOpponent):
        def study(self, make_player):
            arena.play(make_player(), "bernoulli", rounds=5, compile=False)

    with pytest.raises(arena.MatchError, match=r"opponent arranged.*brittle") as caught:
        arena.play(Brittle(), Rehearser(), rounds=5)
    assert caught.value.role == "player"


def test_an_opponent_answers_for_its_own_calls_to_a_copy_of_the_player():
    class Prodder(arena.ActionOpponent):
        def study(self, make_player):
            make_player().act(None)

    with pytest.raises(arena.MatchError, match="its copy of the player raised ZeroDivisionError") as caught:
        arena.play(Brittle(), Prodder(), rounds=5)
    assert caught.value.role == "opponent"


def test_an_instance_plays_with_its_own_values_though_a_converter_would_change_them_again():
    @attrs.define
    class Doubling(arena.players["uniform"]):
        rate: float = attrs.field(default=1.0, converter=lambda rate: 2 * rate)

    assert arena.play(Doubling(0.3), "coin-flips", rounds=2).player.rate == 0.6


def test_an_instance_of_a_plain_class_is_labelled_with_its_parameters():
    class Plain(arena.players["uniform"]):
        def __init__(self, eta=0.1, table=None):
            super().__init__()
            self.eta, self.table = eta, table

    labels = [arena.play(Plain(eta, {}), "coin-flips", rounds=2).result.player for eta in (0.1, 0.5)]
    assert labels == ["Plain", "Plain(eta=0.5)"]
