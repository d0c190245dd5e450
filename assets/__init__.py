"""MJCF for the rig and the objects, and the reference checkpoints."""

from pathlib import Path

ASSETS = Path(__file__).parent
CHECKPOINTS = ASSETS / "checkpoints"


def shipped_checkpoints() -> list[str]:
    """Each is a file, or a folder with a file for each task."""
    folders = {path.parent.name for path in CHECKPOINTS.glob("*/*.safetensors")}
    return sorted(folders | {path.stem for path in CHECKPOINTS.glob("*.safetensors")})
