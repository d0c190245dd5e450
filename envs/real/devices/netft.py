"""An ATI Net F/T box, over RDT."""

import select
import socket
import struct
import time
from contextlib import suppress

import numpy as np

from wrenchbench.controllers.dynamics import GRAVITY
from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import NetFt, matrix_of
from wrenchbench.envs.real.streams import Fault, Stream, Tared

REQUEST, RECORD = struct.Struct(">HHI"), struct.Struct(">3I6i")
MAGIC, STOP, START = 0x1234, 0, 2
ATTEMPTS, REORDER_WINDOW = 4, 1000


def weight(config: NetFt, base_from_sensor: np.ndarray) -> np.ndarray:
    """What the sensor feels of the hand that it carries."""
    force = -GRAVITY * config.mass * base_from_sensor[2, :3]
    (x, y, z), (fx, fy, fz) = config.centre, force
    return np.array([fx, fy, fz, y * fz - z * fy, z * fx - x * fz, x * fy - y * fx])


class Records:
    """Passes over datagrams that are cut short, repeated or late."""

    def __init__(self) -> None:
        self._last: int | None = None

    def feed(self, datagram: bytes) -> list[tuple[int, ...]]:
        """Each record's status and six counts."""
        records = []
        for number, _, *rest in RECORD.iter_unpack(b"" if len(datagram) % RECORD.size else datagram):
            if self._last is None or (self._last - number) % 2**32 > REORDER_WINDOW:
                self._last = number
                records.append(tuple(rest))
        return records


class NetFtBox(Tared):
    """Set `base_from_tcp` before each poll."""

    def __init__(self, config: NetFt, flange_from_tcp: np.ndarray) -> None:
        self.config, self._records, self.base_from_tcp = config, Records(), np.eye(4)
        self._mount = np.linalg.inv(flange_from_tcp) @ matrix_of(config.mount)
        self._scale, self.bias = 1 / np.repeat(config.counts, 3), np.zeros(6)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.connect((config.host, config.port))
            for _ in range(ATTEMPTS):
                start = time.monotonic()
                self._socket.send(REQUEST.pack(MAGIC, START, 0))
                if select.select([self._socket], [], [], 0.5)[0] and self._socket.recv(2048):
                    break
            else:
                raise TimeoutError("it does not answer")
        except OSError as error:
            self._socket.close()
            raise Fault("lost_link", f"cannot reach the Net F/T at {config.host}:{config.port}: {error}") from error
        self._socket.setblocking(False)
        self.stream = Stream("the Net F/T", config)
        self.stream.round_trip = time.monotonic() - start

    def poll(self, now: float) -> None:
        records = []
        try:
            while True:
                records += self._records.feed(self._socket.recv(2048))
        except BlockingIOError:
            pass
        except OSError as error:
            raise Fault("lost_link", f"the Net F/T: {error}") from error
        if not records:
            return
        rows = np.array(records)
        if rows[:, 0].any():
            raise Fault("sensor_fault", f"the Net F/T's status is {rows[:, 0].max():#x}")
        felt = rows[:, 1:].mean(axis=0) * self._scale - weight(self.config, self.base_from_tcp @ self._mount)
        self.stream.push(now, transformed(felt, self._mount) - self.bias, rows[-1].tobytes(), len(rows))

    def close(self) -> None:
        with suppress(OSError):
            self._socket.send(REQUEST.pack(MAGIC, STOP, 0))
        self._socket.close()
