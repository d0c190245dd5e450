"""MJCF for the rig and the objects, and the reference checkpoints."""

from pathlib import Path

ASSETS = Path(__file__).parent
CHECKPOINTS = ASSETS / "checkpoints"
