"""Each command that works through episodes, on some and on ten times as many, in a process of its own on one core."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from torch.utils.data import DataLoader, RandomSampler

from wrenchbench.benchmarks.speed.bench import Bench, seconds
from wrenchbench.demonstrations.formats.convert import EXPORTS, IMPORTS
from wrenchbench.policies.dataset import EpisodeDataset

TASK = "VaseWipe"
FEW = 30  # episodes
MANY = 300
ITEMS = 5000


def lines(bench: Bench) -> Iterator[str]:
    """Yields each command's time and memory at both sizes, and then the dataset's items a second."""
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
        few = bench.command(*command.format(n=FEW).split())
        many = bench.command(*command.format(n=MANY).split())
        each = 1e3 * (many.seconds - few.seconds) / (MANY - FEW)
        yield (
            f"{name}, {FEW} and {MANY} episodes: {few.seconds:.1f} and {many.seconds:.1f} s "
            f"({many.seconds / few.seconds:.1f}×), {few.megabytes:.0f} and {many.megabytes:.0f} MB; "
            f"{each:.0f} ms an episode"
        )
    for count in (FEW, MANY):
        streams = ("proprio", "finger_wrench", "wrist_rgb")
        data = EpisodeDataset(bench.scratch / f"few{count}" / TASK, streams, history=2, cache=bench.scratch)
        loader = DataLoader(data, batch_size=64, sampler=RandomSampler(data, replacement=True, num_samples=ITEMS))
        yield f"EpisodeDataset of {count} episodes: {ITEMS / seconds(partial(_exhaust, loader)):.0f} items/s"


def _exhaust(loader: DataLoader) -> None:
    for _ in loader:
        pass
