import itertools
import math
import random
import re

import attrs
import numpy as np
import pytest

import arena
from arena.engine.entrant import Entrant
from arena.testing import assert_guarantees, assert_regret, check, worst_case
from arena.testing.exact.expectations import enumerate_draws
from arena.testing.exact.methods import NotExact
from arena.testing.trial import Trial

pytestmark = pytest.mark.slow

TABLE = np.array([[1.0, 0.0]] * 3 + [[0.0, 1.0]] * 7)
WORST_TABLE = {4: 1.481349, 8: 2.433296}
MODULES_GENERATOR = np.random.default_rng()


def against(player, table):
    opponent = Entrant.of("opponent", "loss-table", {"data": table})
    return Trial("player", Entrant.of("player", player), opponent, {"feedback": "bandit"}, len(table))


def exp3_regret(rounds, moves):
    """Exp3 written afresh. `moves(t)` are the losses among which the opponent chooses, knowing past draws."""
    eta = math.sqrt(math.log(2) / rounds)

    def to_come(t, estimates, totals):
        if t == rounds:
            return -totals.min()
        weights = np.exp(-eta * (estimates - estimates.min()))
        law = weights / weights.sum()
        return max(
            law @ losses
            + sum(
                law[a] * to_come(t + 1, estimates + np.eye(2)[a] * losses[a] / law[a], totals + losses)
                for a in np.flatnonzero(law > 1e-100)
            )
            for losses in moves(t)
        )

    return to_come(0, np.zeros(2), np.zeros(2))


class Exp3(arena.ActionPlayer):
    feedback = "bandit"

    def start(self, game, rng):
        self.rng, self.eta, self.estimates = rng, math.sqrt(math.log(2) / game.rounds), np.zeros(game.actions)

    def act(self, context):
        weights = np.exp(-self.eta * (self.estimates - self.estimates.min()))
        self.law = weights / weights.sum()
        return self.law

    def observe(self, action, losses):
        self.estimates[action] += losses[action] / self.law[action]


def claiming(share, rounds=8):
    class Claimant(Exp3):
        def guarantees(self, game):
            assumes = {
                "N and T": (game.actions, game.rounds) == (2, rounds),
                "oblivious": lambda h: h.facts["oblivious"],
            }
            bound = share * WORST_TABLE[rounds]
            return [arena.RegretBound(lambda t: bound, holds="expectation", at="horizon", assumes=assumes)]

    return Claimant


@pytest.mark.slow
@pytest.mark.parametrize(
    ("player", "mean"), [("exp3", 1.835762), ("exp3-ix", 1.819784), ("tsallis-inf", 1.655908)]
)
def test_known_means(player, mean):
    found = enumerate_draws(against(player, TABLE))
    assert found.mean_regret == pytest.approx(mean, abs=5e-7)
    assert found.chances.sum() == pytest.approx(1, abs=1e-12)


def test_the_worst_cases_equal_brute_force():
    moves = np.array(list(itertools.product((0.0, 1.0), repeat=2)))
    tables = itertools.product(moves, repeat=4)
    fixed = max(exp3_regret(4, lambda t, table=table: [table[t]]) for table in tables)
    found = worst_case(Exp3, actions=2, rounds=4, budget=0.2)
    assert found.limits.table_mean_regret == pytest.approx(fixed, abs=1e-12)
    assert exp3_regret(4, lambda t: [found.table[t]]) == pytest.approx(WORST_TABLE[4], abs=5e-7)
    assert found.mean_regret == pytest.approx(exp3_regret(4, lambda t: moves), abs=1e-12)
    assert found.limits.ceiling == pytest.approx(found.mean_regret, abs=1e-12)
    assert found.limits.exact
    assert found.limits.exact_mean


def test_a_claim_one_percent_short_is_refuted_with_certainty():
    with pytest.raises(AssertionError, match=r"exactly 2\.433296, and the bound 2\.408963"):
        assert_regret(
            Exp3, 0.99 * WORST_TABLE[8], actions=2, rounds=8, holds="expectation", budget=0.01, save=None
        )


@pytest.mark.slow
def test_a_check_refutes_it_too_and_passes_the_true_claim(tmp_path):
    report = check(claiming(0.99), budget=2, save=tmp_path)
    assert "exactly 2.433296" in report.failures[0].detail
    assert check(claiming(1.000001), budget=2).passed


@attrs.define(slots=False)
class Hopeful(Exp3):
    bound: float = 9.0

    def guarantees(self, game):
        return [arena.RegretBound(lambda t: self.bound, holds="expectation", at="horizon")]


def test_the_test_to_paste_keeps_the_players_parameters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match="as a test") as failure:
        assert_guarantees(Hopeful(1.79), actions=2, rounds=4, budget=0.01)
    with pytest.raises(AssertionError, match=r"exactly 1\.797244"):
        eval(re.search(r"arena\.testing\.assert_guarantees.*", str(failure.value))[0])


@pytest.mark.slow
def test_an_adaptive_opponent_refutes_what_no_table_can():
    arguments = {"actions": 2, "rounds": 4, "holds": "expectation", "budget": 0.05, "save": None}
    with pytest.raises(AssertionError, match=r"exactly 1\.797244"):
        assert_regret(Exp3, 1.797, **arguments)
    assert assert_regret(Exp3, 1.7973, **arguments).guarantees[0].share == pytest.approx(1.797244 / 1.7973)


@pytest.mark.slow
def test_a_given_rival_is_enumerated():
    mean = exp3_regret(5, lambda t: [TABLE[t]])
    rival = arena.registry.opponents["loss-table"](data=TABLE[:5])
    with pytest.raises(AssertionError, match=f"exactly {mean:.7g}"):
        assert_regret(
            Exp3,
            0.999 * mean,
            actions=2,
            rounds=5,
            holds="expectation",
            against=[rival],
            budget=0.05,
            save=None,
        )


def test_a_claim_of_high_probability_is_decided():
    arguments = {"actions": 2, "rounds": 3, "holds": "probability", "budget": 0.05, "save": None}
    with pytest.raises(AssertionError, match="fails with probability"):
        assert_regret(Exp3, 1.2, delta=0.3, **arguments)


def test_aiming_at_a_false_claim_shows_it_violated():
    found = worst_case(claiming(0.99, 4), actions=2, rounds=4, guarantee="regret", budget=0.2)
    assert not found.is_sound
    assert found.guarantees[0].used == pytest.approx(1 / 0.99, rel=1e-6)


SOURCES = {
    "its rng": lambda player: player.rng.random(),
    "a child of its rng": lambda player: player.rng.spawn(1)[0].random(),
    "a generator that it made": lambda player: (
        vars(player).setdefault("own", np.random.default_rng()).random()
    ),
    "its module's generator": lambda player: MODULES_GENERATOR.random(),
    "np.random": lambda player: np.random.random(),  # noqa: NPY002
    "random": lambda player: random.random(),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_player_that_draws_for_itself_gets_no_exact_value(source):
    class Sly(Exp3):
        """It draws only on one path, and the draw almost never shows."""

        def observe(self, action, losses):
            if not (action == 1 and self.estimates[0] > 0 and SOURCES[source](self) < 1e-12):
                super().observe(action, losses)

    with pytest.raises(NotExact, match="generator"):
        enumerate_draws(against(Sly, TABLE[:3]))
    found = worst_case(Sly, actions=2, rounds=3, budget=0.02).to_json()
    assert (found["ceiling"], found["exact"], found["exact_mean"]) == (None, False, False)
    assert "generator" in found["no_ceiling_reason"]


def test_fresh_entropy_shows_in_the_moves():
    class Fresh(Exp3):
        def act(self, context):
            self.law = np.random.default_rng().dirichlet([1, 1])
            return self.law

    with pytest.raises(NotExact, match="differ after the same draws"):
        enumerate_draws(against(Fresh, TABLE[:3]))


def test_a_random_opponent_is_not_enumerated():
    trial = against(Exp3, TABLE[:3]).but(
        opponent=Entrant.of("opponent", "bernoulli"), settings={"actions": 2}
    )
    with pytest.raises(NotExact):
        enumerate_draws(trial)
