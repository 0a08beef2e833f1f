import json
import os
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest
from typer.testing import CliRunner

import arena
from arena.cli import app

BASE = 'rounds = 50\nseeds = 3\nopponents = ["bernoulli"]\n'


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "arena", "--help"]
    answer = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in answer.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "rich", "pyarrow"}


@pytest.mark.slow
def test_uncompiled_play_has_pdb_and_tracebacks_and_json_is_alone_on_standard_output(
    write, command, tmp_path
):
    write(
        "loud.py",
        """
        print("on import")
        class Loud(Even):
            def start(self, game, rng):
                super().start(game, rng)
                os.write(1, b"by descriptor")
                breakpoint()
        """,
    )
    write("bad.py", "class (")
    write(
        "heavy.py", "class Heavy(Even):\n    def act(self, context):\n        return 2 * super().act(context)"
    )
    write("crash.py", "class Crash(Even):\n    def act(self, context):\n        return 1 / 0")
    write("s.toml", BASE + 'players = ["loud.py", "bad.py", "heavy.py", "crash.py"]')
    answer = command("run", "s.toml", "--json", "--no-compile", input="p 6 * 7\nc\nc\nc\n")
    matches = json.loads(answer.stdout, parse_constant=pytest.fail)["matches"]
    culprits = [None, "bad.py", "heavy.py", "crash.py"]
    assert [match["failed_by"] for match in matches] == [culprit for culprit in culprits for _ in range(3)]
    assert all(text in answer.stderr for text in ("on import", "by descriptor", "(Pdb) 42", "SyntaxError"))
    assert "sum to 2" in answer.stderr
    assert "return 1 / 0" in answer.stderr  # a crash has a traceback, and an illegal move has none
    assert "IllegalStrategy" not in answer.stderr
    assert answer.returncode == 1
    assert (tmp_path / "runs/s/report.html").is_file()


@pytest.mark.slow
def test_play_takes_every_kind_of_setting(quick, tmp_path):
    line = [
        "play",
        "hedge",
        "bernoulli",
        "--rounds",
        40,
        "--seed",
        5,
        "-p",
        "eta=.3",
        "-o",
        "means=[0.1, .9]",
    ]
    answer = invoke(*line, "-g", "loss_range=[0, 2]", "--json", "--save", tmp_path / "model")
    hedge, bernoulli = arena.players["hedge"](eta=0.3), arena.opponents["bernoulli"](means=[0.1, 0.9])
    expected = arena.play(hedge, bernoulli, {"loss_range": [0, 2]}, 40, 5)
    assert (answer.exit_code, json.loads(answer.stdout)["matches"][0]["regret"]) == (0, expected.regret)
    assert arena.load(tmp_path / "model").player.eta == 0.3
    assert invoke(*line, "--out", tmp_path / "out").exit_code == 0
    assert invoke("verify", tmp_path / "out").stdout == "Matches replayed: 1. Differences: none.\n"


@pytest.mark.slow
def test_verify_names_each_entry_that_does_not_repeat(quick, write, tmp_path):
    loose = "class Loose(Even):\n    def act(self, context):\n        return np.random.default_rng().dirichlet([1, 1])"
    for name, text in {"a": loose, "b": "", "c": loose}.items():
        write(f"{name}.py", text)
    scenario = 'rounds = 5\nseeds = 25\ngame.actions = 2\nplayers = ["*.py"]\nopponents = ["bernoulli"]'
    *lines, _ = invoke(
        "verify", arena.run(write("s.toml", scenario), tmp_path / "out").path
    ).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["a.py", "c.py"]
    assert all("24 more" in line for line in lines)


def test_a_violated_guarantee_gives_status_1(quick, write):
    boast = "class Boast(Even):\n    def guarantees(self, game):\n        return [arena.RegretBound(lambda t: 0 * t)]"
    answer = invoke("play", write("boast.py", boast), "bernoulli")
    assert (answer.exit_code, "Violated" in answer.stdout) == (1, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run absent.toml", "there is no file absent.toml"),
        ("run quickstart --workers 0", "`workers` must be"),
        ("verify absent", "holds no run"),
        ("play hedge bernouli", "did you mean 'bernoulli'"),
        ("play hedge bernoulli -p eta", "KEY=VALUE"),
        ("play hedge bernoulli --seeds 2 --save model", "needs one match"),
    ],
)
def test_bad_input_gives_status_2(quick, line, cause):
    answer = invoke(*line.split())
    assert (answer.exit_code, answer.stdout) == (2, "")
    assert cause in answer.stderr


@pytest.mark.slow
def test_a_script_with_no_guard_runs_its_own_plugins_alike_on_two_workers(quick, write, tmp_path, outcomes):
    script = write(
        "script.py",
        """
        import pandas as pd
        frame = pd.DataFrame({"a": [0.0, 1.0, 0.5], "b": [1.0, 0.0, 0.2]})
        scenario = {
            "rounds": 3,
            "seeds": 4,
            "players": [Even, arena.players["hedge"](eta=0.5)],
            "opponents": [Noise(), {"plugin": "loss-table", "data": frame}],
        }
        arena.run(scenario, "out", workers=2, compile=False)
        """,
    )
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=300)
    run = arena.open_run(tmp_path / "out")
    assert (len(run.results), run.is_sound) == (16, True)
    assert json.loads(invoke("verify", run.path, "--json").stdout) == {
        "verified": 16,
        "skipped": 0,
        "differences": [],
    }


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_stopped_run_keeps_its_results_and_leaves_no_worker(quick, write, tmp_path, outcomes, number):
    hang = f"while os.path.exists({str(flag := write('flag', ''))!r}): time.sleep(0.01)"
    write("stuck.py", f"class Stuck(Even):\n    def observe(self, action, losses):\n        {hang}")
    scenario, out = write("s.toml", BASE + 'players = ["hedge", "stuck.py"]'), tmp_path / "out"
    process = subprocess.Popen(
        [sys.executable, "-m", "arena", "run", scenario, "--out", out, "--no-report"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    try:
        while not ((out / "run.json").exists() and len(arena.open_run(out).results) == 3):
            assert process.poll() is None
            time.sleep(0.2)
        workers = psutil.Process(process.pid).children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.wait(60) in (130, -signal.SIGKILL)
        _, alive = psutil.wait_procs(workers, timeout=20)
        assert workers
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    finally:
        process.kill()
        flag.unlink()
    resumed = arena.run(scenario, out)
    assert [result.reused for result in resumed.results] == [True] * 3 + [False] * 3
    assert outcomes(resumed) == outcomes(arena.run(scenario))


@pytest.mark.slow
def test_a_write_that_fails_ends_the_run_with_a_message(quick, write, command, tmp_path, outcomes):
    scenario = write("s.toml", 'sweep.rounds = [10, 20_000]\nplayers = ["hedge"]\nopponents = ["bernoulli"]')
    expected = outcomes(arena.run(scenario))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    answer = command("run", scenario, "--out", "out", "--no-report", preexec_fn=limit_files)
    assert (answer.returncode, "Traceback" in answer.stderr) == (2, False)
    assert "run again to resume" in answer.stderr
    assert [result.rounds for result in arena.open_run(tmp_path / "out").results] == [10]
    assert outcomes(arena.run(scenario, tmp_path / "out")) == expected
