"""Writes files into a folder that may also hold someone else's."""

import hashlib
import itertools
import logging
import os
from pathlib import Path

from arena.writing import draft_of

_RECORD = ".arena-written"  # a line for each file written: the digest of its bytes, then its name


class OwnFiles:
    """A file is ours while it has the very bytes that we wrote, so a copy that was edited is safe too."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.record = folder, folder / _RECORD
        self.known = set(self.record.read_bytes().splitlines()) if self.record.is_file() else set()

    def write(self, name: str, data: bytes) -> Path:
        """Write whole or not at all, under this name or, if that is taken, under a numbered one."""
        wanted = self.folder / name
        others = (wanted.with_stem(f"{wanted.stem}.{number}") for number in itertools.count(1))
        path = next(
            p for p in itertools.chain([wanted], others) if not os.path.lexists(p) or self._is_ours(p)
        )
        if path != wanted:
            logging.getLogger("arena").warning(
                f"{wanted} is not as arena wrote it, so it stays; writing {path.name}"
            )
        # Recorded first: after a kill, both the old bytes and the new are known to be ours.
        if (line := _line(path, data)) not in self.known:
            with self.record.open("ab") as record:
                record.write(b"\n" + line)
            self.known.add(line)
        with draft_of(path) as draft:
            draft.write_bytes(data)
        return path

    def remove(self, name: str) -> None:
        if self._is_ours(self.folder / name):
            (self.folder / name).unlink()

    def _is_ours(self, path: Path) -> bool:
        return path.is_file() and not path.is_symlink() and _line(path, path.read_bytes()) in self.known


def _line(path: Path, data: bytes) -> bytes:
    return f"{hashlib.sha256(data).hexdigest()} {path.name}".encode()
