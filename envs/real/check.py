"""Tests each device of a rig without moving the arm."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wrenchbench.envs.real.cameras import RigCameras
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.station import TARE_SECONDS, Station, net
from wrenchbench.envs.real.streams import Fault, Stream
from wrenchbench.envs.sensors import SENSORS

LISTENING = 2.0  # s for which each device's rate and noise are measured
PUSHING = 0.4  # s over which each push is averaged
DRAINING = 0.15  # s in which the readings that piled up during a question are passed over
LEAST_HZ = {"the gripper": 15, "camera": 10, "": 115}  # the last is for all the rest
MOST_NOISE = 0.5  # N
MOST_JOINT_TORQUE_NOISE = 3.0  # N
LEAST_PUSH = 2.0  # N
MOST_ANGLE = 35.0  # degrees between the push that was asked for and the one that is felt
MOST_LEVER = 0.06  # m from the TCP
# What to tell the operator, and the force that this should give, in N and in tool axes.
PUSHES = (
    ("in towards the palm", (0.0, 0.0, -5.0)),
    ("outwards, away from the right finger", (5.0, 0.0, 0.0)),
    ("sideways, along the tool's y axis, towards the wrist camera", (0.0, 5.0, 0.0)),
)


class Finding(NamedTuple):
    """Holds the result of one test of a device, and a line that tells the user what was measured."""

    passed: bool
    text: str


def check(config: RigFile, operator: Any, push: bool = True) -> Iterator[Finding]:
    """Measures each device's rate and noise. The arm's program is never started, and the gripper is never commanded.

    Args:
        config: The rig file.
        operator: A `Console`, or anything else with its `push` method.
        push: Whether to have the operator push the hand in three directions, to check each wrench's axes and sign.

    Yields:
        A finding for each test. A device that cannot be reached gives a failed finding, and raises no error.
    """
    try:
        with RigCameras(config, SENSORS) as cameras:
            yield from _cameras(cameras)
    except Fault as fault:
        yield Finding(False, fault.detail)
    try:
        with Station(config, joints=config.arm.dynamics is not None) as station:
            yield from _streams(station)
            if push:
                yield from _pushes(station, operator)
    except Fault as fault:
        yield Finding(False, fault.detail)


def _cameras(cameras: RigCameras) -> Iterator[Finding]:
    if not cameras.cameras:
        return
    before = [(camera.count, camera.image()) for camera in cameras.cameras.values()]
    time.sleep(LISTENING)
    for camera, (count, first) in zip(cameras.cameras.values(), before, strict=True):
        rate = (camera.count - count) / LISTENING
        image = camera.image()
        noise = (image.astype(float) - first).std() / np.sqrt(2)
        text = f"{camera.name}: {image.shape[1]}×{image.shape[0]} at {rate:.0f} Hz, noise {noise:.1f} of 255"
        yield Finding(rate >= LEAST_HZ["camera"], f"{text}, latency set to {1e3 * camera.config.latency:.0f} ms")


def _streams(station: Station) -> Iterator[Finding]:
    station.listen(TARE_SECONDS)
    streams: list[Stream] = [device.stream for device in station.devices]
    counts = [stream.count for stream in streams]
    start = station.listen(LISTENING)
    for stream, count in zip(streams, counts, strict=True):
        times, values = stream.since(start)
        rate = (stream.count - count) / LISTENING
        passed = rate >= LEAST_HZ.get(stream.name, LEAST_HZ[""])
        text = f"{stream.name}: {rate:.0f} Hz, longest gap {1e3 * np.diff(times).max(initial=0):.1f} ms"
        if stream.round_trip is not None:
            text += f", round trip {1e3 * stream.round_trip:.1f} ms"
        for name, source in station.wrenches.items():
            if source.stream is not stream:
                continue
            force, torque = net(values).std(axis=0).reshape(2, 3).max(axis=1)
            text += f", noise {force:.2f} N and {torque:.3f} N·m"
            most_noise = MOST_JOINT_TORQUE_NOISE if name == "joint_torque" else MOST_NOISE
            passed = passed and force < most_noise
        yield Finding(bool(passed), text)


def _pushes(station: Station, operator: Any) -> Iterator[Finding]:
    def after(words: str, force: np.ndarray) -> dict[str, np.ndarray]:
        operator.push(words, force)
        station.listen(DRAINING)
        start = station.listen(PUSHING)
        return {name: net(source.stream.since(start).values).mean(axis=0) for name, source in station.wrenches.items()}

    for direction, force in PUSHES:
        unloaded = after("Let go of the hand.", np.zeros(3))
        loaded = after(f"Push the left finger's pad {direction}, with about 5 N, and hold it.", np.array(force))
        for name, wrench in loaded.items():
            felt, torque = (wrench - unloaded[name]).reshape(2, 3)
            size = max(float(np.linalg.norm(felt)), 1e-9)
            angle = np.degrees(np.arccos(np.clip(felt @ force / size / np.linalg.norm(force), -1, 1)))
            lever = np.linalg.norm(torque) / size
            problems = {
                "too little force": size < LEAST_PUSH,
                "the sign is wrong": angle > 180 - MOST_ANGLE,
                "the axes are turned": MOST_ANGLE < angle <= 180 - MOST_ANGLE,
                "the torque is not about the TCP": lever > MOST_LEVER + station.gripper.width / 2,
            }
            problem = next((f": {words}" for words, found in problems.items() if found), "")
            text = f"{name}, pushed {direction}: {size:.1f} N, {angle:.0f}° off, {1e3 * lever:.0f} mm from the TCP"
            yield Finding(not problem, text + problem)
    operator.push("Let go of the hand.", np.zeros(3))
