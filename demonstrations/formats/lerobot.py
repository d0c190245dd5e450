"""LeRobot's dataset v3.0, with a frame for each step. Images are PNG, since its videos are lossy."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.actions import ENTRIES
from wrenchbench.envs.errors import needing_extra
from wrenchbench.envs.sensors import SENSORS

with needing_extra("formats", "LeRobot's format"):
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

NEEDS, HOLDS = ("proprio",), (*SENSORS, "command", "reward", "slipping")
LOSES = "the observation after each episode's last step, and the 120 Hz samples' own time stamps"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
FILE_MB, FILES_PER_CHUNK = 100, 1000
QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
RENAMED = {"proprio": "state", "state": "environment_state"}
IMAGES = "observation.images."
KINDS = ("min", "max", "mean", "std", *QUANTILES)


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> None:
    tasks, rows, frames = dict[str, int](), list[dict[str, Any]](), 0
    with _DataFiles(out) as files:
        for index, episode in enumerate(episodes):
            columns = _columns(episode, index, frames, tasks.setdefault(episode.instruction, len(tasks)))
            place = files.add(pa.table({name: _arrow(name, values) for name, values in columns.items()}))
            row = {
                "episode_index": index,
                "tasks": [episode.instruction],
                "length": episode.steps,
                "seed": episode.seed,
            }
            row |= {"dataset_from_index": frames, "dataset_to_index": (frames := frames + episode.steps)}
            row |= {f"data/{name}": number for name, number in place.items()}
            row |= {f"meta/episodes/{name}": 0 for name in place}
            rows.append(row | {"stats": {name: _stats(name, values) for name, values in columns.items()}})
    _write_episodes(rows, out)
    index_of_tasks = pd.DataFrame({"task_index": list(tasks.values())}, pd.Index(list(tasks), name="task"))
    index_of_tasks.to_parquet(out / "meta/tasks.parquet")
    info = {
        "codebase_version": "v3.0",
        "robot_type": "ur5e" if setup["task"] else None,
        "fps": ACTION_HZ,
        "total_episodes": len(rows),
        "total_frames": frames,
        "total_tasks": len(tasks),
        "chunks_size": FILES_PER_CHUNK,
        "data_files_size_in_mb": FILE_MB,
        "video_files_size_in_mb": 200,
        "splits": {"train": f"0:{len(rows)}"},
        "data_path": DATA_PATH,
        "video_path": None,
        "features": {name: _feature(name, values) for name, values in columns.items()},
    }
    stats = {name: _pooled([row["stats"][name] for row in rows], [row["length"] for row in rows]) for name in columns}
    for name, content in (("info", info), ("stats", stats)):
        (out / f"meta/{name}.json").write_text(json.dumps(content, indent=2), encoding="utf-8")


class _DataFiles(ExitStack):
    """Episodes end to end, in files of about FILE_MB."""

    def __init__(self, out: Path) -> None:
        super().__init__()
        self._out, self._count, self._bytes = out, 0, np.inf

    def add(self, table: Any) -> dict[str, int]:
        """Returns where it went."""
        if self._bytes > FILE_MB * 2**20:
            self.close()
            self._place = dict(zip(("chunk_index", "file_index"), divmod(self._count, FILES_PER_CHUNK), strict=True))
            path = _made(self._out / DATA_PATH.format(**self._place))
            self._writer = self.enter_context(parquet.ParquetWriter(path, table.schema))
            self._count, self._bytes = self._count + 1, 0
        self._writer.write_table(table)
        self._bytes += table.nbytes
        return self._place


def _write_episodes(rows: list[dict[str, Any]], out: Path) -> None:
    table = pa.Table.from_pylist([{name: value for name, value in row.items() if name != "stats"} for row in rows])
    for name in rows[0]["stats"]:
        for index, kind in enumerate(KINDS):
            table = table.append_column(f"stats/{name}/{kind}", [[row["stats"][name][index].tolist() for row in rows]])
        table = table.append_column(f"stats/{name}/count", [[[row["length"]] for row in rows]])
    parquet.write_table(table, _made(out / "meta/episodes/chunk-000/file-000.parquet"))


def _columns(episode: Episode, index: int, first: int, task: int) -> dict[str, np.ndarray]:
    """Each sensor that is no image is flattened."""
    steps, streams, columns = np.arange(episode.steps), episode.streams, {}
    for name, values in episode.observations().items():
        if values.dtype == np.uint8:
            columns[IMAGES + name] = values[:-1]
        else:
            columns[f"observation.{RENAMED.get(name, name)}"] = values[:-1].reshape(len(steps), -1)
    return columns | {
        "action": streams["command"].astype(np.float32),
        "next.reward": streams.get("reward", 0 * steps).astype(np.float32),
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


def _stats(name: str, values: np.ndarray) -> np.ndarray:
    """A row for each of KINDS. An image's are those of each colour, from 0 to 1, over a sample of the pixels."""
    image = name.startswith(IMAGES)
    rows = values[::4, ::4, ::4].reshape(-1, 3) / 255 if image else values.reshape(len(values), -1).astype(float)
    found = np.vstack(
        (rows.min(0), rows.max(0), rows.mean(0), rows.std(0), np.quantile(rows, [*QUANTILES.values()], 0))
    )
    return found[..., None, None] if image else found


def _pooled(parts: list[np.ndarray], counts: list[int]) -> dict[str, list]:
    """Quantiles are the episodes' own, averaged."""
    each = dict(zip(KINDS, np.swapaxes(parts, 0, 1), strict=True))
    pooled = {kind: np.average(each[kind], 0, counts) for kind in ("mean", *QUANTILES)}
    pooled["std"] = np.sqrt(np.average(each["std"] ** 2 + (each["mean"] - pooled["mean"]) ** 2, 0, counts))
    pooled |= {"min": each["min"].min(0), "max": each["max"].max(0), "count": np.array([sum(counts)])}
    return {kind: value.tolist() for kind, value in pooled.items()}


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
