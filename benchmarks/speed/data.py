"""Each command that works through episodes, on some and on ten times as many, in a process of its own on one core."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from torch.utils.data import DataLoader, RandomSampler

from wrenchbench.benchmarks.speed.bench import Bench, seconds
from wrenchbench.demonstrations.formats.convert import EXPORTS, IMPORTS
from wrenchbench.policies.dataset import EpisodeDataset

TASK, COUNTS = "VaseWipe", (30, 300)
ITEMS = 5000


def lines(bench: Bench) -> Iterator[str]:
    played = f"--tasks {TASK} --episodes {{n}} --workers 1"
    commands = {
        "collect": f"collect {played} --out few{{n}}",
        "evaluate the expert": f"evaluate --policy expert {played} --seed 9 --out expert{{n}}",
        "evaluate muse": f"evaluate --policy muse {played} --seed 9 --out muse{{n}}",
    }
    for kind in EXPORTS if find_spec("zarr") else ():
        commands[f"export {kind}"] = f"export {kind} few{{n}}/{TASK} --out {kind}{{n}}"
        if kind in IMPORTS:
            commands[f"import {kind}"] = f"import {kind} {kind}{{n}} --out from_{kind}{{n}}"
    for name, command in commands.items():
        bench.command(*command.format(n=1).split())  # compiles and traces what has not been
        (short, small), (long, large) = (bench.command(*command.format(n=count).split()) for count in COUNTS)
        yield (
            f"{name}, {COUNTS[0]} and {COUNTS[1]} episodes: {short:.1f} and {long:.1f} s ({long / short:.1f}×), "
            f"{small:.0f} and {large:.0f} MB; {1e3 * (long - short) / np.ptp(COUNTS):.0f} ms an episode"
        )
    for count in COUNTS:
        streams = ("proprio", "finger_wrench", "wrist_rgb")
        data = EpisodeDataset(bench.scratch / f"few{count}" / TASK, streams, history=2, cache=bench.scratch)
        loader = DataLoader(data, 64, sampler=RandomSampler(data, True, ITEMS))
        yield f"EpisodeDataset of {count} episodes: {ITEMS / seconds(partial(sum, (1 for _ in loader))):.0f} items/s"
