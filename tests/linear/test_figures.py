import arena
from arena.analysis.figures.linear import figures
from arena.analysis.study import Study


def test_the_report_draws_the_mistake_bound_and_joins_horizons_against_labels():
    sphere = arena.opponents["separable"](test=20)
    matches = [
        arena.play("selective-perceptron", sphere, rounds=rounds, compile=False) for rounds in (40, 60)
    ]
    mistakes, labels, risk = figures(Study.of(matches))
    drawn = {line.get_ydata()[-1].round(6) for axes in mistakes.figure.axes for line in axes.lines}
    assert {matches[1].loss, round(matches[1].guarantees[0].bound, 6)} <= drawn
    (axes,) = labels.figure.axes
    assert list(axes.lines[0].get_xdata()) == [match.metrics["queries"] for match in matches]
    assert [row[3].value for row in risk.rows] == [match.metrics["risk_bound"] for match in matches]
