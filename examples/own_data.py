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

if __name__ == "__main__":
    source = Path(sys.argv[1]) if sys.argv[1:] else OUT / "umi_ft.zarr"
    if not sys.argv[1:] and not source.exists():
        export_dataset("umi-ft", collect("VaseWipe", 4, OUT, workers=1).folder, source)
    print(import_dataset("umi-ft", source, OUT / "imported", instruction="erase the drawing on the vase"))

    data = wrenchbench.EpisodeDataset(OUT / "imported", ["proprio", "finger_wrench", "wrist_rgb"], history=4)
    batch = next(iter(DataLoader(data, batch_size=8, shuffle=True)))
    print({name: tuple(value.shape) for name, value in batch.items() if name != "instruction"})

    with tempfile.TemporaryDirectory() as scratch:
        print(export_dataset("lerobot", OUT / "imported", Path(scratch, "lerobot")))
