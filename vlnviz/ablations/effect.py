"""Which episodes a setting edits. One that edits none must not pass for having no effect."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import AblatedEpisodes, AblatedInput, ablate_episodes
from vlnviz.ablations.setting import StreetEdit
from vlnviz.ablations.visual import NO_EDIT, ViewPlan, street_edit, why_unsuited
from vlnviz.datasets.catalogue import world_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.text.taggers import Tagger
from vlnviz.world.views import RING

_ViewCheck = Callable[[ViewPlan, str, str], bool]


def edited_episodes(folder: DataFolder, ablated: AblatedEpisodes) -> list[bool]:
    """Whether the ablation changes each episode: a word of it, or a view along its reference path.

    Whether a move is forced shows only on the walk.
    """
    is_view_edited = cache(partial(_is_view_edited, folder))
    return [
        _is_edited(episode, given, is_view_edited)
        for episode, given in zip(ablated.episodes, ablated.inputs, strict=True)
    ]


def _is_edited(episode: Episode, given: AblatedInput, is_view_edited: _ViewCheck) -> bool:
    if given.text.changes or given.text.source != episode.instruction:
        return True
    if not given.plan.ablation.edits_views:
        return False
    if not world_of(episode).has_view_ring:
        return any(street_edit(given.plan, panorama) != StreetEdit() for panorama in episode.path)
    return any(is_view_edited(given.plan, episode.scan, viewpoint) for viewpoint in episode.path)


def _is_view_edited(folder: DataFolder, plan: ViewPlan, scan: str, viewpoint: str) -> bool:
    # A user's function may edit only some headings. vlnviz's own settings edit all or none.
    facings = range(0, RING, 3) if plan.ablation.visual_setting.is_own else [0]
    return any(plan.edit(folder, scan, viewpoint, facing) != NO_EDIT for facing in facings)


def why_idle(folder: DataFolder, tagger: Tagger, ablation: Ablation, episodes: Sequence[Episode]) -> str:
    """Empty unless it leaves every instruction as it is, and every view along the reference paths, and
    has no move to force.

    Built-in settings that need a tagger or boxes are not tried: they say themselves what they lack.
    """
    if why := why_unsuited(ablation, episodes[0]):
        return why
    setting = ablation.setting
    is_own_view = setting.is_own and world_of(episodes[0]).has_view_ring
    if not ablation.settings or setting.needs_tagger or (ablation.edits_views and not is_own_view):
        return ""
    for episode in episodes:  # one by one, since the first usually settles it
        if ablation.move_edit(episode, folder.terrain(episode.scan)):
            return ""
        if any(edited_episodes(folder, ablate_episodes(folder, tagger, [episode], ablation))):
            return ""
    return f"{setting.label} changes nothing in any of these {len(episodes):,} episodes."
