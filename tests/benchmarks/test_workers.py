"""No state of a policy makes its scores depend on the workers."""

import os
import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import wrenchbench
from wrenchbench.common.supervision import WorkerLost

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("users_folder", "brief_films")]


class Wandering:
    """Draws its sideways moves from a generator of the given kind."""

    env_kwargs = {"sensors": ["proprio"]}  # noqa: RUF012

    def __init__(self, kind):
        self.kind = kind
        self.generator = np.random.default_rng(0)
        self.episodes = 0

    def reset(self, instruction, seed):
        self.episodes += self.kind == "late"
        if self.kind == "crash":
            os.abort()

    def act(self, observation):
        draws = {
            "own": self.generator.random,
            "once": lambda: vars(self).setdefault("first_place", observation["proprio"][1]) * 10 + 0.5,
            "late": lambda: float(self.episodes > 11),
            "global": lambda: (random.random() + np.random.rand() + torch.rand(1).item()) / 3,  # noqa: NPY002
        }
        return np.array([draws[self.kind]() - 0.5, 0, -1, 0, 0, 0, 0])


@pytest.mark.parametrize("kind", ["own", "once", "late", "global"])
def test_scores_do_not_depend_on_the_workers_whatever_state_a_policy_keeps(kind, recwarn):
    alone, shared = (wrenchbench.evaluate(Wandering(kind), "PegInsert", 13, workers=count) for count in (1, 2))
    assert alone.records == shared.records
    assert any("keeps state" in str(warning.message) for warning in recwarn) == (kind != "global")


def test_a_workers_crash_is_an_error_in_python_too():
    with pytest.raises(WorkerLost, match=r"crashed \(Aborted\)"):
        wrenchbench.evaluate(Wandering("crash"), "PegInsert", 11, workers=2)


def test_a_policy_that_cannot_be_sent_to_workers_gets_advice():
    policy = pressing()
    policy.lock = threading.Lock()
    with pytest.raises(wrenchbench.InputError, match=r"cannot be sent.*lock.*Use one worker"):
        wrenchbench.evaluate(policy, "PegInsert", 11, workers=2)


def test_scoring_leaves_the_callers_generators_as_they_were():
    def draws():
        return random.random(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002

    found = []
    for between in (lambda: None, lambda: wrenchbench.evaluate(Wandering("global"), "PegInsert", 1)):
        random.seed(5), np.random.seed(5), torch.manual_seed(5)  # noqa: NPY002
        between()
        found.append(draws())
    assert found[0] == found[1]


def pressing(**options):
    return SimpleNamespace(
        env_kwargs={"sensors": ["proprio", "finger_wrench"], **options},
        reset=lambda instruction, seed: None,
        act=lambda observation: [0, 0, -0.12, 0, 0, 0, 0],
        predict_wrench=lambda: np.zeros((2, 96, 6)),
    )
