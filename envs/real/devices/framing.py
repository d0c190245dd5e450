"""Cutting a stream of bytes into packets, and finding the way back after damage."""

import socket
from collections.abc import Callable

from wrenchbench.envs.real.streams import Fault

CONNECT_TIMEOUT = 2.0  # s
WITNESSES = 2


class Framer:
    """`size(head)` is the length of the packet that could begin with these bytes, or 0; at least `header` are given.

    A format with a checksum has `intact`. In one without, the next header vouches for a packet: two of them after any
    damage, and none where the bytes end with the packet, so that a sound stream waits for nothing.
    """

    def __init__(
        self, header: int, size: Callable[[bytes], int], intact: Callable[[bytes], bool] | None = None
    ) -> None:
        self._header, self._size, self._intact = header, size, intact
        self._buffer, self._in_step = b"", True

    def feed(self, data: bytes) -> list[bytes]:
        buffer, start, packets = self._buffer + data, 0, []
        while (size := self._judge(buffer, start)) is not None:
            if size:
                packets.append(buffer[start : start + size])
            start, self._in_step = start + max(size, 1), size > 0
        self._buffer = buffer[start:]
        return packets

    def _judge(self, buffer: bytes, start: int) -> int | None:
        """The size of a packet to accept, 0 to skip a byte, or None to wait."""
        size = self._size_at(buffer, start)
        if not size or start + size > len(buffer):
            return None if size != 0 else 0
        if self._intact:
            return size * self._intact(buffer[start : start + size])
        end = start + size
        if self._in_step and end == len(buffer):
            return size
        for _ in range(1 if self._in_step else WITNESSES):
            if not (following := self._size_at(buffer, end)):
                return following
            end += following
        return size

    def _size_at(self, buffer: bytes, start: int) -> int | None:
        head = buffer[start : start + self._header]
        return self._size(head) if len(head) == self._header else None


class Link:
    """A TCP connection that never blocks the control loop."""

    def __init__(self, name: str, host: str, port: int) -> None:
        self.name = f"{name} at {host}:{port}"
        try:
            self.socket = socket.create_connection((host, port), CONNECT_TIMEOUT)
        except OSError as error:
            raise Fault("lost_link", f"cannot reach {self.name}: {error}") from error
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.setblocking(False)

    def send(self, data: bytes) -> None:
        try:
            self.socket.sendall(data)
        except OSError as error:
            raise Fault("lost_link", f"{self.name}: {error}") from error

    def receive(self) -> bytes:
        try:
            data = self.socket.recv(2**16)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise Fault("lost_link", f"{self.name}: {error}") from error
        if not data:
            raise Fault("lost_link", f"{self.name} hung up")
        return data

    def close(self) -> None:
        self.socket.close()
