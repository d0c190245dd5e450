"""Stored episodes as a torch dataset."""

import numpy as np
import pytest
import torch

import wrenchbench
from wrenchbench.demonstrations.collect import collect

pytestmark = pytest.mark.usefixtures("users_folder")


def test_a_datasets_items_are_windows_of_the_episodes(tmp_path):
    store = collect("PegInsert", 2, tmp_path, 1, image_size=8)
    data = wrenchbench.EpisodeDataset(store.folder, ["proprio", "wrist_rgb", "command"], history=3, horizon=5)
    episode = store.read(store.seeds()[1])
    streams, steps = episode.streams, np.flatnonzero(~episode.streams["slipping"])
    items = list(torch.utils.data.DataLoader(data, None))[-len(steps) :]
    assert streams["slipping"].any() and "future_wrist_rgb" not in items[0]
    for step, item in zip(steps, items, strict=True):
        past, ahead = np.arange(step - 2, step + 1).clip(0), np.arange(step, step + 5)
        np.testing.assert_array_equal(item["wrist_rgb"], streams["wrist_rgb"][past // 4])
        np.testing.assert_array_equal(item["future_proprio"], streams["proprio"][(ahead + 1).clip(max=episode.steps)])
        np.testing.assert_allclose(item["future_command"], streams["command"][ahead.clip(max=episode.steps - 1)])
        assert item["valid"].tolist() == [
            k < episode.steps and not streams["slipping"][step : k + 1].any() for k in ahead
        ]
