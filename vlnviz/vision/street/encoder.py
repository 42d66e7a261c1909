"""Writes Touchdown's feature maps from Street View photos.

The authors published no extractor. By their account, eight perspective views of 800×460 pixels, 45° apart,
pass through the first two stages of ResNet-18, and the joined map is averaged over its channels. They give no
field of view; 45° across makes the views tile the horizon.
"""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_bytes
from vlnviz.vision.networks import Normalise, load_resnet
from vlnviz.vision.street.photos import RESNET18_MAPS, find_panorama, read_panorama

_VIEWS, _HEIGHT, _WIDTH = 8, 800, 460
_PHOTO_WIDTH = _VIEWS * _WIDTH  # about one pixel of the photo for each pixel of a view


def _sampling_grid() -> Tensor:
    """Where each pixel of each view lies in the photo, from −1 to 1: [view, height, width, 2]."""
    focal_length = _WIDTH / 2 / math.tan(math.pi / _VIEWS)
    right = (torch.arange(_WIDTH) + 0.5 - _WIDTH / 2) / focal_length
    down = (torch.arange(_HEIGHT)[:, None] + 0.5 - _HEIGHT / 2) / focal_length
    centres = (torch.arange(_VIEWS)[:, None, None] + 0.5) * 2 / _VIEWS - 1
    x, y = centres + right.atan() / math.pi, (down / (1 + right**2).sqrt()).atan() * 2 / math.pi
    return torch.stack(torch.broadcast_tensors(x, y), dim=3)


class MapMaker(nn.Module):
    grid: Tensor

    def __init__(self, weights: Path) -> None:
        super().__init__()
        resnet = load_resnet("resnet18.tv_in1k", weights)
        stages = [getattr(resnet, name) for name in ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2")]
        self.stages = nn.Sequential(Normalise(*map(resnet.pretrained_cfg.get, ("mean", "std"))), *stages)
        self.register_buffer("grid", _sampling_grid())

    def forward(self, photo: Tensor) -> Tensor:
        """From [3, height, width] between 0 and 1 to [1, 464, 100]: around the horizon, then downwards."""
        views = nn.functional.grid_sample(photo.expand(_VIEWS, -1, -1, -1), self.grid, align_corners=False)
        return self.stages(views).mean(1).mT.flatten(0, 1)[None]


def photographed(folder: DataFolder, panoids: Sequence[str]) -> dict[str, Path]:
    photos = {panoid: photo for panoid in panoids if (photo := find_panorama(folder, panoid))}
    if not photos:
        raise InputError(
            f"{folder.root / 'touchdown/panoramas'}: holds no <panoid>.jpg of the street graph. Request the "
            "Touchdown panoramas from StreetLearn, and write them out of its LevelDB files as "
            "docs/streets.md says."
        )
    return photos


def write_maps(
    folder: DataFolder, photos: dict[str, Path], out: Path, device: torch.device
) -> Iterator[bool]:
    """Yields for each photo whether its map had to be written. One that is newer than its photo is kept, so
    that an interrupted run can go on."""
    weights = RESNET18_MAPS.weights(folder)
    assert weights
    maker = MapMaker(weights).to(device).eval()
    for panoid, photo in photos.items():
        target = out / f"{panoid}.npy"
        stale = not target.is_file() or target.stat().st_mtime < photo.stat().st_mtime
        if stale:
            pixels = torch.from_numpy(read_panorama(photo, _PHOTO_WIDTH)).to(device)
            with torch.inference_mode():
                features = maker(pixels.permute(2, 0, 1) / 255)
            np.save(content := io.BytesIO(), features.cpu().numpy())
            write_bytes(target, content.getvalue())
        yield stale
