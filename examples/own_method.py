"""A learning method of your own: behaviour cloning that gains force through a layer that starts at zero.

wrenchbench run --suite examples/own_method.yaml
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from torch.utils.data import DataLoader, RandomSampler

import wrenchbench

HORIZON, SPEED_UNIT, FORCE_UNIT = 16, 0.01, 10.0  # steps; m in a step; N


class Net(nn.Module):
    """From a frame, the pose and any wrenches: the hand's velocity, and both fingers' coming wrenches."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sight = nn.Sequential(nn.Conv2d(3, 16, 12, 12), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 8 * 8, width))
        self.pose, self.feel = nn.Linear(16, width), nn.Linear(12, width, bias=False)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 4 + 12))
        nn.init.zeros_(self.feel.weight)

    def forward(self, seen: dict[str, Tensor]) -> tuple[Tensor, ...]:
        features = self.sight(seen["wrist_rgb"][:, -1].movedim(3, 1) / 128 - 1) + self.pose(seen["proprio"][:, -1])
        if "finger_wrench" in seen:
            features = features + self.feel(seen["finger_wrench"][:, -1].mean(dim=2).flatten(1) / FORCE_UNIT)
        return self.head(features).split((4, 12), dim=1)

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        move, wrench = self(batch)
        achieved = (batch["future_proprio"][:, 3] - batch["proprio"][:, -1])[:, [0, 1, 2, 9]] / (4 * SPEED_UNIT)
        loss = ((move - achieved).abs() * batch["valid"][:, 3:4]).mean()
        if "future_finger_wrench" in batch:
            loss = loss + (wrench - batch["future_finger_wrench"].mean(dim=(1, 3)).flatten(1) / FORCE_UNIT).abs().mean()
        return loss


class ClonedPolicy:
    def __init__(self, net: Net) -> None:
        self.net, self.env_kwargs = net, {"sensors": ["proprio", "wrist_rgb", "finger_wrench"]}

    def reset(self, instruction: str, seed: int) -> None:
        pass

    @torch.no_grad()
    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        move, self.wrench = self.net({name: torch.tensor(value[None, None]) for name, value in observation.items()})
        return np.insert(move[0].numpy(), 3, [0, 0, 0])

    def predict_wrench(self) -> np.ndarray:
        """With this, the method can enter `cross_modal`."""
        return FORCE_UNIT * self.wrench.numpy().reshape(2, 1, 6).repeat(6 * HORIZON, axis=1)


class Cloner:
    """The three methods that a suite calls. Its arguments are the `options` in the suite's file."""

    def __init__(self, steps: int, width: int = 128) -> None:
        self.steps, self.net = steps, Net(width)

    def pretrain(self, data: wrenchbench.EpisodeDataset, out: Path) -> None:
        self._fit([data], out)

    def adapt(
        self,
        data: wrenchbench.EpisodeDataset,
        replay: wrenchbench.EpisodeDataset | None,
        pretrained: Path | None,
        out: Path,
    ) -> None:
        if pretrained:
            load_model(self.net, pretrained / "net.safetensors")
        self._fit([data, replay] if replay else [data], out)

    def policy(self, folder: Path) -> ClonedPolicy:
        load_model(self.net, folder / "net.safetensors")
        return ClonedPolicy(self.net)

    def _fit(self, datasets: list[wrenchbench.EpisodeDataset], out: Path) -> None:
        optimiser = torch.optim.AdamW(self.net.parameters(), 1e-3)
        loaders = [DataLoader(data, 32, sampler=RandomSampler(data, True, 32 * self.steps)) for data in datasets]
        for batches in zip(*loaders, strict=True):
            optimiser.zero_grad()
            torch.stack([self.net.loss(batch) for batch in batches]).sum().backward()
            optimiser.step()
        save_model(self.net, str(out / "net.safetensors"))
