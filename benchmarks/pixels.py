"""The pixel pipeline: what a setting costs against encoding whole houses, projection, and redraws.

Graphs, paths and boxes are val_unseen's. The photos are noise and the weights random, which times the same.
The agent is taken to walk the reference paths.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from benchmarks.harness import Figure, seconds
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.visual import ViewPlan
from vlnviz.datasets.folder import LAYOUT, DataFolder
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.vision.encoders import Encoder, get_encoder
from vlnviz.vision.features.cache import FeatureCache
from vlnviz.vision.features.files import Place
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.photos import panorama_image
from vlnviz.vision.sources import Look

CPU_SAMPLE = 24
"""A CPU takes every 24th viewpoint and a small network: ResNet-152 would take hours for one row."""

_SETTINGS = (
    *("vanilla", "mask-visible", "mask-foreground", "control-foreground"),
    *("mask-mentioned", "control-mentioned", "flip"),
)
_SMALL = Encoder(
    name="resnet18", title="ResNet-18 at 96×72", width=512, size=(96, 72), build=f"{__name__}:small"
)
_NOTHING = replace(get_encoder("resnet152"), width=3, build=f"{__name__}:nothing")
_caches = count()


def small(_: Path) -> nn.Module:
    return timm.create_model("resnet18", num_classes=0)


def nothing(_: Path) -> nn.Module:
    """One pixel, so that all the time goes to decoding, projecting, masking and the cache."""
    return nn.Sequential(nn.MaxPool2d(1, 1000), nn.Flatten())


def link_scenes(real: DataFolder, root: Path) -> None:
    """Gives another folder the real one's graphs, boxes and captions."""
    for kind in ("connectivity", "foreground", "objects", "captions"):
        for source in real.folders(kind)[:1]:
            (root / LAYOUT[kind][0]).parent.mkdir(exist_ok=True)
            (root / LAYOUT[kind][0]).symlink_to(source.resolve())


def _stage(real: DataFolder, root: Path, places: Sequence[Place]) -> DataFolder:
    """The real folder's graphs and boxes, with made-up photos and weights."""
    link_scenes(real, root)
    noise = np.random.default_rng(0).integers(256, size=(128, 768, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((3072, 512)).save(root / "photo.jpg", quality=90)
    for scan, viewpoint in places:
        images = root / LAYOUT["photos"][0] / scan / "matterport_skybox_images"
        images.mkdir(parents=True, exist_ok=True)
        os.link(root / "photo.jpg", images / f"{viewpoint}_skybox_small.jpg")
    (root / "encoders").mkdir()
    for name in ("resnet18", "resnet152"):
        save_file(timm.create_model(name).state_dict(), root / "encoders" / f"{name}.safetensors")
    return DataFolder(root)


def _fresh(folder: DataFolder, encoder: Encoder, device: torch.device, warm_up: Look) -> PhotoViews:
    """With an empty cache, and a network that has run."""
    cache = FeatureCache(folder.root / f"cache-{next(_caches)}.sqlite")
    views = PhotoViews(folder, encoder, device, cache)
    views.some_views(warm_up.scan, warm_up.viewpoint, range(1 if device.type == "cpu" else 36))
    cache.path.unlink()
    views.encoded = 0
    return views


def _walk(views: PhotoViews, looks: Sequence[Look]) -> None:
    for first in range(0, len(looks), 256):
        views.look(looks[first : first + 256])


def _settings(
    runner: Runner, folder: DataFolder, encoder: Encoder, places: Sequence[Place]
) -> Iterator[Figure]:
    """Each setting follows the unchanged run, as in a study, but profits from no other setting."""
    episodes, kept = runner.episodes("r2r", "val_unseen"), set(places)
    every = [Look(*place, 0, ViewPlan()) for place in places]
    for place in places:
        folder.scene(*place)
    views = _fresh(folder, encoder, runner.device, every[0])
    whole, total = seconds(partial(_walk, views, every)), views.encoded
    yield Figure(f"encoding all {total:,} views of {len(places)} viewpoints, {encoder.title}", whole, "s")
    unchanged, visited = folder.root / "unchanged.sqlite", b""
    for setting in _SETTINGS:
        ablated_jobs = runner.ablated_jobs([Job(episode, Ablation(vision=setting)) for episode in episodes])
        looks = [
            Look(episode.scan, viewpoint, 0, ablated.plan)
            for episode, ablated in zip(episodes, ablated_jobs, strict=True)
            for viewpoint in episode.path
            if (episode.scan, viewpoint) in kept
        ]
        unchanged.write_bytes(visited)
        runs = [PhotoViews(folder, encoder, runner.device, FeatureCache(unchanged)) for _ in range(2)]
        runs[0].network = views.network
        first, repeat = (seconds(partial(_walk, run, looks)) for run in runs)
        visited = visited or unchanged.read_bytes()
        yield Figure(f"{setting}: views encoded, of all", 100 * runs[0].encoded / total, "%")
        yield Figure(f"{setting}: faster than encoding all", whole / first, "×")
        if setting == "mask-foreground":
            yield Figure(f"{setting} again: faster than encoding all", whole / repeat, "×")
    turning = ViewPlan(Ablation(vision="blank-left"))
    views = _fresh(folder, encoder, runner.device, every[0])
    _walk(views, [Look(*place, facing, turning) for facing in range(12, 24) for place in places[:8]])
    yield Figure("blank-left at twelve headings: encodings of each view", views.encoded / (8 * 36), "×", 1)


def _projection(folder: DataFolder, places: Sequence[Place], device: torch.device) -> Figure:
    looks = [Look(*place, 0, ViewPlan(Ablation(vision="mask-visible"))) for place in places]
    around, whole = (
        seconds(partial(_walk, _fresh(folder, encoder, device, looks[0]), looks))
        for encoder in (_NOTHING, get_encoder("resnet152"))
    )
    return Figure("projection and masking, of ResNet-152's time", 100 * around / (whole - around), "%", 10)


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    scans = sorted({episode.scan for episode in runner.episodes("r2r", "val_unseen")})
    on_cpu = runner.device.type == "cpu"
    places = [(scan, viewpoint) for scan in scans for viewpoint in runner.folder.house(scan).viewpoints]
    places = places[:: CPU_SAMPLE if on_cpu else 1]
    with tempfile.TemporaryDirectory() as scratch:
        folder = _stage(runner.folder, Path(scratch), places)
        yield from _settings(runner, folder, _SMALL if on_cpu else get_encoder("resnet152"), places)
        busiest = sorted(places, key=lambda place: -len(folder.scene(*place).objects))
        yield _projection(folder, busiest[: 1 if on_cpu else 64], runner.device)
        everything = ViewEdit(frozenset(thing.id for thing in folder.scene(*busiest[0]).objects))
        redraw = partial(panorama_image, folder, *busiest[0], everything, device=runner.device)
        name = f"panorama with {len(everything.hidden)} objects masked"
        yield Figure(f"{name}, first draw", 1000 * seconds(redraw), "ms")
        yield Figure(f"{name}, warm redraw", 1000 * seconds(redraw, repeats=5), "ms", 200)
