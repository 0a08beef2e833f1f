import json
import runpy
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import Phase, given, seed, settings
from typer.testing import CliRunner

import arena
from arena.cli import app
from arena.engine.entrant import Entrant
from arena.games.actions.trials.tables import LossTable
from arena.testing import assert_guarantees, assert_holds, assert_regret, check, strategies
from arena.testing.attempts import Search
from arena.testing.betting import Bettor
from arena.testing.budget import Budget
from arena.testing.shrinking import shrink
from arena.testing.trial import Trial

PLANTED = Path(__file__).parents[2] / "benchmarks" / "planted.py"
BUGS = runpy.run_path(str(PLANTED))["BUGS"]
SLOW = {
    "long runs",
    "regret",
    "pseudo-regret",
    "mistakes",
}  # benchmarks/planted_bugs.py has the rest of these
QUICK = [
    *(name for name, finding in BUGS.items() if finding not in SLOW),
    *("FlippedSign", "StaleLoss", "BoundThirtyPercentTooSmall", "AnytimeByOldWeights"),
    *("MajorityTheoremOutOfRange", "MajorityWithClippedRate", "FixedRateClaimsTheTunedBound"),
]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)))


@pytest.mark.parametrize("name", QUICK)
def test_it_catches_a_planted_bug(name):
    assert BUGS[name] in [finding.name for finding in check(f"{PLANTED}:{name}", budget=1.2).failures]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["NeverExplores", "ExploresForEver"])
def test_it_refutes_a_bandit_whose_regret_is_linear(name):
    assert BUGS[name] in [finding.name for finding in check(f"{PLANTED}:{name}").failures]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["StepsTenTimesTooLong", "StepsTenTimesTooShort", "StepsIgnoreTheScale"])
def test_a_wrong_rate_of_descent_is_caught_and_replays(name):
    (finding,) = check(f"{PLANTED}:{name}", save="saved").failures
    assert arena.run(finding.scenario).results[0].guarantees[0].status == "violated"


def test_a_sound_plugin_passes_and_the_check_repeats():
    first, second = (check(f"{PLANTED}:PlainMajority", budget=0.2) for _ in range(2))
    assert first.passed
    assert first.hurried or second.hurried or first == second


def test_a_failure_is_shrunk_and_its_scenario_replays_it():
    done = command("check", f"{PLANTED}:StaleLoss", "--budget", 2, "--json")
    (finding,) = json.loads(done.stdout)["guarantees"]
    assert (done.exit_code, finding["status"]) == (1, "failed")
    (result,) = arena.run(finding["scenario"], out="replay").results
    assert result.guarantees[0].status == "violated"
    assert result.rounds * result.game["actions"] <= 40


def test_a_conjecture_on_an_adapted_learner_replays_at_its_own_size():
    greedy = arena.adapt(
        lambda game, rng: np.zeros(game.actions), np.argmin, np.ndarray.__iadd__, returns="choice"
    )
    with pytest.raises(AssertionError, match="above the bound"):
        assert_regret(greedy, np.sqrt, actions=3, rounds=40, budget=0.3)
    (result,) = arena.run(next(Path("arena-failures").glob("*/scenario.toml")), out="replay").results
    assert (result.guarantees[0].status, result.rounds, result.game["actions"]) == ("violated", 40, 3)


def test_an_adapted_bandit_gets_its_own_reward_alone():
    logger = arena.adapt(
        lambda game, rng: [],
        lambda seen: 1,
        lambda seen, *told: seen.append(told),
        rewards=True,
        feedback="bandit",
        returns="choice",
    )
    assert arena.play(logger, "flip-flop", rounds=2).player.learner == [(1, 1.0), (1, 0.0)]


class Vacuous(arena.players["uniform"]):
    def guarantees(self, game):
        return [arena.RegretBound(np.sqrt, assumes={"pigs fly": False})]


@pytest.mark.parametrize("player", ["uniform", Vacuous])
def test_an_assertion_fails_if_nothing_was_checked(player):
    with pytest.raises(AssertionError, match="nothing could be checked"):
        assert_guarantees(player, budget=0.05)
    with pytest.raises(AssertionError, match="nothing could be checked"):
        assert_holds(player, "flip-flop", rounds=5)


@attrs.define
class Fixed(arena.ActionPlayer):
    action: int

    def act(self, context):
        return np.eye(2)[self.action]

    def refuses(self, game):
        return None if game.actions == 2 and self.action < 2 else "there is no such action"


def test_parameters_can_be_passed_and_a_plugin_that_cannot_play_does_not_pass():
    assert command("check", f"{__file__}:Fixed", "-p", "action=1", "--budget", 0.05).exit_code == 0
    for words, message in (["-p", "action=5"], "nothing can be checked"), ([], "`action` is missing"):
        done = command("check", f"{__file__}:Fixed", *words)
        assert (done.exit_code, message in done.stderr) == (2, True)


@pytest.mark.parametrize(("holds", "bound"), [("expectation", 2.0), ("probability", 3.0)])
def test_a_false_bound_on_average_is_refuted(holds, bound):
    with pytest.raises(AssertionError, match="false-alarm rate"):
        assert_regret("uniform", bound, actions=2, rounds=20, holds=holds, budget=1, save=None)


@pytest.mark.slow
def test_a_mean_five_percent_short_of_the_worst_case_falls_in_a_long_match():
    size = {"actions": 2, "rounds": 1000}
    worst = arena.testing.worst_case("exp3", **size)
    with pytest.raises(AssertionError, match="false-alarm rate"):
        assert_regret("exp3", 0.95 * worst.mean_regret, **size, holds="expectation", save=None)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "guarantee"), [("cal", "expected-queries"), ("linucb", "regret")])
def test_a_theorem_that_few_rivals_meet_is_checked(name, guarantee):
    statuses = {found.name: found.status for found in check(name, budget=3).guarantees}
    assert statuses[guarantee] == "passed"
    assert "unchecked" not in statuses.values()


@pytest.mark.slow
def test_a_theorem_under_a_rivals_comparator_is_searched():
    """The stock rivals reach 22% of this bound."""
    shares = {found.name: found.share for found in check("ader", budget=3).guarantees}
    assert shares["dynamic-regret"] > 0.4


@pytest.mark.slow
def test_a_bound_that_is_tight_on_average_stands():
    def drawn(self, game):
        return [
            arena.Guarantee(
                "drawn", lambda history: (history.loss, history.expected_loss), holds="expectation"
            )
        ]

    assert_guarantees(type("Fair", (arena.players["uniform"],), {"guarantees": drawn}), rounds=4, budget=0.5)


def test_the_bettor_keeps_its_rate_where_a_t_test_would_not():
    """The mean is 0, but nearly every sample is positive."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        bettor = Bettor(floor=1.0, rate=0.05)
        alarms += any(bettor.bet(excess) for excess in np.where(rng.random(100) < 0.05, -0.95, 0.05))
    assert alarms <= 0.05 * 200


@settings(max_examples=15, deadline=None, database=None, derandomize=True)
@given(strategies.advice() | strategies.opponents("prediction"), strategies.matrices())
def test_the_strategies_give_legal_games(opponent, matrix):
    assert_holds("weighted-majority", opponent, rounds=len(getattr(opponent, "data", range(20))))
    assert_holds("hedge", "best-response", {"matrix": matrix}, 10)


class HedgeClaimingLess(arena.players["hedge"]):
    def guarantees(self, game):
        return [arena.RegretBound(lambda t: 0.85 * (np.log(game.actions) / self.rate + self.rate * t / 8))]


@pytest.mark.slow
@pytest.mark.parametrize("number", range(20))
def test_hypothesis_refutes_hedges_bound_less_fifteen_percent(number):
    @seed(number)
    @settings(max_examples=100, deadline=None, database=None, phases=[Phase.generate, Phase.target])
    @given(strategies.opponents())
    def claim(opponent):
        assert_holds(HedgeClaimingLess, opponent, {"actions": 2}, 100)

    with pytest.raises(AssertionError, match="above the bound"):
        claim()


def test_worst_case_prints_json_and_refuses_bad_sizes():
    done = command("worst-case", "cover", "--actions", 2, "--rounds", 4, "--json", "--budget", 0.1)
    assert json.loads(done.stdout)["regret"] == pytest.approx(0.75)
    for actions, rounds in (0, 5), (3, 5), (2, 10**9):
        assert command("worst-case", "cover", "--actions", actions, "--rounds", rounds).exit_code == 2


def test_new_writes_plugins_that_play_and_spoils_no_folder():
    assert command("new", "My Learners").exit_code == 0
    source = Path("My Learners/src/my_learners")
    assert (
        arena.play(f"{source}/player.py", f"{source}/opponent.py", rounds=20).guarantees[0].status == "held"
    )
    assert [command("new", name).exit_code for name in ("My Learners", "numpy", "2fast")] == [2, 2, 2]


def test_a_plugin_and_its_rival_are_found_from_the_working_folder():
    Path("mine.py").write_text(PLANTED.read_text())
    Path("rival.py").write_text("import arena\nclass Rival(arena.opponents['flip-flop']): pass\n")
    done = command("check", "mine.py:PlainHedge", "--against", "rival.py", "--budget", 0.1, "--json")
    assert done.exit_code == 0, done.output
    assert json.loads(done.stdout)["plugin"] == "mine.py:PlainHedge"


def test_a_name_of_both_a_player_and_an_opponent_checks_both():
    names = {finding.name for finding in check("fictitious-play", budget=0.1).checks}
    assert {"player: legal moves", "opponent: legal moves"} <= names
    assert check("fictitious-play", against=["hedge"], budget=0.1).role == "opponent"


def test_a_failure_in_a_matrix_game_is_shrunk_to_a_table_of_simple_losses():
    player, opponent = Entrant.of("player", f"{PLANTED}:FlippedSign"), Entrant.of("opponent", "fixed-mix")
    game = {"matrix": [[3.63, 2.34], [-8.2, 0.32], [9.1, 4.81]]}
    (search := Search()).attempt(Trial("player", player, opponent, game, 100, 0, False), Budget(1))
    example = shrink(search.failure, [LossTable()], 1.0)
    assert "matrix" not in example.failure.trial.settings
    assert set(np.unique(example.table)) == {0, 1}
    assert len(example.table) < 20


def test_an_assertion_names_the_exception_that_a_bound_raised():
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        assert_regret("uniform", lambda t: 1 // 0, actions=2, rounds=5, budget=0.1)


def test_an_assertion_refuses_a_match_of_no_rounds():
    with pytest.raises(arena.errors.InputError, match="`rounds`"):
        assert_regret("uniform", 1, actions=2, rounds=0)


def test_an_opponent_that_reads_the_matrix_is_told_to_give_one():
    class Columns(arena.ActionOpponent):
        def start(self, game, rng):
            self.matrix = game.matrix

        def respond(self, strategy):
            return np.eye(self.matrix.shape[1])[np.argmax(strategy @ self.matrix)]

    assert "-g matrix=oneill" in check(Columns, against=["uniform"], budget=0.1).failures[0].mend
    report = check(Columns, game={"matrix": "oneill"}, against=["uniform"], budget=0.1)
    assert report.passed
    assert "actions = 1" not in str(report)  # which this matrix rules out


def test_show_tells_the_role_of_a_files_plugin():
    Path("rival.py").write_text("import arena\nclass Rival(arena.opponents['flip-flop']): pass\n")
    title, gap, parameters, *_ = command("show", "rival.py").stdout.splitlines()
    assert (title.split()[1], gap, parameters[:11]) == ("opponent", "", "Parameters:")
