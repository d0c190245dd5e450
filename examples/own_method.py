"""A learning method of your own: behaviour cloning that gains force through a layer that starts at zero.

    wrenchbench run --suite examples/own_method.yaml --tasks hidden_force

Without `--tasks`, it also learns the papers' tasks, whose demonstrations take far longer to collect.

A suite pretrains a learner on demonstrations without force, adapts it on a few that have force, and scores its policy.
`Cloner` is the learner, `ClonedPolicy` is the policy, and `Network` is what they share.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from torch.utils.data import DataLoader, RandomSampler

import wrenchbench

# The shapes of the observations.
IMAGE_SIZE = 96  # pixels
PROPRIO_SIZE = 16
FINGERS = 2
WRENCH_SIZE = 6  # a force and a torque
SAMPLES_PER_STEP = 6  # of a wrench
POSITION_AND_WIDTH = [0, 1, 2, 9]  # the entries of `proprio` that this method controls

PATCH_SIZE = 12  # pixels
PATCH_CHANNELS = 16
MOVE_SIZE = len(POSITION_AND_WIDTH)
LOOKAHEAD = 4  # steps, over which the demonstrated velocity is measured
HORIZON = 16  # steps, that a predicted wrench must cover

# The network's inputs and outputs are in these units, so that they are near 1.
SPEED_UNIT = 0.01  # m in a step, which is also the unit of an action
FORCE_UNIT = 10.0  # N

BATCH_SIZE = 32
LEARNING_RATE = 1e-3
WEIGHTS_FILE = "net.safetensors"


class Network(nn.Module):
    """Predicts the hand's velocity and both fingers' coming wrenches from a frame, the pose and any wrenches."""

    def __init__(self, width: int) -> None:
        super().__init__()
        patches = (IMAGE_SIZE // PATCH_SIZE) ** 2
        self.image_encoder = nn.Sequential(
            nn.Conv2d(3, PATCH_CHANNELS, kernel_size=PATCH_SIZE, stride=PATCH_SIZE),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(PATCH_CHANNELS * patches, width),
        )
        self.proprio_encoder = nn.Linear(PROPRIO_SIZE, width)
        self.wrench_encoder = nn.Linear(FINGERS * WRENCH_SIZE, width, bias=False)
        self.head = nn.Sequential(
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, MOVE_SIZE + FINGERS * WRENCH_SIZE),
        )
        # With zero weights, the new sensor at first changes nothing that pretraining has learned.
        nn.init.zeros_(self.wrench_encoder.weight)

    def forward(self, observations: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Reads the newest entry of each sensor's history.

        Args:
            observations: Each sensor's values, (batch, history, ...).

        Returns:
            The move, (batch, 4), in `SPEED_UNIT`, and the two wrenches, (batch, 12), in `FORCE_UNIT`.
        """
        image = observations["wrist_rgb"][:, -1].movedim(3, 1) / 128 - 1  # channels first, from -1 to 1
        features = self.image_encoder(image) + self.proprio_encoder(observations["proprio"][:, -1])
        if "finger_wrench" in observations:  # The pretraining data have none.
            wrenches = observations["finger_wrench"][:, -1]  # (batch, fingers, samples, 6)
            features = features + self.wrench_encoder(wrenches.mean(dim=2).flatten(1) / FORCE_UNIT)
        move, wrench = self.head(features).split((MOVE_SIZE, FINGERS * WRENCH_SIZE), dim=1)
        return move, wrench

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Returns the mean absolute error of the move, plus that of the wrenches where the data have them."""
        move, wrench = self(batch)
        change = batch["future_proprio"][:, LOOKAHEAD - 1] - batch["proprio"][:, -1]
        demonstrated_move = change[:, POSITION_AND_WIDTH] / (LOOKAHEAD * SPEED_UNIT)
        valid = batch["valid"][:, LOOKAHEAD - 1, None]  # This masks the steps that are not to be imitated.
        loss = ((move - demonstrated_move).abs() * valid).mean()
        if "future_finger_wrench" in batch:
            coming_wrenches = batch["future_finger_wrench"]  # (batch, steps, fingers, samples, 6)
            mean_wrench = coming_wrenches.mean(dim=(1, 3)).flatten(1) / FORCE_UNIT
            loss = loss + (wrench - mean_wrench).abs().mean()
        return loss


class ClonedPolicy:
    """Runs the network once in every step. own_policy.py explains what a policy is."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.env_kwargs = {"sensors": ["proprio", "wrist_rgb", "finger_wrench"]}

    def reset(self, instruction: str, seed: int) -> None:
        """Does nothing, since this policy has no memory."""

    @torch.no_grad()
    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Returns the predicted translation and change of width, with no rotation, (7,)."""
        # The network takes a batch of histories. This is a batch of one, with a history of one.
        batch = {name: torch.tensor(value[None, None]) for name, value in observation.items()}
        move, self.wrench = self.network(batch)
        x, y, z, width = move[0].numpy()
        return np.array([x, y, z, 0, 0, 0, width], dtype=np.float32)

    def predict_wrench(self) -> np.ndarray:
        """Returns both fingers' coming wrenches, (2, 96, 6). With this, the method can enter `cross_modal`."""
        wrenches = FORCE_UNIT * self.wrench.numpy().reshape(FINGERS, 1, WRENCH_SIZE)
        return wrenches.repeat(SAMPLES_PER_STEP * HORIZON, axis=1)


class Cloner:
    """A learner, with the three methods that a suite calls. Its arguments are the `options` in the suite's file."""

    def __init__(self, steps: int, width: int = 128) -> None:
        self.steps = steps
        self.network = Network(width)

    def pretrain(self, data: wrenchbench.EpisodeDataset, out: Path) -> None:
        """Learns from the pretraining tasks' demonstrations, which have no force, and saves into the folder `out`."""
        self._fit([data], out)

    def adapt(
        self,
        data: wrenchbench.EpisodeDataset,
        replay: wrenchbench.EpisodeDataset | None,
        pretrained: Path | None,
        out: Path,
    ) -> None:
        """Learns from the new tasks' demonstrations, which have force.

        Args:
            data: The new tasks' demonstrations.
            replay: The pretraining data, to mix in so that the old tasks are not forgotten, if the suite allows it.
            pretrained: The folder that `pretrain` wrote, or None to start from scratch.
            out: The folder to save into.
        """
        if pretrained:
            load_model(self.network, pretrained / WEIGHTS_FILE)
        self._fit([data, replay] if replay else [data], out)

    def policy(self, folder: Path) -> ClonedPolicy:
        """Loads the policy from a folder that `pretrain` or `adapt` wrote."""
        load_model(self.network, folder / WEIGHTS_FILE)
        return ClonedPolicy(self.network)

    def _fit(self, datasets: list[wrenchbench.EpisodeDataset], out: Path) -> None:
        """Trains on one batch from each dataset at every step, and saves the weights."""
        optimiser = torch.optim.AdamW(self.network.parameters(), lr=LEARNING_RATE)
        loaders = []
        for dataset in datasets:
            sampler = RandomSampler(dataset, replacement=True, num_samples=BATCH_SIZE * self.steps)
            loaders.append(DataLoader(dataset, batch_size=BATCH_SIZE, sampler=sampler))
        for batches in zip(*loaders, strict=True):
            optimiser.zero_grad()
            losses = [self.network.loss(batch) for batch in batches]
            torch.stack(losses).sum().backward()
            optimiser.step()
        save_model(self.network, str(out / WEIGHTS_FILE))
