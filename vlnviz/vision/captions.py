"""Caption views, a stand-in for pixels: a view is the words of its caption and of its objects."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
import torch

from vlnviz.text.caption_words import content_words
from vlnviz.vision.shown import ShownView
from vlnviz.vision.word_views import Bag, WordViews


class CaptionViews(WordViews):
    title, content = "caption views", "model-made captions and object labels"

    @cached_property
    def _known(self) -> Callable[[tuple[str, ...]], list[int]]:
        return lru_cache(maxsize=2**17)(self._look_up)

    def _look_up(self, texts: tuple[str, ...]) -> list[int]:
        return sorted(map(self._ids.__getitem__, self._ids.keys() & chain(*map(content_words, texts))))

    def pack(self, views: Sequence[ShownView]) -> Bag:
        slots = [self._known(view.texts) for view in views]
        counts = np.array(list(map(len, slots)), np.int64)
        # Dividing by the root keeps wordy and bare views at a like length.
        weights = torch.from_numpy(counts).clamp(min=1).rsqrt().numpy().repeat(counts)
        return Bag(np.fromiter(chain(*slots), np.int32), weights, counts)
