"""Decisions through ONNX Runtime, against the networks' own code in torch."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.policies.deployment.runtime import Runner


def actions(policy, task):
    policy.reset("erase the drawing", 0)
    return np.array([policy.act(seen) for _, seen, _, _ in play_expert(make(task, **policy.env_kwargs), 0, 9)])


@pytest.mark.filterwarnings("error:This network runs in torch")
@pytest.mark.parametrize("name", ["muse", "diffusion_policy", "vt_muse", "act_vision", "flow", "act"])
def test_a_traced_policy_acts_as_it_does_in_torch(name, monkeypatch):
    traced = actions(wrenchbench.load_policy(name, "WhiteboardWipe"), "WhiteboardWipe")
    monkeypatch.setattr("wrenchbench.policies.deployment.runtime.LARGEST", 0)
    plain = actions(wrenchbench.load_policy(name, "WhiteboardWipe"), "WhiteboardWipe")
    np.testing.assert_allclose(traced, plain, rtol=1e-4, atol=1e-3)


def test_a_policy_follows_its_weights_when_they_change_and_can_be_copied():
    policy = wrenchbench.load_policy("muse")
    before = actions(policy, "VaseWipe")
    assert np.array_equal(actions(pickle.loads(pickle.dumps(policy)), "VaseWipe"), before)
    policy.network.action_scale.mean.add_(0.5)
    assert np.abs(actions(policy, "VaseWipe") - before)[:, :3].max() > 1e-3


def test_a_change_that_torch_does_not_count_is_followed_too():
    policy = wrenchbench.load_policy("muse")
    before = actions(policy, "VaseWipe")
    policy.network.action_scale.mean.data.add_(0.5)
    assert np.abs(actions(policy, "VaseWipe") - before)[:, :3].max() > 1e-3


@pytest.mark.filterwarnings("error:This network runs in torch")
@pytest.mark.parametrize("name", ["muse", "vt_muse", "flow"])
def test_a_policy_loads_and_is_traced_in_inference_mode(name, tmp_path, monkeypatch):
    monkeypatch.setenv("WRENCHBENCH_CACHE", str(tmp_path))
    with torch.inference_mode():
        inside = actions(wrenchbench.load_policy(name, "WhiteboardWipe"), "WhiteboardWipe")
    assert np.array_equal(inside, actions(wrenchbench.load_policy(name, "WhiteboardWipe"), "WhiteboardWipe"))


def test_what_cannot_be_traced_runs_in_torch():
    network = torch.nn.Linear(2, 2)
    network.config, network.forward = "untraceable", lambda x: torch.special.i0(x)
    with pytest.warns(match="runs in torch"):
        assert Runner(network, "forward")(np.zeros(1, np.float32))[0] == pytest.approx([1.0])


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    program = "from test_runtime import *; actions(wrenchbench.load_policy('act_vision', 'PullKey'), 'PullKey')"
    home = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    home["HOME"] = tmp_path
    subprocess.run([sys.executable, "-c", program], env=home, cwd=Path(__file__).parent, check=True)
    assert not list(tmp_path.rglob("*"))
