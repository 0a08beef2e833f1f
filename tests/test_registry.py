import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena import registry
from arena.engine.entrant import Entrant
from arena.errors import LoadError

MINE = Path(__file__).parent / "engine" / "mine.py"


def install(site, name, source):
    (site / f"{name}.py").write_text(source)
    info = site / f"{name}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[arena]\nplugins = {name}\n")


@pytest.mark.slow
def test_installed_packages_good_broken_and_clashing(tmp_path):
    def command(*words):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        program = shutil.which("arena", path=Path(sys.executable).parent)
        return subprocess.run([program, *words], env=environment, capture_output=True, text=True)

    hook = "import arena\n@arena.hookimpl\ndef arena_players():\n    return {}\n"
    install(tmp_path, "good", MINE.read_text())
    install(tmp_path, "broken", "print('noise')\nimport no_such_library")
    install(tmp_path, "rival", hook.format({"uniform": "good:MyHedge", "lazy": "broken:Gone"}))
    listed = json.loads(command("list", "--json").stdout)
    assert {"my-hedge", "hedge"} <= {player["name"] for player in listed["players"]}
    assert "spiteful" in {opponent["name"] for opponent in listed["opponents"]}
    assert "quickstart" in {scenario["name"] for scenario in listed["scenarios"]}
    broken, clash, lazy = listed["problems"]
    assert "broken" in broken and "no_such_library" in broken and "'lazy'" in lazy  # noqa: PT018
    assert "rival" in clash and "regret-arena" in clash  # noqa: PT018
    refused = command("show", "uniform")
    assert (refused.returncode, clash in refused.stderr) == (2, True)
    assert "eta" in command("show", "my-hedge").stdout


def test_catalogues_are_mappings():
    assert issubclass(arena.players["hedge"], arena.ActionPlayer)
    assert arena.players.get("nobody") is None
    assert arena.players.name_of(arena.players["hedge"]) == "hedge"


def test_files_in_two_folders_each_get_their_own_neighbour_and_edits_are_seen(tmp_path):
    def rate_in(folder, rate):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "tuning.py").write_text(f"RATE = {rate}")
        (tmp_path / folder / "entry.py").write_text(
            "import arena, tuning\nclass P(arena.ActionPlayer):\n    rate = tuning.RATE"
        )
        return registry.load("player", f"{folder}/entry.py", tmp_path).rate

    assert [rate_in("a", 1), rate_in("b", 2), rate_in("a", 3), rate_in("b", 2)] == [1, 2, 3, 2]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = (", "line 1: SyntaxError"),
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("exit(3)", "SystemExit"),
        ("", "0 players"),
    ],
)
def test_a_file_that_fails_is_named_with_its_line(tmp_path, source, words):
    (tmp_path / "bad.py").write_text(source)
    with pytest.raises(LoadError, match=f"bad.py.*{words}"):
        registry.load("player", "bad.py", tmp_path)


@pytest.mark.parametrize(
    ("plugin", "parameters", "words"),
    [
        ("hedge", {"etta": 1}, "did you mean 'eta'"),
        ("hedge", {"eta": "fast"}, "`eta` must be a number, not 'fast'"),
        ("hedge", {"eta": -1}, "`eta` must lie in"),
        ("hedge", {"eta": float("nan")}, "`eta` must be a number"),
        ("hedge", {"eta": 1, "schedule": "anytime"}, "leave out `eta`"),
        ("hedge", {"schedule": "often"}, '"fixed" or "anytime"'),
        ("hedge", {"loss_range": "auto"}, "setting of the game"),
        ("weighted-majority", {"adaptive": "no"}, "true or false"),
        (f"{MINE}:MyHedg", {}, "did you mean 'MyHedge'"),
        ("nowhere.py:Mine", {}, "no file"),
    ],
)
def test_a_wrong_entrant_is_refused_with_its_cause(plugin, parameters, words):
    with pytest.raises(arena.InputError, match=words):
        Entrant.of("player", plugin, parameters)


def test_one_plugin_at_two_rates_has_two_labels():
    labels = [Entrant.of("player", arena.players["hedge"](eta=eta)).label for eta in (0.1, 0.2)]
    assert labels == ["hedge(eta=0.1)", "hedge(eta=0.2)"]


@pytest.mark.slow
def test_a_file_may_have_the_name_of_a_library_that_numba_tries_to_import(tmp_path):
    (tmp_path / "coverage.py").write_text(
        "import arena\n\nclass Even(arena.ActionPlayer):\n    def act(self, context):\n        return [0.5, 0.5]\n"
    )
    (tmp_path / "even.toml").write_text(
        'rounds = 5\nplayers = ["coverage.py:Even"]\nopponents = ["bernoulli"]\n[game]\nactions = 2\n'
    )
    for words in ("run even.toml --no-report", "play coverage.py:Even bernoulli -g actions=2 --rounds 5"):
        done = subprocess.run(
            [sys.executable, "-P", "-m", "arena", *words.split()], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr


def test_plugins_may_import_the_file_that_the_scenario_names_for_the_rules(tmp_path):
    (tmp_path / "guessing.py").write_text(
        "import arena\n"
        "class Guesser(arena.Player):\n    def guess(self) -> float: ...\n"
        "class Hider(arena.Opponent):\n    def hide(self) -> float: ...\n"
        "class Guessing(arena.Rules):\n    def round(self, player: Guesser, opponent: Hider, log: arena.Log):\n"
        "        log.loss = abs(player.guess() - opponent.hide())\n"
    )
    (tmp_path / "sides.py").write_text(
        "from guessing import Guesser, Hider\n"
        "class Fixed(Guesser):\n    def __init__(self, at: float = 0):\n        self.at = at\n"
        "    def guess(self):\n        return self.at\n"
        "class One(Hider):\n    def hide(self):\n        return 1.0\n"
    )
    players = [{"plugin": f"{tmp_path}/sides.py:Fixed", "sweep": {"at": [0.5, 3]}}]
    game, opponents = {"kind": f"{tmp_path}/guessing.py:Guessing"}, [f"{tmp_path}/sides.py:One"]
    run = arena.run({"rounds": 4, "seeds": 2, "game": game, "players": players, "opponents": opponents})
    assert [result.loss for result in run.results] == [2, 2, 8, 8]
