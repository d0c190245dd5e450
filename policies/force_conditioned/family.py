"""The `force_conditioned` family: policies that predict a wrench beside each pose, learned from replayed tracks."""

from wrenchbench.policies.families import Family, NetworkKind
from wrenchbench.policies.force_conditioned.config import ConditionedConfig
from wrenchbench.policies.force_conditioned.deploy import ConditionedPolicy
from wrenchbench.policies.force_conditioned.network import Conditioned

FAMILY = Family(
    networks={"force_conditioned": NetworkKind(ConditionedConfig, Conditioned)},
    policy=lambda checkpoint, settings, file: ConditionedPolicy(checkpoint.network, settings),
    study="study:ConditionedStudy",
    tuning_grid=lambda *_: {"stiffness": (200, 500, 1200, 3000), "executed_steps": (4, 8)},
)
