"""A run's handle on a keeper, which is a fresh interpreter: so a script needs no `__main__` guard."""

import contextlib
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from arena.tournament.channel import Channel

_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from arena.tournament.tether import tie_to; tie_to({parent}); "
    "from arena.tournament.keeper import main; main()"
)
# One thread each, so that workers do not fight over cores, and sums round alike however many there are.
_DEFAULTS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_DEFAULTS["PYTHONHASHSEED"] = "0"
# glibc would hand each stretch's arrays back to the system, and fault their pages in again for the next.
_DEFAULTS |= {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**25)}
_GRACE_SECONDS = 5


class Killed(OSError):
    """Something outside, such as a lack of memory, ended a keeper."""


class Worker:
    def __init__(
        self, interactive: bool = False, paths: Sequence[str] = (), folder: Path | None = None
    ) -> None:
        ours, theirs = socket.socketpair()
        line = [sys.executable, "-u", "-P", "-c", _START.format(parent=os.getpid()), str(theirs.fileno())]
        with theirs:
            self.process = subprocess.Popen(
                [*line, *map(str, sys.path), *paths],
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                env=_DEFAULTS | dict(os.environ),
                cwd=folder,
            )
        self.channel = Channel(ours)

    def ask(self, request: Callable[..., Any], listen: Callable[..., None]) -> Any:
        """Have the keeper call `request(keeper)`, and wait for its value."""
        try:
            self.channel.send(request)
            while (message := self.receive())[0] != "value":
                listen(*message)
        except EOFError:
            raise Killed("a worker process was killed") from None
        return message[1]

    def receive(self) -> tuple[Any, ...]:
        message = self.channel.receive()
        if message[0] == "error":
            raise message[1]
        return message

    def stop(self) -> None:
        """Ask the keeper to end. It still sends the results that it holds."""
        with contextlib.suppress(OSError):
            self.channel.connection.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.channel.close()
        try:
            self.process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Messages:
    """Passes what workers log to the `arena` logger, each message once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, kind: str, *content: Any) -> None:
        if kind == "log" and content[1] not in self._said:
            self._said.add(content[1])
            logging.getLogger("arena").log(content[0], "%s", content[1])
