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

LISTENING, PUSHING = 2.0, 0.4  # s
LEAST_HZ = {"the gripper": 15, "camera": 10, "": 115}  # the last is for all the rest
MOST_NOISE = 0.5  # N, or 3 N from joint torque
LEAST_PUSH, MOST_ANGLE, MOST_LEVER = 2.0, 35.0, 0.06  # N, degrees, and m from the TCP
PUSHES = (
    ("in towards the palm", (0.0, 0.0, -5.0)),
    ("outwards, away from the right finger", (5.0, 0.0, 0.0)),
    ("sideways, along the tool's y axis, towards the wrist camera", (0.0, 5.0, 0.0)),
)


class Finding(NamedTuple):
    passed: bool
    text: str


def check(config: RigFile, operator: Any, push: bool = True) -> Iterator[Finding]:
    """The arm's program is never started, and the gripper is never commanded."""
    try:
        with RigCameras(config, SENSORS) as eyes:
            yield from _cameras(eyes)
    except Fault as fault:
        yield Finding(False, fault.detail)
    try:
        with Station(config, joints=config.arm.dynamics is not None) as station:
            yield from _streams(station)
            if push:
                yield from _pushes(station, operator)
    except Fault as fault:
        yield Finding(False, fault.detail)


def _cameras(eyes: RigCameras) -> Iterator[Finding]:
    if not eyes.cameras:
        return
    before = [(camera.count, camera.image()) for camera in eyes.cameras.values()]
    time.sleep(LISTENING)
    for camera, (count, first) in zip(eyes.cameras.values(), before, strict=True):
        rate, image = (camera.count - count) / LISTENING, camera.image()
        noise = (image.astype(float) - first).std() / np.sqrt(2)
        text = f"{camera.name}: {image.shape[1]}×{image.shape[0]} at {rate:.0f} Hz, noise {noise:.1f} of 255"
        yield Finding(rate >= LEAST_HZ["camera"], f"{text}, latency set to {1e3 * camera.config.latency:.0f} ms")


def _streams(station: Station) -> Iterator[Finding]:
    station.listen(TARE_SECONDS)
    streams: list[Stream] = [device.stream for device in station.devices]
    counts, start = [stream.count for stream in streams], station.listen(LISTENING)
    for stream, count in zip(streams, counts, strict=True):
        times, values = stream.since(start)
        rate = (stream.count - count) / LISTENING
        passed = rate >= LEAST_HZ.get(stream.name, LEAST_HZ[""])
        text = f"{stream.name}: {rate:.0f} Hz, longest gap {1e3 * np.diff(times).max(initial=0):.1f} ms"
        if stream.round_trip is not None:
            text += f", round trip {1e3 * stream.round_trip:.1f} ms"
        for name in (name for name, source in station.wrenches.items() if source.stream is stream):
            force, torque = net(values).std(axis=0).reshape(2, 3).max(axis=1)
            text += f", noise {force:.2f} N and {torque:.3f} N·m"
            passed &= force < (3.0 if name == "joint_torque" else MOST_NOISE)
        yield Finding(bool(passed), text)


def _pushes(station: Station, operator: Any) -> Iterator[Finding]:
    def after(words: str, force: np.ndarray) -> dict[str, np.ndarray]:
        operator.push(words, force)
        station.listen(0.15)  # what piled up meanwhile
        start = station.listen(PUSHING)
        return {name: net(source.stream.since(start)[1]).mean(axis=0) for name, source in station.wrenches.items()}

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
