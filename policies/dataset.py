"""Demonstrations as a plain torch dataset, for any method."""

import copy
import json
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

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
    """An item for each step that is no part of a slip. The streams are unpacked once, into memory-mapped files.

    For each stream, an item has `NAME`: the last `history` observations, oldest first. Unless it is an image, it also
    has `future_NAME`: the next `horizon` observations, or the actions that lead to them. Beyond an episode's ends, its
    end rows repeat. `valid` marks the future steps before any slip or the end. `instruction` is text.

    Args:
        folders: Datasets, each alone or with the number of its first episodes to use.
        streams: Sensors, and any of `command`, `action` and `reward`. No other stream is ever read.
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
        self.streams, self.history, self.horizon = tuple(dict.fromkeys(streams)), history, horizon
        data = [store.identity(count) for store, count in sources]
        name = identity(code_identity(__name__), sorted(self.streams), data)
        self._folder = (Path(cache or default_cache()) / "corpora" / name).resolve()
        build_once(self._folder / "index.json", lambda scratch: _unpack(sources, self.streams, scratch))
        self._index = json.loads((self._folder / "index.json").read_bytes())

    def windowed(self, history: int, horizon: int) -> "EpisodeDataset":
        """The same data with other lengths."""
        other = copy.copy(self)
        other.history, other.horizon = history, horizon
        return other

    def __len__(self) -> int:
        return len(self._arrays["items"])

    def __getitem__(self, index: int) -> dict[str, Any]:
        episode, step, trusted = self._arrays["items"][index].tolist()
        instruction, steps, places = self._index["episodes"][episode]
        past, ahead = np.arange(step + 1 - self.history, step + 1), np.arange(step + 1, step + 1 + self.horizon)
        item: dict[str, Any] = {"valid": ahead <= step + trusted}
        for name in self.streams:
            (first, stride), values, lag = places[name], self._arrays[name], name in PER_ACTION
            if not lag:
                item[name] = values[first + np.maximum(past, 0) // stride]
            if values.dtype != np.uint8:
                item[f"future_{name}"] = values[first + np.minimum(ahead, steps) - lag]
        return {name: torch.from_numpy(value) for name, value in item.items()} | {"instruction": instruction}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_arrays"}  # or a worker would get a copy

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        layouts = self._index["layouts"]
        return {name: mapped(self._folder / name, kind, *shape) for name, (kind, shape) in layouts.items()}


def _unpack(sources: Sources, streams: Sequence[str], index: Path) -> None:
    layouts: dict[str, tuple] = {}
    rows, listed = dict.fromkeys((*streams, "items"), 0), list[tuple]()
    with ExitStack() as stack:
        files = {name: stack.enter_context(index.with_name(name).open("wb")) for name in rows}
        found = episodes(sources, list({*streams, "proprio", "slipping"}))
        for episode in progress_bar(
            found, "unpacking", sum(count for _, count in sources), leave=False, unit="episode"
        ):
            steps = np.flatnonzero(~episode.streams["slipping"])
            ends = np.append(np.flatnonzero(episode.streams["slipping"]), episode.steps)
            items = np.column_stack((0 * steps + len(listed), steps, ends[np.searchsorted(ends, steps)] - steps))
            listed.append((episode.instruction, episode.steps, {s: (rows[s], episode.stride(s)) for s in streams}))
            for name, values in ({name: episode.streams[name] for name in streams} | {"items": items}).items():
                values = values.astype(np.float32) if values.dtype == float else values
                layout = (values.dtype.name, values.shape[1:])
                if layouts.setdefault(name, layout) != layout:
                    raise InputError(
                        f"{name} has the shape {layouts[name][1]} in some episodes, and {layout[1]} in others."
                    )
                files[name].write(values.tobytes())
                rows[name] += len(values)
    if not rows["items"]:
        raise InputError("These datasets have no successful episode.")
    index.write_text(json.dumps({"layouts": layouts, "episodes": listed}), encoding="utf-8")
