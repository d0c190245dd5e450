"""Reads FOLDER/export with LeRobot's or robomimic's own dataset class, in that project's environment, into read.npz."""

import os
import sys
from pathlib import Path

import numpy as np


def lerobot(path):
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": str(path.with_name("cache"))}
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset("local/export", root=path)
    names = {"observation.state": "proprio", "observation.environment_state": "state", "action": "command"}
    items, found = [dataset[index] for index in range(len(dataset))], {}
    for key in items[0]:
        values = np.array([item[key] for item in items])
        if key in dataset.meta.camera_keys:
            values = np.rint(255 * np.moveaxis(values, 1, 3))
        found[names.get(key, key.rpartition(".")[2])] = values
    return found | {"deviation": dataset.meta.stats["observation.state"]["std"]}


def robomimic(path):
    from robomimic.utils import file_utils, obs_utils
    from robomimic.utils.dataset import SequenceDataset

    assert file_utils.get_env_metadata_from_dataset(path)["type"] == 2
    with file_utils.h5py.File(path) as file:
        keys = list(file["data/demo_0/obs"])
    kinds = {"rgb": [key for key in keys if "rgb" in key], "low_dim": [key for key in keys if "rgb" not in key]}
    obs_utils.initialize_obs_utils_with_obs_specs({"obs": kinds})
    dataset = SequenceDataset(str(path), keys, ("actions", "commands", "rewards", "dones"), hdf5_cache_mode="low_dim")
    items = [dataset[index] for index in range(len(dataset))]
    found = {key: np.concatenate([item["obs"][key] for item in items]) for key in keys}
    return found | {"command": np.concatenate([item["commands"] for item in items])}


if __name__ == "__main__":
    kind, folder = sys.argv[1], Path(sys.argv[2])
    np.savez(folder / "read.npz", **{"lerobot": lerobot, "robomimic": robomimic}[kind](folder / "export"))
