"""The emulator in a process of its own."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from wrenchbench.common.errors import InputError
from wrenchbench.envs.real.process import python


@contextmanager
def emulated(task: str, folder: Path, image_size: int = 96) -> Iterator[Path]:
    """Runs an emulated rig on 127.0.0.1, in a process of its own, for the length of a `with` block.

    A UR's ports are fixed, so this first waits for any other emulator that was started in this way.

    Args:
        task: The simulated task behind the devices: one of `wrenchbench.tasks()`, or your own.
        folder: Where to write the rig file and the devices' calibrations.
        image_size: The side of the cameras' frames, in pixels.

    Yields:
        The path of the rig file, for the `rig` of `wrenchbench/Real-v0`.

    Raises:
        InputError: If the emulator does not start. It prints why on the standard error.
    """
    call = f"serve({task!r}, {str(folder)!r}, {image_size}, until_input_ends=True)"
    program = python("wrenchbench.envs.real.emulator.main", call)
    with (
        FileLock(Path(tempfile.gettempdir()) / "wrenchbench-emulator.lock"),
        subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child,
    ):
        try:
            if not child.stdout.readline():  # type: ignore[union-attr]
                raise InputError(f"The emulator did not start; it ran under {sys.executable}.")
            yield Path(folder) / "rig.yaml"
        finally:
            child.terminate()
