"""How large a table may be. Each limit is checked before the memory for it is taken."""

from arena.errors import InputError

MOST_BYTES = 2**30  # of a file, and of what it unpacks to
MOST_CELLS = 100_000_000
MOST_COLUMNS = 100_000
MOST_CELL_CHARACTERS = 10_000_000


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name}: holds more than the limit of {MOST_BYTES:,} bytes, unpacked")


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{name}: has {columns:,} columns; the limit is {MOST_COLUMNS:,}")
    if rows * columns > MOST_CELLS:
        raise InputError(f"{name}: has more than the limit of {MOST_CELLS:,} cells")
