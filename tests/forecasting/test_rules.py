"""The forecasts themselves: against the formulas, and blind to later rows."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

import arena

LOSSES = {  # the arguments, the loss and its slope
    "square": ({}, lambda f, y: (f - y) ** 2, lambda f, y: 2 * (f - y)),
    "absolute": ({"loss": "Absolute"}, lambda f, y: abs(f - y), lambda f, y: np.sign(f - y)),
    "pinball": ({"quantile": 0.9}, lambda f, y: (f - y) * ((f > y) - 0.9), lambda f, y: (f > y) - 0.9),
    "log": (
        {"loss": "log"},
        lambda f, y: -y * np.log(f) - (1 - y) * np.log(1 - f),
        lambda f, y: (f - y) / (f * (1 - f)),
    ),
}


# Each rule from its formula: a generator that yields weights and is sent the round's losses.
def ml_poly(n):
    regret, variance, bound, p = np.zeros(n), np.zeros(n), 0, np.full(n, 1 / n)
    while True:
        losses = yield p
        r = (p @ losses - losses).round(15)
        regret, variance, bound = regret + r, variance + r**2, max(bound, (r**2).max())
        p = regret.clip(0) / (bound + variance) if regret.max() > 0 else np.ones(n)
        p = p / p.sum()


def boa(n):
    regret, variance, penalty, eta = np.zeros(n), np.zeros(n), np.zeros(n), np.full(n, 0.5)
    while True:
        p = eta * np.exp(eta * (regret - penalty))
        losses = yield (p := p / p.sum())
        r = p @ losses - losses
        regret, variance, penalty = regret + r, variance + r**2, penalty + eta * r**2
        eta = np.minimum(0.5, np.sqrt(np.log(n) / (variance + 1e-300)))


def fixed_share(n):
    p = np.full(n, 1 / n)
    while True:
        v = p * np.exp(-(yield p))
        p = 0.99 * v / v.sum() + 0.01 * (1 - v / v.sum()) / (n - 1)


def adahedge(n):
    total, gap = np.zeros(n), 0.0

    def weights_and_potential():
        behind = total - total.min()
        w = np.exp(-np.log(n) / gap * behind) if gap else 1.0 * (behind == 0)
        return w / w.sum(), total.min() - gap / np.log(n) * np.log(w.mean())

    while True:
        p, before = weights_and_potential()
        losses = yield p
        total += losses
        gap += max(0, p @ losses - (weights_and_potential()[1] - before))


def by_formula(rule, advice, outcomes, loss, slope=None, rescales=False):
    learner, unit, forecasts = rule(advice.shape[1]), 0, []
    p = next(learner)
    for x, y in zip(advice, outcomes, strict=True):
        awake = ~np.isnan(x)
        q = p[awake] if p[awake].any() else np.ones(awake.sum())
        forecasts.append(np.average(x[awake], weights=q))
        if not np.isnan(y):
            losses = slope(forecasts[-1], y) * (x - forecasts[-1]) if slope else loss(x, y)
            losses[~awake] = np.average(losses[awake], weights=q)
            unit = max(0.99 * unit, np.ptp(losses))
            p = learner.send((losses - losses.min()) / unit if rescales else losses)
    return np.array(forecasts)


def advice_in(table):
    return np.column_stack([column for name, column in table.items() if name != "y"])


def assert_follows_the_formulas(table, name):
    arguments, loss, slope = LOSSES[name]
    result, advice, y = arena.forecast(table, target="y", **arguments), advice_in(table), table["y"]
    expected = {
        "ml-poly": by_formula(ml_poly, advice, y, loss, slope),
        "boa": by_formula(boa, advice, y, loss, slope, rescales=True),
        "fixed-share": by_formula(fixed_share, advice, y, loss, slope, rescales=True),
        "adahedge": by_formula(adahedge, advice, y, loss),
        "plain mean": np.nanmean(advice, axis=1),
    }
    for rule, forecasts in expected.items():
        assert_allclose(result.rules[rule], forecasts, rtol=1e-8, err_msg=rule)
        assert result.errors[rule]["loss"] == pytest.approx(np.nanmean(loss(forecasts, y)))
    rules = np.column_stack([result.rules[rule] for rule in expected])
    assert_allclose(result.values, by_formula(adahedge, rules, y, loss), rtol=1e-8)
    assert_allclose(np.nansum(result.weights * advice, axis=1), result.values)
    assert_allclose(result.weights.sum(axis=1), 1)
    assert not result.weights[np.isnan(advice)].any()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("blanks", [0, 0.2])
def test_every_rule_follows_its_formula(noisy, loss, blanks):
    table = noisy(rows=150, experts=4, blanks=blanks)
    table["y"][[7, 8, -2, -1]] = nan
    assert_follows_the_formulas(table, loss)


@pytest.mark.slow
def test_so_does_the_machine_code(noisy):
    table = noisy(rows=3000, experts=60, blanks=0.1)
    table["y"][[7, -1]] = nan
    assert_follows_the_formulas(table, "square")


@pytest.mark.parametrize("mode", ["plain", pytest.param("compiled", marks=pytest.mark.slow)])
@pytest.mark.parametrize("loss", ["square", "pinball"])
def test_nothing_depends_on_a_later_row(noisy, loss, mode):
    table = noisy(rows=24, experts=9, blanks=0.1)
    for name, arrival in {"e1": 20, "e2": 3, "e4": 9, "e5": 9, "e6": 14, "e7": 24, "e8": 1}.items():
        table[name][:arrival] = nan
    table["y"][5] = nan
    table["e3"][16] *= 1e6  # which would set any scale taken from the whole table
    whole = arena.forecast(table, target="y", **LOSSES[loss][0])
    for row in (1, 2, 3, 8, 9, 15, 19, 20):
        # The table as it stood that day: no target yet, and no column for an expert still to come.
        known = {name: column[: row + 1].copy() for name, column in table.items()}
        known = {name: column for name, column in known.items() if not np.isnan(column).all()}
        known["y"][row] = nan
        then = arena.forecast(known, target="y", **LOSSES[loss][0])
        for rule, forecasts in then.rules.items():
            assert_array_equal(forecasts, whole.rules[rule][: row + 1], err_msg=f"{rule}, row {row}")
        assert_array_equal(
            then.weights, whole.weights[: row + 1, [whole.experts.index(e) for e in then.experts]]
        )


def test_a_changed_outcome_changes_only_later_forecasts(noisy):
    table = noisy()
    before = arena.forecast(table, target="y")
    table["y"][20] = -1e4
    after = arena.forecast(table, target="y")
    assert_array_equal(after.values[:21], before.values[:21])
    assert after.values[21] != before.values[21]


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e12, 0), (-1, 1e3)])
def test_units_do_not_matter(noisy, unit, origin):
    table = noisy(blanks=0.1)
    moved = arena.forecast({name: unit * column + origin for name, column in table.items()}, target="y")
    result = arena.forecast(table, target="y")
    assert_allclose(moved.weights, result.weights, atol=1e-6)
    assert moved.best_mix == pytest.approx(result.best_mix, abs=1e-6)


def test_ten_experts_who_say_5_mean_5():
    result = arena.forecast({"y": [4, 5, None], **{f"e{i}": [5, 5, 5] for i in range(10)}}, target="y")
    assert {value for forecasts in result.rules.values() for value in forecasts} == {5}


def test_large_numbers_move_the_weights_and_break_none():
    result = arena.forecast([[60_000, 61_000, 60_400]] * 200, target=2)
    assert result.weights[1, 0] > 0.5
    assert result.values[-1] == pytest.approx(60_400, abs=1)
    assert result.best_mix == pytest.approx({"0": 0.6, "1": 0.4})


def test_one_row_one_expert_and_twins():
    assert arena.forecast({"y": [1], "a": [3]}, target="y").errors["recommended"]["rmse"] == 2
    twins = arena.forecast({"y": [1, 2, 3], "a": [2, 2, 2], "b": [2, 2, 2], "c": [9, 0, 7]}, target="y")
    assert_allclose(twins.weights[:, 0], twins.weights[:, 1])


def test_a_newcomer_that_is_right_takes_over(noisy):
    table = noisy(rows=200)
    table["late"] = np.where(np.arange(200) < 100, nan, table["y"] + 1e-4)
    result = arena.forecast(table, target="y")
    assert not result.weights[:100, 3].any()
    assert result.weights[-1, 3] > 0.8


def test_the_forecast_recovers_from_a_mistyped_number(noisy):
    table = noisy(rows=1000)
    table["e2"][10] *= 1000
    result = arena.forecast(table, target="y")
    late = {name: np.std((forecasts - table["y"])[500:]) for name, forecasts in result.rules.items()}
    assert late["recommended"] < 0.85 * late["plain mean"]


def test_in_hindsight_a_blank_counts_as_the_plain_mean():
    table = {"y": [0, 0, 0, 0], "a": [1, 1, None, 1], "b": [-3, -3, -3, -3], "rare": [None, None, 0, None]}
    result = arena.forecast(table, target="y")
    assert result.best_expert == "a"  # by the means in its blanks, `rare` would win
    assert result.errors["best expert"]["loss"] == pytest.approx((3 + 1.5**2) / 4)
    assert {errors["rows"] for errors in result.errors.values()} == {4}
    assert result.errors["best fixed mix"]["loss"] < result.errors["plain mean"]["loss"]
    assert [expert["rows"] for expert in result.to_json()["experts"].values()] == [3, 4, 1]


@pytest.mark.skipif("ARENA_DATA" not in os.environ, reason="needs the real data")
def test_on_french_load_it_beats_the_mean_and_the_best_expert():
    folder = Path(os.environ["ARENA_DATA"], "experts", "electric_load")
    errors = arena.forecast(folder / "experts.csv", target=folder / "targets.csv").errors
    assert errors["recommended"]["rmse"] < errors["best expert"]["rmse"] < errors["plain mean"]["rmse"]
