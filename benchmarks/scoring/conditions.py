"""Takes a sense away from a policy, or moves its camera, to see how much it leans on it."""

from typing import Any

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.rollout import PolicySource, build_policy
from wrenchbench.envs.sensors import CAMERAS, DEFAULT_SENSORS, TACTILE
from wrenchbench.envs.sim.rendering.tactile import untouched_images

BLANKING_FORCE = 1.0  # N of net force, beside that at the start
BLANK_STEPS = ACTION_HZ // 2
CAMERA_MOVE = 0.04  # m
CONDITIONS = {
    "camera_blanked": f"its camera is black during contact (over {BLANKING_FORCE:g} N), and for half a second after",
    "touch_removed": "its tactile sensors show an untouched gel",
    "camera_moved": f"in each episode, its external camera is moved by {100 * CAMERA_MOVE:g} cm and aimed anew",
}
TOUCH_CONDITIONS = ("camera_blanked", "touch_removed")
CONDITION_MARK = "+"  # between a method's name and a condition


def options_of(condition: str) -> dict[str, Any]:
    """Returns the env's options that a condition sets."""
    return {"moved_camera": CAMERA_MOVE} if condition == "camera_moved" else {}


class Impaired:
    """Passes for the policy, and alters what it observes."""

    def __init__(self, source: PolicySource, condition: str) -> None:
        self.policy: Any = build_policy(source)
        self.condition = condition
        options = dict(getattr(self.policy, "env_kwargs", {}))
        sensors = options.get("sensors", DEFAULT_SENSORS)
        self._sensors = (sensors,) if isinstance(sensors, str) else tuple(sensors)
        self.env_kwargs = options | {"sensors": tuple(dict.fromkeys((*self._sensors, "wrist_wrench")))}

    def __getattr__(self, name: str) -> Any:
        """It has `for_env`, `privileged` and `identity` only if the policy does."""
        if name == "for_env":
            bind = self.policy.for_env
            return lambda env: Impaired(bind(env), self.condition)
        if name in ("privileged", "identity"):
            return getattr(self.policy, name)
        raise AttributeError(name)

    def reset(self, instruction: str, seed: int) -> None:
        """Forgets the force at rest, and resets the policy."""
        self._resting_force: np.ndarray | None = None
        self._free_steps = BLANK_STEPS
        self.policy.reset(instruction, seed=seed)

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Returns the policy's action for the altered observation."""
        force = observation["wrist_wrench"][:, :3].mean(axis=0)
        if self._resting_force is None:
            self._resting_force = force
        in_contact = np.linalg.norm(force - self._resting_force) > BLANKING_FORCE
        self._free_steps = 0 if in_contact else self._free_steps + 1
        return self.policy.act({name: self._altered(name, observation[name]) for name in self._sensors})

    def _altered(self, name: str, value: np.ndarray) -> np.ndarray:
        if self.condition == "camera_moved":
            return value
        if self.condition == "camera_blanked":
            return np.zeros_like(value) if name in CAMERAS and self._free_steps <= BLANK_STEPS else value
        if name == "tactile_rgb":
            return untouched_images(*value.shape[1:3])
        return np.zeros_like(value) if name in TACTILE else value
