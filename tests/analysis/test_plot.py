import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import arena
from arena.analysis.measures import vectors


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def play(**options):
    return arena.play("hedge", "bernoulli", **{"rounds": 50, "compile": False} | options)


def test_regret_has_the_mean_a_labelled_band_and_the_bound(ax):
    matches = [play(seed=seed) for seed in range(3)]
    assert arena.plot.regret(matches, ax=ax) is ax
    mean, bound = (line.get_ydata()[-1] for line in ax.lines)
    assert mean == pytest.approx(np.mean([match.regret for match in matches]))
    assert bound == pytest.approx(matches[0].guarantees[0].bound)
    assert (len(ax.collections), legend(ax)) == (1, ["hedge", "95% interval of the mean", "bound"])


def test_one_seed_has_no_band(ax):
    arena.plot.regret(play(), bound=False, ax=ax)
    assert (len(ax.collections), len(ax.lines), legend(ax)) == (0, 1, ["hedge"])


def test_negative_regret_stays_in_view_beside_linear_regret(ax, run_of):
    arena.plot.regret(run_of({("a", "x"): [-20], ("b", "x"): [10], ("c", "x"): [9000]}), ax=ax)
    assert ax.get_yscale() == "symlog"
    assert ax.get_ylim()[0] < -20 < 9000 < ax.get_ylim()[1]


def test_entrants_are_chosen_by_label(ax, run_of):
    run = run_of({(player, opponent): [1] for player in ("_a", "b") for opponent in "xy"})
    assert legend(arena.plot.regret(run, player="_a", ax=ax)) == ["_a against x", "_a against y"]
    with pytest.raises(arena.InputError, match="unknown opponent 'q'"):
        arena.plot.regret(run, opponent="q", ax=ax)


def test_scaling_over_a_players_parameter(ax, run_of):
    entrants = {f"h{eta}": {"plugin": "hedge", "parameters": {"eta": eta, "fixed": 1}} for eta in (4, 1, 2)}
    run = run_of({(f"h{eta}", "x"): [8 / eta] for eta in (4, 1, 2)}, {"player": entrants})
    arena.plot.scaling(run, over="eta", ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 8], [2, 4], [4, 2]]
    assert legend(ax)[0].startswith("hedge: exponent -1")


def test_weights_stack_the_heaviest_actions_and_the_rest(ax):
    match = play(game={"actions": 20}, rounds=1000, log="full")
    arena.plot.weights(match, ax=ax)
    ax.figure.savefig(io.BytesIO())
    assert legend(ax)[0] == "8 more"
    first = int(legend(ax)[-1].split()[1])
    x, y = ax.collections[0].get_paths()[0].vertices.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert area == pytest.approx(vectors(match.log, "strategy")[:, first].sum())
    with pytest.raises(arena.InputError, match='log = "full"'):
        arena.plot.weights(play(), ax=ax)


def test_a_match_displays_in_a_notebook():
    page = play()._repr_html_()
    assert all(part in page for part in ("Pseudo-regret", "best action", "1 held", "<img"))


def test_a_player_keeps_its_colour_whoever_else_is_drawn(run_of):
    run, (both, one) = run_of({("a", "x"): [1], ("b", "x"): [2]}), Figure().subplots(2)
    arena.plot.regret(run, ax=both)
    arena.plot.regret(run, player="b", ax=one)
    assert one.lines[0].get_color() == both.lines[1].get_color() != both.lines[0].get_color()


@pytest.mark.parametrize("size", [(3, 3), (8, 3)])
def test_a_large_legend_leaves_the_axes(run_of, size):
    run = run_of({(f"a longish label {number}", "x"): [number] for number in range(10)})
    ax = arena.plot.regret(run, ax=Figure(size).subplots())
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


def test_weights_of_several_horizons_are_those_of_the_longest(ax):
    arena.plot.weights([play(rounds=rounds, log="full") for rounds in (10, 40, 20)], ax=ax)
    assert ax.get_xlim() == (0.5, 40.5)
