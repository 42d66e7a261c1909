"""Photos for the tiny data folder, and an encoder that costs nothing.

A photo is painted by direction in the world, so a test knows what any view or panorama must show.
"""

import json
import math

import numpy as np
import torch
from PIL import Image
from torch import nn

from tests.tiny_world import VIEWPOINTS
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Agent, Decision, Traits
from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.encoders import ENCODERS, Encoder
from vlnviz.vision.sources import Look

SCAN = "house3"
CPU = torch.device("cpu")
POOLED = Encoder(
    name="pooled",
    title="mean colours",
    width=12,
    size=(32, 24),
    build="tests.photo_world:pooled",
    weighted=False,
    published="Pooled",
)


def pooled(weights):
    return nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten())


def register_pooled(monkeypatch, tmp_path):
    monkeypatch.setitem(ENCODERS, POOLED.name, POOLED)
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("VLNVIZ_FEATURES", raising=False)


class Tourist(Agent):
    """Takes two steps towards the reddest view."""

    traits = Traits(name="tourist", sees=POOLED.name, max_steps=2)

    def decide(self, state, observation):
        redness = observation.views[:, :, 0].gather(1, observation.moves.facing.clamp(min=0))
        return Decision(nn.functional.pad(redness, (0, 1), value=-1.0), state)


def rainbow(directions):
    return 127.5 + 127.5 * directions


def direction(heading, elevation):
    heading, elevation = np.radians(heading), np.radians(elevation)
    level = np.cos(elevation)
    return np.stack(
        np.broadcast_arrays(level * np.sin(heading), level * np.cos(heading), np.sin(elevation)), -1
    )


def marker(heading, elevation):
    """A white dot on black, 8° across."""
    return lambda directions: (
        255.0
        * (directions @ direction(heading, elevation) > math.cos(math.radians(4)))[..., None]
        * np.ones(3)
    )


def skybox_path(root, viewpoint, ending="_small", scan=SCAN):
    return root / "v1" / "scans" / scan / "matterport_skybox_images" / f"{viewpoint}_skybox{ending}.jpg"


def write_skybox(root, viewpoint, paint=rainbow, side=64, merged=True, scan=SCAN):
    house = DataFolder(root).house(scan)
    u, v = np.meshgrid(*[(np.arange(side) + 0.5) * 2 / side - 1] * 2)
    one = np.ones_like(u)
    faces = [(u, one, v), (u, -v, one), (one, -v, -u), (-u, -v, -one), (-one, -v, u), (u, -one, -v)]
    rays = -np.array(faces).transpose(0, 2, 3, 1) @ house.rotations[house.index[viewpoint]].T
    pixels = paint(rays / np.linalg.norm(rays, axis=-1, keepdims=True)).round().astype(np.uint8)
    named = {"_small": np.hstack(list(pixels))} if merged else {f"{k}_sami": pixels[k] for k in range(6)}
    for ending, image in named.items():
        path = skybox_path(root, viewpoint, ending, scan)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, quality=98, subsampling=0)


def write_photos(root):
    """A photo of its own for each viewpoint of the val_unseen house."""
    for shade, viewpoint in enumerate(VIEWPOINTS):
        write_skybox(root, viewpoint, lambda rays, shade=shade: rainbow(rays) * (1 - shade / 20), side=32)
    return DataFolder(root)


def turn_camera(root, viewpoint, rotation):
    path = root / "connectivity" / f"{SCAN}_connectivity.json"
    listed = json.loads(path.read_text())
    entry = listed[VIEWPOINTS.index(viewpoint)]
    pose = np.array(entry["pose"], float).reshape(4, 4)
    pose[:3, :3] = rotation
    entry["pose"] = pose.flatten().tolist()
    path.write_text(json.dumps(listed))


def look(views, viewpoint="e", **ablation):
    return views.look([Look(SCAN, viewpoint, 12, ViewPlan(Ablation(**ablation)))])[0]
