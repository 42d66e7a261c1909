"""Which objects and views an ablation takes away at a viewpoint. Pixels and captions both follow this."""

from dataclasses import dataclass, field
from itertools import product

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import VISUAL_SETTINGS
from vlnviz.ablations.setting import NO_BOXES, VANILLA, Sight, StreetEdit, ViewEdit
from vlnviz.ablations.text import words_of_objects
from vlnviz.datasets.catalogue import dataset_of, get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.scenes import Scene
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.text.nouns import concept
from vlnviz.text.taggers import Tagger
from vlnviz.text.wording import listing
from vlnviz.world.kinds import WORLDS
from vlnviz.world.views import RING

NO_EDIT = ViewEdit()


@dataclass(frozen=True)
class ViewPlan:
    """An ablation together with what it needs to know of an episode."""

    ablation: Ablation = Ablation()
    mentioned: frozenset[str] = frozenset()  # the concepts of the instruction's object words
    episode: str = field(default="", compare=False)  # for messages
    target: str = ""

    def key(self, folder: DataFolder, scan: str) -> str:
        """Tells what it does to the views of a house. It is the same in every process."""
        it = self.ablation
        if not it.edits_views:
            return ""
        # A built-in setting's name says what it does. A user's function is known only by its edits.
        edits = _edits_digest(folder, self, scan) if it.visual_setting.is_own else ""
        chosen: list[object] = [sorted(it.masked_objects), sorted(it.blank_views), sorted(self.mentioned)]
        if self.target:
            chosen.append(self.target)
        return repr((it.vision, edits, it.rate, it.seed, *chosen))

    def edit(self, folder: DataFolder, scan: str, viewpoint: str, facing: int = RING) -> ViewEdit:
        """Draws depend on the seed and the viewpoint, so all episodes share the encoded views."""
        ablation = self.ablation
        if not ablation.edits_views:
            return NO_EDIT
        scene = folder.scene(scan, viewpoint) if ablation.needs_boxes or ablation.masked_objects else Scene()
        sight = Sight(
            scan,
            viewpoint,
            facing % RING,
            ablation,
            scene.objects,
            self.mentioned,
            scene.captions,
            self.target,
        )
        try:
            edit = ablation.visual_setting.edit(sight)
        except InputError as error:
            where = f"episode {self.episode}, " if self.episode else ""
            raise InputError(f"Setting {ablation.vision}, {where}{error}") from error
        if not (ablation.masked_objects or ablation.blank_views):
            return edit
        return edit._replace(
            hidden=edit.hidden | ablation.masked_objects.intersection(thing.id for thing in scene.objects),
            blank=edit.blank.union(view for at, view in ablation.blank_views if at == viewpoint),
        )


@kept(256)
def _edits_digest(folder: DataFolder, plan: ViewPlan, scan: str) -> str:
    """A digest of a plan's edits wherever an agent may stand in a house, and whichever way it faces."""
    poses = product(folder.house(scan).viewpoints, range(RING))
    edits = (plan.edit(folder, scan, viewpoint, facing) for viewpoint, facing in poses)
    return content_key([repr([(sorted(edit.hidden), sorted(edit.blank), edit.flip) for edit in edits])])


def street_edit(plan: ViewPlan, panoid: str) -> StreetEdit:
    """On the street an agent has one view, and nothing in it has a box."""
    edit = plan.ablation.visual_setting.on_street
    return edit if isinstance(edit, StreetEdit) and plan.ablation.strikes(panoid) else StreetEdit()


def plan_views(
    instruction: str, ablation: Ablation, tagger: Tagger, episode: Episode | None = None
) -> ViewPlan:
    setting, words = ablation.visual_setting, []
    if setting.needs_tagger:
        words = words_of_objects(instruction, tagger)
    key, target = (episode.id, episode.target) if episode else ("", "")
    return ViewPlan(ablation, frozenset(map(concept, words)), key, target if setting.needs_target else "")


def why_unsuited(ablation: Ablation, episode: Episode | None) -> str:
    """Empty unless a setting edits what this episode, or a view without any, does not have."""
    dataset = dataset_of(episode).name if episode else ""
    for setting in ablation.settings:
        if setting.only_on not in ("", dataset):
            title = get_dataset(setting.only_on).title
            return f"{setting.label} applies to {title}'s episodes alone. Choose another setting."
        if setting.not_on and setting.not_on == dataset:
            return f"{setting.label} does not apply to {get_dataset(setting.not_on).title}. Choose another."
    if ablation.visual_setting.needs_target and episode and not episode.target:
        return (
            f"{ablation.vision} needs a target, and episode {episode.id} has no goal. "
            "Choose a split with goals, or another setting."
        )
    if ablation.moves != VANILLA and episode and not episode.has_goal:
        return (
            f"{ablation.moves} needs the reference path, and episode {episode.id} has no goal. "
            "Choose an episode that has a goal, or another setting."
        )
    return ""


def check_applicable(ablation: Ablation, world: str, has_pixels: bool = True) -> None:
    for setting in ablation.settings:
        if reason := setting.why_not(world, has_pixels):
            others = [
                name
                for name, it in VISUAL_SETTINGS.items()
                if not (it.only_on or it.why_not(world, has_pixels))
            ]
            choices = listing([*others[1:], "a word setting"], "or")
            raise InputError(f"{setting.label} does not apply here: {reason}. Choose {choices}.")
    if not WORLDS[world].has_boxes and (ablation.masked_objects or ablation.blank_views):
        raise InputError(f"Single objects and views cannot be masked here: {NO_BOXES}. Choose no-vision.")


def check_boxes(folder: DataFolder, setting: str) -> None:
    """Refuses a setting that would mask nothing for want of boxes, and so pass for having no effect."""
    kinds = VISUAL_SETTINGS[setting].boxes
    if kinds and not folder.stand_in and not any(folder.folders(kind) for kind in kinds):
        raise InputError(
            f"{folder.root}: {setting} needs object boxes, and there is no REVERIE/BBox folder. "
            "Run `vlnviz fetch reverie`."
        )
