"""A rerun destroys no finished match, and trusts no damaged file."""

import logging
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import arena
from arena.tournament import checksums
from arena.tournament.schedule import Schedule
from arena.tournament.store import Store
from arena.tournament.verify import verify

pytestmark = pytest.mark.usefixtures("quick")
BASE = {"rounds": 20, "seeds": 3, "players": ["hedge"], "opponents": ["bernoulli"]}
FORMAT_1 = Path(__file__).parents[1] / "promises/format-1"


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """Runs a variant of BASE into one folder, with all the matches that it plays in one part."""
    monkeypatch.setattr(Schedule, "batch_seconds", 999)
    caplog.set_level(logging.INFO, "arena")
    return lambda options=(), **keys: arena.run(BASE | keys, tmp_path / "out", compile=False, **dict(options))


def reused(run):
    return [result.reused for result in run.results]


def logs_in(folder):
    return [*folder.glob("rounds/*"), *folder.glob("set-aside/**/rounds.parquet")]


def stored_rows(folder):
    return sum(pq.read_metadata(file).num_rows for file in logs_in(folder))


def test_matches_come_back_once_a_typo_is_undone(run, write, outcomes):
    players = ["hedge", str(write("mine.py", ""))]
    expected = outcomes(run(players=players))
    write("mine.py", "clas Typo: pass")
    broken = run(players=players)
    assert [result.status for result in broken.results] == ["ok"] * 3 + ["failed"] * 3
    assert set(outcomes(broken)[1]["player"]) == {"hedge"}
    write("mine.py", "")
    mended = run(players=players)
    assert (reused(mended), outcomes(mended)) == ([True] * 6, expected)
    assert stored_rows(mended.path) == 6 * 20


@pytest.mark.slow
def test_another_scenario_sets_matches_aside_and_says_how_many_and_how_large(run, caplog, outcomes):
    first = run()
    expected, size = outcomes(first), sum(file.stat().st_size for file in first.path.glob("*/*.parquet"))
    assert outcomes(run(players=["uniform"]))[1]["player"] == ["uniform"] * 60
    assert f"set aside 3 stored matches ({size / 1000:.1f} kB)" in caplog.text
    assert reused(run(seeds=[1, 5])) == [True, False]
    again = run()
    assert (reused(again), outcomes(again)) == ([True] * 3, expected)
    assert stored_rows(again.path) == (3 + 3 + 1) * 20


def test_only_prune_deletes(run):
    run()
    run({"fresh": True})
    assert stored_rows(run(seeds=2).path) == 6 * 20
    pruned = run({"prune": True}, seeds=[0, 2])
    assert (reused(pruned), stored_rows(pruned.path)) == ([True, True], 2 * 20)
    assert sorted(path.name for path in pruned.path.iterdir()) == ["results", "rounds", "run.json"]


def test_what_a_fresh_run_replaced_never_comes_back(run, monkeypatch):
    run()
    run(seeds=1)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Schedule, "take", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run({"fresh": True})
    assert reused(run()) == [False] * 3


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [[0, 1, 2], [0, 3]])
def test_a_kill_while_parts_change_places_loses_nothing(run, monkeypatch, outcomes, tmp_path, seeds):
    run()
    run(seeds=[3, 4])
    shutil.copytree(tmp_path / "out", tmp_path / "before")
    for step in range(99):
        shutil.rmtree(tmp_path / "out")
        shutil.copytree(tmp_path / "before", tmp_path / "out")
        left = [step]

        def failing(source, target, left=left, replace=Path.replace):
            left[0] -= 1
            if left[0] < 0:
                raise OSError("killed")
            return replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            patch.setattr(Store, "tidy", lambda store: None)
            try:
                run(seeds=seeds)
                break
            except OSError:
                pass
        opened = arena.open_run(tmp_path / "out")
        logged = [
            seed for file in opened.path.glob("rounds/*") for seed in pq.read_table(file)["seed"].to_pylist()
        ]
        assert sorted(logged) == sorted([result.seed for result in opened.results] * 20)
        whole = run(seeds=5)
        assert (reused(whole), len(outcomes(whole)[1]["seed"])) == ([True] * 5, 100)
    assert step >= 5


def zero_some_bytes(file):
    data = bytearray(file.read_bytes())
    start = next(index for index in range(len(data) // 3, len(data)) if data[index])
    data[start : start + 4] = bytes(4)
    file.write_bytes(data)


@pytest.mark.parametrize("folder", ["rounds", "results"])
def test_zeroed_bytes_are_noticed_by_readers_and_on_resume(run, caplog, outcomes, folder):
    first = run()
    expected, (file,) = outcomes(first), (first.path / folder).iterdir()
    zero_some_bytes(file)
    with pytest.raises(arena.InputError, match=f"{file.name} is damaged"):
        first.log(first.results[0]) if folder == "rounds" else next(first.curves(first.results))
    assert arena.open_run(first.path).missing == (3 if folder == "results" else 0)
    caplog.clear()
    again = run()
    assert (reused(again), outcomes(again)) == ([False] * 3, expected)
    assert f"{file} is damaged" in caplog.text


@pytest.mark.slow
def test_a_part_that_was_damaged_while_set_aside_does_not_come_back(run, caplog):
    run()
    (file,) = run(seeds=[7]).path.glob("set-aside/*/rounds.parquet")
    zero_some_bytes(file)
    assert reused(run()) == [False] * 3
    assert f"{file} is damaged" in caplog.text


def test_the_checksum_covers_every_byte_and_the_length(tmp_path):
    import pyarrow as pa

    table, file = pa.table({"a": [1.5, 2.5]}), tmp_path / "a.parquet"
    pq.write_table(table, file, store_schema=False)
    assert not checksums.is_intact(file)
    checksums.seal(file)
    assert checksums.is_intact(file)
    assert pq.read_table(file).equals(table)
    sound = file.read_bytes()
    for index, byte in enumerate(sound):
        for damaged in (sound[:index], sound[:index] + bytes([byte ^ 1]) + sound[index + 1 :]):
            file.write_bytes(damaged)
            assert not checksums.is_intact(file)


@pytest.mark.parametrize("left", [b"", bytes(500), b'{"format": "arena-r', None])
def test_a_run_whose_manifest_was_lost_resumes(run, left):
    path = run().path
    if left is None:
        (path / "run.json").unlink()
    else:
        (path / "run.json").write_bytes(left)
        with pytest.raises(arena.InputError, match="again to rebuild it"):
            arena.open_run(path)
    assert reused(run()) == [True] * 3


def test_a_run_that_was_opened_before_a_rerun_gives_no_other_matchs_curve(run):
    first = run()
    run(seeds=[1, 2])
    with pytest.raises(arena.InputError, match="open it again"):
        next(first.curves(first.results[:1]))


@pytest.fixture
def format_1(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "format-1")


@pytest.mark.slow
def test_format_1_replays_and_verifies(format_1):
    run = arena.open_run(format_1 / "run")
    for result in (result for result in run.results if result.status == "ok"):
        assert run.replay(result).result.regret == pytest.approx(result.regret)
    found = verify(run.path)
    assert found.verified == 12
    assert not [item for item in found.differences if "fails now" in item["difference"] or "seed" not in item]


def test_format_1_resumes_with_all_its_files_kept(format_1, caplog):
    caplog.set_level(logging.INFO, "arena")
    out = format_1 / "run"
    before = {
        file.read_bytes() for file in out.rglob("*.*") if "part-" in file.name or file.name == "run.json"
    }
    old = [result.regret for result in arena.open_run(out).results]
    new = arena.run(format_1 / "scenario.toml", out, compile=False)
    assert [result.regret for result in new.results] == pytest.approx(old)
    assert "set aside 12 stored matches" in caplog.text
    kept = {file.read_bytes() for file in (out / "set-aside").rglob("*.*")}
    assert len(before - kept) <= 2  # a part that holds only failed matches is no finished work
    assert stored_rows(out) == 2 * 12 * 12
