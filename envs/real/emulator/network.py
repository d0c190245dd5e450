"""Sockets that never make the emulator wait."""

import socket
from typing import Any

from wrenchbench.common.errors import InputError
from wrenchbench.envs.real.emulator.operator import HOST

MAX_BACKLOG = 2**22  # bytes that a client may leave unread before it is dropped


class Peer:
    """`notes` is for the server's own use."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket, self.alive, self.unsent = connection, True, b""
        self.notes: Any = None

    def receive(self) -> bytes:
        try:
            data = self.socket.recv(2**16)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        self.alive &= bool(data)
        return data

    def send(self, data: bytes = b"") -> None:
        self.unsent += data
        try:
            self.unsent = self.unsent[self.socket.send(self.unsent) :]
        except BlockingIOError:
            self.alive &= len(self.unsent) < MAX_BACKLOG
        except OSError:
            self.alive = False


class Server:
    """On any free port by default."""

    def __init__(self, port: int = 0) -> None:
        try:
            self.socket = socket.create_server((HOST, port))
        except OSError as error:
            raise InputError(f"Cannot listen on {HOST}:{port}. Is another emulator running? {error}") from error
        self.socket.setblocking(False)
        self.port, self.peers = self.socket.getsockname()[1], list[Peer]()

    def serve(self, readable: set[socket.socket]) -> None:
        if self.socket in readable:
            self.peers.append(peer := Peer(self.socket.accept()[0]))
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
        return [self.socket, *(peer.socket for peer in self.peers)]

    def greet(self, peer: Peer) -> None:
        pass

    def hear(self, peer: Peer, data: bytes) -> None:
        pass


class LineServer(Server):
    def greet(self, peer: Peer) -> None:
        peer.notes = b""

    def hear(self, peer: Peer, data: bytes) -> None:
        *lines, peer.notes = (peer.notes + data).split(b"\n")
        for line in lines:
            peer.send(self.answer(line.decode(errors="replace").strip()).encode() + b"\n")

    def answer(self, line: str) -> str:
        raise NotImplementedError
