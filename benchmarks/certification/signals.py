"""What the certificate's networks may read, as one row of numbers for each step."""

from typing import Any

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.deflection import Deflection
from wrenchbench.controllers.frames import rotation_from_6d, rotation_vector
from wrenchbench.envs.tasks.instruments import wrist_wrenches

# The columns of a row. All are in base axes. A pose is a position, a rotation vector and the fingers' width.
MOTION = np.arange(0, 7)  # the pose's change in the step
COMMANDS = np.arange(7, 39)  # the reference's lead and its change; the implied wrench, its change and its running mean
WRENCHES = np.arange(39, 81)  # the step's mean wrench, and each of its samples' difference from that
PRESENT = 81  # from here on: the pose, its change since the start, the time and the task's sight
_POSE_UNIT = np.full(7, 2e-4)  # m and rad
_WRENCH_UNIT = np.repeat([0.5, 0.02], 3)  # N and N·m
# No column is magnified beyond these units, a few times its noise, or networks would learn that noise by heart.
LEAST_UNITS = np.concatenate(
    (
        np.tile(_POSE_UNIT, 3),
        np.tile(_WRENCH_UNIT, 2),
        _WRENCH_UNIT / 5,  # the implied wrench's running mean
        _WRENCH_UNIT / 2,  # the step's mean wrench
        np.tile(_WRENCH_UNIT, 6),
    )
)
MEMORY = 0.05  # the share of the running mean that each step renews, once there have been enough of them


class Signals:
    """Follows one episode of a simulated rig.

    Args:
        rig: A `SimRig` that has just been reset.

    Attributes:
        pose: (7,), the tool's measured pose, with its rotation relative to that at the start.
        reference: (7,), the commanded one.
    """

    def __init__(self, rig: Any) -> None:
        self._rig = rig
        self._from_start = rotation_from_6d(rig.proprio[cmd.ROTATION : cmd.WIDTH]).T
        self._deflection = Deflection(rig.proprio)
        self._implied = np.zeros(6)
        self._mean_implied = np.zeros(6)
        self._steps = 0
        self.pose = self.pose_of(rig.proprio)
        self.reference = self.pose_of(rig.command)
        self._first = self.pose

    def pose_of(self, values: np.ndarray) -> np.ndarray:
        """Returns the pose, (7,), of a command or of `proprio`."""
        turn = rotation_vector(rotation_from_6d(values[cmd.ROTATION : cmd.WIDTH]) @ self._from_start)
        return np.concatenate((values[: cmd.ROTATION], turn, values[cmd.WIDTH : cmd.WIDTH + 1]))

    def read(self) -> np.ndarray:
        """Returns the present step's row. Call it once before each action."""
        rig = self._rig
        pose = self.pose_of(rig.proprio)
        reference = self.pose_of(rig.command)
        implied = self._implied
        if self._steps:
            rotation = rotation_from_6d(rig.proprio[cmd.ROTATION : cmd.WIDTH])
            implied = (self._deflection.wrench(rig.command, rig.proprio).reshape(2, 3) @ rotation.T).ravel()
            self._mean_implied += max(1 / self._steps, MEMORY) * (implied - self._mean_implied)
        wrenches = wrist_wrenches(rig)
        mean = wrenches.sum(axis=0) / len(wrenches)
        row = np.concatenate(
            (
                pose - self.pose,
                reference - pose,
                reference - self.reference,
                implied,
                implied - self._implied,
                self._mean_implied,
                mean,
                (wrenches - mean).ravel(),
                pose,
                pose - self._first,
                (rig.time,),
                rig.task.sight(rig.world),
            ),
            dtype=np.float32,
        )
        self.pose = pose
        self.reference = reference
        self._implied = implied
        self._steps += 1
        return row
