"""The comparators of the game `actions`, against enumeration."""

import itertools

import numpy as np
import pytest

import arena

LOSSES = np.random.default_rng(1).random((6, 3)) * 10 - 2
TABLE = arena.opponents["loss-table"](data=LOSSES)


def play(player, **game):
    return arena.play(player, TABLE, {"loss_range": [-2, 8], **game}, log="full")


def best_losses(match):
    return np.cumsum(match.log["expected_loss"]) - match.log["regret"].to_numpy()


@pytest.mark.slow
def test_the_best_swap():
    match = play("hedge", comparator="best-swap")
    strategies = np.array(match.log["strategy"].to_pylist())
    swapped = [
        (strategies * LOSSES[:, rule]).sum(axis=1).cumsum() for rule in itertools.product(range(3), repeat=3)
    ]
    np.testing.assert_allclose(best_losses(match), np.min(swapped, axis=0))
    assert match.best_loss == pytest.approx(np.min(swapped, axis=0)[-1])


@pytest.mark.parametrize("switches", [0, 1, 2, 10**9])
def test_the_best_sequence(switches):
    match = play("hedge", comparator="best-sequence", switches=switches)
    sequences = [
        path for path in itertools.product(range(3), repeat=6) if np.count_nonzero(np.diff(path)) <= switches
    ]
    np.testing.assert_allclose(best_losses(match), LOSSES[np.arange(6), sequences].cumsum(axis=1).min(axis=0))
    assert match.metrics["best_action_regret"] == pytest.approx(play("hedge").regret)
    assert match.metrics["realised_regret"] == pytest.approx(match.loss - match.best_loss)


def test_the_best_policy():
    advice = np.random.default_rng(2).dirichlet(np.ones(3), (6, 4))

    class Advises(arena.ActionOpponent):
        round = 0

        def context(self):
            return arena.Context(advice=advice[self.round])

        def respond(self, strategy):
            self.round += 1
            return LOSSES[self.round - 1]

    game = {"actions": 3, "loss_range": [-2, 8], "comparator": "best-policy"}
    match = arena.play("exp4", Advises, game, 6, compile=False)
    np.testing.assert_allclose(best_losses(match), np.einsum("tpi,ti->tp", advice, LOSSES).cumsum(0).min(1))
    verdict = next(each for each in match.guarantees if each.name == "pseudo-policy-regret")
    assert [verdict.value, match.metrics["policy_regret"]] == pytest.approx([match.regret] * 2)


@pytest.mark.parametrize(
    ("comparator", "measure"), [("best-swap", "swap_regret"), ("best-sequence", "1_switch_regret")]
)
def test_totals_carry_from_stretch_to_stretch(comparator, measure):
    from arena.analysis import regret_measures

    match = arena.play("hedge", "switching", {"actions": 100, "comparator": comparator}, 3000, log="full")
    assert match.regret == pytest.approx(regret_measures(match)[measure])


@pytest.mark.parametrize(
    ("player", "comparator"), [("blum-mansour", "best-swap"), ("fixed-share", "best-sequence")]
)
@pytest.mark.slow
def test_the_logs_bound_is_on_the_comparators_regret(player, comparator):
    match = play(player, comparator=comparator)
    verdicts = {verdict.name: verdict for verdict in match.guarantees}
    assert verdicts["regret"].value == pytest.approx(match.regret)
    assert verdicts["regret"].bound == match.log["bound"][-1].as_py()
    assert verdicts["best-action-regret"].value == pytest.approx(match.metrics["best_action_regret"])
    assert play("hedge", comparator=comparator).log["bound"].null_count == 6


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        ({"switches": 2}, "goes only with"),
        ({"comparator": "best-policy"}, "shows policies' advice"),
        ({"comparator": "best-swap", "actions": 10**5}, "limit"),
        ({"comparator": "best-sequence", "switches": -1}, "must lie in"),
    ],
)
def test_a_comparator_that_cannot_apply_is_refused(game, reason):
    with pytest.raises(arena.InputError, match=reason):
        arena.play("hedge", "bernoulli", game)
