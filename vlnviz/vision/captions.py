"""Caption views, a stand-in for pixels: a view is the words of its caption and of its objects."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.scenes import Scene
from vlnviz.storage.errors import InputError
from vlnviz.text.caption_words import content_words
from vlnviz.text.nouns import concept
from vlnviz.vision.sources import Look, Views, rearrange
from vlnviz.world.views import FLIPPED_VIEWS, VIEWS

DESCRIPTION = "caption views (model-made captions and object labels, a stand-in for pixels)"


def scene_texts(scene: Scene) -> Iterator[tuple[int, str, int]]:
    """Each text that describes a view: the view, the text, and its object's position or −1."""
    yield from ((view, caption, -1) for view, caption in enumerate(scene.captions))
    for owner, thing in enumerate(scene.objects):
        for box in thing.boxes:
            yield box.view, thing.name, owner
            yield box.view, box.caption, owner


class _Bag(NamedTuple):
    words: NDArray[np.int32]  # distinct within a view, view after view
    counts: NDArray[np.int64]  # [view]


class _Mentions(NamedTuple):
    """Every word at a viewpoint, sorted by view and word."""

    view: NDArray[np.int8]
    word: NDArray[np.int32]
    owner: NDArray[np.int16]
    hides: dict[str, NDArray[np.intp]]  # the mentions that go with each object, filled on demand


class CaptionViews(Views):
    """Embeds caption views with an agent's own word vectors.

    Masking an object removes its label, its boxes' captions and, in the views that show it, every word of its
    name, with plurals and synonyms. In training, `word_dropout` hides a share of each view's words.
    """

    description = DESCRIPTION
    has_pixels, reads_scenes = False, True

    def __init__(
        self,
        folder: DataFolder,
        vocabulary: Sequence[str],
        embedding: nn.Embedding,
        word_dropout: float = 0.0,
    ) -> None:
        self._folder, self._embedding, self._word_dropout = folder, embedding, word_dropout
        self._vocabulary = vocabulary
        self._ids = {word: index for index, word in enumerate(vocabulary)}
        self._concepts: dict[str, int] = {}
        self._concept_of = np.array(
            [self._concepts.setdefault(concept(word), len(self._concepts)) for word in vocabulary]
        )
        self._word_ids = lru_cache(maxsize=2**17)(self._look_up)
        self._mentions = lru_cache(maxsize=2**12)(self._list_mentions)
        self._bag = lru_cache(maxsize=2**15)(self._fill_bag)

    def _look_up(self, text: str) -> list[int]:
        return [self._ids[word] for word in content_words(text) if word in self._ids]

    def _list_mentions(self, scan: str, viewpoint: str) -> _Mentions:
        scene = self._folder.scene(scan, viewpoint)
        if not scene.captions:
            self._folder.require("captions", f"{scan}.json")
            raise InputError(f"The captions of house {scan} lack viewpoint {viewpoint}. Fetch them again.")
        views, texts, owners = zip(*scene_texts(scene), strict=True)
        ids = [self._word_ids(text) for text in texts]
        lengths = list(map(len, ids))
        view, owner = np.repeat(np.int8(views), lengths), np.repeat(np.int16(owners), lengths)  # type: ignore[arg-type]
        word = np.array([index for listed in ids for index in listed], np.int32)
        order = np.lexsort((word, view))
        return _Mentions(view[order], word[order], owner[order], {})

    def _hidden_by(self, scan: str, viewpoint: str, mentions: _Mentions, key: str) -> NDArray[np.intp]:
        if key not in mentions.hides:
            objects = self._folder.scene(scan, viewpoint).objects
            owner, thing = next((at, thing) for at, thing in enumerate(objects) if thing.id == key)
            shown, named = np.zeros(VIEWS, bool), np.zeros(len(self._concepts) + 1, bool)
            shown[[box.view for box in thing.boxes]] = True
            named[[self._concepts.get(concept(word), -1) for word in content_words(thing.name)]] = True
            gone = (mentions.owner == owner) | (shown[mentions.view] & named[self._concept_of[mentions.word]])
            mentions.hides[key] = gone.nonzero()[0]
        return mentions.hides[key]

    def _fill_bag(self, scan: str, viewpoint: str, hidden: frozenset[str]) -> _Bag:
        mentions = self._mentions(scan, viewpoint)
        kept = np.ones(len(mentions.word), bool)
        for key in hidden:
            kept[self._hidden_by(scan, viewpoint, mentions, key)] = False
        view, word = mentions.view[kept], mentions.word[kept]
        first = np.ones(len(word), bool)
        first[1:] = (word[1:] != word[:-1]) | (view[1:] != view[:-1])
        return _Bag(word[first], np.bincount(view[first], minlength=VIEWS))

    def words(self, scan: str, viewpoint: str, edit: ViewEdit) -> list[list[str]]:
        """The words that the agent gets in each of the 36 slots."""
        bag = self._bag(scan, viewpoint, edit.hidden)
        by_view = np.split(bag.words, bag.counts.cumsum()[:-1])
        return [
            [] if slot in edit.blank else [self._vocabulary[word] for word in by_view[view]]
            for slot, view in enumerate(FLIPPED_VIEWS if edit.flip else range(VIEWS))
        ]

    def look(self, looks: Sequence[Look]) -> Tensor:
        edits = [look.edit(self._folder) for look in looks]
        bags = [self._bag(at.scan, at.viewpoint, edit.hidden) for at, edit in zip(looks, edits, strict=True)]
        weight = self._embedding.weight
        words, counts = (torch.from_numpy(np.concatenate(part)) for part in zip(*bags, strict=True))
        # Dividing by the root keeps wordy and bare views at a like length.
        scales = counts.clamp(min=1).rsqrt().repeat_interleave(counts)
        offsets = counts.cumsum(0) - counts
        if self._word_dropout:
            kept = torch.rand(len(words)) >= self._word_dropout
            offsets = nn.functional.pad(kept.cumsum(0), (1, 0))[offsets]
            words, scales = words[kept], scales[kept] / (1 - self._word_dropout)
        views = nn.functional.embedding_bag(
            words.to(weight.device),
            weight,
            offsets.to(weight.device, words.dtype),
            mode="sum",
            per_sample_weights=scales.to(weight.device),
        )
        return rearrange(views.view(len(looks), VIEWS, -1), edits)
