"""What the trainer and the checkpoint format ask of any network."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn


class Model(nn.Module, ABC):
    """A network that can be trained and saved."""

    config: Any  # settings with a `family`, from which the network can be built again

    @property
    def device(self) -> torch.device:
        """Returns the device that holds the parameters."""
        return next(self.parameters()).device

    @abstractmethod
    def losses(self, *batch: Any, **named: Any) -> dict[str, Tensor]:
        """Returns the terms of the loss, already weighted."""
