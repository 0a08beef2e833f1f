"""Who plays, and in what game. Everything that can be refused is refused here, before any play."""

import copy
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena import datasets, registry
from arena.engine import instances
from arena.errors import InputError, LoadError
from arena.games.base import Game
from arena.parameters import construct, convert_all, parameters_of
from arena.plugin import Opponent, Player

_BASES: dict[str, Any] = {"player": Player, "opponent": Opponent}


@attrs.frozen(eq=False)
class Entrant:
    """A recipe for a plugin, so that every match can have a fresh instance."""

    role: str
    label: str
    maker: Callable[..., Any]
    parameters: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def of(
        cls,
        role: str,
        plugin: Any,
        parameters: Mapping[str, Any] | None = None,
        label: str | None = None,
        folder: Path = Path(),
    ) -> "Entrant":
        """From a reference that `registry.load` takes, a class, a factory function or an instance."""
        given = dict(parameters or {})
        if isinstance(plugin, Player | Opponent):
            if given and not instances.can_be_remade(plugin):
                raise InputError("parameters cannot be added to an instance; give its class")
            return cls._of_instance(role, plugin, given, label)
        maker = registry.load(role, plugin, folder) if isinstance(plugin, str) else plugin
        if not callable(maker):
            raise InputError(f"{plugin!r:.80} is not a plugin: give a name, a class or an instance")
        name = plugin if isinstance(plugin, str) else _name_of(role, maker)
        try:
            converted = convert_all(maker, given, folder, "parameter")
        except InputError as error:
            raise InputError(f"{role} {name!r}: {error}{_game_key_hint(maker, given)}") from None
        entrant = cls(role, label or default_label(name, given), maker, converted)
        entrant.build()
        return entrant

    @classmethod
    def _of_instance(cls, role: str, plugin: Any, given: dict[str, Any], label: str | None) -> "Entrant":
        label = label or default_label(_name_of(role, type(plugin)), instances.changed_parameters(plugin))
        if not instances.can_be_remade(plugin):
            return cls(role, label, lambda: copy.deepcopy(plugin))
        own = instances.fields_of(plugin)
        if given or any(map(_names_data, own.values())):
            own = convert_all(type(plugin), {**own, **given}, Path(), "parameter")
        return cls(role, label, type(plugin), own)

    def build(self) -> Any:
        try:
            # `broadcast_to` gives a read-only view.
            lent = {
                id(array): np.broadcast_to(array, array.shape)
                for array in _large_arrays(self.parameters.get("data"))
            }
            plugin = construct(self.maker, copy.deepcopy(dict(self.parameters), lent))
        except InputError as error:
            raise InputError(f"{self.role} {self.label!r}: {error}") from None
        except Exception as error:
            raise LoadError(
                f"{self.role} {self.label!r} cannot be made: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(plugin, _BASES[self.role]):
            base = f"arena.Action{self.role.title()}"
            raise InputError(f"{self.label!r} is no {self.role}: it must derive from a class such as {base}")
        return plugin


def _names_data(value: Any) -> bool:
    return any(map(datasets.is_named, value if isinstance(value, list) else [value]))


def _large_arrays(data: Any) -> list[np.ndarray]:
    """Those of a data set, which each instance gets read-only: a copy would cost more than the match."""
    if hasattr(data, "indptr"):
        data = (data.data, data.indices)
    if isinstance(data, tuple):
        return [array for part in data for array in _large_arrays(part)]
    return [data] if type(data) is np.ndarray and data.nbytes > 2**20 and not data.dtype.hasobject else []


def make_player(reference: Any, /, **parameters: Any) -> Any:
    """A fresh player, not yet started, from a name, "file.py:Class", a class or an instance.

    It is for plugins that hold another. Annotate the parameter that takes the reference as
    `str | Path | arena.ActionPlayer`, and a file in it is found from the scenario's folder.

    >>> make_player("hedge", eta=0.1).eta
    0.1
    """
    return Entrant.of(
        "player", str(reference) if isinstance(reference, Path) else reference, parameters
    ).build()


def _name_of(role: str, maker: Any) -> str:
    catalogue = registry.players if role == "player" else registry.opponents
    return catalogue.name_of(maker) or getattr(maker, "__name__", type(maker).__name__)


def _game_key_hint(maker: Any, given: Mapping[str, Any]) -> str:
    keys = {key for kind in registry.games for key in parameters_of(registry.games[kind])}
    strays = sorted(keys & given.keys() - parameters_of(maker).keys())
    return f" (`{strays[0]}` is a setting of the game)" if strays else ""


def default_label(name: str, parameters: Mapping[str, Any]) -> str:
    """The name and any parameters given.

    >>> default_label("hedge", {"eta": 0.1, "gradient": True})
    'hedge(eta=0.1, gradient=true)'
    """

    def shown(value: Any) -> str:
        if isinstance(value, list | tuple):
            listed = f"[{', '.join(map(shown, value[:50]))}]"
            return listed if len(listed) <= 80 else f"<{len(value)} items>"
        if isinstance(value, Mapping):
            listed = f"{{{', '.join(f'{key}={shown(item)}' for key, item in value.items())}}}"
            return listed if len(listed) <= 80 else "<table>"
        if isinstance(value, bool):
            return str(value).lower()
        if hasattr(value, "shape") and value.shape:
            return shown(value.tolist()) if hasattr(value, "tolist") and value.size <= 10 else "<table>"
        return value.__name__ if inspect.isroutine(value) or inspect.isclass(value) else str(value)

    listed = ", ".join(f"{key}={shown(value)}" for key, value in parameters.items())
    return f"{name}({listed})" if listed else name


@attrs.frozen(eq=False)
class Pairing:
    player: Entrant
    opponent: Entrant
    game: Game


def settle_game(
    opponent: Entrant,
    settings: Mapping[str, Any] | None = None,
    rounds: int | None = None,
    folder: Path = Path(),
    default_rounds: int | None = None,
) -> Game:
    """The game that the user's settings and this opponent make. It reads the opponent's files."""
    if not isinstance(settings, Mapping | None):
        raise InputError(f'`game` must be a table of keys, such as {{"actions": 10}}, not {settings!r:.80}')
    plugin, settings = opponent.build(), dict(settings or {})
    kind = str(settings.pop("kind", plugin.kind)).lower()
    game_class = registry.games[kind]
    try:
        if kind != plugin.kind:
            raise InputError(f"it plays `{plugin.kind}` games, and the game's kind is `{kind}`")
        most = plugin.implies().get("rounds")
        horizons = (rounds, settings.get("rounds"), most, default_rounds)
        settings["rounds"] = next((horizon for horizon in horizons if horizon is not None), None)
        if settings["rounds"] is None:
            raise InputError("`rounds` is missing, and this opponent reads no file that would give it")
        game = game_class.settle(settings, plugin, folder)
        if most is not None and game.rounds > most:
            raise InputError(
                f"`rounds` is {game.rounds}, but it has only {most}; leave `rounds` out to play all"
            )
        if reason := plugin.refuses(game):
            raise InputError(reason)
    except InputError as error:
        raise InputError(f"against {opponent.label!r}: {error}") from None
    return game


def pair(player: Entrant, opponent: Entrant, game: Game) -> Pairing:
    """Refuse, with the reason, a pairing that cannot work."""
    plugin = player.build()
    try:
        game.admit(plugin, opponent.build())
        if reason := plugin.refuses(game):
            raise InputError(reason)
    except InputError as error:
        raise InputError(f"{player.label!r} cannot play {opponent.label!r}: {error}") from None
    return Pairing(player, opponent, game)
