"""A trained player on disk: a zip of model.json and its arrays as .npy files. docs/models.md has the format."""

import importlib.metadata
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena import datasets, registry
from arena.engine import state
from arena.engine.match import random_stream
from arena.engine.pairing import Entrant, Pairing
from arena.errors import InputError
from arena.games.base import Game, settings_of
from arena.parameters import construct
from arena.writing import check_parent, draft_of

FORMAT, VERSION = "arena-model", 1
MOST_BYTES = 2**33
_MANIFEST = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError)


@attrs.frozen(eq=False)
class Model:
    """A trained player, the game that it played, and what its opponent needs to read new data."""

    player: Any
    game: Game
    encoding: Mapping[str, Any]
    _opponent: Any

    def predict(self, source: Any) -> Sequence[Any]:
        """A prediction for each item of a file, array or frame of the kind that it was trained on."""
        return self._reader().apply(self, _located(source))

    def render(self, source: Any) -> str:
        """The predictions as the text of a file."""
        return self._reader().render(self, _located(source), self.predict(source))

    def _reader(self) -> Any:
        if self._opponent is None:
            raise InputError("it was trained against a plugin that is not installed; name that as `opponent`")
        return self._opponent


def _located(source: Any) -> Any:
    return datasets.locate(source) if datasets.is_named(source) else source


def save(path: str | Path, pairing: Pairing, player: Any, opponent: Any) -> None:
    """Write the player as it ended a match. The file appears whole or not at all."""
    path, game = check_target(path), pairing.game
    arrays: list[np.ndarray] = []
    parts = {
        "parameters": dict(pairing.player.parameters),
        "state": player,
        "game": settings_of(game),
        "encoding": opponent.encoding(),
    }
    try:
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "arena": importlib.metadata.version("regret-arena"),
            "kind": game.kind,
            "player": registry.players.name_of(pairing.player.maker),
            "opponent": registry.opponents.name_of(type(opponent)),
            **{key: state.pack(part, arrays, key) for key, part in parts.items()},
        }
    except RecursionError:
        raise InputError("the player's state refers to itself, so it cannot be saved") from None
    try:
        with (
            draft_of(path) as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(_MANIFEST, json.dumps(manifest, allow_nan=False))
            for number, array in enumerate(arrays):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                    np.lib.format.write_array(file, array, allow_pickle=False)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def check_target(path: str | Path) -> Path:
    """The path, if saving there would overwrite nothing but another saved player."""
    path = Path(path).expanduser()
    if path.exists() and not _is_model(path):
        raise InputError(f"{path} exists and is not a saved player; choose another name")
    check_parent(path)
    return path


def _is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, _MANIFEST).exists()


def load(path: str | Path, *, player: Any = None, opponent: Any = None) -> Model:
    """Read a player that `match.save` wrote. It runs no code but that of installed plugins.

    If the player or the opponent is not installed under a name, give it here, as `arena.play` takes it.
    """
    try:
        manifest, arrays = _read(Path(path).expanduser())
        parts = {
            key: state.unpack(manifest[key], arrays) for key in ("parameters", "game", "encoding", "state")
        }
        if player is None:
            player = _installed(manifest["player"], parts["parameters"])
        game = construct(registry.games[manifest["kind"]], parts["game"])
        if opponent is None:
            opponent = registry.opponents.get(manifest["opponent"])
        elif isinstance(opponent, str):
            opponent = registry.load("opponent", opponent)
        game.reopen(opponent, parts["encoding"])
        parameters = parts["parameters"] if isinstance(player, str) or callable(player) else None
        trained = game.enlist(Entrant.of("player", player, parameters).build)
        trained.start(game, random_stream(0, "player"))
        state.restore(trained, parts["state"], "state")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None
    except (*_DAMAGE, RecursionError, MemoryError) as error:
        raise InputError(f"{path}: is not a saved player, or is damaged ({error})") from None
    return Model(trained, game, parts["encoding"], opponent)


def _read(path: Path) -> tuple[dict[str, Any], dict[int, np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
            raise InputError(f"holds more than the limit of {MOST_BYTES:,} bytes, unpacked")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != FORMAT:
            raise InputError("is not a saved player")
        if manifest["version"] > VERSION:
            raise InputError(f"was saved by arena {manifest['arena']}, in a later format; upgrade to open it")
        names = (name for name in archive.namelist() if name.endswith(".npy"))
        return manifest, {
            int(Path(name).stem): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in names
        }


def _installed(name: str | None, parameters: Mapping[str, Any]) -> Any:
    """The class for a stored name. A parameter may name a plugin too, and must not be let to load a file."""
    if name is None or _refers_to_code(parameters):
        raise InputError("it holds a plugin that is not installed under a name; name the `player` to load it")
    return registry.players[name]


def _refers_to_code(value: Any) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_refers_to_code, value))
    return isinstance(value, str | Path) and (":" in str(value) or str(value).endswith(".py"))
