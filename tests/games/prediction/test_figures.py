import pytest

import arena
from arena.analysis.study import Study
from arena.analysis.summaries import headline_metrics
from arena.games.convex import figures as portfolio
from arena.games.prediction.figures import figures


def test_the_report_draws_the_mistake_bound_and_joins_horizons_against_labels():
    sphere = arena.opponents["separable"](test=200)
    matches = [
        arena.play("selective-perceptron", sphere, rounds=rounds, compile=False) for rounds in (40, 60)
    ]
    mistakes, needs, labels, risk = figures(Study.of(matches))
    drawn = {line.get_ydata()[-1].round(6) for axes in mistakes.figure.axes for line in axes.lines}
    assert {matches[1].loss, round(matches[1].guarantees[0].bound, 6)} <= drawn
    (axes,) = labels.figure.axes
    assert list(axes.lines[0].get_xdata()) == [match.metrics["queries"] for match in matches]
    erred = [match.metrics for match in matches if match.metrics["test_loss"]]
    points = [[1 / metrics["test_loss"], metrics["queries"]] for metrics in erred]
    assert needs.figure.axes[0].lines[0].get_xydata().tolist() == points != []
    assert [row[3].value for row in risk.rows] == [match.metrics["risk_bound"] for match in matches]


def test_a_samplers_standings_lead_with_its_labels_and_a_regression_is_drawn_by_its_test_error():
    def study_of(player, opponent):
        items = arena.opponents[opponent](test=50)
        return Study.of([arena.play(player, items, {"comparator": "none"}, 30, compile=False)])

    assert headline_metrics(study_of("cal", "thresholds"))[:3] == ["queries", "error_rate", "test_accuracy"]
    assert headline_metrics(study_of("perceptron", "thresholds"))[0].startswith("test_")
    regression = study_of("random-sampler", "noisy-linear")
    (chart,), metrics = figures(regression), regression.finished[0].metrics
    assert chart.figure.axes[0].lines[0].get_xydata().tolist() == [[metrics["queries"], metrics["test_rmse"]]]


def test_the_report_draws_a_portfolios_wealth_beside_the_best():
    seesaw = arena.opponents["market"](data={"cash": [1, 1], "stock": [2, 0.5]}, epochs=10)
    match = arena.play("gradient-descent", seesaw, compile=False)
    (chart,) = portfolio.figures(Study.of([match]))
    ends = [line.get_ydata()[-1] for line in chart.figure.axes[0].lines]
    assert ends == pytest.approx([match.metrics["wealth"], 1.125**10])
