"""Works out what an agent may read and see in each episode, under that episode's ablation."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.text import EditedText, edit_text, object_vocabulary
from vlnviz.ablations.visual import ViewPlan, plan_views
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.storage.memo import kept
from vlnviz.text.taggers import Tagger

_WORTH_TAGGING_A_SPLIT = 64  # instructions


class AblatedInput(NamedTuple):
    text: EditedText
    plan: ViewPlan


class AblatedEpisodes(NamedTuple):
    """The episodes of one run, with the input that its ablation yields for each."""

    ablation: Ablation
    episodes: Sequence[Episode]
    inputs: Sequence[AblatedInput]


def ablate_episodes(
    folder: DataFolder, tagger: Tagger, episodes: Sequence[Episode], ablation: Ablation
) -> AblatedEpisodes:
    inputs = ablated_inputs(folder, tagger, [(episode, ablation) for episode in episodes])
    return AblatedEpisodes(ablation, episodes, inputs)


def ablated_inputs(
    folder: DataFolder, tagger: Tagger, wanted: Sequence[tuple[Episode, Ablation]]
) -> list[AblatedInput]:
    needy = {(it.dataset, it.split, it.instruction) for it, ablation in wanted if ablation.needs_tagger}
    if len(needy) >= _WORTH_TAGGING_A_SPLIT:  # the cached tags of a whole split serve any part of it
        for dataset, split in {key[:2] for key in needy}:
            _object_words(folder, tagger, dataset, split)
    inputs = []
    for episode, ablation in wanted:
        object_words = partial(_object_words, folder, tagger, episode.dataset, episode.split)
        text = edit_text(episode, ablation, tagger, object_words)
        inputs.append(AblatedInput(text, plan_views(text.source, ablation, tagger, episode)))
    return inputs


@kept(32)
def _object_words(folder: DataFolder, tagger: Tagger, dataset: str, split: str) -> list[str]:
    return object_vocabulary(split_episodes(folder, dataset, split), tagger)
