"""MuSe's five training modes: what each one shows the network, and what it asks for."""

from typing import NamedTuple

import torch
from torch import Tensor

# Columns: future actions are shown, video is predicted, actions are predicted, all future frames are shown.
MODES = {
    "video": (False, True, False, False),
    "dynamics": (True, True, False, False),
    "full_dynamics": (False, True, True, False),
    "policy": (False, False, True, False),
    "inverse": (False, False, True, True),
}


class Draw(NamedTuple):
    shows_actions: Tensor  # (n,)
    predicts_video: Tensor  # (n,)
    predicts_actions: Tensor  # (n,)
    shown: Tensor  # (n, places): the places at which the future frames are visible


def draw(weights: tuple[float, ...], rows: int, places: int, device: torch.device) -> Draw:
    """A mode for each row. Where video is predicted, 70 to 100% of the places are masked, the same in all frames."""
    modes = torch.multinomial(torch.tensor(weights, device=device), rows, replacement=True)
    shows_actions, video, actions, inverse = torch.tensor(list(MODES.values()), device=device)[modes].T
    masked_share = torch.nn.init.trunc_normal_(torch.empty(rows, 1, device=device), 1.0, 0.25, 0.7, 1.0)
    rank = torch.rand(rows, places, device=device).argsort(dim=1)
    shown = (video[:, None] & (rank >= masked_share * places)) | inverse[:, None]
    return Draw(shows_actions, video, actions, shown)
