import pytest

import arena


@pytest.mark.parametrize("name", ["example-player", "example-opponent", "running-mean", "far-end"])
def test_it_conforms(name):
    report = arena.testing.check(name, budget=1)
    assert report.passed, str(report)


def test_the_players_theorem_holds():
    arena.testing.assert_guarantees("example-player", actions=3, rounds=200, budget=1)


def test_the_opponent_makes_a_greedy_player_lose_every_round():
    match = arena.play("follow-the-leader", "example-opponent", game={"actions": 2}, rounds=100)
    assert match.loss == 100


def test_the_new_game_scores_against_the_best_constant():
    # The guesses are 1/2, 0, 1/2 and the numbers 0, 1, 0, whose mean is 1/3.
    match = arena.play("running-mean", "far-end", rounds=3)
    assert (match.loss, match.best_loss) == pytest.approx((1.5, 2 / 3))
