"""The interface between a world's viewpoints and what an agent sees."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.visual import ViewPlan
from vlnviz.datasets.folder import DataFolder
from vlnviz.world.views import FLIPPED_VIEWS


class Look(NamedTuple):
    scan: str
    viewpoint: str
    facing: int  # as in Pose
    plan: ViewPlan

    def edit(self, folder: DataFolder) -> ViewEdit:
        return self.plan.edit(folder, self.scan, self.viewpoint, self.facing)


class Objects(NamedTuple):
    """The annotated objects at each viewpoint: [look, object, ...]. Angles are absolute."""

    ids: list[list[str]]
    real: Tensor
    features: Tensor
    heading: Tensor
    elevation: Tensor
    size: Tensor  # width and height, in pixels


class Views:
    description: str
    """What kind of input the agent gets, for users. It names any stand-in."""
    has_pixels = True
    reads_scenes = False  # captions or boxes are its input, even where nothing is masked

    def look(self, looks: Sequence[Look]) -> Tensor:
        """A new tensor of features with each plan applied: indoors [look, 36, feature]."""
        raise NotImplementedError

    def objects(self, looks: Iterable[Look]) -> Objects | None:
        """For agents that pick one. None where these views have no features of objects."""
        return None

    def holds(self, ablation: Ablation) -> bool:
        """Whether it has an ablation's views ready made, and so needs no boxes."""
        return False

    def words(self, scan: str, viewpoint: str, edit: ViewEdit) -> list[list[str]] | None:
        """The words that the agent gets in each of the 36 slots, if its views are words."""
        return None


def rearrange(panoramas: Tensor, edits: Sequence[ViewEdit]) -> Tensor:
    """Reverses the rings of flipped panoramas and zeroes blank views, in place."""
    if flipped := [row for row, edit in enumerate(edits) if edit.flip]:
        panoramas[flipped] = panoramas[flipped][:, torch.as_tensor(FLIPPED_VIEWS, device=panoramas.device)]
    for row, edit in enumerate(edits):
        if edit.blank:
            panoramas[row, sorted(edit.blank)] = 0
    return panoramas
