import numpy as np
import pytest
from scipy import stats

import arena
from arena.engine.over_seeds import judge, judge_over_seeds
from arena.guarantees import Verdict


class Lopsided(arena.ActionOpponent):
    """Gives the uniform player a regret of half a loss a round."""

    def implies(self):
        return {"actions": 2}

    def start(self, game, rng):
        self.losses = np.array(game.loss_range or (0, 1))

    def respond(self, strategy):
        return self.losses


def claim(*theorems, rounds=3000, game=None, opponent=Lopsided, **options):
    class Claimant(arena.ActionPlayer):
        def start(self, game, rng):
            self.even, self.played = np.full(game.actions, 1 / game.actions), 0

        def act(self, context):
            self.played += 1
            return self.even

        def trace(self):
            return self.played

        def guarantees(self, game):
            return theorems

    return arena.play(Claimant, opponent, game, rounds, **options)


def test_a_bound_attained_exactly_holds():
    (verdict,) = claim(arena.RegretBound(lambda t: t / 2)).guarantees
    assert (verdict.status, verdict.value, verdict.bound, verdict.used) == ("held", 1500, 1500, 1)


@pytest.mark.parametrize("log", ["curve", "rounds"])
@pytest.mark.parametrize("bad_round", [1, 128, 129, 2777, 3000])
def test_one_bad_round_is_found_wherever_it_is(bad_round, log):
    (verdict,) = claim(arena.RegretBound(lambda t: t / 2 - 1e-4 * (t == bad_round)), log=log).guarantees
    assert (verdict.status, verdict.round, verdict.value) == ("violated", bad_round, bad_round / 2)


def test_a_bound_at_the_horizon_is_checked_only_there():
    early, late = (arena.RegretBound(lambda t, k=k: t / 2 - (t == k), at="horizon") for k in (5, 3000))
    assert [verdict.status for verdict in claim(early, late).guarantees] == ["held", "violated"]


def test_a_theorem_says_nothing_once_its_assumption_fails_but_answers_for_the_rounds_before():
    assumes = {"it is early": lambda history: history.t <= 2000}
    match = claim(
        *(
            arena.RegretBound(lambda t, b=b: b, name=n, assumes=assumes)
            for n, b in [("regret", 1000), ("b", 999)]
        )
    )
    assert [verdict.status for verdict in match.guarantees] == ["not-applicable", "violated"]
    assert match.guarantees[0].reason == "it is early (false from round 2001)"
    assert match.log["bound"].null_count == 1000


def test_a_bound_that_is_not_a_number_is_never_called_held():
    (verdict,) = claim(arena.RegretBound(lambda t: np.where(t == 7, np.nan, t))).guarantees
    assert (verdict.status, verdict.reason[-8:]) == ("not-applicable", "round 7)")


def test_rounds_after_one_with_no_number_can_still_refute():
    (verdict,) = claim(arena.RegretBound(lambda t: np.where(t == 1, np.nan, 1000))).guarantees
    assert (verdict.status, verdict.round) == ("violated", 2001)


def test_a_lower_bound_runs_the_other_way():
    theorems = [
        arena.Guarantee("x", lambda history, b=b: (history.regret, b * history.t), lower=True)
        for b in (0.4, 0.6)
    ]
    assert [verdict.status for verdict in claim(*theorems).guarantees] == ["held", "violated"]


def test_a_theorem_for_every_action_is_checked_for_each():
    theorem = arena.Guarantee(
        "each", lambda history: (history.action_regrets, history.t[:, None] * [0.5, -0.6])
    )
    assert claim(theorem).guarantees[0].place() == "round 1, for action 1"


def test_bounds_are_declared_in_unit_losses_and_reported_in_the_users():
    match = claim(arena.RegretBound(lambda t: t / 2), game={"loss_range": [-10, 30]}, rounds=10)
    assert (match.regret, match.guarantees[0].value, match.log["bound"][-1].as_py()) == (200, 200, 200)
    assert match.guarantees[0].status == "held"


def test_history_agrees_with_the_log_across_stretches_even_if_vectors_are_first_wanted_late():
    last = {}

    def check(history):
        total = history.running("trace", history.trace)
        assert history.running("trace", history.trace).tolist() == total.tolist()
        if history.t[-1] == 3000:
            names = ("action_losses", "action_regrets", "action_variances", "spreads", "best_loss")
            last.update({name: np.copy(getattr(history, name)[-1]) for name in names}, total=total[-1])
        return 0, 1

    match = claim(arena.Guarantee("spy", check), opponent="bernoulli")
    losses = np.array(claim(opponent="bernoulli", log="full").log["losses"].to_pylist())
    regrets = losses.mean(axis=1, keepdims=True) - losses
    np.testing.assert_allclose(last["action_losses"], losses.sum(axis=0))
    np.testing.assert_allclose(last["action_regrets"], regrets.sum(axis=0), atol=1e-9)
    np.testing.assert_allclose(last["action_variances"], (regrets**2).sum(axis=0))
    assert (last["spreads"], last["total"]) == (np.ptp(losses[-1]), 3000 * 3001 / 2)
    assert match.log["round"].to_pylist() == list(range(1, 3001))


def test_a_bound_in_expectation_is_judged_over_seeds():
    theorems = [arena.RegretBound(lambda t, b=b: b, name=str(b), holds="expectation") for b in (1, 30)]
    results = [claim(*theorems, opponent="coin-flips", rounds=100, seed=seed).result for seed in range(30)]
    assert {verdict.status for result in results for verdict in result.guarantees} == {"undecided"}
    assert [entry["status"] for entry in judge_over_seeds(results)] == ["violated", "held"]
    assert judge_over_seeds(results[:2])[0]["status"] == "undecided"


def test_p_values_agree_with_scipy():
    values = np.random.default_rng(0).normal(1.3, 1, 40)
    mean = judge([Verdict("x", "undecided", value, 1.0, holds="expectation") for value in values])
    assert mean["p_value"] == pytest.approx(
        stats.ttest_1samp(values, 1, alternative="greater").pvalue, rel=1e-6
    )
    count = judge([Verdict("x", "undecided", value, 2.0, holds="probability", delta=0.1) for value in values])
    assert count["p_value"] == pytest.approx(stats.binomtest(sum(values > 2), 40, 0.1, "greater").pvalue)


def test_a_bound_within_rounding_of_zero_has_no_share():
    class Rounded(arena.players["uniform"]):
        def guarantees(self, game):
            return [arena.Guarantee("noise", lambda history: (3e-16, 1e-16))]

    (verdict,) = arena.play(Rounded(), "flip-flop", rounds=3).guarantees
    assert (verdict.status, verdict.used) == ("held", None)


@pytest.mark.parametrize(
    ("assumes", "status"),
    [
        (False, "not-applicable"),
        (np.False_, "not-applicable"),
        (True, "violated"),
        (["losses lie in [0, 1]"], "violated"),
        ([lambda history: False, lambda history: True], "not-applicable"),
    ],
)
def test_assumptions_may_stand_alone_or_in_a_list(assumes, status):
    (verdict,) = claim(arena.RegretBound(lambda t: 0 * t, assumes=assumes), rounds=5).guarantees
    assert verdict.status == status


@pytest.mark.parametrize(
    ("declared", "statuses"), [(None, []), (arena.RegretBound(lambda t: 0), ["violated"])]
)
def test_a_plugin_may_declare_one_guarantee_or_none_without_a_list(declared, statuses):
    class Terse(arena.ActionPlayer):
        def act(self, context):
            return [0.5, 0.5]

        def guarantees(self, game):
            return declared

    assert [verdict.status for verdict in arena.play(Terse, Lopsided, rounds=5).guarantees] == statuses


@pytest.mark.parametrize("holds", ["expectation", "probability"])
@pytest.mark.parametrize(("bad_round", "rounds"), [(1, 2), (8, 100), (1024, 1500)])
def test_a_claim_about_all_rounds_is_judged_over_seeds_before_the_horizon_too(holds, bad_round, rounds):
    theorems = [
        arena.RegretBound(lambda t: t - 0.6 * t * (t == bad_round), name=at, holds=holds, at=at)
        for at in ("all", "horizon")
    ]
    results = [claim(*theorems, rounds=rounds).result] * 30
    everywhere, at_the_end = judge_over_seeds(results)
    assert (everywhere["status"], everywhere["round"]) == ("violated", bad_round)
    assert (everywhere["value"], everywhere["bound"]) == pytest.approx((bad_round / 2, 0.4 * bad_round))
    assert at_the_end["status"] == "held"
    assert judge_over_seeds(results[:2])[0]["status"] == "undecided"
