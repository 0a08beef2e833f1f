import numpy as np
import pytest

import arena

TABLE = np.random.default_rng(0).normal(size=(40, 3)) + np.array([0, 0, 2])


def predictions(player, delay):
    opponent = arena.opponents["forecasts"](data=TABLE, target=2)
    return arena.play(player, opponent, {"delay": delay}, compile=False).log["prediction"].to_pylist()


@pytest.mark.slow
def test_an_outcome_arrives_after_the_delay():
    sizes = predictions(arena.make_player("running-size", memory=1), 3)
    assert sizes == pytest.approx([*TABLE[:4, :2].mean(axis=1), *abs(TABLE[:-4, 2])])


def test_with_endless_caution_the_correction_is_a_shrunken_running_mean():
    means = TABLE[:, :2].mean(axis=1)
    total, count = np.cumsum(np.append(0, TABLE[:-1, 2] - means[:-1])), np.arange(40)
    bias = (total + 2 * total / (count + 1)) / (count + 2)
    assert predictions(arena.make_player("bias-correction", caution=1e15), 0) == pytest.approx(means + bias)


@pytest.mark.slow
def test_by_hand_it_makes_the_forecasts_of_a_match():
    learner = arena.live("bias-correction", {"experts": 2, "loss": "square", "delay": 1}, compile=False)
    moves = []
    for t, row in enumerate(TABLE):
        moves.append(learner.act(advice=row[:2]))
        if t:
            learner.observe(TABLE[t - 1, 2], move=moves[t - 1])
    assert [move.prediction for move in moves] == pytest.approx(predictions("bias-correction", 1))
