"""What the scripted policies share: small moves, the felt wrench, grasping, and the disturbances of demonstrations."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import rotation_from_6d, rotation_vector
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.actions import MAX_ROTATIONAL_STIFFNESS, MAX_STIFFNESS
from wrenchbench.envs.sensors import LEFT, RIGHT, STEPS_PER_FRAME, WRIST

SMOOTHING = 0.4  # the share of the last move that carries into the next
TRAVEL = 0.009  # m in a step, in free space
FINGER_TRAVEL = 0.01
RECOVERY_STEPS = 14  # at least, between slips


class Script(ABC):
    """A policy that reads the simulation, but acts on nothing before a camera or the wrenches give a clue to it.

    With `disturbed`, it trembles and now and then slips, so that demonstrations hold recoveries. A slip is a kick in a
    random direction, or a spell in which `misjudgement` holds six standard normal errors for `plan` to believe.
    `slipping` says whether the last action was part of one, and so is not to be imitated.
    """

    privileged = True
    slip_chance: ClassVar[float] = 0.05  # in each step
    misjudgement_share: ClassVar[float] = 0.0
    longest_misjudgement: ClassVar[int] = 15  # steps
    env: Any
    rig: Any

    def __init__(self, disturbed: bool = False) -> None:
        self.disturbed = disturbed
        self.env_kwargs = {"control": "target", "sensors": ("proprio",)}

    def for_env(self, env: gymnasium.Env) -> "Script":
        """A copy that acts in `env`."""
        script = copy.copy(self)
        script.env = env.unwrapped
        script.rig = script.env.rig
        return script

    def reset(self, instruction: str, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.task, self.world = self.rig.task, self.rig.world
        self.slipping = self.closing = self._fumbles = False
        self.misjudgement = np.zeros(6)
        self._kick: np.ndarray | None = None
        self.step, self._slip_steps = -1, -RECOVERY_STEPS
        self._motion, self._tremor = np.zeros(6), np.zeros(6)
        self.begin()

    def begin(self) -> None:  # noqa: B027
        """Sets up what a script remembers during an episode."""

    @abstractmethod
    def plan(self) -> np.ndarray:
        """The move to make now."""

    @abstractmethod
    def kick_size(self) -> np.ndarray:
        """The deviation of each of a kick's six pose entries in one step, small enough to be safe here."""

    def can_slip(self) -> bool:
        """Whether there would be a way back from a slip that began now."""
        return True

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        self.step += 1
        move = self._disturbed_plan() if self.disturbed else self.plan()
        self._motion = move[:6] = SMOOTHING * self._motion + (1 - SMOOTHING) * move[:6]
        delta = np.clip(move / cmd.MOVE_SCALE, -1.0, 1.0)
        if self.env.control == "delta":
            return delta.astype(np.float32)
        return cmd.moved(self.rig.command, delta * cmd.MOVE_SCALE, self.rig.proprio).astype(np.float32)

    def _disturbed_plan(self) -> np.ndarray:
        rng, size = self.rng, self.kick_size()
        self._slip_steps -= 1
        if self._slip_steps == 0:
            self._kick, self.misjudgement = None, np.zeros(6)
        elif self._slip_steps < -RECOVERY_STEPS and self.can_slip() and rng.random() < self.slip_chance:
            if rng.random() < self.misjudgement_share:
                self.misjudge(int(rng.integers(4, self.longest_misjudgement + 1)), rng.normal(size=6))
            else:
                self._slip(int(rng.integers(1, 5)))
                self._kick = np.append(rng.normal(0.0, size), 0.0)
                self._fumbles = rng.random() < 0.5
        move = self.plan()
        self.slipping = self._slip_steps > 0
        self._tremor = 0.8 * self._tremor + rng.normal(0.0, 0.02, 6)
        move[:6] += self._tremor * size
        return move if self._kick is None else self._kick.copy()

    def misjudge(self, steps: int, errors: np.ndarray) -> None:
        self._slip(steps)
        self.misjudgement, self._kick = errors, None

    def _slip(self, steps: int) -> None:
        """Ends on a camera frame, so that there is a training sample whose past gives nothing of the recovery away."""
        self._slip_steps = steps + -(self.step + steps) % STEPS_PER_FRAME

    def force(self) -> np.ndarray:
        """The measured net force of the last 25 ms, in base axes."""
        return self.world.tcp_rotation @ self.rig.samples[3:, WRIST : WRIST + 3].sum(axis=0) / 3

    def squeeze(self) -> float:
        """The measured force on the finger that presses less."""
        return min(self.rig.samples[-1, LEFT], -self.rig.samples[-1, RIGHT])

    def move(
        self, shift: np.ndarray, turn: np.ndarray, pivot: np.ndarray | None = None, width: float = 0.0
    ) -> np.ndarray:
        """A move that shifts `pivot` (the TCP by default), turns about it, and opens or closes towards `width`."""
        if pivot is not None:
            shift = shift + np.cross(turn, self.world.tcp_position - pivot)
        return np.concatenate(
            (shift, turn, (np.clip(width - self.rig.command[cmd.WIDTH], -FINGER_TRAVEL, FINGER_TRAVEL),))
        )

    def track(self, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """The move that takes the reference, wherever the arm may be, to a pose."""
        reference = self.rig.command
        turn = rotation_vector(rotation @ rotation_from_6d(reference[cmd.ROTATION : cmd.WIDTH]).T)
        return self.move(position - reference[: cmd.ROTATION], turn)

    def turn_to(self, rotation: np.ndarray, rate: float = 0.03) -> np.ndarray:
        return towards(rotation_vector(rotation @ self.world.tcp_rotation.T), rate)

    def grasp(self, point: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Comes down on `point` through a funnel and closes the fingers; opens them again if they caught nothing."""
        offset = point - self.world.tcp_position
        aside = np.hypot(offset[0], offset[1])
        if self._kick is not None and self._fumbles and offset[2] < -0.06:
            self._kick[6] = -FINGER_TRAVEL  # the hand closes on nothing
        if self.rig.proprio[cmd.WIDTH] < 0.01 or aside > 0.02 or offset[2] < -0.02:
            self.closing = False
        elif aside < 0.006 and offset[2] > -0.006:
            self.closing = True
        if not self.closing:
            unopened = max(OPEN_WIDTH - 0.01 - self.rig.proprio[cmd.WIDTH], 0.0)
            slope = 2.0 if self.misjudgement.any() else 6.0
            offset[2] += np.clip(slope * (aside - 0.006 + unopened), 0.0, 0.11)
            offset[:2] += self.misjudgement[:2] * np.clip(0.3 * (self.world.tcp_position[2] - point[2]), 0.005, 0.04)
        shift = np.append(towards(offset[:2], TRAVEL), np.clip(0.25 * offset[2], -0.006, 0.008))
        return self.move(shift, self.turn_to(rotation), width=0.0 if self.closing else OPEN_WIDTH)

    def free_kick(self, clearance: float) -> np.ndarray:
        """A kick size for free space that shrinks as the hand nears things."""
        return np.array([1.0, 1.0, 0.5, 3.0, 3.0, 3.0]) * np.clip(0.06 * clearance, 0.0007, 0.005)


class Blind(Script):
    """A script for the force ladder: it never reads a force, and knows the geometry only as well as a camera could.

    `settings` has a value for each of `ranges`, which the ladder's search samples on a log scale where a range is
    positive. A rigid script has the greatest stiffness and no push.
    """

    ranges: ClassVar[dict[str, tuple[float, float]]]
    stiffness_ranges: ClassVar = {"stiffness": (20.0, 3000.0), "rotational": (0.1, 30.0)}
    compliance_ranges: ClassVar = stiffness_ranges | {"push": (0.0, 18.0)}
    RIGID: ClassVar = {"stiffness": MAX_STIFFNESS, "rotational": MAX_ROTATIONAL_STIFFNESS, "push": 0.0}
    # A pixel of the wrist camera covers about 3 mm at the tool. Averaging along edges does better across the view.
    LATERAL_ERROR, DEPTH_ERROR, TILT_ERROR = 0.001, 0.003, np.radians(2.0)

    def __init__(self, settings: Mapping[str, float]) -> None:
        super().__init__()
        self.settings = self.RIGID | dict(settings)

    def reset(self, instruction: str, seed: int = 0) -> None:
        self.contact_steps = 0  # since the script believes that it reached the work
        super().reset(instruction, seed)

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        action = super().act(observation)
        if self.contact_steps:
            action[[cmd.SOFT, cmd.STIFF]] = self.stiffnesses()
            action[cmd.ROTATIONAL] = self.settings["rotational"]
            action[cmd.WRENCH + 2] -= self.push()
        return action

    def stiffnesses(self) -> tuple[float, float]:
        """Along the tool's axis, and across it."""
        return self.settings["stiffness"], self.settings["stiffness"]

    def push(self) -> float:
        return self.settings["push"] * min(self.contact_steps / 10, 1.0)

    def kick_size(self) -> np.ndarray:
        return np.zeros(6)


def towards(offset: np.ndarray, most: float, gain: float = 0.25) -> np.ndarray:
    """One step's share of `offset`, no longer than `most`."""
    return offset * (gain * most / max(gain * np.sqrt(offset @ offset), most))
