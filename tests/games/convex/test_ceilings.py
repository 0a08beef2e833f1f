import math

import attrs
import numpy as np
import pytest

import arena
from arena.games.convex.gram_programme import ConvexSets, proven_limit, worst_regret
from arena.games.convex.linear_learner import linear_form
from arena.testing import worst_case
from arena.testing.exact.methods import NotExact

ANY_SET = ConvexSets(radius=math.inf, diameter=1.0)
BALL = {"radius": 0.5}


@attrs.define
class Descent(arena.ConvexPlayer):
    """Steps of 1/√T, or with `decays` of 1/√t. If it is `lazy`, it projects only to play."""

    decays: bool = False
    lazy: bool = False

    def start(self, game, rng):
        self.game, self.rng, self.point, self.t = game, rng, game.centre, 0

    def act(self, context):
        return self.game.project(self.point) if self.lazy else self.point

    def observe(self, gradient):
        self.t += 1
        self.point = self.point - gradient / math.sqrt(self.t if self.decays else self.game.rounds)
        self.point = self.point if self.lazy else self.game.project(self.point)


class Leader(Descent):
    """It starts from the origin, which the simplex does not hold."""

    def start(self, game, rng):
        super().start(game, rng)
        self.point, self.lazy = np.zeros(game.dimension), True


class OwnProjection(Descent):
    def observe(self, gradient):
        self.point = self.point - 0.01 * gradient
        self.point /= max(1, np.linalg.norm(self.point) / self.game.radius)


class Normalised(Descent):
    def observe(self, gradient):
        super().observe(gradient / (np.linalg.norm(gradient) or 1))


class RarelyRandom(Descent):
    def observe(self, gradient):
        super().observe(gradient * (self.rng.random() > 1e-9))


def limit(player, rounds, sets, iterations=5000):
    learner = linear_form(lambda: player, arena.ConvexGame(rounds=rounds, **BALL), 130)
    return worst_regret(learner, sets, 1.0, iterations).limit


def worst(player, rounds, parameters=None, **game):
    return worst_case(player, parameters, rounds=rounds, game=BALL | game, budget=0.05)


@pytest.mark.parametrize("rounds", [1, 2, 5, 10])
def test_fixed_steps_on_any_set(rounds):
    assert limit(Descent(), rounds, ANY_SET) == pytest.approx(math.sqrt(rounds), abs=1e-6)


@pytest.mark.parametrize(("rounds", "value"), [(2, 1.5), (3, 1.91421), (4, 2.29693), (10, 3.97371)])
def test_decaying_steps_on_any_set(rounds, value):
    assert limit(Descent(decays=True), rounds, ANY_SET) == pytest.approx(value, abs=6e-6)


@pytest.mark.slow
def test_decaying_steps_within_the_ball_agree_with_pepit():
    """PEPit 0.5.1, with Clarabel, gave this value."""
    assert limit(Descent(decays=True), 10, ConvexSets(0.5, 1.0), 30_000) == pytest.approx(3.2927344, abs=1e-6)


@pytest.mark.parametrize(("rounds", "dimension"), [(4, 2), (7, 3), (10, 10)])
def test_fixed_steps_on_the_ball_are_exact(rounds, dimension):
    found = worst(Descent(), rounds, dimension=dimension)
    assert found.limits.ceiling == pytest.approx(0.625 * math.sqrt(rounds), rel=1e-6)
    assert found.limits.exact
    replay = arena.play(Descent(), found.opponent, {"kind": "convex", "dimension": dimension, **BALL}, rounds)
    assert replay.regret == pytest.approx(found.limits.ceiling, rel=1e-6)
    assert np.linalg.norm(found.table, axis=1).max() <= 1 + 1e-12
    assert found.limits.minimax_ratio == (pytest.approx(1.25, rel=1e-5) if dimension >= 3 else None)


@pytest.mark.slow
def test_the_built_in_learner_takes_part():
    fixed = worst("gradient-descent", 9, {"eta": 1 / 3}).to_json()
    assert (fixed["ceiling"], fixed["exact"]) == (pytest.approx(0.625 * 3, rel=1e-6), True)
    assert worst("gradient-descent", 9).to_json()["ceiling"] is None  # its adaptive steps are not linear


@pytest.mark.slow
def test_decaying_steps_on_the_ball_pass_the_square_root():
    found = worst_case("gradient-descent", {"schedule": "root"}, rounds=50, game=BALL, budget=3)
    assert 7.4172 <= found.regret <= found.limits.ceiling < 1.5 * math.sqrt(50)


@pytest.mark.parametrize("player", [Descent(decays=True), Descent(lazy=True), Leader()], ids=repr)
@pytest.mark.parametrize("domain", ["ball", "box", "simplex", "space"])
def test_no_sequence_of_a_grid_passes_the_ceiling(player, domain):
    """Brute force over 8³ sequences in the plane, with the regret worked out here."""
    game = arena.ConvexGame(rounds=3, dimension=2, domain=domain, radius=0.7, extent=2.0)
    angles = np.arange(8) * np.pi / 4
    moves, regrets = 2 * np.column_stack([np.cos(angles), np.sin(angles)]), []
    for indices in np.ndindex(8, 8, 8):
        player.start(game, None)
        loss, total = 0.0, moves[list(indices)].sum(axis=0)
        for index in indices:
            loss += player.act(None) @ moves[index]
            player.observe(moves[index])
        size = np.linalg.norm(total, 1 if domain == "box" else 2)
        regrets.append(loss - (total.min() if domain == "simplex" else -0.7 * size))
    settings = {"dimension": 2, "domain": domain, "radius": 0.7, "extent": 2.0}
    ceiling = worst_case(player, rounds=3, game=settings, budget=0.01).limits.ceiling
    assert max(regrets) - 1e-9 <= ceiling < 2 * max(regrets)


@pytest.mark.parametrize("player", [OwnProjection(), Normalised(), RarelyRandom()], ids=repr)
def test_a_learner_that_is_not_linear_is_detected(player):
    with pytest.raises(NotExact):
        limit(player, 5, ANY_SET)


def test_a_solver_that_is_stopped_early_still_gives_an_upper_limit():
    limits = [limit(Descent(), 9, ANY_SET, iterations) for iterations in (1, 10, 50)]
    assert min(limits) >= 3
    assert limits[0] > 3.1


def test_wrong_multipliers_prove_no_less_than_the_optimum():
    """The greatest x·y of two unit vectors is 1."""
    objective, vectors = np.array([[0.0, 1.0], [0.0, 0.0]]), np.eye(2)
    tries = [*np.random.default_rng(0).normal(size=(50, 2)), np.full(2, np.nan), np.full(2, 0.5)]
    limits = [proven_limit(objective, vectors, vectors, np.ones(2), multipliers) for multipliers in tries]
    assert min(limits) >= 1
    assert limits[-1] == pytest.approx(1)


def test_past_its_size_there_is_a_reason_and_no_ceiling():
    limits = worst(Descent(), 70).limits
    assert limits.ceiling is None
    assert "more than 130" in limits.no_ceiling_reason


def test_a_tiny_regret_is_not_exact_for_being_tiny():
    game = {"radius": 1e-7, "extent": 1e-7, "dimension": 2, "domain": "box", "loss": "logistic"}
    limits = worst_case(Descent, rounds=3, game=game, budget=0.05).limits
    assert limits.ceiling > 0
    assert not limits.exact
