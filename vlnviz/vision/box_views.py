"""Box views: a view is its boxes' labels and places and nothing else, so a masked box is really gone."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Box, Scene
from vlnviz.text.caption_words import content_words
from vlnviz.vision.shown import shown_views
from vlnviz.vision.word_views import Bag, WordViews
from vlnviz.world.views import HEIGHT, WIDTH

_PLACE_WEIGHT = 0.25  # against the label's


def _weighted_words(label: str, box: Box) -> Iterator[tuple[str, float]]:
    """A box counts for more the larger it is, and the nearer to the view's middle.

    Left and right count alike, so that a mirrored view needs no other words. The views beside it tell them
    apart.
    """
    size = math.sqrt(box.width * box.height / (WIDTH * HEIGHT))
    aside, down = abs(2 * box.x + box.width - WIDTH) / WIDTH, (box.y + box.height / 2) / HEIGHT
    weight, words = (0.5 + size) * (1 - aside / 2), content_words(label)
    yield from ((word, weight / math.sqrt(len(words))) for word in words)
    if size > 0.4 or size < 0.15:
        yield "large" if size > 0.4 else "small", weight * _PLACE_WEIGHT
    yield "high" if down < 1 / 3 else "low" if down > 2 / 3 else "middle", weight * _PLACE_WEIGHT


class BoxViews(WordViews):
    title, content = "box views", "the labels and places of object boxes"

    def pack(self, scene: Scene, edit: ViewEdit) -> Bag:
        words: list[int] = []
        weights: list[float] = []
        counts = []
        for view in shown_views(scene, edit):
            # Weights add as squares, and a crowd is scaled down, so that ten chairs do not drown one bed.
            squares: dict[int, float] = defaultdict(float)
            for shown in view.boxes:
                for word, weight in _weighted_words(shown.thing.name, shown.box):
                    if word in self._ids:
                        squares[self._ids[word]] += weight * weight
            words += sorted(squares)
            weights += [math.sqrt(squares[word]) / len(view.boxes) ** 0.25 for word in sorted(squares)]
            counts.append(len(squares))
        return Bag(np.array(words, np.int32), np.array(weights, np.float32), np.array(counts, np.int64))
