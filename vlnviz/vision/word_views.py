"""Views that are words in place of pixels: each is a weighted sum of an agent's own word vectors."""

from collections.abc import Sequence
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
from vlnviz.vision.sources import Look, Views
from vlnviz.world.views import VIEWS


class Bag(NamedTuple):
    words: NDArray[np.int32]  # distinct within a slot, slot after slot
    weights: NDArray[np.float32]  # [word]
    counts: NDArray[np.int64]  # [slot]


class WordViews(Views):
    """In training, `word_dropout` hides a share of each view's words."""

    has_pixels, reads_scenes = False, True
    title: str
    content: str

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
        self._bag = lru_cache(maxsize=2**15)(self._fill_bag)
        sources = {"foreground": "REVERIE's", "objects": "Matterport3D's"}
        true = " and ".join(whose for kind, whose in sources.items() if folder.folders(kind))
        included = f", which include {true} true object labels" if true else ""
        self.description = f"{self.title} ({self.content}{included}), a stand-in for pixels"

    def pack(self, scene: Scene, edit: ViewEdit) -> Bag:
        raise NotImplementedError

    def _fill_bag(self, scan: str, viewpoint: str, edit: ViewEdit) -> Bag:
        scene = self._folder.scene(scan, viewpoint)
        if not scene.captions:
            self._folder.require("captions", f"{scan}.json")
            raise InputError(f"The captions of house {scan} lack viewpoint {viewpoint}. Fetch them again.")
        return self.pack(scene, edit)

    def words(self, scan: str, viewpoint: str, edit: ViewEdit) -> list[list[str]]:
        bag = self._bag(scan, viewpoint, edit)
        slots = np.split(bag.words, bag.counts.cumsum()[:-1])
        return [[self._vocabulary[word] for word in slot] for slot in slots]

    def look(self, looks: Sequence[Look]) -> Tensor:
        bags = [self._bag(at.scan, at.viewpoint, at.edit(self._folder)) for at in looks]
        vectors = self._embedding.weight
        words, weights, counts = (torch.from_numpy(np.concatenate(part)) for part in zip(*bags, strict=True))
        offsets = counts.cumsum(0) - counts
        if self._word_dropout:
            kept = torch.rand(len(words)) >= self._word_dropout
            offsets = nn.functional.pad(kept.cumsum(0), (1, 0))[offsets]
            words, weights = words[kept], weights[kept] / (1 - self._word_dropout)
        views = nn.functional.embedding_bag(
            words.to(vectors.device),
            vectors,
            offsets.to(vectors.device, words.dtype),
            mode="sum",
            per_sample_weights=weights.to(vectors.device),
        )
        return views.view(len(looks), VIEWS, -1)
