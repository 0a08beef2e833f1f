import itertools
import math
from typing import Annotated

import numpy as np
import pytest

import arena
from arena.testing import worst_case


class Softmax(arena.ActionPlayer):
    def start(self, game, rng):
        self.totals = np.zeros(game.actions)

    def act(self, context):
        return np.exp(-self.totals) / np.exp(-self.totals).sum()

    def observe(self, action, losses):
        self.totals += losses


class FooledByHalves(Softmax):
    def observe(self, action, losses):
        self.totals += losses if np.isin(losses, (0, 1)).all() else -50 * losses


class Guesser(arena.Player):
    def guess(self) -> float: ...
    def observe(self, bit: int) -> None: ...


class Setter(arena.Opponent):
    def bit(self) -> Annotated[int, arena.OneOf(0, 1)]: ...


class Bits(arena.Rules):
    def round(self, player: Guesser, opponent: Setter, log: arena.Log):
        guess, bit = player.guess(), opponent.bit()
        player.observe(bit)
        log.loss = (guess - bit) ** 2

    def hindsight(self, bit):
        return (bit - bit.mean()) ** 2


class Laplace(Guesser):
    def start(self, game, rng):
        self.ones, self.count = 1, 2

    def guess(self):
        return self.ones / self.count

    def observe(self, bit):
        self.ones, self.count = self.ones + bit, self.count + 1


def softmax_regret(table):
    weights = np.exp(table - table.cumsum(axis=0))
    return (weights * table / weights.sum(axis=1, keepdims=True)).sum() - table.sum(axis=0).min()


@pytest.mark.parametrize(("actions", "rounds", "minimax"), [(2, 5, 15 / 16), (3, 3, 1.0)])
def test_the_ceiling_is_the_worst_of_all_tables(actions, rounds, minimax):
    tables = np.reshape(list(itertools.product((0.0, 1.0), repeat=actions * rounds)), (-1, rounds, actions))
    most = max(map(softmax_regret, tables))
    found = worst_case(
        Softmax, actions=actions, rounds=rounds, game={"loss_range": (1, 3)}, budget=0.2
    ).to_json()
    assert found["ceiling"] == pytest.approx(2 * most) == found["regret"]
    assert (found["exact"], found["ceiling_assumptions"]) == (True, ["every loss is 1 or 3"])
    assert found["minimax"] == pytest.approx(2 * minimax)
    assert found["minimax_ratio"] == pytest.approx(most / minimax)


def test_a_longer_game_takes_its_ceiling_from_the_look_ahead():
    limits = worst_case(Softmax, actions=2, rounds=12, budget=0.5).limits
    tables = (np.eye(2)[list(losers)] for losers in itertools.product((0, 1), repeat=12))
    assert limits.ceiling == pytest.approx(max(map(softmax_regret, tables)))


def test_no_ceiling_is_shown_below_a_real_match():
    limits = worst_case(FooledByHalves, actions=2, rounds=6, budget=0.3).limits
    assert (limits.ceiling, limits.exact) == (None, False)
    assert "a match gave more" in limits.no_ceiling_reason


def test_fractions_are_tried_before_a_figure_is_called_exact():
    worst = worst_case("hedge", {"eta": 2}, actions=2, rounds=8, budget=0.5)
    assert worst.regret > 1.8675  # 0/1 losses give 1.86741
    assert (worst.limits.ceiling, worst.limits.exact, worst.is_exhaustive) == (None, False, False)


def test_a_users_finite_game_is_searched_whole():
    def regret(bits):
        guesses = (1 + np.cumsum(bits) - bits) / np.arange(2, len(bits) + 2)
        return ((guesses - bits) ** 2).sum() - len(bits) * bits.var()

    most = max(regret(np.array(bits)) for bits in itertools.product((0, 1), repeat=5))
    limits = worst_case(Laplace, rounds=5, game={"kind": Bits}, budget=0.1).limits
    assert (limits.ceiling, limits.exact, limits.minimax) == (pytest.approx(most), True, None)
    assert (
        "too many"
        in worst_case(Laplace, rounds=40, game={"kind": Bits}, budget=0.02).limits.no_ceiling_reason
    )


@pytest.mark.parametrize(
    ("game", "minimax"),
    [
        ({"actions": 2, "rounds": 20}, 1.761971),
        ({"actions": 2, "rounds": 10**8}, math.sqrt(10**8 / (2 * math.pi))),
        ({"actions": 3, "rounds": 20}, 2.408026),
        ({"actions": 6, "rounds": 5}, None),
        ({"actions": 2, "rounds": 5, "feedback": "bandit"}, None),
        ({"actions": 2, "rounds": 5, "delay": 1}, None),
        ({"actions": 2, "rounds": 5, "switching_cost": 1.0}, None),
        ({"actions": 2, "rounds": 5, "comparator": "best-swap"}, None),
    ],
)
def test_the_minimax_regret_is_given_only_for_the_game_that_was_solved(game, minimax):
    found = arena.registry.trials["actions"].exact.minimax(arena.ActionGame(**game))
    assert found == (minimax and pytest.approx(minimax, rel=1e-6))


@pytest.mark.slow
def test_the_search_gets_no_more_than_the_minimax_regret_from_its_player():
    limits = worst_case("minimax-experts", actions=3, rounds=4, budget=1).limits
    assert limits.ceiling == pytest.approx(limits.minimax)
    assert limits.minimax_ratio == pytest.approx(1)


def test_a_second_move_in_a_round_is_noticed_on_any_table():
    class Again(arena.Rules):
        def round(self, player: Guesser, opponent: Setter, log: arena.Log):
            log.loss, log.comparator_loss = opponent.bit() or 2 * opponent.bit(), 0.0

    # The best table of one row gives 1, and the bits 0 and then 1 give 2.
    assert worst_case(Laplace, rounds=1, game={"kind": Again}, budget=0.02).limits.ceiling is None
