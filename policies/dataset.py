"""Demonstrations as a plain torch dataset, for any method."""

import copy
import json
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.files import build_once, mapped
from wrenchbench.common.identity import code_identity, identity
from wrenchbench.common.progress import progress_bar
from wrenchbench.common.provenance import default_cache
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.policies.training.samples import Sources, episodes

STREAMS = (*SENSORS, "command", "action", "reward")
PER_ACTION = ("command", "action", "reward")


class EpisodeDataset(Dataset):
    """Demonstrations as a torch dataset, with an item for each step that is no part of a slip.

    The streams are unpacked once, into memory-mapped files. An item is a dict with these keys:

    - `NAME`, for each sensor: the last `history` observations, oldest first, as (history, ...).
    - `future_NAME`, for each stream but the images: the next `horizon` observations, or the commands, actions or
      rewards that lead to them, as (horizon, ...).
    - `valid`: which future steps come before any slip and the episode's end, as (horizon,) of bool.
    - `instruction`: the episode's text.

    Each row has the shape and the units of the env's observation or action, as float32, or as uint8 for images. Beyond
    an episode's ends, its end rows repeat. So do the frames of a camera that is slower than 20 Hz.

    Args:
        folders: A dataset's folder, or several, each alone or in a tuple with the number of its first episodes to use.
        streams: Sensors, and any of `command`, `action` and `reward`. No other stream is ever read.
        history: How many observations an item has, at 20 Hz, up to and including the present one.
        horizon: How many future steps an item has, at 20 Hz.
        cache: Where the unpacked files are kept. By default, that is `WRENCHBENCH_CACHE` or the user's cache folder.

    Raises:
        InputError: If a stream is unknown or differs in shape among the episodes, or if no episode was successful.
    """

    def __init__(
        self,
        folders: Any,
        streams: Sequence[str] = ("proprio", "wrist_rgb"),
        history: int = 1,
        horizon: int = 16,
        cache: Path | None = None,
    ) -> None:
        for name in streams:
            check_choice("stream", name, STREAMS)
        listed = [folders] if isinstance(folders, str | Path) else folders
        pairs = [entry if isinstance(entry, tuple) else (entry, None) for entry in listed]
        sources = [(Store(folder), count or len(Store(folder).seeds())) for folder, count in pairs]
        self.streams = tuple(dict.fromkeys(streams))
        self.history = history
        self.horizon = horizon
        data = [store.identity(count) for store, count in sources]
        name = identity(code_identity(__name__), sorted(self.streams), data)
        self._folder = (Path(cache or default_cache()) / "corpora" / name).resolve()
        build_once(self._folder / "index.json", lambda scratch: _unpack(sources, self.streams, scratch))
        self._index = json.loads((self._folder / "index.json").read_bytes())

    def windowed(self, history: int, horizon: int) -> "EpisodeDataset":
        """Returns the same data with other lengths, without unpacking it again.

        Args:
            history: How many observations an item has.
            horizon: How many future steps an item has.

        Returns:
            A new dataset that shares this one's files.
        """
        other = copy.copy(self)
        other.history = history
        other.horizon = horizon
        return other

    def __len__(self) -> int:
        return len(self._arrays["items"])

    def __getitem__(self, index: int) -> dict[str, Any]:
        episode, step, trusted = self._arrays["items"][index].tolist()
        instruction, steps, places = self._index["episodes"][episode]
        past = np.arange(step + 1 - self.history, step + 1)
        ahead = np.arange(step + 1, step + 1 + self.horizon)
        item: dict[str, Any] = {"valid": ahead <= step + trusted}
        for name in self.streams:
            first, stride = places[name]
            values = self._arrays[name]
            if name not in PER_ACTION:
                item[name] = values[first + np.maximum(past, 0) // stride]
            if values.dtype != np.uint8:
                lag = 1 if name in PER_ACTION else 0  # action k leads to observation k + 1
                item[f"future_{name}"] = values[first + (np.minimum(ahead, steps) - lag) // stride]
        return {name: torch.from_numpy(value) for name, value in item.items()} | {"instruction": instruction}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_arrays"}  # or a worker would get a copy

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        layouts = self._index["layouts"]
        return {name: mapped(self._folder / name, kind, *shape) for name, (kind, shape) in layouts.items()}


class _Layout(NamedTuple):
    dtype: str
    shape: tuple[int, ...]  # of one row


def _unpack(sources: Sources, streams: Sequence[str], index: Path) -> None:
    layouts: dict[str, _Layout] = {}
    rows = dict.fromkeys((*streams, "items"), 0)
    listed: list[tuple] = []
    with ExitStack() as stack:
        files = {name: stack.enter_context(index.with_name(name).open("wb")) for name in rows}
        found = episodes(sources, list({*streams, "proprio", "slipping"}))
        total = sum(count for _, count in sources)
        for episode in progress_bar(found, "unpacking", total, leave=False, unit="episode"):
            steps = np.flatnonzero(~episode.streams["slipping"])
            ends = np.append(np.flatnonzero(episode.streams["slipping"]), episode.steps)
            trusted = ends[np.searchsorted(ends, steps)] - steps  # until the next slip or the end
            items = np.column_stack((np.full_like(steps, len(listed)), steps, trusted))
            places = {name: (rows[name], episode.stride(name)) for name in streams}
            listed.append((episode.instruction, episode.steps, places))
            for name, values in ({name: episode.streams[name] for name in streams} | {"items": items}).items():
                values = values.astype(np.float32) if values.dtype == float else values
                layout = _Layout(dtype=values.dtype.name, shape=values.shape[1:])
                first_layout = layouts.setdefault(name, layout)
                if first_layout != layout:
                    raise InputError(
                        f"{name} has the shape {first_layout.shape} in some episodes, and {layout.shape} in others."
                    )
                files[name].write(values.tobytes())
                rows[name] += len(values)
    if not rows["items"]:
        raise InputError("These datasets have no successful episode.")
    index.write_text(json.dumps({"layouts": layouts, "episodes": listed}), encoding="utf-8")
