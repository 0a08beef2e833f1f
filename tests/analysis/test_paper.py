"""Fitted lines, standings for each horizon, pseudo-regret, ordinary axes, and very large runs."""

import io
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from rich.console import Console

import arena
from arena.analysis import figures
from arena.analysis.drawing import Series, draw
from arena.analysis.figures import regret
from arena.analysis.report import write_report
from arena.analysis.standings import print_standings
from arena.analysis.statistics import bends
from arena.analysis.study import Study

SIZES = np.array([10, 100, 1000, 10_000])


@pytest.fixture
def bent(run_of, result):
    """Linear up to 100 rounds, and 10 sqrt(T) from there."""
    return run_of([result("a", "x", 0, min(t, 10 * t**0.5), t) for t in SIZES.tolist()])


def test_the_scaling_plot_has_the_least_squares_line_and_says_that_it_bends(bent):
    ax = arena.plot.scaling(bent, ax=Figure().subplots())
    data, fitted = ax.lines
    line = np.polyfit(np.log(SIZES), np.log(data.get_ydata()), 1)
    assert fitted.get_ydata() == pytest.approx(np.exp(np.polyval(line, np.log([10, 10_000]))))
    assert ax.get_legend().get_texts()[0].get_text() == "a: exponent 0.65 ± 0.37, not straight"


def test_a_range_limits_the_fit_and_not_the_points(bent):
    (growth,) = arena.analysis.growth_exponents(bent, fit=(100, None))
    _, _, sizes, exponent = growth
    assert (sizes, growth.is_straight) == ([100, 1000, 10_000], True)
    assert (exponent.value, growth.factor) == pytest.approx((0.5, 10))
    data, fitted = arena.plot.scaling(bent, fit=(100, None), ax=Figure().subplots()).lines
    assert (len(data.get_xdata()), fitted.get_xdata().tolist()) == (4, [100, 10_000])
    for fit, message in (((500, 2000), "needs two values"), (100, "the least and the greatest")):
        with pytest.raises(arena.InputError, match=message):
            arena.analysis.growth_exponents(bent, fit=fit)


def test_an_exact_power_law_shows_over_its_points_and_has_no_interval(run_of, result):
    run = run_of([result("a", "x", 0, 0.3 * t**0.5, t) for t in SIZES.tolist()])
    ax = arena.plot.scaling(run, ax=Figure().subplots())
    data, fitted = ax.lines
    assert fitted.get_linewidth() > 2 * data.get_linewidth()
    assert ax.get_legend().get_texts()[0].get_text() == "a: exponent 0.5"


def test_the_scaling_plot_can_leave_out_the_bound():
    matches = [arena.play("hedge", "punish-leader", rounds=t, compile=False) for t in (10, 20)]
    drawn = [arena.plot.scaling(matches, bound=bound, ax=Figure().subplots()) for bound in (True, False)]
    assert [len(ax.lines) for ax in drawn] == [3, 2]


def test_values_far_under_a_loose_bound_can_be_read_off_the_axis():
    ax, line = (
        Figure().subplots(),
        Series("a", np.array([1, 2]), np.array([15, 14]), bound=np.array([540, 60])),
    )
    draw(ax, [line], {"a": "red"}, ("auto", "auto"))
    low, high = ax.get_ylim()
    assert [tick for tick in ax.get_yticks() if low <= tick <= high] == [20, 50, 100, 200, 500]


def test_noise_is_seldom_called_a_bend_and_a_logarithm_is():
    noises = 1 + 0.1 * np.random.default_rng(0).standard_normal((100, 4, 20))
    assert sum(bends(SIZES, np.sqrt(SIZES)[:, None] * noise) for noise in noises) <= 5
    assert all(bends(SIZES, np.log(SIZES)[:, None] * noise) for noise in noises)


def test_each_horizon_has_its_own_standings(run_of, result):
    scores = {("a", 100): 1.0, ("b", 100): 2.0, ("a", 10_000): 90.0, ("b", 10_000): 30.0}
    run = run_of([result(player, "x", 0, score, t) for (player, t), score in scores.items()])
    print_standings(run, console := Console(file=io.StringIO(), width=200))
    rows = [line.split() for line in console.file.getvalue().splitlines() if line[:2] in ("1 ", "2 ", "Pl")]
    assert [" ".join(row) for row in rows] == [
        *("Players, at 100 rounds", "1 a 1", "2 b 2"),
        *("Players, at 10,000 rounds", "1 b 30", "2 a 90"),
    ]
    assert arena.analysis.rank_players(run, rounds=100)[0].label == "a"
    with pytest.raises(arena.InputError, match="the horizons are 100, 10000"):
        arena.analysis.rank_players(run, rounds=5)


def test_pseudo_regret_is_drawn_against_the_round():
    means = np.array([0.2, 0.5, 0.9])
    opponent = arena.opponents["bernoulli"](means=means.tolist())
    match = arena.play("hedge", opponent, rounds=60, log="full", compile=False)
    expected = np.cumsum(np.array(match.log["strategy"].to_pylist()) @ (means - 0.2))
    chart = next(item for item in figures.all_figures(Study.of(match)) if item.name == "pseudo-regret")
    for ax in (
        chart.figure.axes[0],
        arena.plot.regret(match, column="pseudo_regret", ax=Figure().subplots()),
    ):
        assert ax.lines[0].get_ydata() == pytest.approx(expected)


def test_the_reports_axes_stay_linear_beside_a_linear_regret(run_of):
    (chart,) = regret.figures(Study(run_of({("a", "x"): [-20], ("b", "x"): [10], ("c", "x"): [9000]})))
    (ax,) = chart.figure.axes
    assert ax.get_yscale() == "linear"
    assert ax.get_ylim()[0] < -20 < 10 < ax.get_ylim()[1] < 100
    assert [text.get_text() for text in ax.texts] == ["↑ c ends at 9,000"]


def test_a_bound_that_never_enters_the_axes_is_mentioned():
    x, ax = np.arange(1.0, 4), Figure().subplots()
    lines = [Series(name, x, x, bound=x * factor) for name, factor in (("tight", 2), ("loose", 1000))]
    draw(ax, lines, {"tight": "red", "loose": "blue"}, ("linear", "cut"))
    assert [text.get_text() for text in ax.texts] == ["↑ 1 bound is off the scale"]


def test_of_very_many_players_the_best_and_a_spread_are_drawn(run_of, monkeypatch):
    monkeypatch.setattr(figures, "MOST_PLAYERS", 6)
    note, chart = figures.all_figures(Study(run_of({(f"p{n}", "x"): [50 - n] for n in range(50)})))
    assert "6 of the 50 players" in note.caption
    assert sorted(line.get_ydata()[-1] for line in chart.figure.axes[0].lines) == [1, 2, 3, 4, 27, 50]


def test_a_bound_that_is_not_drawn_does_not_stretch_the_axis():
    ax, x = Figure().subplots(), np.array([1, 2])
    lines = [Series("named", x, x), Series("grey", x, x, bound=5 * x), Series("loose", x, x, bound=99 * x)]
    draw(ax, lines, {"named": "red"}, ("linear", "cut"))
    assert ax.get_ylim()[1] < 3


def test_a_page_of_very_many_players_opens_on_the_best_ten(run_of, monkeypatch):
    monkeypatch.setattr("arena.analysis.report.all_figures", lambda study: [])
    page = write_report(run_of({(f"p{n}", "x"): [n] for n in range(201)})).read_text("utf-8")
    unfolded = re.sub(r"(?s)<details>.*?</details>", "", page)
    assert re.findall(r">p(\d+)<", unfolded) == list("0123456789")
    assert ">p200<" in page
