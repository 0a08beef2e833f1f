"""Keeps standard output for a command's answer. Messages, and whatever plugins print, go to standard error."""

import contextlib
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_answers: list[TextIO] = []


def answer() -> TextIO:
    """The real standard output."""
    return _answers[-1] if _answers else sys.stdout


def console() -> "Console":
    """A Rich console on the real standard output. It reads no markup, so users' text stays text."""
    from rich.console import Console

    return Console(file=answer(), markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), file=answer())


def printable(text: str) -> str:
    r"""Text in which no character can drive a terminal.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextlib.contextmanager
def reserved() -> Iterator[None]:
    """Turn `sys.stdout` and descriptor 1 to standard error, and show the `arena` logger's messages there."""
    logger, handler = logging.getLogger("arena"), _Messages()
    with contextlib.ExitStack() as stack:
        stream: TextIO = sys.stdout
        if (
            sys.stdout is sys.__stdout__
        ):  # otherwise a test or a notebook has taken it, and it has no descriptor
            stream = stack.enter_context(_moved_aside(stream))
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        stack.callback(_answers.pop)
        _answers.append(stream)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        yield


@contextlib.contextmanager
def _moved_aside(stream: TextIO) -> Iterator[TextIO]:
    """Descriptor 1 is never put back: C's buffers and plugins' exit handlers write after the command ends."""
    stream.flush()
    with os.fdopen(os.dup(1), "w", encoding=stream.encoding, errors="backslashreplace") as kept:
        os.dup2(2, 1)
        yield kept
