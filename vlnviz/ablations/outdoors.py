"""Visual settings on the street, where an agent has one view and nothing in it has a box."""

from typing import NamedTuple

from vlnviz.ablations.ablation import VANILLA, VISUAL_SETTINGS, Ablation
from vlnviz.ablations.visual import ViewPlan
from vlnviz.datasets.dataset import WorldKind
from vlnviz.storage.errors import InputError

NO_BOXES = "there are no object boxes outdoors"


class StreetEdit(NamedTuple):
    blank: bool
    flip: bool  # the view is mirrored about the agent's heading


def why_inapplicable(setting: str, world: WorldKind) -> str:
    """Why a setting cannot be used in a world, as a clause. Empty where it can."""
    needs_boxes = setting in VISUAL_SETTINGS and setting.startswith(("mask-", "control-"))
    return NO_BOXES if world == "street" and needs_boxes else ""


def check_applicable(ablation: Ablation, world: WorldKind) -> None:
    if reason := why_inapplicable(ablation.vision, world):
        raise InputError(
            f"{ablation.vision} does not apply here: {reason}. Choose flip, no-vision or a word setting."
        )
    if world == "street" and (ablation.masked_objects or ablation.blank_views):
        raise InputError(f"Single objects and views cannot be masked here: {NO_BOXES}. Choose no-vision.")


def street_edit(plan: ViewPlan, panoid: str) -> StreetEdit:
    """The rate is the chance that a panorama is edited."""
    ablation = plan.ablation
    chosen = ablation.vision != VANILLA and (
        ablation.rate == 1 or ablation.draws(panoid).random() < ablation.rate
    )
    return StreetEdit(chosen and ablation.vision == "no-vision", chosen and ablation.vision == "flip")
