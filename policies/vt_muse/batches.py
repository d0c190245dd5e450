"""Each stage's training batches."""

import numpy as np

from wrenchbench.common.files import records_at
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.training.batches import Arrays, PickedBatches, draw_rows, step_weights, surprise_shares
from wrenchbench.policies.vt_muse.config import ActConfig
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.trajectories import SIGHT, TOUCH, Trajectories


def single_frames(data: Trajectories, config: TrainConfig) -> PickedBatches:
    """Returns batches of one moment's tactile images and depth, for pretraining a tactile stem."""

    def pick(rng: np.random.Generator) -> Arrays:
        rows = rng.integers(len(data.frames), size=config.rows)
        return {name: data.frames[name][rows] for name in ("touch", "depth")}

    return PickedBatches(config, pick)


def windows(data: Trajectories, encoder: Encoder, config: TrainConfig) -> PickedBatches:
    """Returns batches of windows for the encoder.

    Stage I's have images. Stage II's have the frozen ViTs' tokens, and the tail's frames and changes of depth.
    """
    frames = data.frames
    tail = encoder.config.tail
    tokens = data.tokens(encoder) if encoder.latent else None

    def pick(rng: np.random.Generator) -> Arrays:
        rows = data.windows(rng.integers(len(frames), size=config.rows), encoder.config.window)
        task = frames["task"][rows[:, 0]]
        if tokens is None:
            return {"task": task, "images": frames["image"][rows], "touch": frames["touch"][rows]}
        return {
            "task": task,
            "visual": tokens[rows, SIGHT],
            "tactile": tokens[rows, TOUCH],
            "images": frames["image"][rows[:, -tail:]],
            "flows": np.diff(frames["depth"][rows[:, -tail - 1 :]], axis=1),
        }

    return PickedBatches(config, pick)


def labelled(data: Trajectories, policy: ActConfig, memories: np.ndarray | None, config: TrainConfig) -> PickedBatches:
    """Returns a policy's batches. `memories` has the encoder's features for each sample."""
    shares = surprise_shares(data.samples)

    def pick(rng: np.random.Generator) -> Arrays:
        surprising, place = rng.random((2, config.rows))
        chosen = draw_rows(shares, config, surprising, place, rng)
        samples = records_at(data.samples, chosen)
        shifts = rng.integers(-policy.shift, policy.shift + 1, (config.rows, 2))
        images = [
            np.roll(data.frames["image"][row], shift, axis=(0, 1))
            for row, shift in zip(samples["step"], shifts, strict=True)
        ]
        batch = {"proprio": samples["proprio"], "actions": samples["actions"], "image": np.array(images)}
        if policy.touch:
            batch["touch"] = data.frames["touch"][samples["step"]]
        batch["weights"] = step_weights(samples, config)
        if memories is not None:
            batch["memory"] = memories[chosen]
        return batch

    return PickedBatches(config, pick)
