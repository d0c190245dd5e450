import numpy as np
import pytest
import torch

from wrenchbench.policies.training.muon import Muon, orthogonalise


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(1, 40), (24, 24), (16, 60), (60, 16)])
@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e4])
def test_orthogonalising_keeps_the_directions_and_evens_their_sizes(dtype, shape, scale):
    rng = np.random.default_rng(0)
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    matrix = left * scale * np.geomspace(1, 0.02, min(shape)) @ right
    found = left.T @ orthogonalise(torch.tensor(matrix).to(dtype)).double().numpy() @ right.T
    np.testing.assert_allclose(found, np.eye(min(shape)), atol=0.3 if dtype == torch.float32 else 0.5)


def test_a_gradient_of_zero_moves_nothing():
    assert not orthogonalise(torch.zeros(3, 5)).any()


def test_steps_are_close_to_those_of_torchs_muon():
    torch.manual_seed(0)
    start = torch.randn(12, 30)
    ours, theirs = (start.clone().requires_grad_() for _ in range(2))
    optimisers = (
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(10):
        ours.grad = theirs.grad = torch.randn(12, 30)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.05
            optimiser.step()
    assert (ours - theirs).norm() < 0.2 * (theirs - start).norm()
