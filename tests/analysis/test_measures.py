import itertools

import numpy as np
import pytest

import arena
from arena.analysis import measures


def games(count):
    rng = np.random.default_rng(0)
    for index in range(count):
        rounds, actions = rng.integers(1, 7), rng.integers(1, 4)
        losses = rng.normal(size=(rounds, actions))
        strategies = rng.dirichlet(np.full(actions, 0.4), rounds)
        losses = losses.round() if index % 2 else losses  # whole numbers make ties
        yield strategies, losses, (strategies * losses).sum(axis=1)


def test_swap_regret_is_that_of_the_best_of_all_rules(monkeypatch):
    monkeypatch.setattr(measures, "_BLOCK", 2)
    for strategies, losses, suffered in games(100):
        rules = itertools.product(range(losses.shape[1]), repeat=losses.shape[1])
        best = min((strategies * losses[:, rule]).sum() for rule in rules)
        assert measures.swap_regret(strategies, losses) == pytest.approx(suffered.sum() - best)


def test_switching_regret_is_that_of_the_best_of_all_sequences():
    for _, losses, suffered in games(100):
        rounds, actions = losses.shape
        sequences = np.array(list(itertools.product(range(actions), repeat=rounds)))
        totals, changes = losses[range(rounds), sequences].sum(axis=1), (np.diff(sequences) != 0).sum(axis=1)
        for switches in (0, 1, 2, 3, 10**9):
            best = totals[changes <= switches].min()
            assert measures.switching_regret(suffered, losses, switches) == pytest.approx(
                suffered.sum() - best
            )


def test_interval_regret_is_that_of_the_worst_of_all_intervals():
    for _, losses, suffered in games(100):
        ends = itertools.combinations(range(len(losses) + 1), 2)
        worst = max(suffered[a:b].sum() - losses[a:b].sum(axis=0).min() for a, b in ends)
        assert measures.interval_regret(suffered, losses) == pytest.approx(worst)


def test_measures_of_a_match_agree_with_the_engine():
    match = arena.play("hedge", "bernoulli", game={"actions": 3}, rounds=300, log="full", compile=False)
    found = arena.analysis.regret_measures(match, switches=(0, 2))
    assert found["0_switch_regret"] == pytest.approx(match.regret)
    assert (
        min(found["swap_regret"], found["interval_regret"], found["2_switch_regret"]) >= match.regret - 1e-9
    )

    log = match.log.to_pydict()
    losses = np.array(log["losses"])
    drawn = losses[range(300), log["action"]].sum()
    assert match.metrics["realised_regret"] == pytest.approx(drawn - losses.sum(axis=0).min())


def test_pseudo_regret_is_the_sum_of_the_gaps_played():
    opponent = arena.opponents["bernoulli"](means=[0.4, 0.6])
    match = arena.play("hedge", opponent, rounds=200, log="full", compile=False)
    assert match.metrics["pseudo_regret"] == pytest.approx(
        0.2 * measures.vectors(match.log, "strategy")[:, 1].sum()
    )


def test_swap_regret_is_null_where_the_loss_is_not_linear():
    import pyarrow as pa

    log = pa.table({"expected_loss": [0.0], "strategy": [[0.5, 0.5]], "losses": [[1.0, 1.0]]})
    assert measures.regret_measures(log, (0,)) == {
        "swap_regret": None,
        "interval_regret": 0,
        "0_switch_regret": -1,
    }


def test_measures_say_that_they_need_a_full_log():
    with pytest.raises(arena.InputError, match='log = "full"'):
        measures.regret_measures(arena.play("hedge", "bernoulli", rounds=5, compile=False))
