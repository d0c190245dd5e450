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

NOISE = SensorModel().table()[0, :6]
COINFT_HZ, RESTING_COUNTS = 360, 30_000
WRENCH_SCALE = np.repeat((1.0, 0.02), 3)
# From twelve counts to a wrench: each axis is the difference of two.
COUNT_SCALE, DECODER = 200.0, np.vstack((np.eye(6), -np.eye(6))) / 2


class NetFtBox:
    def __init__(self, plant: Plant, rng: np.random.Generator) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind((HOST, 0))
        self.socket.setblocking(False)
        mounted = {"mount": (0.0, 0.0, 0.02, 0.0, 0.0, 0.5), "mass": 1.3, "centre": (0.0, 0.005, 0.06)}
        self.config = NetFt(host=HOST, port=self.socket.getsockname()[1], counts=(1e6, 1e6), **mounted)  # type: ignore[arg-type]
        self._from_tcp = np.linalg.inv(matrix_of(self.config.mount)) @ matrix_of(NOMINAL_TCP)
        self._in_tcp, self.plant, self._rng = np.linalg.inv(self._from_tcp), plant, rng
        self._listener, self._number, self._counts = None, 0, [0] * 6

    def publish(self, fault: str) -> None:
        with suppress(OSError):
            request, sender = self.socket.recvfrom(64)
            if len(request) == netft.REQUEST.size and (fields := netft.REQUEST.unpack(request))[0] == netft.MAGIC:
                self._listener, self._number = sender if fields[1] == netft.START else None, 0
        if self._listener and fault != "stale_sensor":
            if fault != "frozen_sensor":
                wrench = transformed(self.plant.true[WRIST:ANGLE], self._from_tcp)
                wrench += NOISE * self._rng.standard_normal(6)
                wrench += netft.weight(self.config, self.plant.tcp @ self._in_tcp) - SENSOR_OFFSET
                self._counts = (1e6 * wrench).clip(-2e9, 2e9).astype(int).tolist()
            self._number += 1
            with suppress(OSError):
                self.socket.sendto(netft.RECORD.pack(self._number, self._number, 0, *self._counts), self._listener)


class CoinFts:
    """Their calibration is a linear one, which is written to `folder` in the real ones' form."""

    def __init__(self, plant: Plant, rng: np.random.Generator, folder: Path) -> None:
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port, self.finger = os.ttyname(self._slave), _write_calibration(folder)
        self.plant, self._rng, self._streaming, self._packet = plant, rng, False, b""

    def publish(self, fault: str) -> None:
        with suppress(OSError):
            self._streaming = os.read(self._master, 64).endswith(coinft.STREAM)
        tick = round(self.plant.clock * RATE)
        if not self._streaming or fault == "stale_sensor" or tick * COINFT_HZ % RATE >= COINFT_HZ:
            return
        if fault != "frozen_sensor":
            wrenches = NOISE * self._rng.standard_normal((2, 6))
            for index, true in enumerate(self.plant.true[LEFT:WRIST].reshape(2, 6)):
                place = coinft.mount(coinft.SIDES[index], self.finger, self.plant.width)
                wrenches[index] += transformed(true, np.linalg.inv(place))
            counts = RESTING_COUNTS + 2 * COUNT_SCALE * (wrenches / WRENCH_SCALE) @ DECODER.T
            self._packet = coinft.packet(counts.round().clip(257, 2**16 - 1))
        with suppress(OSError):
            os.write(self._master, self._packet)


class Video(Server):
    """YUV4MPEG2, which OpenCV opens as tcp://. Nothing is drawn while nobody watches."""

    def __init__(self, draw: Callable[[], np.ndarray], ticks: int, offset: int) -> None:
        super().__init__()
        self._draw, self._ticks, self._offset = draw, ticks, offset

    def greet(self, peer: Peer) -> None:
        rows, columns, _ = self._draw().shape
        peer.send(f"YUV4MPEG2 W{columns} H{rows} F{RATE}:{self._ticks} Ip A1:1 C444\n".encode())

    def publish(self, tick: int) -> None:
        if tick % self._ticks == self._offset and (ready := [peer for peer in self.peers if not peer.unsent]):
            full = cv2.cvtColor(self._draw(), cv2.COLOR_RGB2YCrCb)
            limited = cv2.transform(full, np.array([[219, 0, 0, 4080], [0, 0, 224, 3968], [0, 224, 0, 3968]]) / 255)
            for peer in ready:
                peer.send(b"FRAME\n" + np.moveaxis(limited, 2, 0).tobytes())


def _write_calibration(folder: Path) -> Finger:
    ends = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, (1, n)) for name, n in (("input", 12), ("output", 6))
    ]
    weights = numpy_helper.from_array(DECODER.astype(np.float32), "weights")
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["input", "weights"], ["output"])], "coinft", ends[:1], ends[1:], [weights]
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "coinft.onnx").write_bytes(model.SerializeToString())
    norms = coinft.Norms(mu_x=[0] * 12, sd_x=[COUNT_SCALE] * 12, mu_y=[0] * 6, sd_y=WRENCH_SCALE.tolist())
    (folder / "coinft.json").write_text(norms.model_dump_json(), encoding="utf-8")
    return Finger(model=folder / "coinft.onnx", norms=folder / "coinft.json", depth=0.003)
