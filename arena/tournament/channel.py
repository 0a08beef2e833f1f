"""Messages between processes. Arrays travel beside the pickle, so that a log is copied as little as can be."""

import pickle
import socket
import struct
from typing import Any

import numpy as np

_HEADER = struct.Struct("=QQ")
_SMALL = 2**14


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def fileno(self) -> int:
        return self.connection.fileno()

    def close(self) -> None:
        self.connection.close()

    def send(self, *message: Any) -> None:
        """Raises EOFError if the other end is gone."""
        large: list[memoryview] = []

        def stays_in_band(buffer: pickle.PickleBuffer) -> bool:
            if (view := buffer.raw()).nbytes > _SMALL:
                large.append(view)
            return view.nbytes <= _SMALL

        body = pickle.dumps(message, 5, buffer_callback=stays_in_band)
        sizes = struct.pack(f"={len(large)}Q", *map(len, large))
        try:
            self.connection.sendall(_HEADER.pack(len(body), len(large)) + sizes + body)
            for view in large:
                self.connection.sendall(view)
        except ConnectionError:
            raise EOFError from None

    def receive(self) -> tuple[Any, ...]:
        """Raises EOFError if the other end is gone."""
        length, count = _HEADER.unpack(self._read(_HEADER.size))
        body = self._read(8 * count + length)
        large = [self._read(size) for size in struct.unpack_from(f"={count}Q", body)]
        return pickle.loads(body[8 * count :], buffers=large)

    def _read(self, size: int) -> memoryview:
        rest = whole = np.empty(size, np.uint8).data
        while len(rest):
            try:
                count = self.connection.recv_into(rest, 0, socket.MSG_WAITALL)
            except ConnectionError:
                count = 0
            if not count:
                raise EOFError
            rest = rest[count:]
        return whole
