"""What users stored with a release opens, whole, in every later one.

format-1/ was written by arena 0.1.0: `run/` from scenario.toml, with results.json as its `--json`, and the
models from the data beside them. Never write them again. A new format gets a new folder.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import arena
from arena.cli import app

STORED = Path(__file__).parent / "format-1"


def covers(now, then):
    """Later releases may add keys."""
    if isinstance(then, dict):
        return all(covers(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(covers, now, then))
    return now == then


def test_the_run_has_the_results_that_it_printed():
    run = arena.open_run(STORED / "run")
    printed = json.loads((STORED / "results.json").read_text(encoding="utf-8"))
    assert covers(run.to_json()["matches"], printed["matches"])
    assert (run.missing, run.matches.num_rows) == (0, 16)
    assert set(run.matches["player_eta"].to_pylist()) == {0.5, 2.0, None}


def test_its_log_and_curves_are_whole():
    run = arena.open_run(STORED / "run")
    finished = [result for result in run.results if result.status == "ok"]
    assert len(finished) == 12
    for result, curve in zip(finished, run.curves(finished), strict=True):
        strategies, losses = (np.array(run.log(result)[name].to_pylist()) for name in ("strategy", "losses"))
        regret = (strategies * losses).sum() - losses.sum(axis=0).min()
        assert [result.regret, curve["regret"][-1]] == pytest.approx([regret, regret])


@pytest.mark.slow
def test_it_makes_a_report(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    CliRunner().invoke(app, ["report", str(folder)], catch_exceptions=False)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "hedge(eta=0.5)" in page
    assert "its probabilities sum to 3" in page


@pytest.mark.usefixtures("plain_functions")
@pytest.mark.parametrize(
    ("model", "data", "labels"),
    [
        ("text", "mail.tsv", ["spam", "ham", "spam", "ham"]),
        ("kernel", "xor.csv", ["same", "other", "same", "other"]),
        ("tagger", "tags.txt", [["D", "N", "V"], ["N", "V", "D", "N"]]),
    ],
)
def test_a_model_still_knows_its_training_data(model, data, labels):
    assert arena.load(STORED / f"{model}.arena").predict(STORED / data) == labels


def test_a_saved_learner_plays_on_from_where_it_was():
    player = arena.load(STORED / "hedge.arena").player
    weights = np.exp(-0.5 * np.array([4, 3, 3]))  # ten rounds of `punish-leader`
    assert player.act(arena.Context()) == pytest.approx(weights / weights.sum())
