"""The rig file. No address has a default, and no limit can be switched off."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.admittance import MAX_ANGULAR_SPEED, MAX_SPEED
from wrenchbench.controllers.arm import TCP_OFFSET
from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.safety import FORCE_LIMIT, TORQUE_LIMIT


def _beside_the_rig_file(path: Path, info: ValidationInfo) -> Path:
    path = (Path(info.context or "").parent / path.expanduser()).resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


Metres = Annotated[float, Field(ge=-1.5, le=1.5)]
Point = tuple[Metres, Metres, Metres]
Radians = Annotated[float, Field(ge=-6.3, le=6.3)]
Pose = tuple[Metres, Metres, Metres, Radians, Radians, Radians]  # a position and a rotation vector, as UR has it
Address = Annotated[str, Field(min_length=1)]
Port = Annotated[int, Field(ge=1, le=65535)]
File = Annotated[Path, AfterValidator(_beside_the_rig_file)]
NOMINAL_TCP: Pose = (0.0, 0.0, TCP_OFFSET, 0.0, 0.0, 0.0)


def matrix_of(vector: Pose | np.ndarray) -> np.ndarray:
    """Converts a position and a rotation vector, as UR has a pose, to a (4, 4) matrix."""
    return pose(vector[:3], rotation_matrix(np.array(vector[3:], float)))


class Device(Settings):
    """Holds the timing that every device has."""

    latency: float = Field(default=0.0, ge=0, le=0.5)  # s, from the event to its arrival here
    timeout: float = Field(default=0.1, gt=0, le=1)  # s without news, after which the arm stops


class Arm(Device):
    """Describes the UR5e."""

    host: Address
    tcp: Pose = NOMINAL_TCP  # from the flange; x points to the left finger
    lookahead: float = Field(default=0.03, ge=0.03, le=0.2)  # s; the lookahead time of the arm's servoL
    gain: float = Field(default=2000, ge=100, le=2000)  # of servoL
    # Each target is sent this many seconds ahead of the admittance. Otherwise the way there and back makes it chatter.
    lead: float = Field(default=0.01, ge=0, le=0.05)
    dynamics: File | None = None  # what `wrenchbench robot fit` wrote


class Gripper(Device):
    """Describes the WSG 50."""

    host: Address
    port: Port = 1000
    speed: float = Field(default=0.25, ge=0.005, le=0.42)  # m/s
    pads: float = Field(default=0.0, ge=-0.1, le=0.1)  # m by which its reading exceeds the gap between the pads


class Finger(Settings):
    """Describes one CoinFT: the files of its calibration, and how it is mounted."""

    model: File  # ONNX
    norms: File  # JSON
    depth: float = Field(default=0.0, ge=0, le=0.05)  # m from the pad's face back to the sensor
    turn: Radians = 0.0  # about its z axis, from where its x axis points back along the finger


class Fingers(Device):
    """Describes two CoinFTs behind a Teensy, on a serial port."""

    port: Address
    baud: int = Field(default=115200, gt=0)
    left: Finger
    right: Finger


class NetFt(Device):
    """Describes an ATI sensor at the wrist, behind a Net F/T box."""

    host: Address
    port: Port = 49152
    counts: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]]  # for 1 N and for 1 N·m
    mount: Pose  # the sensor's frame, from the flange
    mass: float = Field(ge=0, le=10)  # kg, of all that it carries with the hand empty
    centre: Point  # of that mass, in its frame


class Camera(Device):
    """Describes a camera that OpenCV can open."""

    # OpenCV's index, quoted or not, a device's path, or a URL.
    source: Annotated[int, Field(ge=0)] | Address = Field(union_mode="left_to_right")
    timeout: float = Field(default=0.12, gt=0, le=1)
    upside_down: bool = False


class Gel(Camera):
    """Describes a GelSight, which is a camera too."""

    border: float = Field(default=0.15, ge=0, le=0.4)  # the share of each side that is cut off
    calibration: File | None = None  # what `wrenchbench robot calibrate-gel` wrote; depth needs it


class Limits(Settings):
    """Bounds the arm's motion, in m, rad and s, and the wrench at which it stops, in N and N·m."""

    workspace: tuple[Point, Point]  # the TCP's lowest and highest corner
    speed: float = Field(default=MAX_SPEED, gt=0, le=MAX_SPEED)
    angular_speed: float = Field(default=MAX_ANGULAR_SPEED, gt=0, le=MAX_ANGULAR_SPEED)
    step: float = Field(default=0.15, gt=0, le=0.3)  # m from the TCP to a new reference
    angular_step: float = Field(default=0.8, gt=0, le=1.6)
    force: float = Field(default=FORCE_LIMIT, gt=0, le=45)
    torque: float = Field(default=TORQUE_LIMIT, gt=0, le=9)

    @model_validator(mode="after")
    def _check(self) -> "Limits":
        lowest, highest = self.workspace
        if not np.less(lowest, highest).all():
            raise ValueError("workspace must be the lowest corner, and then the highest")
        return self

    def contains(self, position: np.ndarray) -> bool:
        """Returns whether a position in the base frame, (3,), or all of (n, 3), lies within the workspace."""
        lowest, highest = self.workspace
        return bool((lowest <= position).all() and (position <= highest).all())


class RigFile(Settings):
    """Describes a whole rig: its devices, and its limits."""

    arm: Arm
    gripper: Gripper
    limits: Limits
    wrench: Literal["arm", "fingers", "net_ft", "joint_torque"] = "arm"  # what the admittance feels
    fingers: Fingers | None = None
    net_ft: NetFt | None = None
    cameras: dict[Literal["wrist", "external"], Camera] = Field(default={})
    gels: tuple[Gel, Gel] | None = None  # left and right
    home: Pose | None = None  # where each reset takes the TCP
    emulator: Port | None = None  # on 127.0.0.1; it then stands in for the operator

    @model_validator(mode="after")
    def _check(self) -> "RigFile":
        if self.wrench in ("fingers", "net_ft") and getattr(self, self.wrench) is None:
            raise ValueError(f"wrench is {self.wrench}, and there is no such section")
        if self.wrench == "joint_torque" and self.arm.dynamics is None:
            raise ValueError("a wrench from joint torque needs arm.dynamics, which `wrenchbench robot fit` writes")
        if self.home and not self.limits.contains(np.array(self.home[:3])):
            raise ValueError("home is outside the workspace")
        if self.emulator and self.arm.host != "127.0.0.1":
            raise ValueError("emulator answers for the operator, so it must go once arm.host is a real robot")
        return self
