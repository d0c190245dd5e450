"""What the benchmark asks of a policy."""

from typing import Protocol, runtime_checkable

import numpy as np


@runtime_checkable
class Policy(Protocol):
    """Anything with `reset` and `act`.

    Three attributes are optional. `env_kwargs` are the arguments of the env that the policy needs. `predict_wrench()`
    returns both fingers' wrenches over the 16 steps from the last action on, (2, 96, 6), or None if it has none.
    `without_wrenches()` returns a copy that does not read the measured ones.
    """

    def reset(self, instruction: str, seed: int) -> None: ...

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray: ...
