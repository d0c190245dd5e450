"""MuSe's five training modes: what each one shows the network, and what it asks for."""

from typing import NamedTuple

import torch
from torch import Tensor


class Mode(NamedTuple):
    """What a training mode shows of the future, and what it asks for."""

    shows_actions: bool = False
    predicts_video: bool = False
    predicts_actions: bool = False
    shows_frames: bool = False


MODES = {
    "video": Mode(predicts_video=True),
    "dynamics": Mode(shows_actions=True, predicts_video=True),
    "full_dynamics": Mode(predicts_video=True, predicts_actions=True),
    "policy": Mode(predicts_actions=True),
    "inverse": Mode(shows_frames=True, predicts_actions=True),
}


class Draw(NamedTuple):
    """The modes of a batch's n rows, as boolean masks."""

    shows_actions: Tensor  # (n,)
    predicts_video: Tensor  # (n,)
    predicts_actions: Tensor  # (n,)
    shown: Tensor  # (n, places): the places at which the future frames are visible


def draw(weights: tuple[float, ...], rows: int, places: int, device: torch.device) -> Draw:
    """Draws a mode for each row.

    Where video is predicted, 70 to 100% of the places are masked, the same in all frames.
    """
    modes = torch.multinomial(torch.tensor(weights, device=device), rows, replacement=True)
    flags = torch.tensor(list(MODES.values()), device=device)[modes]
    shows_actions, predicts_video, predicts_actions, shows_frames = flags.T
    masked_share = torch.nn.init.trunc_normal_(torch.empty(rows, 1, device=device), mean=1.0, std=0.25, a=0.7, b=1.0)
    rank = torch.rand(rows, places, device=device).argsort(dim=1)
    shown = (predicts_video[:, None] & (rank >= masked_share * places)) | shows_frames[:, None]
    return Draw(shows_actions, predicts_video, predicts_actions, shown)
