"""The report's figures for the game `structured`."""

import numpy as np
import pytest

import arena
from arena.analysis.study import Study
from arena.games.structured.figures import figures

pytestmark = pytest.mark.usefixtures("plain_functions")


def drawn(players, task, **options):
    matches = [
        arena.play(player, arena.opponents[task](epochs=3, **options), compile=False) for player in players
    ]
    return {figure.name: figure for figure in figures(Study.of(matches))}


def test_the_chain_is_drawn_in_order_and_wrong_tags_are_listed():
    found = drawn(["structured-pa", "frozen-weights"], "tagging", data=["a X", "b Y"], test=["a X", "b Y"])
    (ax,) = found["duality"].figure.axes
    lines = {line.get_label(): line.get_ydata() for line in ax.lines}
    assert np.all(np.diff([lines["cost Σρ"], lines["κ D"], lines["κ P(u)"]], axis=0) >= -1e-9)
    assert [row[2] for row in found["predictions-1"].rows] == ["a b", "a/X b/Y", "as gold", "b/X"]


def test_the_alignment_grid_puts_the_source_down_the_side():
    lines = ["$a$ b ||| x y z ||| 0-2 1p0"]
    chart = drawn(["structured-pa"], "alignment", data=lines, test=lines)["predictions-1"]
    (ax,) = chart.figure.axes
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$a\$", "b"]
    assert [patch.get_center() for patch in ax.patches] == [pytest.approx((2, 0)), pytest.approx((0, 1))]
    assert [2, 0] in ax.collections[0].get_offsets().tolist()


def test_without_regret_the_loss_saved_over_the_worst_player_is_drawn():
    task = arena.opponents["tagging"](data=["a X", "b Y"], epochs=5)
    learner, frozen = matches = [
        arena.play(player, task, {"comparator": "none"}, compile=False)
        for player in ("structured-perceptron", "frozen-weights")
    ]
    (ax,) = next(figures(Study.of(matches))).figure.axes
    ends = {line.get_label(): line.get_ydata()[-1] for line in ax.lines}
    assert ends == {"structured-perceptron": frozen.loss - learner.loss, "frozen-weights": 0}
    assert frozen.loss > learner.loss
    assert "saved" not in drawn(["structured-perceptron", "frozen-weights"], "tagging", data=["a X", "b Y"])
