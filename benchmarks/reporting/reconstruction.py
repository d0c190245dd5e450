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
    step: int
    frame: np.ndarray
    rebuilt_frame: np.ndarray
    flow: np.ndarray  # the change of both gels' depth since the frame before, in metres
    rebuilt_flow: np.ndarray


def reconstructions(source: PolicySource, task: str, split: str, seed: int) -> list[Moment]:
    """From each of a few equal parts of the expert's episode, the moment at which the depth changes most.

    There are none if the policy has no encoder, or one without decoders.
    """
    policy: Any = build_policy(source)
    memory: Any = policy.memory if isinstance(policy, ActPolicy) else None
    if memory is None or memory.network.latent is None:
        return []
    options = memory.env_kwargs | {"sensors": (*memory.env_kwargs["sensors"], "tactile_depth")}
    seen, moments = expert_episodes(task, split, [seed], options)[0].observations, []
    for step, observation in enumerate(seen):
        memory(observation)
        if step and step % STEPS_PER_FRAME == 0:
            flow = side_by_side(observation["tactile_depth"] - seen[step - STEPS_PER_FRAME]["tactile_depth"], 0)
            frame, rebuilt_flow = memory.reconstruction()
            moments.append(Moment(step, observation[memory.network.config.senses.camera], frame, flow, rebuilt_flow))
    parts = np.array_split(np.arange(len(moments)), min(MOMENTS, len(moments)))
    return [max((moments[i] for i in part), key=lambda moment: np.abs(moment.flow).sum()) for part in parts]
