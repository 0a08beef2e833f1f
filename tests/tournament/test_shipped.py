"""Every shipped scenario plays, fails no match and violates no theorem, cut to one seed and few rounds."""

import os
import tomllib

import pytest

import arena
from arena import registry

MOST_ROUNDS = 50


@pytest.mark.slow
@pytest.mark.parametrize("name", registry.scenarios)
def test_it_plays(name):
    text = registry.scenarios[name].read_text(encoding="utf-8")
    if '"data:' in text and "ARENA_DATA" not in os.environ:
        pytest.skip("ARENA_DATA is not set")
    scenario = tomllib.loads(text)
    scenario.pop("sweep", None)
    run = arena.run({**scenario, "seeds": 1, "rounds": MOST_ROUNDS}, compile=False)
    assert run.results
    assert [result for result in run.results if not result.is_sound] == []
