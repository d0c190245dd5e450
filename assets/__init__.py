"""MJCF for the rig and the objects, and the reference checkpoints."""

from pathlib import Path

ASSETS = Path(__file__).parent
CHECKPOINTS = ASSETS / "checkpoints"


def shipped_checkpoints() -> list[str]:
    return sorted(path.stem for path in CHECKPOINTS.glob("*.safetensors"))
