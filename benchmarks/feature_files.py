"""A command's feature file for each setting: the views that are encoded, and the memory that is held.

Graphs, episodes and boxes are val_unseen's. The photos are noise, and the encoder is as wide as ResNet-152
and costs next to nothing, so that the figures are those of all that lies around it.
"""

import os
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from benchmarks.harness import Figure
from benchmarks.pixels import link_scenes
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.datasets.folder import LAYOUT, DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.features.export import streaming_photos
from vlnviz.vision.features.files import Features, Place, open_features
from vlnviz.vision.features.for_program import ProgramFeatures
from vlnviz.vision.features.writing import write_features
from vlnviz.world.views import VIEWS

_WIDE = Encoder(
    name="wide", title="pixels", width=2048, size=(32, 24), build=f"{__name__}:wide", weighted=False
)
_SETTINGS = ("vanilla", "mask-foreground", "control-foreground", "mask-visible", "flip", "no-vision")


def wide(_: None) -> nn.Module:
    """Every pixel counts, so a view's features change if any box is drawn in it."""
    return nn.Sequential(nn.Flatten(), nn.AdaptiveAvgPool1d(_WIDE.width))


def _stage(real: DataFolder, root: Path, places: list[Place]) -> DataFolder:
    """Each viewpoint has a photo of its own, or the cache would know two as one."""
    link_scenes(real, root)
    draws = np.random.default_rng(0)
    for scan, viewpoint in places:
        images = root / LAYOUT["photos"][0] / scan / "matterport_skybox_images"
        images.mkdir(parents=True, exist_ok=True)
        noise = draws.integers(256, size=(32, 192, 3), dtype=np.uint8)
        Image.fromarray(noise).save(images / f"{viewpoint}_skybox_small.jpg")
    return DataFolder(root)


def _rows(file: Path, places: list[Place]) -> Iterator[Features]:
    return (open_features(file, _WIDE.width).read(*place) for place in places)


def _tensor_bytes(held: object) -> int:
    """What tracemalloc cannot see: the tensors in an object's own dictionaries."""
    tables = [it for it in vars(held).values() if isinstance(it, dict)]
    return sum(it.nbytes for table in tables for it in table.values() if isinstance(it, torch.Tensor))


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    episodes = runner.episodes("r2r", "val_unseen")
    houses = {episode.scan: runner.folder.house(episode.scan).viewpoints for episode in episodes}
    places = [(scan, viewpoint) for scan in sorted(houses) for viewpoint in houses[scan]]
    largest_house = max(map(len, houses.values())) * VIEWS * _WIDE.width * 4
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ["VLNVIZ_CACHE"] = str(root / "cache")
        folder = _stage(runner.folder, root, places)
        for place in places:
            folder.scene(*place)
        write_features(root / "own.hdf5", [(places[0], np.ones((VIEWS, _WIDE.width), np.float32))], None)
        photos = streaming_photos(folder, _WIDE, runner.device)
        features = ProgramFeatures(folder, root / "own.hdf5", photos)
        for setting in _SETTINGS:
            ablated = ablate_episodes(folder, runner.tagger, episodes, Ablation(vision=setting))
            out, photos.encoded = root / f"{setting}.hdf5", 0
            tracemalloc.start()
            features.write(ablated, out, lambda _: None)
            peak = tracemalloc.get_traced_memory()[1] + _tensor_bytes(photos)
            tracemalloc.stop()
            yield Figure(
                f"{setting}: views encoded, of all", 100 * photos.encoded / (len(places) * VIEWS), "%"
            )
            if setting != "vanilla":
                pairs = zip(_rows(out, places), _rows(root / "vanilla.hdf5", places), strict=True)
                changed = sum(int((ours != plain).any(axis=1).sum()) for ours, plain in pairs)
                yield Figure(f"{setting}: views encoded, of those changed", photos.encoded / changed, "×", 1)
            yield Figure(
                f"{setting}: memory held, of the largest house's features", peak / largest_house, "×", 1
            )
