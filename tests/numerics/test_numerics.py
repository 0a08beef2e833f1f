"""Each machine form against its NumPy body, at every length around the vector width."""

import numpy as np
import pytest
from scipy import special

import arena
from arena import numerics
from arena.jit.game_kernels import draw_action as draw


def everything(x, y, rate, out):
    numerics.softmax(x, rate, out[0])
    numerics.normalise(x, out[1])
    numerics.add(x, y, out[2])
    numerics.one_hot(len(x) // 2, out[3])
    numerics.where(y > 0, x, 7.0, out[4])
    return numerics.dot(x, y), numerics.argmax(x), numerics.argmin(x)


machine_everything = arena.compiled(everything)


@pytest.mark.parametrize("rate", [0.0, 0.3, -2.0, -400.0, -np.inf, np.inf])
@pytest.mark.parametrize("stride", [1, 2])
def test_machine_forms_agree_with_numpy(rate, stride):
    rng = np.random.default_rng(0)
    for length in [*range(1, 20), 1001]:
        x, y = rng.normal(size=(2, length * stride)).round(1)[:, ::stride]
        plain, machine = np.full((2, 5, length), np.nan)
        assert machine_everything(x, y, rate, machine) == pytest.approx(everything(x, y, rate, plain))
        np.testing.assert_allclose(machine, plain, rtol=1e-14, atol=1e-305)


def test_softmax_is_precise_over_the_whole_range_of_exp():
    scores = -np.linspace(0, 700, 100_001)
    out = np.empty((5, len(scores)))
    machine_everything(scores, scores, 1.0, out)
    np.testing.assert_allclose(out[0], special.softmax(scores), rtol=1e-14)


def test_equal_scores_get_exactly_equal_weights():
    out = np.empty((5, 11))
    machine_everything(np.array([0.0, *[1.7] * 10]), np.zeros(11), 0.9, out)
    assert len(set(out[0, 1:])) == 1


@pytest.mark.parametrize("rate", [1.0, -1.0])
def test_one_nan_among_the_scores_makes_every_weight_nan(rate):
    for scores in np.where(np.eye(11), np.nan, np.arange(11.0)):
        out = np.empty((5, 11))
        machine_everything(scores, np.zeros(11), rate, out)
        assert np.isnan(out[0]).all()
        assert np.isnan(numerics.softmax(scores, rate)).all()


def test_vectors_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="could not be broadcast"):
        machine_everything(np.ones(5), np.ones(6), 1.0, np.empty((5, 5)))


def test_the_draw_inverts_the_distribution_and_never_picks_an_impossible_action():
    rng, machine_draw = np.random.default_rng(1), arena.compiled(draw)
    for length in (1, 2, 15, 16, 17, 32, 33, 100):
        weights = rng.random(length) * (rng.random(length) < 0.6)
        weights[rng.integers(length)] = 1
        strategy = weights / weights.sum()
        for uniform in rng.random(200):
            assert machine_draw(strategy, uniform) == np.searchsorted(strategy.cumsum(), uniform, "right")
        for edge in (0.0, np.nextafter(1, 0)):
            assert strategy[machine_draw(strategy * (1 - 1e-15), edge)] > 0
