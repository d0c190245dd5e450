"""The policies that the certificate builds from its networks, and the recording of what they and the expert do."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np

from wrenchbench.benchmarks.certification.network import Lesson, Network, Reader
from wrenchbench.benchmarks.certification.signals import Signals
from wrenchbench.benchmarks.scoring.search import without_fault
from wrenchbench.controllers import command as cmd
from wrenchbench.envs.rollout import prepare, run_episode

CHUNK = 4  # steps whose targets an imitator predicts, of which it carries out the first
POSE_SIZE = 7


class Player:
    """The base of a policy that reads `Signals`. It is handed the rig for the task's sight alone.

    Attributes:
        row: The signals that the last action was chosen from.
        slipping: Whether that action is not to be imitated.
    """

    slipping = False
    rig: Any
    signals: Signals
    row: np.ndarray

    def __init__(self) -> None:
        self.env_kwargs = {"control": "target", "sensors": ("proprio",)}

    def for_env(self, env: gymnasium.Env) -> Self:
        """Returns a copy that acts in `env`."""
        player = copy.copy(self)
        player.rig = env.get_wrapper_attr("rig")
        return player

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Takes up the episode that the env has just been reset to."""
        self.signals = Signals(self.rig)


class Imitator(Player):
    """Moves the reference to where a network says that the expert would have it.

    Args:
        network: Trained on `Recording.imitation`.
        stiffness: The admittance's, along the tool's axis and across it, in N/m.
    """

    def __init__(self, network: Network, stiffness: tuple[float, float]) -> None:
        super().__init__()
        self.network = network
        self.stiffness = stiffness

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Takes up a new episode, with no history."""
        super().reset(instruction, seed)
        self._reader = Reader(self.network)

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        """Returns a target action, (23,)."""
        lead = self._reader(self.signals.read())[:POSE_SIZE]
        move = self.signals.pose + lead - self.signals.reference
        action = cmd.moved(self.rig.command, move.clip(-cmd.MOVE_SCALE, cmd.MOVE_SCALE), self.rig.proprio)
        action[cmd.SOFT], action[cmd.STIFF] = self.stiffness
        return action


class Scripted(Player):
    """Runs a script, and reads the signals beside it. With a network, it is the probe.

    Args:
        script: Any `Script`, or with a network an `ObservingScript`.
        network: Guesses the cue without a force sensor, in the place of the script's own `feel`.
    """

    def __init__(self, script: Any, network: Network | None = None) -> None:
        super().__init__()
        self.script = script
        self.network = network

    def for_env(self, env: gymnasium.Env) -> Self:
        """Returns a copy that acts in `env`."""
        player = super().for_env(env)
        player.script = self.script.for_env(env)
        return player

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Takes up a new episode, with no history."""
        super().reset(instruction, seed)
        self.script.reset(instruction, seed)
        self._reader = Reader(self.network) if self.network else None

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        """Returns the script's action."""
        self.row = self.signals.read()
        action = self.script.act_on(self._reader(self.row)) if self._reader else self.script.act(observation)
        self.slipping = self.script.slipping
        return action


class ToldTruth(Scripted):
    """Runs an `ObservingScript` on the task's `truth`, which is the best that a probe could guess."""

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        """Returns the script's action."""
        return self.script.act_on(np.array(self.rig.task.truth(self.rig.world), float))


class Recording(NamedTuple):
    """One episode of a `Scripted` player.

    Attributes:
        score: The episode's.
        rows: (steps, columns), the signals before each action.
        truths: (steps, n), the task's `truth` then.
        poses: (steps, 7), the measured pose then.
        targets: (steps, 7), the pose that the action commanded.
        slipping: (steps,), whether the action was part of a slip.
    """

    score: float
    rows: np.ndarray
    truths: np.ndarray
    poses: np.ndarray
    targets: np.ndarray
    slipping: np.ndarray

    def imitation(self) -> Lesson:
        """Labels each step with the next targets, measured from its pose, as far as the first slip among them."""
        steps = len(self.rows)
        ahead = np.arange(steps)[:, None] + np.arange(CHUNK)
        present = ahead.clip(max=steps - 1)
        usable = np.cumprod((ahead < steps) & ~self.slipping[present], axis=1)
        leads = self.targets[present] - self.poses[:, None]
        return Lesson(self.rows, leads.reshape(steps, -1), np.repeat(usable, POSE_SIZE, axis=1))

    def hidden_truth(self) -> Lesson:
        """Labels each step with the task's truth."""
        return Lesson(self.rows, self.truths, np.ones_like(self.truths))


def record(player: Scripted, task: str, seeds: Sequence[int]) -> list[Recording]:
    """Records these episodes of the training split."""
    env, bound = prepare(player, task, "train")
    with closing(env):
        return [_recorded(env, bound, seed) for seed in seeds]


class _Recorder:
    def __init__(self, player: Scripted) -> None:
        self.player = player
        self.steps: list[tuple] = []

    def reset(self, instruction: str, seed: int) -> None:
        self.player.reset(instruction, seed)

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        player = self.player
        action = player.act(observation)
        truth = np.array(player.rig.task.truth(player.rig.world), float)
        target = player.signals.pose_of(action.astype(float))
        self.steps.append((player.row, truth, player.signals.pose, target, player.slipping))
        return action


def _recorded(env: gymnasium.Env, player: Scripted, seed: int) -> Recording:
    recorder = _Recorder(player)
    outcome = without_fault(run_episode(env, recorder, seed))
    return Recording(outcome.score, *map(np.array, zip(*recorder.steps, strict=True)))
