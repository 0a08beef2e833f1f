"""Where in a scenario something stands. tomllib keeps no positions, so they are looked up in the text."""

import re
from typing import NoReturn

import attrs

from arena.errors import InputError

_HEADER = re.compile(r"""\s*(\[\[?)\s*["']?([A-Za-z_][\w-]*)["']?\s*(\.[^\]]*)?\]\]?\s*(#.*)?$""")
_QUOTED_NAME = re.compile(r"[`']([\w-]+)[`']")


@attrs.frozen
class Place:
    """A table of a scenario: its name for messages, and its numbered lines if it comes from a file."""

    source: str
    title: str = ""
    lines: tuple[tuple[int, str], ...] = ()

    def line_of(self, key: str) -> int | None:
        pattern = re.compile(rf"""(^|[\s.{{,\[])["']?{re.escape(key)}["']?\s*[=.\]]""")
        return next((number for number, text in self.lines if pattern.search(text.partition("#")[0])), None)

    def mentions(self, message: str) -> bool:
        """Whether a message is about this table: it quotes a key that stands here."""
        return any(map(self.line_of, _QUOTED_NAME.findall(message)))

    def locate(self, message: str, key: str | None = None) -> str:
        """The message after its place: the line of the key, or of a key that it quotes, or of the table."""
        keys = [key] if key else _QUOTED_NAME.findall(message)
        start = self.lines[0][0] if self.title and self.lines else None
        line = next(filter(None, map(self.line_of, keys)), start)
        place = [self.source, line and f"line {line}", self.title]
        return ": ".join(filter(None, [", ".join(part for part in place if part), message]))

    def refuse(self, message: str, key: str | None = None) -> NoReturn:
        raise InputError(self.locate(message, key))


class Outline:
    """The tables of a scenario's text. With no `source`, as on the command line, messages name no place."""

    def __init__(self, source: str, text: str = "") -> None:
        self.source = source
        self._tables: dict[str, list[list[tuple[int, str]]]] = {"": [[]]}
        table = self._tables[""][0]
        for number, line in enumerate(text.split("\n"), 1):
            if header := _HEADER.match(line):
                tables = self._tables.setdefault(header[2], [])
                if not (header[3] and tables):
                    tables.append([])
                    self._tables[""][0].append((number, line))
                table = tables[-1]
            table.append((number, line))

    def place(self, name: str = "", index: int = 0, title: str = "") -> Place:
        tables = self._tables.get(name, [])
        return Place(
            self.source, title if self.source else "", tuple(tables[index]) if index < len(tables) else ()
        )
