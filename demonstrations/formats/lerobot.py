"""LeRobot's dataset v3.0, with a frame for each step. Images are PNG, since its videos are lossy."""

import json
from collections import defaultdict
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
Stats = dict[str, np.ndarray]


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> None:
    tasks: dict[str, int] = {}
    rows: list[dict[str, Any]] = []
    stats: dict[str, list[Stats]] = defaultdict(list)
    frames, files, written = 0, 0, np.inf
    with ExitStack() as opened:
        for index, episode in enumerate(episodes):
            columns = _columns(episode, index, frames, tasks.setdefault(episode.instruction, len(tasks)))
            table = pa.table({name: _arrow(name, values) for name, values in columns.items()})
            if written > FILE_MB * 2**20:
                opened.close()
                place = dict(zip(("chunk_index", "file_index"), divmod(files, FILES_PER_CHUNK), strict=True))
                writer = opened.enter_context(
                    parquet.ParquetWriter(_made(out / DATA_PATH.format(**place)), table.schema)
                )
                files, written = files + 1, 0
            writer.write_table(table)
            row = {
                "episode_index": index,
                "tasks": [episode.instruction],
                "length": episode.steps,
                "seed": episode.seed,
            }
            row |= {f"data/{name}": number for name, number in place.items()}
            row |= {f"meta/episodes/{name}": 0 for name in place}
            row |= {"dataset_from_index": frames, "dataset_to_index": frames + episode.steps}
            for name, values in columns.items():
                stats[name].append(_stats(name, values))
                row |= {f"stats/{name}/{kind}": value.tolist() for kind, value in stats[name][-1].items()}
            rows.append(row)
            frames, written = frames + episode.steps, written + table.nbytes
    parquet.write_table(pa.Table.from_pylist(rows), _made(out / "meta/episodes/chunk-000/file-000.parquet"))
    pd.DataFrame({"task_index": list(tasks.values())}, pd.Index(list(tasks), name="task")).to_parquet(
        out / "meta/tasks.parquet"
    )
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
    for name, content in (("info", info), ("stats", {name: _pooled(parts) for name, parts in stats.items()})):
        (out / f"meta/{name}.json").write_text(json.dumps(content, indent=2), encoding="utf-8")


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


def _stats(name: str, values: np.ndarray) -> Stats:
    """An image's are those of each colour, from 0 to 1, over a sample of the pixels."""
    image = name.startswith(IMAGES)
    rows = values[::4, ::4, ::4].reshape(-1, 3) / 255 if image else values.reshape(len(values), -1).astype(float)
    found = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    found |= dict(zip(QUANTILES, np.quantile(rows, list(QUANTILES.values()), axis=0), strict=True))
    shaped = {kind: value.reshape(3, 1, 1) if image else value for kind, value in found.items()}
    return shaped | {"count": np.array([len(values)])}


def _pooled(parts: list[Stats]) -> dict[str, list]:
    """Quantiles are the episodes' own, averaged."""
    each = {kind: np.array([part[kind] for part in parts]) for kind in parts[0]}
    counts = each["count"].ravel()
    pooled = {kind: np.average(each[kind], 0, counts) for kind in ("mean", *QUANTILES)}
    pooled["std"] = np.sqrt(np.average(each["std"] ** 2 + (each["mean"] - pooled["mean"]) ** 2, 0, counts))
    pooled |= {"min": each["min"].min(0), "max": each["max"].max(0), "count": each["count"].sum(0)}
    return {kind: value.tolist() for kind, value in pooled.items()}


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
