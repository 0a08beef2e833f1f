"""What run.json says of a run: the resolved scenario, the versions, and a recipe for every pairing."""

import importlib.metadata
import json
import os
import platform
from pathlib import Path
from typing import Any

from arena.engine.result import jsonable
from arena.errors import MatchError
from arena.tournament.parts import Layout
from arena.tournament.plan import Plan, Planned
from arena.tournament.recipe import Fixture, Recipe, Variant
from arena.tournament.scenario import Scenario

_LIBRARIES = ("numpy", "numba", "scipy", "pyarrow")


def versions() -> dict[str, str]:
    """Of arena, Python, the numerical libraries, and every package that offers plugins."""
    packages = {point.dist.name for point in importlib.metadata.entry_points(group="arena") if point.dist}
    return {
        "arena": importlib.metadata.version("regret-arena"),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        **{
            name: importlib.metadata.version(name)
            for name in (*_LIBRARIES, *sorted(packages - {"regret-arena"}))
        },
    }


def describe(scenario: Scenario, plan: Plan, compile: bool, out: Path) -> dict[str, Any]:
    def entrants(recipes: list[Recipe]) -> list[dict[str, Any]]:
        return [
            {
                "label": recipe.label,
                "plugin": recipe.name,
                "parameters": plan.parameters[recipe] or _given(recipe),
            }
            for recipe in recipes
        ]

    games: dict[str, int] = {}
    pairings = [
        {
            "key": planned.key,
            "player": planned.fixture.player.label,
            "opponent": planned.fixture.opponent.label,
            "game": games.setdefault(_game_text(planned), len(games)),
            "sources": planned.fixture.sources,
            "failure": planned.failure and {"error": planned.failure.message, "role": planned.failure.role},
        }
        for planned in plan.pairings
    ]
    return {
        "versions": versions(),
        "scenario": {
            "name": scenario.name,
            **scenario.given,
            "seeds": scenario.seeds,
            "log": scenario.log,
            "timeout": scenario.timeout,
            "compile": compile,
            "players": entrants(scenario.players),
            "opponents": entrants(scenario.opponents),
        },
        "folder": str(scenario.folder),
        "folder_from_run": os.path.relpath(scenario.folder, out),
        "columns": plan.layout.columns,
        "vector_columns": plan.layout.vector_columns,
        "recipes": {
            role: {recipe.label: [recipe.plugin, recipe.parameters] for recipe in recipes}
            for role, recipes in (("player", scenario.players), ("opponent", scenario.opponents))
        },
        "games": list(map(json.loads, games)),
        "pairings": pairings,
    }


def _given(recipe: Recipe) -> dict[str, Any]:
    return {} if recipe.parameters.startswith("pickle:") else jsonable(json.loads(recipe.parameters))


def _game_text(planned: Planned) -> str:
    variant = planned.fixture.variant
    game = {
        "label": variant.label,
        "rounds": variant.rounds,
        "recipe": variant.settings,
        "settled": planned.game,
    }
    return json.dumps(game)


def layout_of(manifest: dict[str, Any]) -> Layout:
    return Layout(manifest["scenario"]["log"], manifest["columns"], tuple(manifest["vector_columns"]))


def pairings_of(manifest: dict[str, Any], out: Path) -> list[Planned]:
    """A run that was moved together with its scenario finds its files at the same relative place."""
    folder = Path(manifest["folder"])
    if not folder.is_dir():
        folder = (out / manifest["folder_from_run"]).resolve()
    recipes = {
        (role, label): Recipe(role, label, entrant["plugin"], *manifest["recipes"][role][label])
        for role in ("player", "opponent")
        for entrant in manifest["scenario"][f"{role}s"]
        for label in [entrant["label"]]
    }

    def planned(stored: dict[str, Any]) -> Planned:
        game, failure = manifest["games"][stored["game"]], stored["failure"]
        sides = recipes["player", stored["player"]], recipes["opponent", stored["opponent"]]
        fixture = Fixture(
            *sides, Variant(game["rounds"], game["recipe"], game["label"]), folder, stored["sources"]
        )
        return Planned(
            fixture, game["settled"], stored["key"], failure and MatchError(failure["error"], failure["role"])
        )

    return list(map(planned, manifest["pairings"]))
