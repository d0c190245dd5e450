"""What VT-MUSE's encoder makes of the frames that it does not see, beside the truth."""

from typing import Any, NamedTuple

import numpy as np

from wrenchbench.benchmarks.scoring.force_prediction import expert_episodes
from wrenchbench.envs.rollout import PolicySource, build_policy
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.vt_muse.deploy import ActPolicy
from wrenchbench.policies.vt_muse.trajectories import side_by_side

MOMENTS = 6


class Moment(NamedTuple):
    """One camera frame of an episode, with the encoder's reconstruction of it.

    Attributes:
        step: The step at which it was taken.
        frame: The true frame, as uint8 (rows, columns, 3).
        rebuilt_frame: The frame that the encoder's prior gives.
        flow: The change of both gels' depth since the frame before, side by side, in metres.
        rebuilt_flow: The change that the prior gives.
    """

    step: int
    frame: np.ndarray
    rebuilt_frame: np.ndarray
    flow: np.ndarray
    rebuilt_flow: np.ndarray


def reconstructions(source: PolicySource, task: str, split: str, seed: int) -> list[Moment]:
    """Returns the moment at which the depth changes most, from each of a few equal parts of the expert's episode.

    There are none if the policy has no encoder, or one without decoders.
    """
    policy: Any = build_policy(source)
    memory: Any = policy.memory if isinstance(policy, ActPolicy) else None
    if memory is None or memory.network.latent is None:
        return []
    options = memory.env_kwargs | {"sensors": (*memory.env_kwargs["sensors"], "tactile_depth")}
    (demonstration,) = expert_episodes(task, split, [seed], options)
    seen = demonstration.observations
    camera = memory.network.config.senses.camera
    moments = []
    for step, observation in enumerate(seen):
        memory(observation)
        if step and step % STEPS_PER_FRAME == 0:
            change = observation["tactile_depth"] - seen[step - STEPS_PER_FRAME]["tactile_depth"]
            rebuilt_frame, rebuilt_flow = memory.reconstruction()
            moments.append(Moment(step, observation[camera], rebuilt_frame, side_by_side(change, axis=0), rebuilt_flow))
    parts = np.array_split(np.arange(len(moments)), min(MOMENTS, len(moments)))
    return [max((moments[i] for i in part), key=lambda moment: np.abs(moment.flow).sum()) for part in parts]
