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


class Plant:
    """`true` has the latest tick's channels. `clock` is in seconds, and `moved` is when the TCP last moved."""

    def __init__(self, task: type[Task]) -> None:
        self._scene, self._bare = SimRig(task), SimRig(Bare)
        self.true, self.clock, self.moved = np.zeros(CHANNELS), 0.0, 0.0
        self.set_up("train", 0)
        self.tick()

    @property
    def world(self) -> World:
        return self.rig.world

    @property
    def tcp(self) -> np.ndarray:
        return pose(self.world.tcp_position, self.world.tcp_rotation)

    @property
    def width(self) -> float:
        return float(self.world.qpos[6] + self.world.qpos[7])

    def set_up(self, split: str, seed: int) -> Task:
        """Also puts the arm where the episode starts, as an operator would have."""
        self._scene.split = split
        self._enter(self._scene, seed)
        self.width_target, self.grip_force = self.rig.command[cmd.WIDTH], self.rig.command[cmd.GRIP_FORCE]
        self.target = self.world.data.ctrl[:6].copy()
        self._joints, self._speeds = self.target.copy(), np.zeros(6)
        return self.rig.task

    def clear(self) -> None:
        """Takes everything away, and leaves the arm where it is."""
        place = self.world.qpos[:8].copy()
        self._enter(self._bare, 0)
        self.world.qpos[:8] = place
        self.world.model.geom_contype[:] = 0  # the hand may be at the table

    def aim(self, tcp: np.ndarray) -> bool:
        """Whether the pose can be reached."""
        try:
            self.target = inverse_kinematics(tcp[:3, 3].copy(), tcp[:3, :3].copy(), tuple(self.target.tolist()))
        except ValueError:
            return False
        return True

    def halt(self) -> None:
        self.target, self._speeds = self._joints.copy(), np.zeros(6)

    def push(self, force_tool: np.ndarray) -> None:
        """On the left finger, at the TCP."""
        data, body = self.world.data, stepping.LEFT_FINGER
        force = self.world.tcp_rotation @ force_tool
        data.xfrc_applied[body] = (*force, *np.cross(self.world.tcp_position - data.xipos[body], force))

    def tick(self) -> None:
        speeds = ((self.target - self._joints) * RATE).clip(-2 * MAX_JOINT_SPEED, 2 * MAX_JOINT_SPEED)
        self._joints += speeds / RATE
        self._speeds += SPEED_SMOOTHING * (speeds - self._speeds)
        before = self.world.tcp_position.copy()
        self.diverged = not self.rig.drive(self._joints, self._speeds, self.width_target, self.grip_force, self.true)
        self.clock += 1 / RATE
        if np.abs(self.world.tcp_position - before).max() * RATE > MOVING:
            self.moved = self.clock

    def judge(self) -> Verdict:
        return Verdict(failure="diverged") if self.diverged else self.rig.task.judge(self.world)

    def _enter(self, rig: SimRig, seed: int) -> None:
        """A scene settles at the simulator's usual rate, and then runs at the arm's."""
        self.rig = rig
        rig.reset(seed)
        rig.world.model.opt.timestep = 1 / RATE
