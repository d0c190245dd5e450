"""The registry of method families.

A family is a folder under `policies/` with the networks of one paper, the way to run them and the way to train them.
Its `family.py` defines a `FAMILY`, and each YAML file beside that is one of its studies.
"""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wrenchbench.common.errors import InputError, nearest_hint
from wrenchbench.common.settings import Settings
from wrenchbench.envs.policy import Policy
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.model import Model

# Each family's package, by its name. One is imported only once it is needed.
FAMILIES = {
    "muse": "wrenchbench.policies.muse",
    "vt_muse": "wrenchbench.policies.vt_muse",
    "force_conditioned": "wrenchbench.policies.force_conditioned",
}

Grid = dict[str, tuple]  # for each deployment setting, the values to try


class NetworkKind(NamedTuple):
    """A class of network, and the class of the settings that it is built from."""

    settings: type[Settings]
    network: type[Model]


@dataclass(frozen=True)
class Family:
    """What the benchmark needs to know of a method family.

    Attributes:
        networks: Its kinds of network, by the `family` field of their settings, which checkpoints store.
        policy: Makes a policy from a loaded `Checkpoint`, its deployment settings and the path of its file.
        study: Its subclass of `Study`, as `module:Class` within its package. Only training and suites import that.
        tuning_grid: Gives the eight deployment settings that tuning tries, from a policy, whether a predicted wrench
            may drive the controller, and the tasks.
        multi_task: Whether one checkpoint acts in any task, and not just in those that it was trained on.
    """

    networks: Mapping[str, NetworkKind]
    policy: Callable[[Any, Deployment, Path], Policy]
    study: str
    tuning_grid: Callable[[Any, bool, Sequence[str]], Grid]
    multi_task: bool = False


def family(name: str) -> Family:
    """The family that is registered under this name."""
    return importlib.import_module(f"{FAMILIES[name]}.family").FAMILY


def family_modules() -> list[str]:
    """The modules from which all the code that runs a registered family's policies can be reached."""
    return [f"{package}.family" for package in FAMILIES.values()]


def family_of(kind: object) -> Family:
    """The family that has this kind of network.

    Raises:
        InputError: If none has.
    """
    known: list[str] = []
    for candidate in _families():
        if isinstance(kind, str) and kind in candidate.networks:
            return candidate
        known += candidate.networks
    raise InputError(f"Unknown kind of network {kind!r}.{nearest_hint(kind, known)} Valid choices: {', '.join(known)}.")


def network_kind(kind: Any) -> NetworkKind:
    """The classes of a network whose settings have this `family` field."""
    return family_of(kind).networks[kind]


def build_network(config: Any) -> Any:
    """A new network with these settings, of whichever family."""
    return network_kind(config.family).network(config)


def _families() -> Iterator[Family]:
    return map(family, FAMILIES)
