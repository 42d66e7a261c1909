"""Whether a setting does anything at all. One that does not must not pass for having no effect."""

from collections.abc import Sequence
from itertools import product

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.text import edit_text
from vlnviz.ablations.visual import NO_EDIT, plan_views, why_unsuited
from vlnviz.datasets.catalogue import world_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.text.taggers import Tagger
from vlnviz.world.views import RING


def _changes(folder: DataFolder, tagger: Tagger, ablation: Ablation, episode: Episode) -> bool:
    edited = edit_text(episode, ablation, tagger, tuple)
    if edited.changes or edited.source != episode.instruction:
        return True
    plan = plan_views(episode.instruction, ablation, tagger, episode)
    spots = product(episode.path, range(0, RING, 3)) if ablation.edits_views else ()
    return any(plan.edit(folder, episode.scan, *spot) != NO_EDIT for spot in spots)


def why_idle(folder: DataFolder, tagger: Tagger, ablation: Ablation, episodes: Sequence[Episode]) -> str:
    """Empty unless it leaves every instruction as it is, and every view along the reference paths.

    Built-in settings that need a tagger or boxes are not tried: they say themselves what they lack.
    """
    if why := why_unsuited(ablation, episodes[0]):
        return why
    setting = ablation.setting
    is_own_view = setting.is_own and world_of(episodes[0]).has_view_ring
    if not ablation.settings or setting.needs_tagger or (ablation.edits_views and not is_own_view):
        return ""
    if any(_changes(folder, tagger, ablation, episode) for episode in episodes):
        return ""
    return f"{setting.label} changes nothing in any of these {len(episodes):,} episodes."
