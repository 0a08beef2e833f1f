"""Text that is read a line at a time."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from arena.errors import InputError
from arena.readers.sources import read_text

Text: TypeAlias = Path | str | Sequence[str]  # a file, or its lines
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


@attrs.frozen(eq=False)
class Lines:
    name: str
    texts: list[str]

    def place(self, number: int) -> str:
        """Words for where the line with this 0-based number stands."""
        return f"{self.name}, line {number + 1}"


def read_lines(source: Text) -> Lines:
    """The lines of a file, gzipped or not, less any blank ones at its end."""
    if isinstance(source, str | os.PathLike):
        name, text = os.fspath(source), read_text(os.fspath(source))
    elif isinstance(source, Sequence) and all(isinstance(line, str) for line in source):
        name, text = "data", "\n".join(line.rstrip("\r\n") for line in source)
    else:
        raise InputError(f"data must be a list of lines of text, not {source!r:.60}")
    # Not `splitlines`, which also breaks at characters that may stand inside a sentence.
    texts = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    while texts and not texts[-1].strip():
        texts.pop()
    return Lines(name, texts)


def unquoted(lines: Lines) -> Lines:
    """Tab-separated lines, less the quotes that a spreadsheet put round their cells.

    It quotes every cell, or just those that hold a quote or a separator. Any other quotes are the text's own.
    """
    quoted = [cell for text in lines.texts if '"' in text for cell in text.split("\t") if '"' in cell]
    if not (quoted and all(map(_QUOTED.fullmatch, quoted)) and any("\t" in text for text in lines.texts)):
        return lines
    rows = [text.split("\t") for text in lines.texts]
    is_all = len(quoted) == sum(bool(cell.strip()) for row in rows for cell in row)
    if not is_all and not all(re.search('[",;]', cell[1:-1]) for cell in quoted):
        return lines
    bare = ((cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in row) for row in rows)
    return Lines(lines.name, list(map("\t".join, bare)))


def words_of(text: str) -> list[str]:
    """The parts between spaces and tabs. A no-break space stays inside its word."""
    return [word for word in text.replace("\t", " ").split(" ") if word]
