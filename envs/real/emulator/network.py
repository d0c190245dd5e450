"""Sockets that never make the emulator wait."""

import socket
from typing import Any

from wrenchbench.common.errors import InputError
from wrenchbench.envs.real.devices.framing import RECEIVE_BYTES
from wrenchbench.envs.real.emulator.operator import HOST

MAX_BACKLOG = 2**22  # bytes that a client may leave unread before it is dropped


class Peer:
    """Keeps the connection to one client.

    Attributes:
        alive: Whether to keep it. The server closes it once this is False.
        unsent: The bytes that the client has not been ready for.
        session: Whatever the server keeps about this client.
    """

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connection
        self.alive = True
        self.unsent = b""
        self.session: Any = None

    def receive(self) -> bytes:
        """Returns the bytes that have arrived, which may be none."""
        try:
            data = self.socket.recv(RECEIVE_BYTES)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        if not data:
            self.alive = False
        return data

    def send(self, data: bytes = b"") -> None:
        """Sends as much as the client is ready for, and keeps the rest. A client that lags too far is dropped."""
        self.unsent += data
        try:
            sent = self.socket.send(self.unsent)
            self.unsent = self.unsent[sent:]
        except BlockingIOError:
            if len(self.unsent) >= MAX_BACKLOG:
                self.alive = False
        except OSError:
            self.alive = False


class Server:
    """Listens on a TCP port of 127.0.0.1, by default any free one. A subclass overrides `greet` and `hear`."""

    def __init__(self, port: int = 0) -> None:
        try:
            self.socket = socket.create_server((HOST, port))
        except OSError as error:
            raise InputError(f"Cannot listen on {HOST}:{port}. Is another emulator running? {error}") from error
        self.socket.setblocking(False)
        _, self.port = self.socket.getsockname()
        self.peers: list[Peer] = []

    def serve(self, readable: set[socket.socket]) -> None:
        """Accepts a new client, hears those whose sockets are `readable`, and drops those that have gone."""
        if self.socket in readable:
            connection, _ = self.socket.accept()
            peer = Peer(connection)
            self.peers.append(peer)
            self.greet(peer)
        for peer in list(self.peers):
            if peer.socket in readable and (data := peer.receive()):
                self.hear(peer, data)
            if peer.unsent:
                peer.send()
            if not peer.alive:
                peer.socket.close()
                self.peers.remove(peer)

    def sockets(self) -> list[socket.socket]:
        """Returns all of its sockets, for `select`."""
        return [self.socket, *(peer.socket for peer in self.peers)]

    def greet(self, peer: Peer) -> None:
        """Handles a client that has just connected."""

    def hear(self, peer: Peer, data: bytes) -> None:
        """Handles the bytes that a client has sent."""


class LineServer(Server):
    """Answers each line of text with one line."""

    def greet(self, peer: Peer) -> None:
        """Starts the client's session, which is its unfinished line."""
        peer.session = b""

    def hear(self, peer: Peer, data: bytes) -> None:
        """Answers each line that `data` completes."""
        *lines, peer.session = (peer.session + data).split(b"\n")
        for line in lines:
            answer = self.answer(line.decode(errors="replace").strip())
            peer.send(answer.encode() + b"\n")

    def answer(self, line: str) -> str:
        """Returns the answer to a line. Neither has its line break."""
        raise NotImplementedError
