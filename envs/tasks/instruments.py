"""Stand-ins for the rig and the scene, which keep the simulator's state from scripts that must do without it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.envs.sensors import SAMPLES, read_stream

if TYPE_CHECKING:
    from wrenchbench.envs.sim.rig import SimRig


class Hand:
    """Stands in for a `World`, and tells only what `proprio` does.

    Args:
        rig: Whose encoders to read.
    """

    def __init__(self, rig: "SimRig") -> None:
        self._rig = rig

    @property
    def tcp_position(self) -> np.ndarray:
        """The TCP's measured position, (3,), in metres in the base frame."""
        return self._rig.proprio[cmd.POSITION : cmd.ROTATION]

    @property
    def tcp_rotation(self) -> np.ndarray:
        """The tool's measured rotation, (3, 3), with its axes as columns in the base frame."""
        return rotation_from_6d(self._rig.proprio[cmd.ROTATION : cmd.WIDTH])

    @property
    def gripper_width(self) -> float:
        """The distance between the pads, in metres."""
        return self._rig.proprio[cmd.WIDTH]


class FirstSight(Hand):
    """Stands in for a `World` in which everything stays where it was at the start, but for what the hand carries.

    Args:
        rig: One that has just been reset.

    Attributes:
        body_position: As a `World` has it. So are `body_rotation`, `geom_position` and `geom_rotation`.
    """

    def __init__(self, rig: "SimRig") -> None:
        super().__init__(rig)
        world = rig.world
        self.body_position = world.body_position.copy()
        self.body_rotation = world.body_rotation.copy()
        self.geom_position = world.geom_position.copy()
        self.geom_rotation = world.geom_rotation.copy()
        self._body_roots = world.model.body_rootid
        self._geom_roots = self._body_roots[world.model.geom_bodyid]
        self._carried: int | None = None

    def carry(self, body: int) -> None:
        """From now on, takes a free body and its parts to move with the hand, as if they could not slip or bend."""
        self._carried = self._body_roots[body]
        self._position = self.tcp_position.copy()
        self._rotation = self.tcp_rotation

    def follow(self) -> None:
        """Moves what is carried as the hand has moved since the last call."""
        if self._carried is None:
            return
        turn = self.tcp_rotation @ self._rotation.T
        for roots, positions, rotations in (
            (self._body_roots, self.body_position, self.body_rotation),
            (self._geom_roots, self.geom_position, self.geom_rotation),
        ):
            carried = roots == self._carried
            positions[carried] = self.tcp_position + (positions[carried] - self._position) @ turn.T
            rotations[carried] = (turn @ rotations[carried].reshape(-1, 3, 3)).reshape(-1, 9)
        self.carry(self._carried)


class Instruments:
    """Stands in for the rig. It has the last command and `proprio`, and no force sensor.

    Args:
        rig: The simulated rig.

    Attributes:
        task: What the script may know of the episode, which by default is nothing.
        world: What it may know of the scene, which by default is the hand's pose.
    """

    def __init__(self, rig: "SimRig") -> None:
        self._rig = rig
        self.task: Any = None
        self.world = Hand(rig)

    @property
    def command(self) -> np.ndarray:
        """The last command, (23,)."""
        return self._rig.command

    @property
    def proprio(self) -> np.ndarray:
        """The last observation of that name, (16,)."""
        return self._rig.proprio

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"This kind of script may not read the rig's {name}.")


def wrist_wrenches(rig: "SimRig") -> np.ndarray:
    """Returns the wrist sensor's samples of the last step, (6, 6), turned into base axes by the measured pose."""
    in_tool_axes = read_stream("wrist_wrench", rig.samples).reshape(2 * SAMPLES, 3)
    return (in_tool_axes @ Hand(rig).tcp_rotation.T).reshape(SAMPLES, 6)
