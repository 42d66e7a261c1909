"""Views encoded from photos. Only those that are looked at and not yet in the cache are encoded."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.visual import NO_EDIT
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.scenes import Box
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.features.cache import FeatureCache
from vlnviz.vision.features.choices import chosen_precision
from vlnviz.vision.features.files import Features
from vlnviz.vision.photos import hidden_boxes
from vlnviz.vision.projection import as_cube, face_size_for, fill_boxes, project_views
from vlnviz.vision.skybox import Skybox, find_skybox, read_faces
from vlnviz.vision.sources import Look, Views, rearrange
from vlnviz.world.views import VERTICAL_FIELD, VIEWS

MEMORY_BYTES = 2**29
"""How much of the features that were last looked at stays in memory."""

_PANORAMAS_AT_ONCE = 16
"""Each such group is saved when it is done, so an interrupted run loses little."""

_PIXELS_AT_ONCE = {"cpu": 2**19, "mps": 2**22, "cuda": 2**25}
_DECODERS = 4


class _Sight(NamedTuple):
    """All that decides a panorama's features, before its slots are rearranged."""

    scan: str
    viewpoint: str
    edit: ViewEdit = NO_EDIT  # without its blanks


class _View(NamedTuple):
    skybox: Skybox
    view: int
    boxes: list[Box]
    edit: ViewEdit


class PhotoViews(Views):
    def __init__(
        self,
        folder: DataFolder,
        encoder: Encoder,
        device: torch.device,
        cache: FeatureCache | None = None,
        precision: str = "",
        memory: int = MEMORY_BYTES,
    ) -> None:
        self.encoder = encoder
        self.description = f"photos, encoded by {encoder.title}"
        self.encoded = 0
        """How many views have gone through the network."""
        self._folder, self._device, self._cache = folder, device, cache or FeatureCache()
        self._precision = precision or (chosen_precision(device.type) if encoder.may_halve else "32")
        self._memory = memory
        self._recent: OrderedDict[_Sight, Tensor] = OrderedDict()
        self._lock = threading.Lock()

    @cached_property
    def fingerprint(self) -> str:
        """Half precision counts as another encoder, lest its rounding pass for an ablation's effect."""
        return f"{self.encoder.fingerprint(self._folder)}-{self._precision}"

    @cached_property
    def network(self) -> nn.Module:
        return self.encoder.network(self._folder).to(self._device).eval().requires_grad_(False)

    def look(self, looks: Sequence[Look]) -> Tensor:
        return self.panoramas([(at.scan, at.viewpoint, at.edit(self._folder)) for at in looks])

    def panoramas(self, places: Sequence[tuple[str, str, ViewEdit]]) -> Tensor:
        """[place, 36, feature] for each scan, viewpoint and edit."""
        sights = [
            None if len(edit.blank) == VIEWS else _Sight(scan, viewpoint, edit._replace(blank=frozenset()))
            for scan, viewpoint, edit in places
        ]
        with self._lock:
            known = self._recall(filter(None, sights))
        nothing = torch.zeros(VIEWS, self.encoder.width, device=self._device)
        stacked = torch.stack([known[sight] if sight else nothing for sight in sights])
        return rearrange(stacked, [edit for _, _, edit in places])

    def some_views(self, scan: str, viewpoint: str, views: Sequence[int]) -> Features:
        """[view, feature], unchanged."""
        keyed = list(self._keyed_views(_Sight(scan, viewpoint)))
        return self._features([keyed[view] for view in views])

    def _recall(self, sights: Iterable[_Sight]) -> dict[_Sight, Tensor]:
        wanted = dict.fromkeys(sights)
        new = sorted((sight for sight in wanted if sight not in self._recent), key=lambda sight: sight[:2])
        for first in range(0, len(new), _PANORAMAS_AT_ONCE):
            group = new[first : first + _PANORAMAS_AT_ONCE]
            self._recent.update(zip(group, self._load(group), strict=True))
        for sight in wanted:
            self._recent.move_to_end(sight)
        known = {sight: self._recent[sight] for sight in wanted}
        while len(self._recent) * VIEWS * self.encoder.width * 4 > self._memory:
            self._recent.popitem(last=False)
        return known

    def _keyed_views(self, sight: _Sight) -> Iterator[tuple[str, _View]]:
        """A view that no box touches has the key of the unchanged view, whatever the setting."""
        skybox = find_skybox(self._folder, sight.scan, sight.viewpoint)
        edit = sight.edit._replace(hidden=frozenset())
        photo = content_key([self.fingerprint, skybox.key(), f"{edit.flip}{edit.repaint or ''}"])
        for view, boxes in enumerate(
            hidden_boxes(self._folder, sight.scan, sight.viewpoint, sight.edit.hidden)
        ):
            rectangles = sorted({(box.x, box.y, box.width, box.height) for box in boxes})
            masked = content_key([repr(rectangles)]) if boxes else ""
            yield f"{photo}/{view}/{masked}", _View(skybox, view, boxes, edit)

    def _load(self, sights: Sequence[_Sight]) -> list[Tensor]:
        table = self._features([pair for sight in sights for pair in self._keyed_views(sight)])
        return [torch.tensor(rows, device=self._device) for rows in table.reshape(len(sights), VIEWS, -1)]

    def _features(self, keyed: Sequence[tuple[str, _View]]) -> Features:
        views = dict(keyed)
        stored = self._cache.read(list(views))
        if missing := [key for key in views if key not in stored]:
            rows = self._encode([views[key] for key in missing]).numpy()
            fresh = {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
            self._cache.write(fresh)
            stored |= fresh
        return np.frombuffer(b"".join(stored[key] for key, _ in keyed), np.float32).reshape(len(keyed), -1)

    def _images(self, views: Sequence[_View], batch: int) -> Iterator[Tensor]:
        """The views in order, at most `batch` at a time. Later photos are decoded meanwhile."""
        size = self.encoder.size
        groups = [(*key, list(run)) for key, run in groupby(views, lambda at: (at.skybox, at.edit))]
        with ThreadPoolExecutor(_DECODERS) as decoders:
            decoded = decoders.map(lambda group: read_faces(group[0].files, face_size_for(size)), groups)
            for (skybox, edit, run), faces in zip(groups, decoded, strict=True):
                cube = as_cube(faces, self._device)
                for first in range(0, len(run), batch):
                    part = run[first : first + batch]
                    images = project_views(cube, skybox.rotation, [at.view for at in part], size)
                    fill_boxes(images, [at.boxes for at in part])
                    images = edit.repaint(images, math.degrees(VERTICAL_FIELD)) if edit.repaint else images
                    yield images.flip(3) if edit.flip else images

    @torch.no_grad()
    def _encode(self, views: Sequence[_View]) -> Tensor:
        width, height = self.encoder.size
        batch = max(1, _PIXELS_AT_ONCE[self._device.type] // (width * height))
        outputs: list[Tensor] = []
        waiting: list[Tensor] = []
        for images in self._images(views, batch):
            if sum(map(len, waiting)) + len(images) > batch:
                outputs.append(self._forward(waiting))
                waiting = []
            waiting.append(images)
        features = torch.cat([*outputs, self._forward(waiting)]).cpu()
        if not features.isfinite().all():
            raise InputError(
                f"Encoder {self.encoder.name} gave NaN or infinite features. Check its weights, "
                "or set VLNVIZ_PRECISION=32."
            )
        self.encoded += len(views)
        return features

    def _forward(self, images: list[Tensor]) -> Tensor:
        network = self.network
        with torch.autocast(self._device.type, torch.float16, enabled=self._precision == "16"):
            return network(torch.cat(images)).float()
