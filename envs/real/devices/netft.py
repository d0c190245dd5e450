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

REQUEST = struct.Struct(">HHI")  # MAGIC, a command, and the number of samples
RECORD = struct.Struct(">3I6i")  # the record's number, the sample's number, the status, and six counts
MAGIC = 0x1234
# The commands.
STOP = 0
START = 2
ENDLESS = 0  # as the number of samples
# The columns of what `Records.feed` returns.
STATUS = 0
COUNTS = slice(1, 7)
ATTEMPTS = 4
ANSWER_TIMEOUT = 0.5  # s, of each attempt
REORDER_WINDOW = 1000  # records; one that is further back than this shows that the numbers have jumped
DATAGRAM_BYTES = 2048


def weight(config: NetFt, base_from_sensor: np.ndarray) -> np.ndarray:
    """Returns the wrench of the hand's weight on the sensor, (6,), in the sensor's frame, given its pose (4, 4)."""
    force = -GRAVITY * config.mass * base_from_sensor[2, :3]
    (x, y, z) = config.centre
    (fx, fy, fz) = force
    return np.array([fx, fy, fz, y * fz - z * fy, z * fx - x * fz, x * fy - y * fx])


class Records:
    """Decodes datagrams, and passes over those that are cut short, repeated or late."""

    def __init__(self) -> None:
        self._last: int | None = None

    def feed(self, datagram: bytes) -> list[tuple[int, ...]]:
        """Returns each new record's status and six counts."""
        if len(datagram) % RECORD.size:
            return []
        records = []
        for number, _, status, *counts in RECORD.iter_unpack(datagram):
            if self._last is None or (self._last - number) % 2**32 > REORDER_WINDOW:
                self._last = number
                records.append((status, *counts))
        return records


class NetFtBox(Tared):
    """Reads the sensor, and takes the hand's weight off its wrench.

    Attributes:
        stream: The wrench, (6,), in tool axes and about the TCP.
        base_from_tcp: The TCP's pose, (4, 4). Set it before each poll, since it gives the direction of gravity.
    """

    def __init__(self, config: NetFt, flange_from_tcp: np.ndarray) -> None:
        self.config = config
        self._records = Records()
        self.base_from_tcp = np.eye(4)
        self._mount = np.linalg.inv(flange_from_tcp) @ matrix_of(config.mount)
        self._scale = 1 / np.repeat(config.counts, 3)
        self.bias = np.zeros(6)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.connect((config.host, config.port))
            for _ in range(ATTEMPTS):
                start = time.monotonic()
                self._socket.send(REQUEST.pack(MAGIC, START, ENDLESS))
                readable, _, _ = select.select([self._socket], [], [], ANSWER_TIMEOUT)
                if readable and self._socket.recv(DATAGRAM_BYTES):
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
        """Pushes the mean of the records that have arrived as one reading. It never waits."""
        records = []
        try:
            while True:
                records += self._records.feed(self._socket.recv(DATAGRAM_BYTES))
        except BlockingIOError:
            pass
        except OSError as error:
            raise Fault("lost_link", f"the Net F/T: {error}") from error
        if not records:
            return
        rows = np.array(records)
        if rows[:, STATUS].any():
            raise Fault("sensor_fault", f"the Net F/T's status is {rows[:, STATUS].max():#x}")
        felt = rows[:, COUNTS].mean(axis=0) * self._scale - weight(self.config, self.base_from_tcp @ self._mount)
        self.stream.push(now, transformed(felt, self._mount) - self.bias, raw=rows[-1].tobytes(), count=len(rows))

    def close(self) -> None:
        """Stops the box's stream, and closes the socket."""
        with suppress(OSError):
            self._socket.send(REQUEST.pack(MAGIC, STOP, 0))
        self._socket.close()
