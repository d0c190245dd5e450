"""The network, the policy that runs it, and the family's entry."""

from typing import Literal

import numpy as np
from torch import nn

from wrenchbench.common.settings import Settings
from wrenchbench.envs.sensors import PROPRIO_SIZE
from wrenchbench.policies.config import ACTION_SIZE, HORIZON
from wrenchbench.policies.deployment.chunked import ChunkedPolicy
from wrenchbench.policies.deployment.commands import to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.families import Family, NetworkKind
from wrenchbench.policies.model import Model


class ToyConfig(Settings):
    family: Literal["toy"] = "toy"
    width: int


class Toy(Model):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.layers = nn.Sequential(
            nn.Linear(PROPRIO_SIZE, config.width), nn.Linear(config.width, HORIZON * ACTION_SIZE)
        )

    def forward(self, proprio):
        return self.layers(proprio).unflatten(1, (HORIZON, ACTION_SIZE))

    def losses(self, proprio, actions):
        return {"l1": (self(proprio) - actions).abs().mean()}


class ToyPolicy(ChunkedPolicy):
    def __init__(self, network, settings):
        self._predict = Runner(network, "forward")
        super().__init__(network, settings, {"sensors": ("proprio",)}, [self._predict])

    def decide(self, observation):
        proprio = observation["proprio"]
        (chunks,) = self._predict(proprio[np.newaxis])
        return to_commands(chunks[0], None, proprio, proprio, self.settings)


FAMILY = Family(
    networks={"toy": NetworkKind(ToyConfig, Toy)},
    policy=lambda checkpoint, settings, file: ToyPolicy(checkpoint.network, settings),
    study="study:ToyStudy",
    tuning_grid=lambda *_: {"stiffness": (500, 1000)},
)
