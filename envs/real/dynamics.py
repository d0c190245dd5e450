"""The file of an arm's fitted dynamics."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from wrenchbench.common.files import superseding
from wrenchbench.common.settings import Settings, parse_versioned
from wrenchbench.controllers.dynamics import SIZE
from wrenchbench.controllers.estimator import Estimator

FORMAT = 1


class _Dynamics(Settings):
    format: int
    parameters: list[Annotated[list[float], Field(min_length=SIZE, max_length=SIZE)]] = Field(
        min_length=6, max_length=6
    )


def load_dynamics(path: Path) -> Estimator:
    """Reads an arm's fitted dynamics. It raises `InputError` if the file is damaged or of another format."""
    return Estimator(np.array(parse_versioned(_Dynamics, path.read_bytes(), FORMAT, path).parameters))


def save_dynamics(estimator: Estimator, path: Path) -> None:
    """Writes an arm's fitted dynamics as JSON. A file that is there already is set aside."""
    dynamics = _Dynamics(format=FORMAT, parameters=estimator.parameters.tolist())
    with superseding(path.parent) as scratch:
        (scratch / path.name).write_text(dynamics.model_dump_json())
