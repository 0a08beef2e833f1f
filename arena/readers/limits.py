"""How large a table may be. Each limit is checked before the memory for it is taken."""

from arena.errors import InputError

MAX_BYTES = 2**30  # of a file, and of what it unpacks to
MAX_CELLS = 100_000_000
MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 10_000_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: holds more than the limit of {MAX_BYTES:,} bytes, unpacked")


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name}: has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name}: has more than the limit of {MAX_CELLS:,} cells")
