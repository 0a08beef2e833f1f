"""A worker's own process. It runs no plugin: it forks cells that do, times them, and writes what they play.

So a crash loses nothing but the match in play, and a new cell starts with NumPy and Numba loaded.
"""

import contextlib
import functools
import gc
import importlib
import os
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any

from arena.errors import InputError, LoadError, MatchError
from arena.tournament.cell import Cell, Lost, Stopped
from arena.tournament.channel import Channel
from arena.tournament.recipe import Recipe

LEAST_LOADING_SECONDS, DEFAULT_LOADING_SECONDS = 10.0, 60.0
_SAFE_TO_FORK = ("arena", "bs4", "numba", "numpy", "pandas", "pyarrow", "scipy")


def loading_limit(timeout: float | None, *recipes: Recipe) -> float | None:
    """Seconds to import, make and pair plugins. A short `timeout` must not fail one that imports a big library."""
    if timeout is not None:
        return max(timeout, LEAST_LOADING_SECONDS)
    return DEFAULT_LOADING_SECONDS if any(recipe.glob for recipe in recipes) else None


class Keeper:
    def __init__(self, owner: Channel) -> None:
        self.owner = owner
        self.cell: Cell | None = None
        self.guests: frozenset[str] = frozenset()
        self.imports: list[str] = []
        self.before_fork: Callable[[], None] = lambda: None

    def tell(self, *message: Any) -> None:
        try:
            self.owner.send(*message)
        except EOFError:
            raise Stopped from None

    def listen(self, kind: str, *content: Any) -> None:
        if kind == "log":
            self.tell(kind, *content)
        elif kind == "imported":
            self.imports += [name for name in content[0] if name.partition(".")[0] in _SAFE_TO_FORK]

    def _fork(self) -> Cell:
        """What one cell had to import of our own libraries, the next inherits."""
        for name in self.imports:
            with contextlib.suppress(Exception):  # it only saves time, and a cell will meet the same error
                importlib.import_module(name)
        self.imports = []
        self.before_fork()
        gc.freeze()  # or the cell's first collection would copy every page
        return Cell(self.owner)

    def host(self, *recipes: Recipe) -> None:
        """Plugins from files and notebooks get a cell of their own, since they may change what is global."""
        guests = frozenset(recipe.plugin for recipe in recipes if not recipe.is_installed)
        if not self.guests <= guests:
            self.close()
        self.guests = guests

    def close(self) -> None:
        if self.cell:
            self.cell.close()
        self.cell = None

    def call(self, *arguments: Any) -> Any:
        """`Cell.call`, in a new cell if the last was lost."""
        if self.cell is None:
            self.cell = self._fork()
        try:
            return self.cell.call(*arguments)
        except Lost:
            self.close()
            raise

    def load(self, task: Callable[[], Any], timeout: float | None, *recipes: Recipe) -> Any:
        """Run a task that plays nothing. Raises MatchError if a plugin's code fails, and InputError for bad input."""
        try:
            limit = loading_limit(timeout, *recipes)
            return blamed(
                functools.partial(self.call, task, limit, self.listen), "as it was loaded", *recipes
            )
        except LoadError as error:
            raise MatchError(str(error), _accused(str(error), recipes)) from None


def _accused(message: str, recipes: tuple[Recipe, ...]) -> str:
    return next(
        (recipe.role for recipe in recipes[1:] if f"{recipe.role} {recipe.label!r}" in message),
        recipes[0].role,
    )


def blamed(attempt: Callable[[bool], Any], when: str, *recipes: Recipe, traced: bool = False) -> Any:
    """Turn the loss of a cell into a MatchError. If no side was seen running, try again with a trace."""
    try:
        return attempt(traced)
    except Lost as lost:
        if lost.role == "engine":
            raise MatchError(f"arena itself failed: {lost.cause}", "engine") from None
        if lost.role is None and len(recipes) > 1 and not traced:
            return blamed(attempt, when, *recipes, traced=True)
        recipe = next((recipe for recipe in recipes if recipe.role == lost.role), recipes[0])
        raise MatchError(f"{recipe.role} {recipe.label!r}, {when}: {lost.cause}", recipe.role) from None


def main() -> None:
    """Serve requests, each a function of the keeper, on the socket whose descriptor is the argument."""
    keeper = Keeper(Channel(socket.socket(fileno=int(sys.argv[1]))))
    try:
        with contextlib.suppress(EOFError, Stopped):
            while True:
                (request,) = keeper.owner.receive()
                keeper.tell(*_outcome(request, keeper))
    except Exception:
        traceback.print_exc()
    finally:
        keeper.close()
        os._exit(0)


def _outcome(request: Callable[[Keeper], Any], keeper: Keeper) -> tuple[str, Any]:
    try:
        return "value", request(keeper)
    except (InputError, OSError) as error:
        return "error", error
