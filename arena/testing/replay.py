"""Saves a counterexample as a scenario that `arena run` replays, with a plot and a test."""

import contextlib
import hashlib
import inspect
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
import tomli_w

from arena import registry
from arena.engine.entrant import Entrant
from arena.parameters import NamedPlugin
from arena.testing.explain import Curves, plot_of
from arena.testing.layout import as_csv
from arena.testing.shrinking import Counterexample
from arena.testing.trial import Trial

FAILURES = "arena-failures"
_MOST_PASTED_CELLS = 400
_LOADER = '''"""Finds a plugin that `arena run` could not find by itself."""

import sys
from pathlib import Path

sys.path += [str(Path(__file__).parent / folder) for folder in {!r}]

{}
'''


class Saved(NamedTuple):
    scenario: str | None = None
    plot: str | None = None
    test: str | None = None


def save(example: Counterexample, curves: Curves, folder: Path) -> Saved:
    """Write a folder named after the plugin and a digest of its contents."""
    try:
        return _save(example, curves, folder)
    except (OSError, TypeError, pickle.PicklingError) as error:  # the failure itself must still be shown
        logging.getLogger("arena").warning("the counterexample could not be saved: %s", error)
        return Saved()


def _save(example: Counterexample, curves: Curves, folder: Path) -> Saved:
    failure, trial = example.failure, example.failure.trial
    files: dict[str, bytes] = {}
    # As deep as the scenario's folder, whose name depends on the paths in it.
    scenario = _scenario(example, files, folder.resolve() / "unnamed")
    title = "".join(filter(str.isprintable, f"{trial.subject.label}: {failure.message}"))
    files["scenario.toml"] = f"# {title}\n{tomli_w.dumps(scenario)}".encode()
    name = re.sub(r"\W+", "-", trial.subject.label.partition("(")[0].rpartition(":")[2]).strip("-")[-40:]
    if folder.name == FAILURES and not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)  # another process of a test run may be doing the same
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    folder /= f"{name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    if curves:
        files["plot.png"] = plot_of(failure, curves)
    for file, content in files.items():
        (folder / file).write_bytes(content)
    path, plot = folder / "scenario.toml", str(folder / "plot.png") if curves else None
    return Saved(str(path), plot, _test_source(example, name, path))


def _scenario(example: Counterexample, files: dict[str, bytes], home: Path) -> dict[str, Any]:
    """Its paths lead from the folder `home`, in which any `files` that it needs are to be written."""
    failure, trial, moves = example.failure, example.failure.trial, example.moves
    player = _entry(trial.player, files, home)
    if moves and example.table is not None:
        files["moves.csv"] = as_csv(moves.header(trial), example.table).encode()
        opponent = {"plugin": moves.reader, "path": "moves.csv", **moves.reader_parameters}
    else:
        opponent = _entry(trial.opponent, files, home)
    return {
        "rounds": trial.rounds,
        "seeds": max(100, failure.seeds) if failure.is_on_average else [trial.seed],
        "log": "rounds" if trial.rounds * failure.seeds <= 100_000 else "curve",
        "game": _game(trial, files, home),
        "players": [player],
        "opponents": [opponent],
    }


def _game(trial: Trial, files: dict[str, bytes], home: Path) -> dict[str, Any]:
    game = trial.pairing.game
    parts = {key: getattr(game, key, None) for key in ("feedback", "comparator")}
    parts = {
        key: _entry(part.entrant, files, home) for key, part in parts.items() if isinstance(part, NamedPlugin)
    }
    kind = game.kind
    if kind not in registry.games:
        maker = getattr(game, "rules_class", trial.kind or type(game))
        kind = _entry(Entrant("game", kind, maker), files, home)["plugin"]
    settings = {key: value for key, value in trial.settings.items() if key not in parts and value is not None}
    return {"kind": kind, **_storable(settings, files), **parts}


def _test_source(example: Counterexample, name: str, path: Path) -> str | None:
    """A pytest test that fails while the counterexample stands. A short one holds all that it needs."""
    files: dict[str, bytes] = {}
    scenario, given = _scenario(example, files, Path.cwd()), repr(str(path))
    if example.moves and example.table is not None and example.table.size <= _MOST_PASTED_CELLS:
        data = example.moves.as_data(example.failure.trial, example.table + 0.0)  # which makes -0.0 plain
        del files["moves.csv"], scenario["opponents"][0]["path"]
        scenario["opponents"][0]["data"] = data
    start = f"import arena\n\n\ndef test_{name.lower().replace('-', '_')}_counterexample():\n"
    if example.failure.outcomes:  # no run over seeds would show so small an excess
        player, sizes = scenario["players"][0], f"rounds={scenario['rounds']}, game={scenario['game']!r}"
        named = repr(player["plugin"])
        if "params" in player:
            named = f"arena.make_player({named}, **{player['params']!r})"
        return None if files else f"{start}    arena.testing.assert_guarantees({named}, {sizes})\n"
    if not files:
        lines = "".join(f"        {key!r}: {value!r},\n" for key, value in scenario.items() if key != "log")
        given = f"{{\n{lines}    }}"
    return f"{start}    scenario = {given}\n    assert arena.run(scenario).is_sound\n"


def _entry(entrant: Entrant, files: dict[str, bytes], home: Path) -> dict[str, Any]:
    """A plugin by name, module or file; or, if it has none or its parameters are objects, as a pickle."""

    def loader(code: str) -> str:
        folders = [os.path.relpath(folder, home) for folder in _own_folders()]
        files[f"{entrant.role}.py"] = _LOADER.format(folders, code).encode()
        return f"{entrant.role}.py:make"

    with contextlib.suppress(TypeError):
        parameters = _storable(_given(entrant), files)
        if reference := _reference(entrant, home, loader):
            return {
                "plugin": reference,
                "label": entrant.label,
                **({"params": parameters} if parameters else {}),
            }
    code = f"import cloudpickle\n\nmake = cloudpickle.loads({_pickled(entrant)!r})"
    return {"plugin": loader(code), "label": entrant.label}


def _own_folders() -> list[Path]:
    """The folders on the import path that are no part of Python's installation, as pytest adds them."""
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path)
    installed = Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()
    return [folder for folder in folders if not any(map(folder.is_relative_to, installed))]


def _pickled(entrant: Entrant) -> bytes:
    """Classes from loose files, such as a test's, go in whole: another process could not import them."""
    import cloudpickle

    is_game = entrant.role == "game"  # a scenario takes the class of a game, and a maker of anything else
    made: Any = entrant.maker if is_game else type(entrant.build())
    names = {cls.__module__ for cls in made.__mro__} - {"builtins", "__main__"}
    loose = [sys.modules[name] for name in names if name in sys.modules and not _is_in_package(name)]
    for module in loose:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(made if is_game else lambda: entrant.build())
    finally:
        for module in loose:
            cloudpickle.unregister_pickle_by_value(module)


def _is_in_package(module: str) -> bool:
    top = sys.modules.get(module.partition(".")[0])
    return Path(getattr(top, "__file__", None) or "").name == "__init__.py"


def _given(entrant: Entrant) -> dict[str, Any]:
    fields = (
        attrs.fields(entrant.maker) if inspect.isclass(entrant.maker) and attrs.has(entrant.maker) else ()
    )
    defaults = {field.alias: field.default for field in fields}
    return {key: value for key, value in entrant.parameters.items() if value is not defaults.get(key, ...)}


def _reference(entrant: Entrant, home: Path, loader: Callable[[str], str]) -> str | None:
    role, maker = entrant.role, entrant.maker
    if name := registry.CATALOGUES[role].name_of(maker):
        return name
    module = sys.modules.get(maker.__module__)
    name = next((key for key, value in vars(module).items() if value is maker), None) if module else None
    file = getattr(module, "__file__", None)
    if not (name and file):
        return None
    if maker.__module__ == "__main__":  # loading a script would run it again
        return None
    path = Path(file).resolve()
    if not _is_in_package(maker.__module__):
        return f"{os.path.relpath(path, home)}:{name}"
    top = maker.__module__.partition(".")[0]
    if top != "arena" and any(path.is_relative_to(folder / top) for folder in _own_folders()):
        return loader(f"from {maker.__module__} import {name} as make")
    return f"{maker.__module__}:{name}"


def _storable(value: Any, files: dict[str, bytes]) -> Any:
    """A value in TOML's types, or TypeError. A data file is copied, since an example's is temporary."""
    if isinstance(value, dict):
        return {key: _storable(item, files) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item, files) for item in value]
    if isinstance(value, Path) and value.is_file():
        files[name := f"{len(files)}-{value.name}"] = value.read_bytes()
        return name
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if not isinstance(value, str | int | float):
        raise TypeError
    return value
