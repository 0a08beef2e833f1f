"""The analysis of a real run, through the command and the library."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import arena
from arena.analysis.study import Study
from arena.cli import app
from arena.games.actions import figures as comparators

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    (folder / "broken.py").write_text("class Broken(:\n")
    scenario = {
        "sweep": {"rounds": [20, 80]},
        "seeds": 3,
        "log": "full",
        "game": {"actions": 3},
        "players": [
            {"plugin": "hedge", "label": "=$x$"},
            {"plugin": f"{folder}/broken.py:Broken", "label": "broken"},
        ],
        "opponents": [{"plugin": "bernoulli"}, {"plugin": f"{folder}/broken.py:Broken", "label": "absent"}],
    }
    return arena.run(scenario, out=folder / "run", compile=False)


def test_exported_tables_agree_with_the_stored_matches(run, tmp_path):
    answer = CliRunner().invoke(
        app, ["report", str(run.path), "--export", str(tmp_path), "--math", "--fit", "rounds=[20, inf]"]
    )
    assert (answer.exit_code, answer.stdout.strip()) == (0, str(run.path / "report.html"))

    def rows(name):
        with (tmp_path / f"{name}.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    finished = [result for result in run.results if result.status == "ok"]
    first, second = rows("players")
    assert float(first["Mean regret"]) == pytest.approx(np.mean([result.regret for result in finished]))
    assert (second["Player"], second["Mean regret"], second["Forfeits"]) == ("broken", "", "6")
    swaps = [arena.analysis.regret_measures(run.log(r))["swap_regret"] for r in finished if r.rounds == 80]
    assert float(rows("comparators")[1]["Swap"]) == pytest.approx(np.mean(swaps))
    short, long = (np.mean([r.regret for r in finished if r.rounds == rounds]) for rounds in (20, 80))
    assert float(rows("players-at-20-rounds")[0]["Mean regret"]) == pytest.approx(short)
    assert "& =$x$ &" in (tmp_path / "players.tex").read_text(encoding="utf-8")
    (growth,) = rows("growth-of-regret-by-game-rounds")
    assert float(growth["Exponent"]) == pytest.approx(np.log(long / short) / np.log(4))


def test_logs_past_the_stated_size_are_not_read(run, monkeypatch):
    monkeypatch.setattr(comparators, "MOST_LOSSES_A_MATCH", 20 * 3)
    (table,) = comparators.stronger_comparators(Study(run))
    assert [row[0] for row in table.rows] == ["bernoulli, rounds=20"]
    assert "up to 60 losses" in table.caption


def test_a_run_displays_in_a_notebook(run):
    page = run._repr_html_()
    assert all(part in page for part in ("Mean regret", "Failed matches", "<img"))


def test_a_folder_without_a_run_is_bad_input(tmp_path):
    answer = CliRunner().invoke(app, ["report", str(tmp_path)])
    assert (answer.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "holds no run" in answer.stderr


def test_the_documented_figure_module_draws(run_of, result):
    manual = (Path(__file__).parents[2] / "docs/add-a-game.md").read_text(encoding="utf-8")
    module = {}
    exec(re.findall("```python\n(.*?)```", manual, re.DOTALL)[-1], module)
    results = [result(f"c={c}", "x", 0, 0.0, metrics={"queries": 10 * c, "f1": c / 4}) for c in (2, 1)]
    entrants = {"player": {match.player: {"plugin": "sampler", "parameters": {}} for match in results}}
    (chart,) = module["figures"](Study(run_of(results, entrants)))
    assert chart.figure.axes[0].lines[0].get_xydata().tolist() == [[10, 0.25], [20, 0.5]]
    assert not list(module["figures"](Study(run_of({("a", "x"): [1]}))))


@pytest.mark.slow
def test_each_opponents_test_score_is_printed(tmp_path):
    (tmp_path / "train.csv").write_text("x,y\n1.5,yes\n-1.5,no\n")
    (tmp_path / "flipped.csv").write_text("x,y\n1.5,no\n-1.5,yes\n")
    (tmp_path / "two.toml").write_text(
        'players = ["perceptron"]\n[[opponents]]\nplugin = "feature-table"\npath = "train.csv"\n'
        'sweep.test = ["train.csv", "flipped.csv"]'
    )
    line = ["run", str(tmp_path / "two.toml"), "--out", str(tmp_path / "run"), "--no-report"]
    printed = CliRunner().invoke(app, line).stdout
    assert re.search(r"test=train.csv\) +perceptron +1\b", printed), printed
    assert re.search(r"test=flipped.csv\) +perceptron +0\b", printed), printed
