"""The learners with partial feedback: their formulas, their estimates and their theorems."""

import copy
import math

import attrs
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import arena
from arena.engine.over_seeds import judge, judge_over_seeds
from arena.guarantees import Verdict
from arena.numerics import softmax

P, O = arena.players, arena.opponents  # noqa: E741
N, ROUNDS = 4, 8
LOSSES = np.random.default_rng(0).random((ROUNDS, N))
ADVICE = np.random.default_rng(1).dirichlet(np.ones(N), (ROUNDS, 3))
GRAPHS = (np.random.default_rng(2).random((ROUNDS, N, N)) < 0.4) | np.eye(N, dtype=bool)
RING = np.roll(np.eye(N, dtype=bool), 1, axis=1)  # each reveals the next, and not itself
BANDITS = ["exp3", "exp3-ix", "exp4", "exp3-set", "exp3-g", "tsallis-inf", "ucb1", "thompson-sampling"]


class Script(arena.ActionOpponent):
    def __init__(self, **fields):
        self.fields, self.round = fields, 0

    def context(self):
        return arena.Context(**{name: rows[self.round] for name, rows in self.fields.items()})

    def respond(self, strategy):
        self.round += 1
        return LOSSES[self.round - 1]


def moves(player, game=None, **fields):
    match = arena.play(
        player, Script(**fields), {"actions": N, **(game or {})}, ROUNDS, log="full", compile=False
    )
    return np.array(match.log["strategy"].to_pylist()), match.log["action"].to_numpy()


def sums_before(rows):
    return np.cumsum(rows, axis=0) - rows


def importance_weighted(strategies, actions, graphs=None, bias=0.0):
    graphs = np.broadcast_to(np.eye(N) if graphs is None else graphs, (ROUNDS, N, N))
    return graphs[np.arange(ROUNDS), actions] * LOSSES / (np.einsum("tj,tji->ti", strategies, graphs) + bias)


def exponential(eta, estimates):
    return special.softmax(-eta * sums_before(estimates), axis=1)


@pytest.mark.parametrize(("name", "bias"), [("exp3", 0), ("exp3-ix", 0.5), ("exp4", 0), ("exp3-set", 0)])
def test_exp3_and_its_kin_follow_the_formula(name, bias):
    eta = math.sqrt(2 * math.log(N) / (N * ROUNDS))
    strategies, actions = moves(name, {"feedback": "bandit"})
    np.testing.assert_allclose(
        strategies, exponential(eta, importance_weighted(strategies, actions, bias=bias * eta))
    )


def test_exp4_follows_the_formula():
    strategies, actions = moves("exp4", advice=ADVICE)
    charges = np.einsum("tpi,ti->tp", ADVICE, importance_weighted(strategies, actions))
    weights = exponential(math.sqrt(2 * math.log(3) / (N * ROUNDS)), charges)
    np.testing.assert_allclose(strategies, np.einsum("tp,tpi->ti", weights, ADVICE))


def test_exp3_set_follows_the_formula():
    strategies, actions = moves(P["exp3-set"](eta=0.7), {"feedback": "graph"}, graph=GRAPHS)
    np.testing.assert_allclose(strategies, exponential(0.7, importance_weighted(strategies, actions, GRAPHS)))
    strategies, actions = moves("exp3-set", {"graph": np.argwhere(RING)})
    estimates = importance_weighted(strategies, actions, RING + np.eye(N))
    np.testing.assert_allclose(strategies, exponential(math.sqrt(2 * math.log(N) / (3 * ROUNDS)), estimates))
    np.testing.assert_allclose(moves(P["exp3-set"](eta=0.7))[0], exponential(0.7, LOSSES))


def test_exp3_g_follows_the_formula():
    strategies, actions = moves("exp3-g", {"graph": np.argwhere(RING)})
    gamma = 1 / math.sqrt(2 * ROUNDS)
    weights = exponential(gamma / 2, importance_weighted(strategies, actions, RING + np.eye(N)))
    np.testing.assert_allclose(strategies, (1 - gamma) * weights + gamma / N)

    weak = np.array([[0, 1, 0, 0], [0, 0, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0]])
    strategies, actions = moves("exp3-g", {"graph": np.argwhere(weak), "self_loops": False})
    gamma = (math.log(N) / (2 * ROUNDS)) ** (1 / 3)
    eta = math.sqrt(2 * gamma * math.log(N) / ROUNDS)
    weights = exponential(eta, importance_weighted(strategies, actions, weak))
    np.testing.assert_allclose(strategies, (1 - gamma) * weights + gamma * np.eye(N)[2])


def test_tsallis_inf_follows_the_formula():
    strategies, actions = moves("tsallis-inf")
    for t, total in enumerate(sums_before(importance_weighted(strategies, actions)), 1):
        z = optimize.brentq(
            lambda z, t=t, total=total: (t / (total - z) ** 2).sum() - 1, -100, total.min() - 1e-6
        )
        np.testing.assert_allclose(strategies[t - 1], t / (total - z) ** 2)


def test_ucb1_follows_the_formula():
    match = arena.play("ucb1", "gaussian", {"actions": N}, 200, log="full", compile=False)
    actions, rewards = match.log["action"].to_numpy(), 1 - match.log["loss"].to_numpy()
    assert actions[:N].tolist() == list(range(N))
    for n in range(N, 200):
        own = [rewards[:n][actions[:n] == i] for i in range(N)]
        assert actions[n] == np.argmax([seen.mean() + math.sqrt(2 * math.log(n) / len(seen)) for seen in own])


def test_thompson_sampling_plays_the_posterior_chance_of_being_best():
    player = P["thompson-sampling"]()
    player.start(arena.ActionGame(rounds=3, actions=2), np.random.default_rng(0))
    for action, loss in [(0, 1.0), (0, 1.0), (1, 0.0)]:
        player.observe(action, np.where(np.arange(2) == action, loss, np.nan))
    chance = integrate.quad(lambda x: stats.beta.pdf(x, 3, 1) * stats.beta.sf(x, 1, 2), 0, 1)[0]
    assert np.mean([player.act(arena.Context())[0] for _ in range(10_000)]) == pytest.approx(
        chance, abs=0.012
    )
    for _ in range(4000):
        player.observe(0, np.array([0.3, np.nan]))
    assert player.total[0] / 4000 == pytest.approx(0.3, abs=0.03)


def mean_estimate(name, graph, settings, /, **fields):
    """Σ_I p_I ℓ̃(I), from a state in which the distribution is uneven."""
    game = {"rounds": 20, "actions": N, **settings}
    player, context = P[name](), arena.Context(**fields)
    player.start(arena.ActionGame.settle(game, Script(), None), np.random.default_rng(0))
    player.act(context)
    player.observe(1, np.where(graph[1], LOSSES[0], np.nan))
    strategy, mean = player.act(context).copy(), 0
    assert np.ptp(strategy) > 1e-3
    for action in np.flatnonzero(strategy):
        branch = copy.deepcopy(player)
        branch.observe(action, np.where(graph[action], LOSSES[1], np.nan))
        mean += strategy[action] * (branch.total - player.total)
    return mean


def test_estimates_are_unbiased():
    loops, bandit, awake = np.eye(N), {"feedback": "bandit"}, np.array([True, True, False, True])
    for name in ("exp3", "tsallis-inf", "exp3-set", "exp3-g"):
        np.testing.assert_allclose(mean_estimate(name, loops, bandit), LOSSES[1])
        np.testing.assert_allclose(mean_estimate(name, loops, bandit, awake=awake), LOSSES[1] * awake)
    for name in ("exp3-set", "exp3-g"):
        fixed = {"graph": np.argwhere(RING), "self_loops": False}
        np.testing.assert_allclose(mean_estimate(name, RING, fixed), LOSSES[1])
        np.testing.assert_allclose(
            mean_estimate(name, GRAPHS[0], {"feedback": "graph"}, graph=GRAPHS[0]), LOSSES[1]
        )
    np.testing.assert_allclose(mean_estimate("exp4", loops, bandit, advice=ADVICE[0]), ADVICE[0] @ LOSSES[1])


def test_the_estimates_of_exp3_ix_fall_short():
    mean = mean_estimate("exp3-ix", np.eye(N), {})
    assert ((LOSSES[1] / 2 < mean) & (mean < LOSSES[1])).all()


@pytest.mark.parametrize("factor", [1.0, -1.0, 0.0, 0.1])
def test_the_check_of_one_run_catches_wrong_weights(factor):
    class Mistuned(P["exp3"]):
        def act(self, context):
            return softmax(self.total, -factor * self.rate, self.strategy)

    match = arena.play(Mistuned(), O["bernoulli"](means=[0.9, 0.1]), rounds=1000)
    assert match.guarantees[-1].status == ("held" if factor == 1 else "violated")


def over_seeds(player, opponent, game=None, rounds=3000, seeds=8):
    results = [arena.play(player, opponent, game, rounds, seed, log="curve").result for seed in range(seeds)]
    assert all(result.is_sound for result in results)
    return {found["name"]: found["status"] for found in judge_over_seeds(results)}


EASY = O["bernoulli"](means=[0.8, 0.7, 0.9, 0.1])
BOTH = {"regret": "held", "pseudo-regret": "held"}
ADAPTIVE = {"regret": "not-applicable", "pseudo-regret": "held"}


@pytest.mark.parametrize(
    ("player", "opponent", "game", "statuses"),
    [
        ("exp3", EASY, {}, BOTH),
        ("exp3", "punish-leader", {}, ADAPTIVE),
        ("exp3-ix", "punish-leader", {}, {"realised-regret": "held"}),
        (P["exp3-ix"](eta=1), EASY, {}, {"realised-regret": "not-applicable"}),
        ("tsallis-inf", "corrupted", {}, BOTH),
        ("ucb1", O["gaussian"](means=[30, 10], sigma=5), {"loss_range": "auto"}, {"pseudo-regret": "held"}),
        ("ucb1", "ucb-trap", {}, {"pseudo-regret": "not-applicable"}),
        ("exp4", "contextual", {}, {"policy-regret": "held", "pseudo-policy-regret": "held"}),
        ("exp3-set", EASY, {"graph": "cycle"}, BOTH),
        ("exp3-set", O["random-graphs"](directed=True), {}, BOTH),
        ("exp3-set", EASY, {"graph": "cycle", "self_loops": False}, dict.fromkeys(BOTH, "not-applicable")),
        ("exp3-g", EASY, {"graph": "cycle"}, BOTH),
        ("exp3-g", EASY, {"graph": "revealing-action", "self_loops": False}, BOTH),
        ("exp3-g", EASY, {"graph": [[0, 1]], "self_loops": False}, dict.fromkeys(BOTH, "not-applicable")),
    ],
)
@pytest.mark.slow
def test_theorems_over_seeds(player, opponent, game, statuses):
    assert over_seeds(player, opponent, game) == statuses


def test_the_seeds_refute_a_player_that_never_learns():
    @attrs.define
    class Stubborn(P["ucb1"]):
        def act(self, context):
            return np.eye(N)[0]

    assert over_seeds(Stubborn(), EASY, rounds=500, seeds=25) == {"pseudo-regret": "violated"}


def test_a_pseudo_regret_is_the_greatest_mean_and_not_the_mean_greatest():
    def verdicts(regrets):
        return [
            Verdict(
                "", "undecided", max(row), 1.0, holds="expectation", by_action=[[value, 1.0] for value in row]
            )
            for row in regrets
        ]

    luck = np.random.default_rng(0).normal(0, 5, (400, 10))
    assert judge(verdicts(luck))["status"] == "held"
    assert judge(verdicts(luck + 4 * np.eye(10)[3]))["status"] == "violated"


@pytest.mark.parametrize("name", BANDITS)
@pytest.mark.slow
def test_a_long_lopsided_run(name):
    match = arena.play(name, O["bernoulli"](means=[1, 0]), {"feedback": "bandit"}, 10**6, log="curve")
    assert match.result.is_sound
    assert 0 < match.regret < 6000


@pytest.mark.parametrize("name", BANDITS[:5])
def test_a_huge_rate_loses_no_action_for_good(name):
    table = O["loss-table"](data=np.repeat([[0.0, 1.0], [1.0, 0.0]], [3000, 7000], axis=0))
    match = arena.play(P[name](eta=100), table, log="full")
    assert match.result.is_sound
    assert match.log["strategy"][-1].as_py()[1] > 0.9


@pytest.mark.parametrize("name", BANDITS)
def test_one_action_one_round_and_sleepers(name):
    assert arena.play(name, "bernoulli", {"actions": 1}, 1, compile=False).regret == 0
    losses = np.tile([[np.nan, 1, 0], [0.5, 1, 0], [0.5, 1, np.nan]], (100, 1))
    match = arena.play(name, O["loss-table"](data=losses), compile=False)
    assert match.result.is_sound
    assert match.expected_loss < 0.9 * np.nanmean(losses, axis=1).sum()
