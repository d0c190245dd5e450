"""Another project's recordings: import them, read them as a torch dataset, and export them again.

    python examples/own_data.py [A_UMI_FT_STORE]

Without a store, it first makes one from scripted demonstrations. Then train on the import:

    wrenchbench train no_pretrain --dataset runs/own_data/imported
"""

import sys
import tempfile
from pathlib import Path

from torch.utils.data import DataLoader

import wrenchbench
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.formats.convert import export_dataset, import_dataset

OUT = Path("runs/own_data")
IMPORTED = OUT / "imported"


def sample_store() -> Path:
    """Returns a small UMI-FT store that stands in for your recordings, and makes it if it is not there yet."""
    path = OUT / "umi_ft.zarr"
    if not path.exists():
        demonstrations = collect("VaseWipe", 4, OUT, workers=1)
        export_dataset("umi-ft", demonstrations.folder, path)
    return path


if __name__ == "__main__":
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else sample_store()

    # An import is a folder of episodes, just like one that `collect` writes.
    print(import_dataset("umi-ft", source, IMPORTED, instruction="erase the drawing on the vase"))

    # An item of the dataset holds the recent history of each sensor, and what came next.
    dataset = wrenchbench.EpisodeDataset(IMPORTED, ["proprio", "finger_wrench", "wrist_rgb"], history=4)
    batch = next(iter(DataLoader(dataset, batch_size=8, shuffle=True)))
    shapes = {name: tuple(value.shape) for name, value in batch.items() if name != "instruction"}
    print(shapes)

    # Any such folder can be exported, here for LeRobot.
    with tempfile.TemporaryDirectory() as scratch:
        print(export_dataset("lerobot", IMPORTED, Path(scratch, "lerobot")))
