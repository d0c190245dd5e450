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
    """Yields its rig file. A UR's ports are fixed, so this waits for any other that was started in this way."""
    program = python("wrenchbench.envs.real.emulator.main", f"serve({task!r}, {str(folder)!r}, {image_size}, True)")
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
