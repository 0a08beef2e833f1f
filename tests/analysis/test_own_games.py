"""What a user's game gets with no more code, and what it can add."""

import io
import json
import re
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console
from typer.testing import CliRunner

import arena
from arena import registry
from arena.analysis.figures import all_figures
from arena.analysis.report import write_report
from arena.analysis.standings import print_standings
from arena.analysis.study import Study
from arena.analysis.tables import Table
from arena.cli import app

GAME = """
from pathlib import Path
from typing import Annotated
import attrs
import arena

class Guesser(arena.Player):
    def guess(self) -> float: ...

class Hider(arena.Opponent):
    def hide(self) -> Annotated[float, arena.Interval(0, 1)]: ...

class GuessLog(arena.Log):
    covered: bool

@attrs.define
class Guessing(arena.Rules):
    "Guess a number."
    level: float = 0.5
    is_broken: bool = False
    plots = [arena.Plot("Guesses <b>", "guess", reference="level"), arena.Plot("Typo", "gues")]

    def round(self, player: Guesser, opponent: Hider, log: GuessLog):
        guess, hidden = player.guess(), opponent.hide()
        log.loss, log.covered = abs(guess - hidden) / (not self.is_broken), hidden <= guess

class Half(Guesser):
    def guess(self):
        return 0.5

class Turns(Hider):
    def start(self, game, rng):
        self.t = 0

    def hide(self):
        self.t += 1
        return float(self.t % 4 == 0)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(GAME)
    return tmp_path


def command(line):
    return CliRunner().invoke(app, line.split())


def printed(run):
    console = Console(file=io.StringIO(), width=200)
    print_standings(run, console)
    return console.file.getvalue()


def test_a_files_game_has_standings_curves_and_plots_without_its_file(folder, caplog):
    text = command("play mine.py:Half mine.py:Turns -g level=0.3 --rounds 40 --out run --no-compile").stdout
    assert re.search(r"Mean expected loss +Mean covered\n.*\n.*Half +20 +0.75", text), text
    assert "The game has no comparator" in text
    Path("mine.py").write_text("raise SystemExit")
    charts = {item.title: item.figure.axes[0].lines for item in all_figures(Study.of("run"))}
    t = np.arange(1, 41)
    assert charts["Mean covered against round"][0].get_ydata() == pytest.approx(1 - t // 4 / t)
    assert charts["Hide against round"][0].get_ydata().tolist() == (t % 4 == 0).tolist()
    assert [set(line.get_ydata()) for line in charts["Guesses <b>"]] == [{0.5}, {0.3}]
    assert len(charts) == 4
    assert "did you mean 'guess'" in caplog.text


def test_a_fault_of_the_game_is_no_forfeit(folder):
    answer = command("play mine.py:Half mine.py:Turns -g is_broken=true --out run --no-compile")
    assert answer.exit_code == 1
    assert "with neither side at fault" in answer.stdout
    assert "ZeroDivisionError" in answer.stdout
    assert "Forfeits" not in answer.stdout
    assert "a forfeit for the plugin" not in write_report("run").read_text(encoding="utf-8")


def test_show_gives_a_games_protocol(folder):
    lines = command("show mine.py:Guessing").stdout.splitlines()
    assert lines[0] == "mine.py:Guessing: game"
    assert {"Player class Guesser:", "  hide() -> float in Interval(low=0, high=1)"} <= set(lines)
    assert [line.split()[0] for line in lines[-4:]] == ["covered", "guess", "hide", "mean_covered"]
    assert "  act(" in command("show actions").stdout
    assert "Reads the columns: losses" in command("show best-action").stdout
    assert "is no player, opponent, game" in command("show mine.py:GuessLog").stderr


def test_list_has_feedbacks_and_comparators():
    listed = json.loads(command("list --json").stdout)
    for role, name in (("games", "convex"), ("feedbacks", "bandit"), ("comparators", "best-swap")):
        assert next(entry for entry in listed[role] if entry["name"] == name)["summary"]


def test_matches_that_ended_early_stay_one_setting_and_keep_their_totals(run_of, result):
    results = [result("a", "x", seed, 1.0 * t, t, {"rounds": 1000}) for seed, t in enumerate((33, 1000, 505))]
    run = run_of(results)

    def curves(chosen):
        for each in chosen:
            t = np.unique(arena.engine.log.checkpoints(1000).clip(max=each.rounds))
            yield {"round": t, "regret": 1.0 * t, "loss": np.ones(len(t))}

    run.curves = curves
    (curve,) = arena.analysis.mean_curves(run)
    assert curve.mean == pytest.approx(np.minimum.outer(curve.round, [33, 1000, 505]).mean(axis=1))
    assert arena.analysis.mean_curves(run, "loss")[0].round.max() <= 33
    assert "ended 2 matches early, the shortest after 33 rounds" in printed(run)


def test_the_reason_for_an_unknown_regret_is_shown(run_of, result):
    run = run_of([result("a", "x", 7, None, metrics={"comparator_error": "the gap stayed at 0.3"})])
    assert "No regret in 1 match (first in a against x, seed 7): the gap stayed at 0.3" in printed(run)
    assert "no comparator" not in printed(run)
    assert "the gap stayed at 0.3" in write_report(run).read_text(encoding="utf-8")


def test_a_users_comparator_is_named_as_it_was_given(run_of, result):
    run = run_of([result("a", "x", 0, 1.0, game={"comparator": "my-file.py:Best(p=-1)"})])
    assert "the comparator my-file.py:Best(p=-1) in hindsight" in printed(run)


def test_a_package_adds_figures_to_its_own_game_alone(run_of, result, monkeypatch):
    good, bad = types.ModuleType("good"), types.ModuleType("bad")
    good.figures = lambda study: [Table("mine", "Mine", "", ["Player"], [[name] for name in study.players])]
    good.headline = lambda study: ["profit"]
    bad.figures = lambda study: 1 / 0
    monkeypatch.setitem(sys.modules, "good", good)
    for name, target in (("trade", "good"), ("trade/more", bad), ("trade/gone", "no_such_module")):
        monkeypatch.setitem(registry._discover()[0]["figure"], name, [("a package", target)])
    trade = result("a", "x", 0, 1.0, game={"kind": "trade"}, metrics={"profit": 3.5, "wealth": 1.0})
    assert "Profit" in printed(run_of([trade]))
    other = result("b", "y", 0, 1.0)
    items = {item.title: item for item in all_figures(Study(run_of([trade, other])))}
    assert items["Mine"].rows == [["a"]]
    assert "ZeroDivisionError" in items["Missing figures"].caption
    assert list(items) == ["Regret against round", "Mine", "Missing figures"]


@pytest.mark.slow
def test_a_reranker_shows_the_decoders_own_bleu(folder):
    Path("references.txt").write_text("a b c d e\n")
    Path("lists.txt").write_text("0 ||| a b c d x ||| f: 1 0\n0 ||| a b c d e ||| f: 0 2\n")
    files = (
        "-o path=lists.txt -o test=lists.txt -o references=references.txt -o test_references=references.txt"
    )
    text = command(f"play structured-perceptron nbest {files} -o epochs=3 --no-compile").stdout
    assert re.search(r"Test BLEU +First BLEU.*\n.*\n.* 100 +66.87 ", text), text


def test_the_standings_do_not_load_matplotlib():
    program = (
        "import sys, arena.analysis.standings; from arena import registry; "
        "assert list(registry.figures.values()) and 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
