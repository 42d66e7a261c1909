"""What the figures of an episode need to know beside its traces."""

from typing import NamedTuple

from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.text.taggers import Tagger


class Subject(NamedTuple):
    folder: DataFolder
    tagger: Tagger
    episode: Episode
    run_names: tuple[str, ...] = ("original", "ablated")  # in keys
    titles: tuple[str, ...] = ("Original", "Ablated")  # over panels
    layer: int = 0  # of the attention, from 1; 0 is the last of the agent's own
    head: int = 0  # from 1; 0 is the mean of all
    offers_moves: bool = False  # whether a click on a move forces it


def run_name(ablation: Ablation) -> str:
    """What keys and titles call a run beside the same agent's original one."""
    if not ablation.edits_anything:
        return "unchanged"
    if not ablation.edits_moves:
        return "ablated"
    return "ablated and forced" if ablation.edits_words or ablation.edits_views else "forced run"
