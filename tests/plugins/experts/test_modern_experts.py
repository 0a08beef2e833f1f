"""Optimistic Hedge, Squint, AdaNormalHedge, BOA and Blum-Mansour: their formulas and their theorems."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import special

import arena
from arena_plugins.experts.blum_mansour import stationary

P, O = arena.players, arena.opponents  # noqa: E741
N, ROUNDS = 3, 60
LOSSES = np.random.default_rng(0).random((ROUNDS, N)).round()
LEARNERS = [
    P["optimistic-hedge"](),
    P["optimistic-hedge"](eta=100),
    P["squint"](),
    P["adanormalhedge"](),
    P["boa"](),
    P["boa"](eta=0.5),
    P["blum-mansour"](),
    P["blum-mansour"](eta=100),
]


def played(player, opponent=None, **game):
    match = arena.play(
        player, opponent or O["loss-table"](data=LOSSES), game, ROUNDS, log="full", compile=False
    )
    strategies = np.array(match.log["strategy"].to_pylist())
    return strategies, (strategies * LOSSES).sum(axis=1, keepdims=True) - LOSSES, match.guarantees[0].bound


def before(rows):
    return np.cumsum(rows, axis=0) - rows


def assert_proportional(strategies, weights):
    np.testing.assert_allclose(strategies, weights / weights.sum(axis=1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize("eta", [0.3, None])
def test_optimistic_hedge(eta):
    hints = np.vstack([np.zeros(N), LOSSES[:-1]])
    squares = np.ptp(LOSSES - hints, axis=1) ** 2
    rates = np.full(ROUNDS, eta) if eta else np.sqrt(4 * math.log(N) / (before(squares) + 1e-9)).clip(max=0.5)
    strategies, _, bound = played(P["optimistic-hedge"](eta=eta))
    assert_proportional(strategies, np.exp(-rates[:, None] * (before(LOSSES) + hints)))
    assert bound == pytest.approx(math.log(N) / rates[-1] + rates @ squares / 8)


def test_optimistic_hedge_takes_hints_in_the_users_units():
    class Honest(arena.ActionOpponent):
        round = 0

        def context(self):
            return arena.Context(hint=5 + 10 * LOSSES[self.round])

        def respond(self, strategy):
            self.round += 1
            return 5 + 10 * LOSSES[self.round - 1]

    strategies, _, bound = played(P["optimistic-hedge"](eta=2), Honest, actions=N, loss_range=[5, 15])
    assert_proportional(strategies, np.exp(-2 * LOSSES.cumsum(axis=0)))
    assert bound == pytest.approx(10 * math.log(N) / 2)


def test_squint():
    strategies, r, bound = played("squint")
    grid = [1 / 2, 1 / 4, 1 / 8, 1 / 16]
    assert_proportional(
        strategies, sum(eta * np.exp(eta * before(r) - eta**2 * before(r**2)) for eta in grid)
    )
    variance = (r**2).sum(axis=0)[r.sum(axis=0).argmax()]
    assert bound == pytest.approx(min(eta * variance + math.log(4 * N) / eta for eta in grid))


def test_adanormalhedge():
    strategies, r, _ = played("adanormalhedge")
    above, below = (np.exp((before(r) + side).clip(0) ** 2 / (3 * before(abs(r)) + 3)) for side in (1, -1))
    assert_proportional(strategies, above - below)


def test_boa():
    strategies, r, _ = played(P["boa"](eta=0.4))
    assert_proportional(strategies, np.exp(0.4 * before(r) - 0.16 * before(r**2)))
    strategies, r, _ = played("boa")
    rates = np.sqrt(math.log(N) / (before(r**2) + 1e-300)).clip(max=0.5)
    assert rates.min() < 0.4
    assert_proportional(strategies, rates * np.exp(rates * (before(r) - before(rates * r**2))))


def test_blum_mansour():
    strategies = played("blum-mansour")[0]
    totals = before(strategies[:, :, None] * LOSSES[:, None, :])
    chains = special.softmax(-math.sqrt(8 * N * math.log(N) / ROUNDS) * totals, axis=2)
    np.testing.assert_allclose(np.einsum("ti,tij->tj", strategies, chains), strategies)


def test_stationary_distributions_of_chains_with_zeros_and_tiny_entries():
    rng = np.random.default_rng(0)
    for size in np.repeat([1, 2, 3, 6], 50):
        chain = (
            rng.choice([0, 0, 0, 1, 0.3, 1e-300], (size, size)) + np.eye(size)[rng.integers(size, size=size)]
        )
        chain /= chain.sum(axis=1, keepdims=True)
        found = stationary(chain)
        assert (found.min() >= 0, found.sum()) == (True, pytest.approx(1))
        np.testing.assert_allclose(found @ chain, found, atol=1e-14)


class PlainLeader(arena.ActionPlayer):
    def start(self, game, rng):
        self.total = np.zeros(game.actions)

    def act(self, context):
        return np.eye(len(self.total))[self.total.argmin()]

    def observe(self, action, losses):
        self.total += losses


@pytest.mark.parametrize(
    "base",
    [PlainLeader(), "regret-matching", "exp3", "follow-the-perturbed-leader"],
    ids=lambda base: base if isinstance(base, str) else type(base).__name__,
)
@pytest.mark.slow
def test_blum_mansour_learns_over_any_base(base):
    match = arena.play(P["blum-mansour"](base=base), O["bernoulli"](means=[0.9, 0.8, 0.1]), compile=False)
    assert match.result.is_sound
    assert match.regret < 200  # uniform play has 500


def test_blum_mansour_refuses_a_base_of_another_game():
    with pytest.raises(arena.InputError, match="must play the game `actions`"):
        arena.make_player("blum-mansour", base="halving")


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.sampled_from([0, 1, 0.5, 1e-9, np.nan]),
        fill=st.nothing(),
    )
)
@pytest.mark.slow
def test_theorems_on_tables_with_sleepers(losses):
    losses[:, 0], losses[0] = np.nan_to_num(losses[:, 0]), np.nan_to_num(losses[0])
    for player in LEARNERS:
        assert arena.play(player, O["loss-table"](data=losses), log="curve").guarantees[0].status == "held"


@pytest.mark.parametrize("player", LEARNERS, ids=repr)
@pytest.mark.slow
def test_theorems_on_hostile_and_lopsided_runs(player):
    for opponent in ("punish-leader", "flip-flop"):
        assert {verdict.status for verdict in arena.play(player, opponent, log="curve").guarantees} == {
            "held"
        }
    losses = np.repeat([[0.0, 1.0], [1.0, 0.0]], [200_000, 800_000], axis=0)
    match = arena.play(player, O["loss-table"](data=losses), log="curve")
    assert {verdict.status for verdict in match.guarantees} == {"held"}
    assert match.log["expected_loss"][-1].as_py() < 0.01
