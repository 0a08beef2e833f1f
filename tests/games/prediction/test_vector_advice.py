"""Experts that forecast vectors, against the weighted mean worked out directly."""

import numpy as np
import pytest
from scipy.special import softmax

import arena

RNG = np.random.default_rng(8)
OUTCOMES, ADVICE = RNG.random((50, 2)) / 2, RNG.random((50, 3, 2)) / 2
LOSSES = ((ADVICE - OUTCOMES[:, None]) ** 2).sum(axis=2)


def play(player, advice=ADVICE, **game):
    data = np.hstack([OUTCOMES, advice.reshape(50, -1)])
    opponent = arena.opponents["vector-forecasts"](data=data, target=[0, 1], experts=[[4, 5], [2, 3], [6, 7]])
    return arena.play(player, opponent, game, log="full", compile=False)


@pytest.mark.parametrize("gradient", [False, True])
@pytest.mark.slow
def test_hedge_forecasts_the_weighted_mean_and_keeps_its_bound(gradient):
    totals, forecasts = np.zeros(3), []
    for advice, outcome, losses in zip(ADVICE, OUTCOMES, LOSSES, strict=True):
        forecasts.append(forecast := softmax(-2 * totals) @ advice)
        # Tangents lie in [-3, 1], which the player sees as [0, 1].
        totals += 2 * advice @ (forecast - outcome) / 4 if gradient else losses
    match = play(arena.make_player("hedge", eta=2.0), gradient=gradient)
    assert np.array(match.log["predictions"].to_pylist()) == pytest.approx(np.array(forecasts))
    assert match.regret == pytest.approx(((forecasts - OUTCOMES) ** 2).sum() - LOSSES.sum(axis=0).min())
    assert match.metrics["rmse"] == pytest.approx(np.sqrt(match.loss / 100))
    assert match.guarantees[0].status == "held"


def test_an_expert_with_a_blank_cell_sleeps():
    advice = ADVICE.copy()
    advice[:, 2, 1] = np.nan
    advice[0] = ADVICE[0]
    forecasts = np.array(play("uniform", advice).log["predictions"].to_pylist())
    assert forecasts[1:] == pytest.approx(ADVICE[1:, :2].mean(axis=1))


@pytest.mark.parametrize(
    ("player", "game", "words"),
    [("aggregating-algorithm", {}, "weigh the experts"), ("hedge", {"comparator": "best-mix"}, "targets")],
)
def test_what_is_defined_for_one_number_is_refused(player, game, words):
    with pytest.raises(arena.InputError, match=words):
        play(player, **game)
