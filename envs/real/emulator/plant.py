"""A simulated task whose arm and gripper follow targets from outside, with no admittance of their own."""

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.arm import MAX_JOINT_SPEED, inverse_kinematics
from wrenchbench.controllers.poses import pose
from wrenchbench.envs.real.devices.rtde import RATE
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sensors import CHANNELS
from wrenchbench.envs.sim import stepping
from wrenchbench.envs.sim.bare import Bare
from wrenchbench.envs.sim.rig import SimRig
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import World

SPEED_SMOOTHING = 0.25  # targets come unevenly, and the servos' feed-forward must not pass that on
MOVING = 0.005  # m/s
# Places in the simulator's `qpos`. The arm's controls are in the same places of `ctrl`.
ARM = slice(0, 6)
LEFT_FINGER = 6
RIGHT_FINGER = 7
ROBOT = slice(0, 8)


class Plant:
    """Simulates a task at the arm's rate, for the emulated devices to read and command.

    Attributes:
        true: The latest tick's channels, without noise.
        clock: The simulated time, in seconds.
        moved: When the TCP last moved, on that clock.
        target: The joint angles that the arm goes to, (6,), in radians.
        width_target: The width that the fingers go to, in metres.
        grip_force: The most that each finger squeezes with, in newtons.
    """

    def __init__(self, task: type[Task]) -> None:
        self._scene = SimRig(task)
        self._bare = SimRig(Bare)
        self.true = np.zeros(CHANNELS)
        self.clock = 0.0
        self.moved = 0.0
        self.set_up("train", 0)
        self.tick()

    @property
    def world(self) -> World:
        """This is the scene that is simulated now."""
        return self.rig.world

    @property
    def tcp(self) -> np.ndarray:
        """This is the TCP's pose in the base frame, (4, 4)."""
        return pose(self.world.tcp_position, self.world.tcp_rotation)

    @property
    def width(self) -> float:
        """This is the width between the pads, in metres."""
        return float(self.world.qpos[LEFT_FINGER] + self.world.qpos[RIGHT_FINGER])

    def set_up(self, split: str, seed: int) -> Task:
        """Lays out an episode's scene, puts the arm at its start as an operator would, and returns its task."""
        self._scene.split = split
        self._enter(self._scene, seed)
        self.width_target = self.rig.command[cmd.WIDTH]
        self.grip_force = self.rig.command[cmd.GRIP_FORCE]
        self.target = self.world.data.ctrl[ARM].copy()
        self._joints = self.target.copy()
        self._speeds = np.zeros(6)
        return self.rig.task

    def clear(self) -> None:
        """Takes everything away, and leaves the arm where it is."""
        place = self.world.qpos[ROBOT].copy()
        self._enter(self._bare, 0)
        self.world.qpos[ROBOT] = place
        self.world.model.geom_contype[:] = 0  # the hand may be at the table

    def aim(self, tcp: np.ndarray) -> bool:
        """Sends the arm to a pose of the TCP in the base frame, (4, 4), and returns whether that can be reached."""
        try:
            self.target = inverse_kinematics(tcp[:3, 3].copy(), tcp[:3, :3].copy(), tuple(self.target.tolist()))
        except ValueError:
            return False
        return True

    def halt(self) -> None:
        """Stops the arm where it is."""
        self.target = self._joints.copy()
        self._speeds = np.zeros(6)

    def push(self, force_tool: np.ndarray) -> None:
        """Presses on the left finger at the TCP, with a force (3,) in N and in tool axes."""
        data = self.world.data
        body = stepping.LEFT_FINGER
        force = self.world.tcp_rotation @ force_tool
        torque = np.cross(self.world.tcp_position - data.xipos[body], force)
        data.xfrc_applied[body] = np.concatenate((force, torque))

    def tick(self) -> None:
        """Simulates one period of the arm's controller."""
        speeds = ((self.target - self._joints) * RATE).clip(-2 * MAX_JOINT_SPEED, 2 * MAX_JOINT_SPEED)
        self._joints += speeds / RATE
        self._speeds += SPEED_SMOOTHING * (speeds - self._speeds)
        before = self.world.tcp_position.copy()
        self.diverged = not self.rig.drive(self._joints, self._speeds, self.width_target, self.grip_force, self.true)
        self.clock += 1 / RATE
        if np.abs(self.world.tcp_position - before).max() * RATE > MOVING:
            self.moved = self.clock

    def judge(self) -> Verdict:
        """Returns the task's verdict on the scene as it is now. A commitment ends the episode at once."""
        return (
            Verdict(failure="diverged") if self.diverged else self.rig.task.binding_verdict(self.world, at_limit=True)
        )

    def _enter(self, rig: SimRig, seed: int) -> None:
        """A scene settles at the simulator's usual rate, and then runs at the arm's."""
        self.rig = rig
        rig.reset(seed)
        rig.world.model.opt.timestep = 1 / RATE
