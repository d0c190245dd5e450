"""Cutting a stream of bytes into packets, and finding the way back after damage."""

import socket
from collections.abc import Callable

from wrenchbench.envs.real.streams import Fault

CONNECT_TIMEOUT = 2.0  # s
POLL_INTERVAL = 0.0002  # s between two looks for a device's answer
RECEIVE_BYTES = 2**16
WITNESSES = 2  # the headers that must follow a packet without a checksum, after damage


class Framer:
    """Cuts a stream of bytes into packets, and passes over damaged ones.

    In a format without a checksum, the next header vouches for a packet: two of them after any damage, and none where
    the bytes end with the packet, so that a sound stream waits for nothing.
    """

    def __init__(
        self, header: int, size: Callable[[bytes], int], intact: Callable[[bytes], bool] | None = None
    ) -> None:
        """Describes a format.

        Args:
            header: How many bytes `size` needs.
            size: Gives the length of the packet that could begin with these bytes, or 0 if none could.
            intact: Tests a whole packet's checksum, in a format that has one.
        """
        self._header = header
        self._size = size
        self._intact = intact
        self._buffer = b""
        self._in_step = True

    def feed(self, data: bytes) -> list[bytes]:
        """Takes the bytes that have arrived, and returns the packets that they complete."""
        buffer = self._buffer + data
        start = 0
        packets = []
        while (size := self._judge(buffer, start)) is not None:
            self._in_step = size > 0
            if size:
                packets.append(buffer[start : start + size])
                start += size
            else:
                start += 1
        self._buffer = buffer[start:]
        return packets

    def _judge(self, buffer: bytes, start: int) -> int | None:
        """Returns the size of a packet to accept, 0 to skip a byte, or None to wait for more bytes."""
        size = self._size_at(buffer, start)
        if size is None or size == 0:
            return size
        end = start + size
        if end > len(buffer):
            return None
        if self._intact:
            return size if self._intact(buffer[start:end]) else 0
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
    """Keeps a TCP connection that never blocks the control loop. Any failure raises a `Fault` of cause `lost_link`."""

    def __init__(self, name: str, host: str, port: int) -> None:
        self.name = f"{name} at {host}:{port}"
        try:
            self.socket = socket.create_connection((host, port), CONNECT_TIMEOUT)
        except OSError as error:
            raise Fault("lost_link", f"cannot reach {self.name}: {error}") from error
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.setblocking(False)

    def send(self, data: bytes) -> None:
        """Sends all of `data`."""
        try:
            self.socket.sendall(data)
        except OSError as error:
            raise Fault("lost_link", f"{self.name}: {error}") from error

    def receive(self) -> bytes:
        """Returns the bytes that have arrived, which may be none."""
        try:
            data = self.socket.recv(RECEIVE_BYTES)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise Fault("lost_link", f"{self.name}: {error}") from error
        if not data:
            raise Fault("lost_link", f"{self.name} hung up")
        return data

    def close(self) -> None:
        """Closes the connection."""
        self.socket.close()
