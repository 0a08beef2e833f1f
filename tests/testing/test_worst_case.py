import itertools
import math

import numpy as np
import pytest

import arena
from arena.numerics import cover_weight
from arena.testing import worst_case
from arena.testing.layout import Layout
from arena.testing.search.optimiser import optimise


def hedge_weight(lead, rounds):
    return 1 / (1 + np.exp(-math.sqrt(8 * math.log(2) / rounds) * lead))


def hedge_by_brute_force(rounds):
    tables = np.array(list(itertools.product((0, 1), repeat=2 * rounds))).reshape(-1, rounds, 2)
    gains = tables[:, :, 1] - tables[:, :, 0]
    first = hedge_weight(gains.cumsum(axis=1) - gains, rounds)
    losses = (first * tables[:, :, 0] + (1 - first) * tables[:, :, 1]).sum(axis=1)
    return (losses - tables.sum(axis=1).min(axis=1)).max()


def hedge_by_dynamic_programme(rounds):
    """The value of each lead of the first action, backwards from the end, with regret counted against it."""
    lead = np.arange(-rounds - 1, rounds + 2)
    first, value = hedge_weight(lead, rounds), np.maximum(-lead, 0.0)
    for _ in range(rounds):
        value = np.maximum.reduce([value, 1 - first + np.roll(value, -1), first - 1 + np.roll(value, 1)])
    return value[rounds + 1]


def cover_value(rounds):
    return rounds * math.comb(rounds - 1, (rounds - 1) // 2) / 2**rounds


@pytest.mark.parametrize("rounds", range(1, 8))
def test_the_two_oracles_agree(rounds):
    assert hedge_by_dynamic_programme(rounds) == pytest.approx(hedge_by_brute_force(rounds))


@pytest.mark.parametrize("rounds", [1, 2, 3, 6, 9, 10])
def test_it_is_exact_when_tiny(rounds):
    worst = worst_case("hedge", actions=2, rounds=rounds, budget=0.5)
    assert worst.is_exhaustive
    assert worst.regret == pytest.approx(hedge_by_dynamic_programme(rounds), abs=1e-9)


def test_copies_that_share_their_state_prove_nothing():
    class Enclosed(arena.ActionPlayer):
        def start(self, game, rng):
            totals = np.zeros(2)
            self.totals = lambda: totals

        def act(self, context):
            return arena.numerics.normalise(np.exp(self.totals().min() - self.totals()))

        def observe(self, action, losses):
            self.totals()[:] += losses

    worst = worst_case(Enclosed, actions=2, rounds=11, budget=0.5)
    assert not worst.is_exhaustive
    assert worst.limits.ceiling is None


@pytest.mark.parametrize("rounds", [100, 1000])
def test_it_comes_within_a_percent_of_the_dynamic_programme(rounds):
    worst = worst_case("hedge", actions=2, rounds=rounds, budget=0.7)
    assert worst.regret == pytest.approx(hedge_by_dynamic_programme(rounds), rel=0.01)


def test_it_forces_covers_value_and_no_more_from_cover():
    assert worst_case("cover", actions=2, rounds=100, budget=0.2).regret == pytest.approx(cover_value(100))
    for name in ("adahedge", "exp3"):
        assert worst_case(name, actions=2, rounds=100, budget=0.01).regret >= cover_value(100) - 1e-9


@pytest.mark.parametrize("left", [0, 1, 6, 7, 398, 401, 1000])
@pytest.mark.parametrize("lead", [0.0, 0.3, -1.0, 2.5, -7.0, 40.0])
def test_covers_weight_is_its_definition(lead, left):
    chances = [math.comb(left, heads) / 2**left for heads in range(left + 1)]
    mean = np.clip(lead + 2 * np.arange(left + 1) - left, -1, 1) @ chances
    assert cover_weight(lead, left) == pytest.approx((1 + mean) / 2, abs=1e-12)


def test_it_beats_the_stock_adversaries_and_its_table_replays(tmp_path):
    worst = worst_case("hedge", actions=10, rounds=1000, budget=0.5)
    for name in ("punish-leader", "flip-flop", "bernoulli", "switching"):
        assert worst.regret >= arena.play("hedge", name, {"actions": 10}, 1000, compile=False).regret
    worst.save(tmp_path / "worst.csv")
    assert arena.play("hedge", arena.opponents["loss-table"](tmp_path / "worst.csv")).regret == worst.regret


def test_it_repeats_and_aims_at_a_named_bound():
    first, second = (
        worst_case("hedge", actions=3, rounds=30, guarantee="regret", budget=0.1) for _ in range(2)
    )
    assert (first.table == second.table).all()
    assert 0.75 < first.result.guarantees[0].used <= 1
    with pytest.raises(arena.InputError, match="did you mean 'regret'"):
        worst_case("hedge", actions=3, rounds=30, guarantee="regert")


def test_it_does_not_learn_a_random_players_draws_by_heart():
    worst = worst_case("follow-the-perturbed-leader", actions=2, rounds=100, budget=0.2)
    assert worst.is_random
    assert worst.mean_regret < worst.result.guarantees[0].bound


def test_it_writes_over_no_file_of_the_users(tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(arena.InputError, match="exists"):
        worst_case("hedge", actions=2, rounds=2, budget=0.05).save(tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text() == "mine"


def test_the_opponent_suits_itself_to_each_player():
    opponent = arena.opponents["worst-case"](budget=0.2)
    regrets = [
        arena.play(name, opponent, {"actions": 2}, 8).regret for name in ("hedge", "follow-the-leader")
    ]
    assert regrets == pytest.approx([hedge_by_dynamic_programme(8), 4])


def test_the_optimiser_finds_a_maximum_that_no_extreme_move_attains():
    layout, target, tried = (
        Layout.of({"move": arena.Ball((2,), 1.0)}),
        np.array([[0.3, -0.2], [0.6, 0.8]]),
        [],
    )

    def score(table):
        tried.append(-((table - target) ** 2).sum())
        return tried[-1]

    optimise(score, np.zeros((2, 2)), layout, 200, np.random.default_rng(0))
    assert max(tried) > -1e-6


@pytest.mark.slow
def test_it_reaches_the_worst_case_of_gradient_descent_on_a_ball():
    worst = worst_case("gradient-descent", {"eta": 1 / 15}, rounds=225, game={"radius": 0.5}, budget=2)
    assert 0.99 * 0.625 * 15 <= worst.regret <= 0.625 * 15 + 1e-9


@pytest.mark.slow
def test_a_bound_in_expectation_is_judged_by_its_mean():
    class Boaster(arena.players["uniform"]):
        def guarantees(self, game):
            return [arena.Guarantee("drawn", lambda h: (h.realised_regret, 5.0), holds="expectation")]

    worst = worst_case(Boaster, actions=2, rounds=40, budget=0.5)
    assert not worst.is_sound
    assert worst.guarantees[0].used == pytest.approx(20 / 5, rel=0.15)
