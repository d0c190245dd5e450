"""The envelope of a force history, against known signals."""

import math

import pytest
import torch

from wrenchbench.policies.muse import envelope

TIMES = torch.arange(96.0, dtype=torch.float64) / 120


def history(signal):
    """Both fingers have the signal in their first channel, (1, 16, 6, 12)."""
    readings = torch.zeros(96, 12, dtype=torch.float64)
    readings[:, [0, 6]] = signal[:, None].double()
    return readings.view(1, 16, 6, 12)


def test_a_steady_or_steadily_rising_force_has_no_vibration():
    assert envelope.vibration(history(20 + 5 * TIMES))[0, 1:].abs().max() < 1e-9


def test_the_fastest_vibration_has_its_known_size():
    shaking = envelope.vibration(history(9 + 0.25 * (-1) ** torch.arange(96.0)))[0, 1:]
    assert shaking[:, [0, 6]] == pytest.approx(math.log(11))  # second differences of 1 N, over a knee of 0.1 N
    assert not shaking[:, 1:6].any()


@pytest.mark.parametrize("phase", [0.0, 0.7, 1.9, 4.0])
def test_chatter_stands_out_from_a_far_larger_slow_force_at_any_phase(phase):
    slow = 3 * torch.sin(2 * math.pi * TIMES)
    chatter = 0.2 * torch.sin(2 * math.pi * 50 * TIMES + phase)
    without, given = (envelope.vibration(history(signal))[0, 1:, 0] for signal in (slow, slow + chatter))
    assert without.max() < 0.1 and given.min() > 1.4


def test_no_step_depends_on_a_later_one():
    readings = torch.randn(2, 16, 6, 12, generator=torch.Generator().manual_seed(0))
    changed = readings.clone()
    changed[:, 9:] += 1
    first, second = (envelope.summarised(each, each) for each in (readings, changed))
    assert torch.equal(first[:, :9], second[:, :9]) and (first[:, 9] != second[:, 9]).all()


def test_the_net_wrench_is_free_of_the_squeeze():
    readings = torch.zeros(1, 16, 6, 12)
    readings[..., 0] = 20.3
    readings[..., 6] = -20.0
    mean, _, net = envelope.summarised(readings / 10, readings)[0, -1]
    assert mean[[0, 6]].tolist() == pytest.approx([2.03, -2.0])
    assert net.tolist() == pytest.approx([math.asinh(1), 0, 0, 0, 0, 0] * 2, abs=1e-5)
