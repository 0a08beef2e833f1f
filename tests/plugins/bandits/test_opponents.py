import numpy as np
import pytest
from scipy import integrate, stats

import arena

O = arena.opponents  # noqa: E741


def losses_of(opponent, rounds, game=None):
    match = arena.play("uniform", opponent, game, rounds, log="full", compile=False)
    return np.array(match.log["losses"].to_pylist()), match.opponent


def test_gaussian_declares_the_means_of_its_clipped_losses():
    losses, opponent = losses_of(O["gaussian"](means=[0.05, 0.8], sigma=0.4), 4000)
    exact = [integrate.quad(stats.norm(mean, 0.4).sf, 0, 1)[0] for mean in (0.05, 0.8)]
    np.testing.assert_allclose(opponent.facts()["means"], exact)
    np.testing.assert_allclose(losses.mean(axis=0), exact, atol=0.02)
    with pytest.raises(arena.InputError, match='loss_range = "auto"'):
        arena.play("exp3", O["gaussian"](means=[3, 5]))


def test_drifting_chances_stay_uniform_and_move_by_their_step():
    first, later = (losses_of(O["drifting"](step=0.01), t, {"actions": 2000})[1].chances for t in (1, 2))
    assert np.std(later - first) == pytest.approx(0.01, rel=0.1)
    rough = losses_of(O["drifting"](step=1), 5, {"actions": 2000})[1].chances
    assert stats.kstest(rough, "uniform").pvalue > 0.001


def test_corrupted_differs_from_bernoulli_only_within_its_budget():
    corrupted, clean = losses_of("corrupted", 100)[0], losses_of("bernoulli", 100)[0]
    np.testing.assert_array_equal(corrupted, np.vstack([np.tile(np.eye(10)[9], (10, 1)), clean[10:]]))


@pytest.mark.slow
def test_only_side_information_learns_contextual_losses():
    exp4, exp3 = (
        arena.play(name, "contextual", {"comparator": "best-policy"}, 20_000) for name in ("exp4", "exp3")
    )
    assert exp4.best_loss / 20_000 == pytest.approx(0.2, abs=0.015)
    assert exp4.regret < exp3.regret / 4


@pytest.mark.parametrize(("actions", "rounds"), [(2, 100), (7, 70_000)])
def test_the_trap_gives_ucb1_linear_regret(actions, rounds):
    ucb1, exp3 = (arena.play(name, "ucb-trap", {"actions": actions}, rounds) for name in ("ucb1", "exp3"))
    assert ucb1.regret == rounds - rounds / actions
    assert exp3.regret < exp3.guarantees[0].bound < ucb1.regret


def test_regret_grows_with_the_independence_number():
    games = [{"actions": 16, "graph": {"family": "cliques", "count": count}} for count in (1, 4, 16)]
    matches = [
        arena.play("exp3-set", O["bernoulli"](means=[0.2] + [0.6] * 15), game, 20_000) for game in games
    ]
    assert [match.metrics["independence_number"] for match in matches] == [1, 4, 16]
    regrets = np.array([match.metrics["pseudo_regret"] for match in matches])
    np.testing.assert_allclose(regrets[1:] / regrets[:-1], 2, rtol=0.2)
