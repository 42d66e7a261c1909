"""The interface between a world's viewpoints and what an agent sees."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.visual import ViewPlan
from vlnviz.world.views import FLIPPED_VIEWS


class Look(NamedTuple):
    scan: str
    viewpoint: str
    facing: int  # as in Pose
    plan: ViewPlan


class Views(Protocol):
    description: str
    """What kind of input the agent gets, for users. It names any stand-in."""

    def look(self, looks: Sequence[Look]) -> Tensor:
        """A new tensor of features with each plan applied: indoors [look, 36, feature]."""


def rearrange(panoramas: Tensor, edits: Sequence[ViewEdit]) -> Tensor:
    """Reverses the rings of flipped panoramas and zeroes blank views, in place."""
    if flipped := [row for row, edit in enumerate(edits) if edit.flip]:
        panoramas[flipped] = panoramas[flipped][:, torch.as_tensor(FLIPPED_VIEWS, device=panoramas.device)]
    for row, edit in enumerate(edits):
        if edit.blank:
            panoramas[row, sorted(edit.blank)] = 0
    return panoramas
