"""The `muse` family: multi-task policies that are pretrained on vision and then gain force."""

from collections.abc import Sequence
from pathlib import Path

from wrenchbench.envs.registry import HIDDEN_GROUPS, group_of
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.families import Family, Grid, NetworkKind
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.deploy import MusePolicy
from wrenchbench.policies.muse.diffusion_policy import DiffusionPolicy
from wrenchbench.policies.muse.network import Muse

STIFFNESSES = (1500, 2000, 3000, 4000)  # N/m, that tuning tries


def _policy(checkpoint: Checkpoint, settings: Deployment, _file: Path) -> MusePolicy:
    never_masked = checkpoint.provenance.get("training", {}).get("wrench_dropout") == 0
    return MusePolicy(checkpoint.network, settings, maskable=not (checkpoint.network.config.force and never_masked))


def _tuning_grid(policy: MusePolicy, compliance: bool, tasks: Sequence[str]) -> Grid:
    config = policy.network.config
    if config.commanded:
        return {"stiffness": (300, 450, 600, 800, 1000, 1250, 1500, 2000), "carry": (0.0,)}
    if not config.force:
        return {"stiffness": STIFFNESSES, "carry": (0.85, 1.0)}
    grid: Grid = {"stiffness": (2000, 3000), "history_weight": (1.0, 0.5) if policy.maskable else (1.0,)}
    if all(group_of(task) in HIDDEN_GROUPS for task in tasks):  # There, the history counts in full, as in the paper.
        grid = {"stiffness": STIFFNESSES, "history_weight": (1.0,)}
    if compliance and not config.tactile_shape:
        return grid | {"compliance": ({"gain": 1.0}, {"gain": 1.2}), "carry": (1.0,)}
    return grid | {"compliance": (None,), "carry": (0.85, 1.0)}


FAMILY = Family(
    networks={
        "muse": NetworkKind(NetworkConfig, Muse),
        "diffusion_policy": NetworkKind(NetworkConfig, DiffusionPolicy),
    },
    policy=_policy,
    study="study:MuseStudy",
    tuning_grid=_tuning_grid,
    multi_task=True,
)
