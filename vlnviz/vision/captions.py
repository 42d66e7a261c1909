"""Caption views, a stand-in for pixels: a view is the words of its caption and of its objects.

They are the words of `shown_views`. Each instruction masks others, so here a mask edits arrays and no text.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Scene
from vlnviz.text.caption_words import caption_words, content_words, named_object
from vlnviz.vision.shown import slot_views, struck_concepts
from vlnviz.vision.word_views import Bag, WordViews
from vlnviz.world.views import VIEWS


class _Mentions(NamedTuple):
    """Every known word at a viewpoint, sorted by view and word."""

    view: NDArray[np.int32]
    word: NDArray[np.int32]
    owner: NDArray[np.int32]  # the object's place in the scene, or −1 in a view's caption
    in_caption: NDArray[np.int32]  # 0 in a label, which is never struck


class CaptionViews(WordViews):
    title, content = "caption views", "model-made captions and object labels"

    @cached_property
    def _concepts(self) -> tuple[dict[str, int], NDArray[np.intp]]:
        """A number for each concept, and that of each word of the vocabulary."""
        named = list(map(named_object, self._vocabulary))
        numbers = {concept: number for number, concept in enumerate(dict.fromkeys(named))}
        of_words = np.array([numbers[concept] for concept in named])
        return {concept: number for concept, number in numbers.items() if concept}, of_words

    @cached_property
    def _content_ids(self) -> dict[str, int]:
        """The ids of the words that count in a caption."""
        return {word: index for word, index in self._ids.items() if content_words(word) == (word,)}

    @cached_property
    def _known(self) -> Callable[[str], list[int]]:
        return lru_cache(maxsize=2**17)(self._look_up)

    @cached_property
    def _mentions(self) -> Callable[[Scene], _Mentions]:
        return lru_cache(maxsize=2**12)(self._list_mentions)

    def _look_up(self, text: str) -> list[int]:
        ids = self._content_ids
        return [ids[word] for word in caption_words(text) if word in ids]

    def _list_mentions(self, scene: Scene) -> _Mentions:
        rows = [(caption, view, -1, 1) for view, caption in enumerate(scene.captions)]
        for owner, thing in enumerate(scene.objects):
            for box in thing.boxes:
                rows += (thing.name, box.view, owner, 0), (box.caption, box.view, owner, 1)
        texts, *columns = zip(*rows, strict=True)
        known = list(map(self._known, texts))
        view, owner, in_caption = np.array(columns, np.int32).repeat(list(map(len, known)), axis=1)
        word = np.fromiter(chain.from_iterable(known), np.int32, len(view))
        order = np.lexsort((word, view))
        return _Mentions(view[order], word[order], owner[order], in_caption[order])

    def _left(self, scene: Scene, edit: ViewEdit) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The view and the word of each mention that a mask leaves."""
        view, word, owner, in_caption = self._mentions(scene)
        if not (edit.hidden or edit.unnamed):
            return view, word
        numbers, of_words = self._concepts
        struck = np.zeros(len(numbers) + 1, np.int64)
        for concept, views in struck_concepts(scene, edit).items():
            if concept in numbers:
                struck[numbers[concept]] = views
        is_shown = np.array([thing.id not in edit.hidden for thing in scene.objects] + [True])
        left = is_shown.take(owner) & (struck.take(of_words.take(word)) >> view & in_caption == 0)
        return view[left], word[left]

    def pack(self, scene: Scene, edit: ViewEdit) -> Bag:
        view, word = self._left(scene, edit)
        first = np.ones(len(word), bool)
        first[1:] = (word[1:] != word[:-1]) | (view[1:] != view[:-1])
        words, counts = word[first], np.bincount(view[first], minlength=VIEWS)
        if edit.flip or edit.blank:
            by_view = np.split(words, counts.cumsum()[:-1])
            slots = [words[:0] if at in edit.blank else by_view[it] for at, it in enumerate(slot_views(edit))]
            words, counts = np.concatenate(slots), np.array(list(map(len, slots)), np.int64)
        # Dividing by the root keeps wordy and bare views at a like length.
        weights = torch.from_numpy(counts).clamp(min=1).rsqrt().numpy().repeat(counts)
        return Bag(words, weights, counts)
