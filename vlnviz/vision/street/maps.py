"""Touchdown's feature files: one ResNet-18 map around the horizon for each panorama."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor

from vlnviz.ablations.visual import street_edit
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key, stamp
from vlnviz.storage.errors import InputError
from vlnviz.vision.sources import Look, Views
from vlnviz.vision.street.photos import find_street_file, why_no_maps
from vlnviz.world.views import Floats, Ints

AROUND, SIDE = 464, 100


def crop_columns(yaw: float, heading: int) -> Ints:
    """The part of a map that lies ahead. The shift is rounded towards zero, as in the reference."""
    shift = int(AROUND * (yaw - heading) / 360)
    return ((AROUND - SIDE) // 2 + np.arange(SIDE) - shift) % AROUND


class MapViews(Views):
    description = "ResNet-18 maps of Street View photos, cropped to what lies ahead"

    def __init__(self, folder: DataFolder, device: torch.device) -> None:
        if reason := why_no_maps(folder):
            raise InputError(f"{folder.root}: {reason}")
        self._folder, self._device = folder, device
        self._map = lru_cache(maxsize=2048)(self._read)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a map does, or a yaw by which one is cropped. The maps are too many to read."""
        maps = (file for place in self._folder.folders("street-features") for file in place.glob("*.npy"))
        listed = sorted((file.name, *stamp(file)[1:]) for file in maps if file.is_file())
        return content_key([repr(listed), repr(self._folder.streets.yaws.tolist())])

    def _read(self, panoid: str) -> Floats:
        path = find_street_file(self._folder, "street-features", f"{panoid}.npy")
        if path is None:
            raise InputError(
                f"{self._folder.folders('street-features')[0] / panoid}.npy: not found. An agent may walk "
                "anywhere, so write every panorama's map with `vlnviz features --dataset touchdown`."
            )
        try:
            stored = np.lib.format.open_memmap(path, mode="r")
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path}: not a whole .npy file of numbers ({error}). Write it again."
            ) from error
        if stored.shape != (1, AROUND, SIDE) or stored.dtype.kind != "f" or not np.isfinite(stored).all():
            raise InputError(
                f"{path}: holds {stored.dtype} of shape {stored.shape}. Give finite floats of shape "
                f"(1, {AROUND}, {SIDE}), as `vlnviz features --dataset touchdown` writes."
            )
        return np.array(stored[0], np.float32)

    def look(self, looks: Sequence[Look]) -> Tensor:
        """[look, across, down]"""
        graph, views = self._folder.streets, np.zeros((len(looks), SIDE, SIDE), np.float32)
        for row, look in enumerate(looks):
            blank, flip = street_edit(look.plan, look.viewpoint)
            if not blank:
                columns = crop_columns(graph.yaws[graph.index[look.viewpoint]], look.facing)
                views[row] = self._map(look.viewpoint)[columns[::-1] if flip else columns]
        return torch.from_numpy(views).to(self._device)
