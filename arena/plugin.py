"""What the players and opponents of every game have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from arena.errors import InputError
from arena.guarantees import Guarantee
from arena.jit import held_by, is_compiled


class Configured:
    """Parameters are the arguments of `__init__`. State is assigned in `start`. Each match has its own instance.

    This class has no `__slots__`, so even a slotted attrs subclass can assign state that it never declared.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        """Let Python copy and pickle a plugin. The methods that attrs writes would drop all but its fields."""
        super().__init_subclass__(**options)
        for name in ("__getstate__", "__setstate__"):
            if getattr(vars(cls).get(name), "__module__", "").startswith("attr."):
                delattr(cls, name)
        if (checking := vars(cls).get("__setattr__")) and vars(cls).get("__attrs_own_setattr__"):
            parameters = {field.name for field in attrs.fields(cls)}  # type: ignore[arg-type]

            def assign(self: Any, name: str, value: Any) -> None:
                """For state, which has no validator, attrs would raise and catch a KeyError each time."""
                (checking if name in parameters else object.__setattr__)(self, name, value)

            cls.__setattr__ = assign  # type: ignore[method-assign]

    def __setstate__(self, state: Any) -> None:
        """Restore the fields without running their converters a second time."""
        for fields in state if isinstance(state, tuple) else [state]:
            for name, value in (fields or {}).items():
                object.__setattr__(self, name, value)

    def refuses(self, game: Any) -> str | None:
        """Why it cannot be used with these settings, if it cannot. Asked before any play."""
        return None


class Plugin(Configured):
    """A player or an opponent.

    `kind` names the registered game that it plays. One for a user's own rules needs none.
    `handles` lists what its theorems allow for, of "delay", "switching_cost" and "feedback". The last stands
    for any feedback plugin, and the name of a feedback's class for that one alone.
    """

    kind: ClassVar[str] = ""
    handles: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def examples(cls, folder: Path) -> Iterable[Mapping[str, Any]]:
        """Sets of parameters with which `arena check` tries the plugin. Write any data files in `folder`."""
        return ()

    def start(self, game: Any, rng: np.random.Generator) -> None:
        """Make the state. All randomness must come from `rng`, or the match will not repeat."""

    def guarantees(self, game: Any) -> Iterable[Guarantee]:
        """The theorems to check in this match. Asked after `start`."""
        return ()


class Player(Plugin):
    """An online learner.

    Traits: `feedback` is the least that it needs; `deterministic` promises that it makes no random choice
    and that each distribution it returns sits on one action.
    """

    feedback: ClassVar[str] = "full"
    deterministic: ClassVar[bool] = False

    def trace(self) -> Any:
        """A number or a vector to record after each round, which guarantees read as `history.trace`."""
        return None


class Opponent(Plugin):
    """The other side. The trait `oblivious` promises that it ignores what the player does."""

    oblivious: ClassVar[bool] = False

    def implies(self) -> Mapping[str, Any]:
        """Game settings that follow from this opponent, such as `actions`. `rounds` is the most it can play."""
        return {}

    def study(self, make_player: Callable[[], Player]) -> None:
        """Called before `start`, with a maker of fresh copies of the player. They share nothing with it."""

    def facts(self) -> Mapping[str, Any]:
        """What theorems may assume, as `history.facts`. Asked after `start`.

        The engine reads `means`, the mean loss of each action when rounds are i.i.d., and `names`.
        """
        return {}

    def loss_extremes(self, game: Any) -> tuple[float, float] | None:
        """The least and the greatest loss of an action or expert, if they are known before play."""
        return None

    def test_items(self) -> Iterable[tuple[Any, Any]]:
        """Held-out pairs of a context and its outcome, on which the trained player is scored."""
        return ()

    def encoding(self) -> Mapping[str, Any]:
        """What is needed to read new data as this match's was read, such as a vocabulary.

        It is saved with a trained player, so it holds only numbers, text, arrays, lists and dicts.
        """
        return {}

    @classmethod
    def apply(cls, model: Any, source: Any) -> Sequence[Any]:
        """The predictions of `model.player` for each item of new data, read by `model.encoding`."""
        raise InputError("its opponent reads no data; give contexts to `model.player.predict` in Python")

    @classmethod
    def render(cls, model: Any, source: Any, predictions: Sequence[Any]) -> str:
        """What `arena predict` writes: by default, a prediction a line."""
        return "".join(f"{prediction}\n" for prediction in predictions)


def plugins_in(plugin: Any) -> list[Plugin]:
    return [part for part in held_by(plugin) if isinstance(part, Plugin)]


def runs_compiled(plugin: Any) -> bool:
    """Whether a plugin is marked, and so is every plugin that it holds."""
    return is_compiled(type(plugin)) and all(map(runs_compiled, plugins_in(plugin)))


def overrides(plugin: Any, method: str, base: type) -> bool:
    return getattr(type(plugin), method) is not getattr(base, method)
