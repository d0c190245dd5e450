"""The base of every scripted policy: small moves, the felt force, grasping, and the disturbances of demonstrations.

A script works in *moves*. A move is seven values for one 50 ms step: a shift in metres, a turn as a rotation vector in
radians, both in base axes, and a change of the fingers' width in metres. It is added to the *reference*, the commanded
pose that the compliant controller pulls the tool towards.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Self, cast

import gymnasium
import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import rotation_from_6d, rotation_vector
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.sensors import LEFT, RIGHT, STEPS_PER_FRAME, WRIST
from wrenchbench.envs.tasks.instruments import Instruments

if TYPE_CHECKING:
    from wrenchbench.envs.env import WrenchEnv
    from wrenchbench.envs.sim.rig import SimRig
    from wrenchbench.envs.sim.task import Task
    from wrenchbench.envs.sim.world import World

# The entries of a move.
MOVE_SHIFT = slice(0, 3)
MOVE_TURN = slice(3, 6)
MOVE_POSE = slice(0, 6)
MOVE_YAW = 5
MOVE_WIDTH = 6

TRAVEL = 0.009  # m in a step: the usual speed in free space, for use with `towards`
FINGER_TRAVEL = 0.01  # m in a step: the most that the width changes by
SMOOTHING = 0.4  # the share of the last move that carries into the next
FORCE_SAMPLES = 3  # at 120 Hz, over which the felt force is averaged
HOLDING_SQUEEZE = 8.0  # N on each finger, above which the hand holds something

# The disturbances of demonstrations.
RECOVERY_STEPS = 14  # at least, between slips
SHORTEST_MISJUDGEMENT = 4  # steps
LONGEST_KICK = 4  # steps
FUMBLE_CHANCE = 0.5  # that a kick on the way to a grasp also closes the hand
TREMOR_MEMORY = 0.8  # the share of the tremor that carries into the next step
TREMOR_NOISE = 0.02  # the deviation that each step adds to it, as a share of a kick's
FREE_KICK_SHAPE = np.array([1.0, 1.0, 0.5, 3.0, 3.0, 3.0])  # m and rad, for each metre of a kick's size

# Grasping. The distances are in metres, from the TCP to the point to grasp.
GRASP_TOLERANCE = 0.006  # within which the fingers close
GRASP_LOST = 0.02  # beyond which they open again
FUMBLE_HEIGHT = 0.06  # above which closing catches nothing
FUNNEL_HEIGHT = 0.11  # at which the hand travels while it is far aside
EMPTY_WIDTH = 0.01  # m between the fingers, below which they have caught nothing
READY_WIDTH = OPEN_WIDTH - 0.01  # m between the fingers, above which they are open enough to come down


class Script(ABC):
    """A scripted policy, such as the expert that gives a task's demonstrations.

    A subclass gives `plan` and `kick_size`, and `begin` if it remembers anything. It may read the simulation's true
    state. But it should act on nothing before a camera or the wrenches give a clue to it, or no policy can imitate it.

    A disturbed script trembles and now and then *slips*, so that demonstrations hold recoveries. A slip is either a
    *kick*, a few steps in a random direction, or a *misjudgement*, a spell in which `plan` is given errors to believe.

    Args:
        disturbed: Whether to tremble and slip.

    Attributes:
        task: The running episode. Annotate it in a subclass, as `task: "YourTask"`, to have its use type-checked.
        world: The episode's scene, with the true poses and loads.
        rig: The simulated rig, with the last `command`, `proprio` and measured `samples`.
        env: The unwrapped env that the script acts in.
        rng: The script's own generator, which `reset` seeds.
        step: The number of the step that is being planned, from 0.
        misjudgement: Six standard normal errors during a misjudgement, and zeros otherwise, (6,). `plan` chooses what
            each of them stands for.
        slipping: Whether the last action was part of a slip, and so is not to be imitated.
        closing: Whether `grasp` has begun to close the fingers.
        privileged: Marks the script's results as those of a policy that reads the simulation.
        slip_chance: The chance in each step that a slip begins, once the last one has been recovered from.
        misjudgement_share: The share of slips that are misjudgements. Leave it at 0 unless `plan` reads them.
        longest_misjudgement: The most steps that one is drawn to last.
    """

    privileged = True
    slip_chance: ClassVar[float] = 0.05
    misjudgement_share: ClassVar[float] = 0.0
    longest_misjudgement: ClassVar[int] = 15

    env: "WrenchEnv"
    rig: "SimRig"
    task: "Task"
    world: "World"
    _control: str  # the env's control mode
    _kick: np.ndarray | None  # the move that takes the place of the plan during a kick
    _fumbles: bool  # whether that kick may close the hand

    def __init__(self, disturbed: bool = False) -> None:
        self.disturbed = disturbed
        self.env_kwargs = {"control": "target", "sensors": ("proprio",)}

    # What a subclass gives.

    def begin(self) -> None:  # noqa: B027
        """Sets up what the script remembers during an episode. `task`, `world` and `rng` are ready by now."""

    @abstractmethod
    def plan(self) -> np.ndarray:
        """Decides what to do in this step.

        Returns:
            A new move, (7,), as from `move`, `track` or `grasp`. It is then smoothed, and each entry is limited to
            1 cm or 0.05 rad.
        """

    @abstractmethod
    def kick_size(self) -> np.ndarray:
        """Says how hard a kick may be and still be safe here. The tremor scales with it too.

        Returns:
            The standard deviations of a kick's move in one step, (6,): along the base's axes in metres, and then about
            them in radians. `free_kick` gives ones that suit free space.
        """

    def can_slip(self) -> bool:
        """Returns whether there would be a way back from a slip that began now. By default there always is."""
        return True

    # What `plan` can feel.

    def force(self) -> np.ndarray:
        """Reads the wrist's force sensor, with its noise and delay. It was tared at the start of the episode.

        Returns:
            The mean force that the world exerted on the hand over the last 25 ms, (3,), in newtons and base axes.
            Pressing down on something makes its z positive.
        """
        forces = self.rig.samples[-FORCE_SAMPLES:, WRIST : WRIST + 3]
        return self.world.tcp_rotation @ forces.sum(axis=0) / FORCE_SAMPLES

    def squeeze(self) -> float:
        """Returns the measured grip force of the finger that presses less, in newtons."""
        return min(self.rig.samples[-1, LEFT], -self.rig.samples[-1, RIGHT])

    # What `plan` builds its move with.

    def move(
        self,
        shift: np.ndarray,
        turn: np.ndarray,
        pivot: np.ndarray | None = None,
        width: float = 0.0,
    ) -> np.ndarray:
        """Builds a move from its parts.

        Args:
            shift: How far `pivot` is to go in this step, (3,), in metres and base axes.
            turn: A small rotation vector, (3,), in radians and base axes, as from `turn_to`.
            pivot: The point to turn about, (3,), in metres in the base frame. By default it is the TCP.
            width: The width that the fingers make for, in metres. By default they close, and so keep a grasp.

        Returns:
            The move, (7,).
        """
        if pivot is not None:
            shift = shift + np.cross(turn, self.world.tcp_position - pivot)
        opening = np.clip(width - self.rig.command[cmd.WIDTH], -FINGER_TRAVEL, FINGER_TRAVEL)
        return np.concatenate((shift, turn, (opening,)))

    def track(self, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Builds the move that takes the reference to a pose, wherever the arm may be. The fingers close.

        Args:
            position: Of the TCP, (3,), in metres in the base frame.
            rotation: Of the tool, (3, 3), with its axes as columns in the base frame.

        Returns:
            The move, (7,).
        """
        reference_position = self.rig.command[cmd.POSITION : cmd.ROTATION]
        reference_rotation = rotation_from_6d(self.rig.command[cmd.ROTATION : cmd.WIDTH])
        return self.move(position - reference_position, rotation_vector(rotation @ reference_rotation.T))

    def turn_to(self, rotation: np.ndarray, rate: float = 0.03) -> np.ndarray:
        """Gives one step's turn from the tool's true rotation towards another.

        Args:
            rotation: The wanted one, (3, 3), with the tool's axes as columns in the base frame, such as `DOWN`.
            rate: The most to turn by, in radians in a step.

        Returns:
            A rotation vector for `move`, (3,), in radians and base axes.
        """
        return towards(rotation_vector(rotation @ self.world.tcp_rotation.T), rate)

    def grasp(self, point: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Builds one step of a grasp from above. Call it at every step until `squeeze` shows that the hand holds.

        The hand comes down through a funnel and closes. It opens again if it has caught nothing. The first two entries
        of a misjudgement send it aside.

        Args:
            point: Where the TCP should be as the fingers close, (3,), in metres in the base frame.
            rotation: The tool's rotation there, (3, 3), with its axes as columns in the base frame.

        Returns:
            The move, (7,).
        """
        offset = point - self.world.tcp_position
        aside = np.hypot(offset[0], offset[1])
        height = -offset[2]
        width = self.rig.proprio[cmd.WIDTH]
        if self._kick is not None and self._fumbles and height > FUMBLE_HEIGHT:
            self._kick[MOVE_WIDTH] = -FINGER_TRAVEL  # The hand closes on nothing.

        if width < EMPTY_WIDTH or aside > GRASP_LOST or height > GRASP_LOST:
            self.closing = False
        elif aside < GRASP_TOLERANCE and height < GRASP_TOLERANCE:
            self.closing = True

        if not self.closing:
            # The funnel keeps the hand up while it is aside or not yet open. A misjudgement flattens it.
            unopened = max(READY_WIDTH - width, 0.0)
            slope = 2.0 if self.misjudgement.any() else 6.0
            offset[2] += np.clip(slope * (aside - GRASP_TOLERANCE + unopened), 0.0, FUNNEL_HEIGHT)
            aim_deviation = np.clip(0.3 * height, 0.005, 0.04)  # m
            offset[:2] += self.misjudgement[:2] * aim_deviation

        rise = np.clip(0.25 * offset[2], -0.006, 0.008)  # m in a step
        shift = np.append(towards(offset[:2], TRAVEL), rise)
        return self.move(shift, self.turn_to(rotation), width=0.0 if self.closing else OPEN_WIDTH)

    def free_kick(self, clearance: float) -> np.ndarray:
        """Gives a `kick_size` for free space, which shrinks as the hand nears things.

        Args:
            clearance: How far the hand, or what it holds, is from touching anything, in metres.

        Returns:
            The deviations, (6,), in metres and radians. Sideways they are from 0.7 to 5 mm in a step.
        """
        return FREE_KICK_SHAPE * np.clip(0.06 * clearance, 0.0007, 0.005)

    def misjudge(self, steps: int, errors: np.ndarray) -> None:
        """Begins a misjudgement now, in the place of any other slip.

        Args:
            steps: How long it lasts. It goes on to the next camera frame after that.
            errors: What `misjudgement` holds meanwhile, (6,).
        """
        self._begin_slip(steps)
        self.misjudgement = errors
        self._kick = None

    # The policy's interface, which the benchmark calls.

    def for_env(self, env: gymnasium.Env) -> Self:
        """Returns a copy of the script that acts in `env`, which must be a simulated one."""
        script = copy.copy(self)
        script.env = cast("WrenchEnv", env.unwrapped)
        script.rig = cast("SimRig", script.env.rig)
        script._control = script.env.control
        return script

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Takes up the episode that the env has just been reset to.

        Args:
            instruction: Is not read, since a script has the task itself.
            seed: Seeds `rng`, and so the disturbances.
        """
        self.rng = np.random.default_rng(seed)
        self.task = self.rig.task
        self.world = self.rig.world
        self.step = -1
        self.closing = False
        self.slipping = False
        self.misjudgement = np.zeros(6)
        self._kick = None
        self._fumbles = False
        self._slip_steps = -RECOVERY_STEPS  # that are left of a slip; after it, this counts on below zero
        self._motion = np.zeros(6)
        self._tremor = np.zeros(6)
        self.begin()

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        """Plans a move, and turns it into an action.

        Args:
            observation: Is not read, since a script has the rig itself.

        Returns:
            The action for the env's control mode, as `float32`: (7,) in delta control, or (23,) in target control.
        """
        self.step += 1
        move = self._disturbed_plan() if self.disturbed else self.plan()
        self._motion = SMOOTHING * self._motion + (1 - SMOOTHING) * move[MOVE_POSE]
        move[MOVE_POSE] = self._motion
        delta = np.clip(move / cmd.MOVE_SCALE, -1.0, 1.0)
        if self._control == "delta":
            return delta.astype(np.float32)
        return cmd.moved(self.rig.command, delta * cmd.MOVE_SCALE, self.rig.proprio).astype(np.float32)

    def _disturbed_plan(self) -> np.ndarray:
        """Returns the plan with a tremor, or a kick in its place. Slips begin and end here."""
        kick_size = self.kick_size()
        self._slip_steps -= 1
        if self._slip_steps == 0:
            self._kick = None
            self.misjudgement = np.zeros(6)
        elif self._slip_steps < -RECOVERY_STEPS and self.can_slip() and self.rng.random() < self.slip_chance:
            self._draw_slip(kick_size)

        move = self.plan()
        self.slipping = self._slip_steps > 0
        self._tremor = TREMOR_MEMORY * self._tremor + self.rng.normal(0.0, TREMOR_NOISE, size=6)
        move[MOVE_POSE] += self._tremor * kick_size
        return move if self._kick is None else self._kick.copy()

    def _draw_slip(self, kick_size: np.ndarray) -> None:
        rng = self.rng
        if rng.random() < self.misjudgement_share:
            steps = int(rng.integers(SHORTEST_MISJUDGEMENT, self.longest_misjudgement + 1))
            self.misjudge(steps, errors=rng.normal(size=6))
        else:
            self._begin_slip(int(rng.integers(1, LONGEST_KICK + 1)))
            self._kick = np.append(rng.normal(0.0, kick_size), 0.0)
            self._fumbles = rng.random() < FUMBLE_CHANCE

    def _begin_slip(self, steps: int) -> None:
        """Makes it end on a camera frame, so that one training sample's past gives nothing of the recovery away."""
        end = self.step + steps
        steps_to_next_frame = -end % STEPS_PER_FRAME
        self._slip_steps = steps + steps_to_next_frame


class ConfinedScript(Script):
    """The base of scripts that may not read the simulator's state. They have `Instruments` for a rig, and no `env`."""

    _simulation: "SimRig"

    def for_env(self, env: gymnasium.Env) -> Self:
        """Returns a copy of the script that acts in `env`, which must be a simulated one."""
        script = super().for_env(env)
        script._simulation = script.rig
        script.rig = cast("SimRig", Instruments(script.rig))
        del script.env
        return script


def towards(offset: np.ndarray, most: float, gain: float = 0.25) -> np.ndarray:
    """Gives one step of a proportional controller with a speed limit.

    Args:
        offset: The error to remove, (n,), such as the vector to a goal in metres, or a rotation vector in radians.
        most: The greatest length of the step, above 0, such as `TRAVEL`.
        gain: The step for each unit of `offset`.

    Returns:
        `gain * offset`, shortened to the length `most` if it is longer, (n,).
    """
    length = gain * np.sqrt(offset @ offset)
    return offset * (gain * most / max(length, most))


def perpendicular(vector: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Returns the part of a vector, (3,), that is across a unit axis, (3,)."""
    return vector - (vector @ axis) * axis
