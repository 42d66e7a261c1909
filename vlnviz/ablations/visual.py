"""Which objects and views an ablation takes away at a viewpoint. Pixels and captions both follow this."""

from dataclasses import dataclass

from vlnviz.ablations.ablation import VANILLA, Ablation
from vlnviz.ablations.text import words_of_objects
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.text.nouns import concept, head_concept
from vlnviz.text.taggers import Tagger
from vlnviz.world.views import VIEWS


@dataclass(frozen=True)
class ViewEdit:
    hidden: frozenset[str] = frozenset()  # ids of objects, masked in every view that shows them
    blank: frozenset[int] = frozenset()  # slots of the finished panorama whose features are zero
    flip: bool = False


NO_EDIT = ViewEdit()


@dataclass(frozen=True)
class ViewPlan:
    """An ablation together with what it needs to know of an episode."""

    ablation: Ablation = Ablation()
    mentioned: frozenset[str] = frozenset()  # the concepts of the instruction's object words

    def edit(self, folder: DataFolder, scan: str, viewpoint: str) -> ViewEdit:
        """Draws depend on the seed and the viewpoint, so all episodes share the encoded views."""
        ablation = self.ablation
        if not ablation.edits_views:
            return NO_EDIT
        blank = frozenset(view for at, view in ablation.blank_views if at == viewpoint)
        if ablation.vision == "no-vision":
            blank |= frozenset(ablation.sample(range(VIEWS), VIEWS, viewpoint))
        flip = ablation.vision == "flip" and ablation.draws(viewpoint).random() < ablation.rate
        return ViewEdit(self._hidden(folder, scan, viewpoint), blank, flip)

    def _hidden(self, folder: DataFolder, scan: str, viewpoint: str) -> frozenset[str]:
        ablation = self.ablation
        mode, _, kind = ablation.vision.partition("-")
        if mode not in ("mask", "control") and not ablation.masked_objects:
            return frozenset()
        objects = folder.scene(scan, viewpoint).objects
        members = [
            thing.id
            for thing in objects
            if kind == "visible"
            or (kind == "foreground" and thing.source == "foreground")
            or (kind == "mentioned" and head_concept(thing.name) in self.mentioned)
        ]
        visible = [thing.id for thing in objects]
        chosen = ablation.sample(visible if mode == "control" else members, len(members), viewpoint)
        return ablation.masked_objects.intersection(visible).union(chosen)


def plan_views(instruction: str, ablation: Ablation, tagger: Tagger) -> ViewPlan:
    if not ablation.vision.endswith("-mentioned"):
        return ViewPlan(ablation)
    return ViewPlan(ablation, frozenset(map(concept, words_of_objects(instruction, tagger))))


def check_boxes(folder: DataFolder, setting: str) -> None:
    """Refuses a setting that would mask nothing for want of boxes, and so pass for having no effect."""
    if setting in (VANILLA, "flip", "no-vision") or folder.stand_in:
        return
    kinds = ["foreground"] if setting.endswith("-foreground") else ["foreground", "objects", "captions"]
    if not any(folder.folders(kind) for kind in kinds):
        raise InputError(
            f"{folder.root}: {setting} needs object boxes, and there is no REVERIE/BBox folder. "
            "Run `vlnviz fetch reverie`."
        )
