"""The Net F/T over UDP, the CoinFTs on a pseudo-terminal, and cameras as raw video over TCP."""

import os
import socket
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import NOMINAL_TCP, Finger, NetFt, matrix_of
from wrenchbench.envs.real.devices import coinft, netft
from wrenchbench.envs.real.devices.rtde import RATE
from wrenchbench.envs.real.emulator.arm import SENSOR_OFFSET
from wrenchbench.envs.real.emulator.network import Peer, Server
from wrenchbench.envs.real.emulator.operator import HOST
from wrenchbench.envs.real.emulator.plant import Plant
from wrenchbench.envs.sensors import ANGLE, LEFT, WRIST, SensorModel

NOISE = SensorModel().table()[0, :6]  # the deviation of each axis of a wrench, in N and N·m
READ_BYTES = 64  # more than any request has

NET_FT_COUNTS = 1e6  # for 1 N, and for 1 N·m
NET_FT_MAX_COUNTS = 2e9  # within an int32
HEALTHY = 0  # the Net F/T's status

COINFT_HZ = 360
RESTING_COUNTS = 30_000
MIN_COUNTS = 0x0101
MAX_COUNTS = 2**16 - 1
WRENCH_SCALE = np.repeat((1.0, 0.02), 3)  # N and N·m, for one unit of the model's output
COUNT_SCALE = 200.0  # counts for one unit of its input
# From twelve counts to a wrench: each axis is the difference of two.
DECODER = np.vstack((np.eye(6), -np.eye(6))) / 2

# From OpenCV's Y, Cr and Cb over the full range to video's Y, Cb and Cr over the limited one. The last column is added.
TO_LIMITED_RANGE = np.array([[219, 0, 0, 4080], [0, 0, 224, 3968], [0, 224, 0, 3968]]) / 255


class NetFtBox:
    """Serves the Net F/T's protocol on a free UDP port of 127.0.0.1. `config` is its section of the rig file."""

    def __init__(self, plant: Plant, rng: np.random.Generator) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind((HOST, 0))
        self.socket.setblocking(False)
        _, port = self.socket.getsockname()
        self.config = NetFt(
            host=HOST,
            port=port,
            counts=(NET_FT_COUNTS, NET_FT_COUNTS),
            mount=(0.0, 0.0, 0.02, 0.0, 0.0, 0.5),
            mass=1.3,
            centre=(0.0, 0.005, 0.06),
        )
        self._from_tcp = np.linalg.inv(matrix_of(self.config.mount)) @ matrix_of(NOMINAL_TCP)
        self._in_tcp = np.linalg.inv(self._from_tcp)
        self.plant = plant
        self._rng = rng
        self._listener = None
        self._number = 0
        self._counts = [0] * 6

    def publish(self, fault: str) -> None:
        """Takes in any request, and sends this tick's record. `fault` is the injected one, if any."""
        self._hear()
        if not self._listener or fault == "stale_sensor":
            return
        if fault != "frozen_sensor":
            wrench = transformed(self.plant.true[WRIST:ANGLE], self._from_tcp)
            wrench += NOISE * self._rng.standard_normal(6)
            wrench += netft.weight(self.config, self.plant.tcp @ self._in_tcp) - SENSOR_OFFSET
            counts = (NET_FT_COUNTS * wrench).clip(-NET_FT_MAX_COUNTS, NET_FT_MAX_COUNTS)
            self._counts = counts.astype(int).tolist()
        self._number += 1
        with suppress(OSError):
            self.socket.sendto(netft.RECORD.pack(self._number, self._number, HEALTHY, *self._counts), self._listener)

    def _hear(self) -> None:
        try:
            request, sender = self.socket.recvfrom(READ_BYTES)
        except OSError:
            return
        if len(request) != netft.REQUEST.size:
            return
        magic, command, _ = netft.REQUEST.unpack(request)
        if magic == netft.MAGIC:
            self._listener = sender if command == netft.START else None
            self._number = 0


class CoinFts:
    """Serves the bridge's protocol on the pseudo-terminal `port`.

    The fingers' calibration is a linear one, which is written to `folder` in the real ones' form.
    """

    def __init__(self, plant: Plant, rng: np.random.Generator, folder: Path) -> None:
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)
        self.finger = _write_calibration(folder)
        self.plant = plant
        self._rng = rng
        self._streaming = False
        self._packet = b""

    def publish(self, fault: str) -> None:
        """Takes in any command, and sends a packet if one is due in this tick. `fault` is the injected one, if any."""
        with suppress(OSError):
            self._streaming = os.read(self._master, READ_BYTES).endswith(coinft.STREAM)
        tick = round(self.plant.clock * RATE)
        is_due = tick * COINFT_HZ % RATE < COINFT_HZ
        if not self._streaming or fault == "stale_sensor" or not is_due:
            return
        if fault != "frozen_sensor":
            wrenches = NOISE * self._rng.standard_normal((2, 6))
            for index, true in enumerate(self.plant.true[LEFT:WRIST].reshape(2, 6)):
                place = coinft.mount(coinft.SIDES[index], self.finger, self.plant.width)
                wrenches[index] += transformed(true, np.linalg.inv(place))
            counts = RESTING_COUNTS + 2 * COUNT_SCALE * (wrenches / WRENCH_SCALE) @ DECODER.T
            self._packet = coinft.packet(counts.round().clip(MIN_COUNTS, MAX_COUNTS))
        with suppress(OSError):
            os.write(self._master, self._packet)


class Video(Server):
    """Serves a camera as YUV4MPEG2, which OpenCV opens as tcp://. Nothing is drawn while nobody watches."""

    def __init__(self, draw: Callable[[], np.ndarray], ticks: int, offset: int) -> None:
        """Listens on a free port. `draw` gives an RGB frame, once in every `ticks`, at the tick `offset` of those."""
        super().__init__()
        self._draw = draw
        self._ticks = ticks
        self._offset = offset

    def greet(self, peer: Peer) -> None:
        """Sends the video's header."""
        rows, columns, _ = self._draw().shape
        peer.send(f"YUV4MPEG2 W{columns} H{rows} F{RATE}:{self._ticks} Ip A1:1 C444\n".encode())

    def publish(self, tick: int) -> None:
        """Sends a frame, if one is due, to each client that has taken all of the last one."""
        if tick % self._ticks != self._offset:
            return
        ready = [peer for peer in self.peers if not peer.unsent]
        if not ready:
            return
        full = cv2.cvtColor(self._draw(), cv2.COLOR_RGB2YCrCb)
        limited = cv2.transform(full, TO_LIMITED_RANGE)
        for peer in ready:
            peer.send(b"FRAME\n" + np.moveaxis(limited, 2, 0).tobytes())


def _write_calibration(folder: Path) -> Finger:
    graph = helper.make_graph(
        nodes=[helper.make_node("MatMul", ["input", "weights"], ["output"])],
        name="coinft",
        inputs=[helper.make_tensor_value_info("input", TensorProto.FLOAT, (1, coinft.CHANNELS))],
        outputs=[helper.make_tensor_value_info("output", TensorProto.FLOAT, (1, 6))],
        initializer=[numpy_helper.from_array(DECODER.astype(np.float32), "weights")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "coinft.onnx").write_bytes(model.SerializeToString())
    norms = coinft.Norms(
        mu_x=[0] * coinft.CHANNELS, sd_x=[COUNT_SCALE] * coinft.CHANNELS, mu_y=[0] * 6, sd_y=WRENCH_SCALE.tolist()
    )
    (folder / "coinft.json").write_text(norms.model_dump_json(), encoding="utf-8")
    return Finger(model=folder / "coinft.onnx", norms=folder / "coinft.json", depth=0.003)
