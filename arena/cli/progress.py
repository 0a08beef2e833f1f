"""A progress bar on standard error, for work that outlasts a moment."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from arena.cli import output

_QUIET_SECONDS, _LINE_SECONDS = 1.0, 30.0


@contextlib.contextmanager
def rounds_bar(animated: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the rounds played and the rounds in all. Off a terminal it prints a line now and then."""
    shown = time.monotonic()
    bars: list[Any] = []

    def show(played: int, total: int) -> None:
        nonlocal shown
        waited = time.monotonic() - shown
        if animated and sys.stderr.isatty():
            if not bars and waited > _QUIET_SECONDS:
                bars.append(stack.enter_context(_bar()))
                bars[0].add_task("playing", total=total, completed=played)
            for bar in bars:
                bar.update(bar.task_ids[0], completed=played)
        elif waited > _LINE_SECONDS:
            shown += waited
            output.say(f"played {played:,} of {total:,} rounds ({played / total:.0%})")

    with contextlib.ExitStack() as stack:
        yield show


def _bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
