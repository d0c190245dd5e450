"""LeRobot's dataset v3.0, with a frame for each step. Images are PNG, since its videos are lossy."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wrenchbench.common.errors import needing_extra
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats.lerobot_stats import ImageStats, NumberStats, Stats
from wrenchbench.envs.actions import ENTRIES
from wrenchbench.envs.sensors import SENSORS

with needing_extra("formats", "LeRobot's format"):
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

NEEDS = ("proprio",)
HOLDS = (*SENSORS, "command", "reward", "slipping")
LOSES = "the observation after each episode's last step, and the 120 Hz samples' own time stamps"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
FILE_MB = 100
FILES_PER_CHUNK = 1000
ROWS_PER_GROUP = 25
RENAMED = {"proprio": "state", "state": "environment_state"}
IMAGES = "observation.images."


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> set[str]:
    """Writes a dataset's folder.

    Args:
        episodes: At least one, all with the same streams of `HOLDS`.
        setup: The contents of the dataset's `dataset.json`.
        out: The new folder, in one that is free for scratch work.

    Returns:
        What its user must know, which is nothing.
    """
    tasks: dict[str, int] = {}
    pools: dict[str, ImageStats | NumberStats] = {}
    frames = 0
    with _DataFiles(out) as files, _EpisodeTable(out) as table:
        for index, episode in enumerate(episodes):
            task_index = tasks.setdefault(episode.instruction, len(tasks))
            columns = _columns(episode, index, first=frames, task=task_index)
            place = files.add(pa.table({name: _arrow(name, values) for name, values in columns.items()}))
            row = {
                "episode_index": index,
                "tasks": [episode.instruction],
                "length": episode.steps,
                "seed": episode.seed,
                "dataset_from_index": frames,
                "dataset_to_index": frames + episode.steps,
            }
            frames += episode.steps
            row |= {f"data/{name}": number for name, number in place.items()}
            row |= {f"meta/episodes/{name}": 0 for name in place}
            pools = pools or {
                name: ImageStats() if name.startswith(IMAGES) else NumberStats(out.with_name(f"{name}.values"))
                for name in columns
            }
            table.add(row, {name: pools[name].add(values) for name, values in columns.items()})
        table.flush()
    index_of_tasks = pd.DataFrame({"task_index": list(tasks.values())}, pd.Index(list(tasks), name="task"))
    index_of_tasks.to_parquet(out / "meta/tasks.parquet")
    info = {
        "codebase_version": "v3.0",
        "robot_type": "ur5e" if setup["task"] else None,
        "fps": ACTION_HZ,
        "total_episodes": index + 1,
        "total_frames": frames,
        "total_tasks": len(tasks),
        "chunks_size": FILES_PER_CHUNK,
        "data_files_size_in_mb": FILE_MB,
        "video_files_size_in_mb": 200,
        "splits": {"train": f"0:{index + 1}"},
        "data_path": DATA_PATH,
        "video_path": None,
        "features": {name: _feature(name, values) for name, values in columns.items()},
    }
    stats = {name: pool.pooled() for name, pool in pools.items()}
    for name, content in (("info", info), ("stats", stats)):
        (out / f"meta/{name}.json").write_text(json.dumps(content, indent=2), encoding="utf-8")
    return set()


class _DataFiles(ExitStack):
    """Writes episodes end to end, in files of about `FILE_MB`."""

    def __init__(self, out: Path) -> None:
        super().__init__()
        self._out = out
        self._count = 0  # of the files that have been started
        self._bytes = np.inf  # in the current file, so that the first episode starts one

    def add(self, table: Any) -> dict[str, int]:
        """Appends an episode's rows, and returns the `chunk_index` and `file_index` of the file that has them."""
        if self._bytes > FILE_MB * 2**20:
            self.close()
            chunk_index, file_index = divmod(self._count, FILES_PER_CHUNK)
            self._place = {"chunk_index": chunk_index, "file_index": file_index}
            path = self._out / DATA_PATH.format(**self._place)
            self._writer = self.enter_context(_writer(path, table))
            self._count += 1
            self._bytes = 0
        self._writer.write_table(table)
        self._bytes += table.nbytes
        return self._place


class _EpisodeTable(ExitStack):
    """Writes a row for each episode, and holds only a few of them at a time."""

    def __init__(self, out: Path) -> None:
        super().__init__()
        self._path = out / "meta/episodes/chunk-000/file-000.parquet"
        self._rows: list[dict[str, Any]] = []
        self._writer: Any = None

    def add(self, row: dict[str, Any], stats: dict[str, Stats]) -> None:
        if len(self._rows) == ROWS_PER_GROUP:
            self.flush()
        for name, own in stats.items():
            row = row | {f"stats/{name}/{kind}": values for kind, values in own.items()}
        self._rows.append(row)

    def flush(self) -> None:
        table = pa.Table.from_pylist(self._rows)
        self._rows = []
        self._writer = self._writer or self.enter_context(_writer(self._path, table))
        self._writer.write_table(table)


def _columns(episode: Episode, index: int, first: int, task: int) -> dict[str, np.ndarray]:
    """Returns an episode's features, each with a row for each step. Sensors other than images are flattened.

    `index` is the episode's place in the dataset, `first` that of its first frame, and `task` that of its instruction.
    """
    steps = np.arange(episode.steps)
    streams = episode.streams
    columns = {}
    for name, values in episode.observations().items():
        if values.dtype == np.uint8:
            columns[IMAGES + name] = values[:-1]
        else:
            columns[f"observation.{RENAMED.get(name, name)}"] = values[:-1].reshape(len(steps), -1)
    return columns | {
        "action": streams["command"].astype(np.float32),
        "next.reward": streams.get("reward", np.zeros_like(steps)).astype(np.float32),
        "next.done": steps == steps[-1],
        "slipping": streams["slipping"],
        "timestamp": (steps / ACTION_HZ).astype(np.float32),
        "frame_index": steps,
        "episode_index": np.full_like(steps, index),
        "index": first + steps,
        "task_index": np.full_like(steps, task),
    }


def _arrow(name: str, values: np.ndarray) -> Any:
    if name.startswith(IMAGES):
        pngs = (cv2.imencode(".png", image[..., ::-1])[1].tobytes() for image in values)
        kind = pa.struct({"bytes": pa.binary(), "path": pa.string()})
        return pa.array([{"bytes": png, "path": None} for png in pngs], kind)
    flat = pa.array(values.ravel())
    return flat if values[0].size == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _feature(name: str, values: np.ndarray) -> dict[str, Any]:
    if name.startswith(IMAGES):
        return {"dtype": "image", "shape": values.shape[1:], "names": ("height", "width", "channels")}
    names = ENTRIES["target"] if name == "action" else None
    return {"dtype": values.dtype.name, "shape": (values[0].size,), "names": names}


def _writer(path: Path, first: Any) -> Any:
    """Opens a Parquet file for tables like `first`.

    The writer holds each row group's statistics until it closes, so it keeps only those by which readers filter.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    return parquet.ParquetWriter(path, first.schema, write_statistics=["episode_index"])
