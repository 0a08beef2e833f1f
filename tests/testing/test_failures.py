"""What a failure tells its reader, and what it leaves on disk."""

import math
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.engine.entrant import Entrant
from arena.games.actions.trials.tables import LossTable
from arena.testing import assert_regret, betting, check, stall
from arena.testing.attempts import Search
from arena.testing.budget import Budget
from arena.testing.trial import Trial


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def softmax(scores):
    weights = np.exp((scores - scores.max()) / 2)
    return weights / weights.sum()


def zeros(game, rng):
    return np.zeros(game.actions)


Rewarded = arena.adapt(zeros, softmax, np.ndarray.__iadd__, rewards=True)
Mistaken = arena.adapt(zeros, softmax, np.ndarray.__iadd__)
Unweighted = arena.adapt(zeros, softmax, np.add.at, rewards=True, feedback="bandit")


@pytest.mark.parametrize(
    ("player", "bound", "first_line", "mend"),
    [
        (Mistaken, np.sqrt, "above the bound", "rewards=True"),
        (Unweighted, np.sqrt, "above the bound", 'holds="expectation"'),
        (Rewarded, math.sqrt, "TypeError", "`np.sqrt`"),
        (
            arena.adapt(zeros, softmax, np.add.at, feedback="bandit", returns="draw"),
            9,
            "not an action",
            "`returns`",
        ),
    ],
)
def test_the_first_line_has_the_cause_and_the_mend_fits_the_slip(player, bound, first_line, mend):
    with pytest.raises(AssertionError) as caught:
        assert_regret(player, bound, actions=2, rounds=20, budget=0.3, save=None)
    assert first_line in str(caught.value).splitlines()[0]
    assert mend in str(caught.value).partition("mend:")[2]
    assert not list(Path().iterdir())


def test_a_conjecture_on_a_scale_free_player_is_about_unit_losses():
    report = assert_regret("uniform", lambda t: t / 2, actions=2, rounds=10, budget=0.5)
    assert report.guarantees[0].share == pytest.approx(1)


def test_a_declared_bound_that_only_large_losses_break_says_so():
    class Halver(arena.players["uniform"]):
        def guarantees(self, game):
            return [arena.RegretBound(lambda t: t)]

    assert "loss_range" in check(Halver, budget=0.3).failures[0].mend
    assert check(Halver, game={"loss_range": [0, 1]}, budget=0.1).passed


def test_a_call_that_does_not_return_fails_the_check_with_its_line(monkeypatch):
    class Stuck(arena.ActionPlayer):
        def act(self, context):
            time.sleep(60)

    monkeypatch.setattr(stall, "LIMIT", 0.5)
    (finding,) = check(Stuck, against=["flip-flop"], budget=0.1).failures
    assert re.search(r"round 1: .* did not return .* \(test_failures.py, line \d+\)", finding.detail)


class Lazy(arena.players["uniform"]):
    def guarantees(self, game):
        return [arena.RegretBound(np.sqrt, holds="expectation")]


@pytest.mark.slow
def test_a_failure_in_expectation_is_shrunk_and_replays():
    (finding,) = check(Lazy, game={"loss_range": [0, 1]}, budget=2, save="saved").failures
    results = arena.run(finding.scenario, out="replay").results
    assert finding.moves
    assert results[0].rounds * results[0].game["actions"] <= 200
    assert np.mean([result.regret for result in results]) > math.sqrt(results[0].rounds)
    assert not Path("saved/.gitignore").exists()


@pytest.mark.slow
def test_a_bandit_without_importance_weights_is_caught():
    """One seed's luck gives it a regret near T on tables that are harmless on average."""
    with pytest.raises(AssertionError, match=r"false-alarm rate 1e-06, if no match can have over 125 to"):
        assert_regret(Unweighted, 25, actions=3, rounds=100, holds="expectation", budget=1.5, save=None)


def test_a_test_that_is_winning_goes_on_past_its_budget():
    table = np.tile([0.0, 1.0], (25, 1))
    subject = Entrant.of("player", Lazy)
    trial = LossTable().scripted(Trial("player", subject, subject, {}, 25), table)
    (search := Search()).attempt(trial, Budget(1))
    (closest,) = search.closest.values()
    betting.judge(search, closest, Budget(12 * trial.price), iter(range(1, 999)))
    assert search.failure.seeds > 12


LIBRARY = """
import arena, numpy as np
def first(learner): return 0
class Declared(arena.players["uniform"]):
    def guarantees(self, game): return [arena.RegretBound(lambda t: 1)]
"""


@pytest.mark.slow
@pytest.mark.parametrize("is_adapted", [True, False])
def test_a_failure_in_a_library_that_is_not_installed_replays_from_a_moved_folder(monkeypatch, is_adapted):
    name = f"tiny_library_{is_adapted}"
    Path("project/src", name).mkdir(parents=True)
    Path("project/src", name, "__init__.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(Path("project/src").resolve())
    library = __import__(name)
    player = library.Declared
    if is_adapted:
        player = arena.adapt(zeros, library.first, np.add, returns="choice", guarantees=player().guarantees)
    (finding,) = check(player, budget=0.2, save="project/arena-failures").failures
    assert Path("project/arena-failures/.gitignore").read_text() == "*\n"
    Path("project").rename("moved")
    words = ["run", finding.scenario.replace("project", "moved"), "--no-report", "--no-compile"]
    done = subprocess.run(
        [sys.executable, "-m", "arena", *words], capture_output=True, text=True, timeout=100
    )
    assert "Violated" in done.stdout + done.stderr, done.stdout + done.stderr


@pytest.mark.slow
def test_a_counterexample_keeps_the_features_that_its_rival_implied():
    class Zero(arena.PredictionPlayer):
        reads = "features"

        def act(self, context):
            return 0.0

        def guarantees(self, game):
            return [arena.RegretBound(lambda t: 2.5)]

    (finding,) = check(Zero, game={"loss": "square"}, budget=0.3, save="saved").failures
    assert arena.run(finding.scenario).results[0].guarantees[0].status == "violated"
