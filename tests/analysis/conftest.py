from types import SimpleNamespace

import numpy as np
import pytest

from arena.engine.log import checkpoints
from arena.engine.result import Result

GAME = {"kind": "actions", "comparator": "best-action", "actions": 2}


def _result(player, opponent, seed, regret, rounds=100, game=(), **fields):
    """A made-up match. A regret of "player" or "opponent" is a failure, with that role at fault."""
    place = {
        "player": player,
        "opponent": opponent,
        "seed": seed,
        "rounds": rounds,
        "game": GAME | dict(game),
    }
    if isinstance(regret, str):
        return Result(
            **place,
            status="failed",
            failed_role=regret,
            failed_by=place[regret],
            error=f"{place[regret]} broke",
        )
    return Result(**place, **{"regret": regret, "expected_loss": 50.0 + (regret or 0)} | fields)


def _curves(results):
    for result in results:
        t = checkpoints(result.rounds)
        regret = np.nan if result.regret is None else result.regret
        yield {
            "round": t,
            "regret": regret * np.sqrt(t / result.rounds),
            "cumulative_loss": result.expected_loss * t / result.rounds,
            "bound": np.full(len(t), np.nan),
        }


@pytest.fixture
def result():
    return _result


@pytest.fixture
def run_of(tmp_path):
    """A run from made-up matches, or from {(player, opponent): a regret for each seed}."""

    def make(results, entrants=None):
        if isinstance(results, dict):
            results = [
                _result(*pair, *match) for pair, regrets in results.items() for match in enumerate(regrets)
            ]
        return SimpleNamespace(
            results=results,
            missing=0,
            path=tmp_path / "run",
            entrants=entrants or {},
            scenario={"log": "curve"},
            versions={"arena": "0"},
            curves=_curves,
        )

    return make
