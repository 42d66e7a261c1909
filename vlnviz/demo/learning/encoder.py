"""Trains `demo-cnn` to map the objects and rooms in a view, from the generator's labels."""

import json
import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn

from vlnviz.demo.house import VERSION, generate_house
from vlnviz.demo.learning.renders import FACE, HELD_OUT_HOUSES, TRAINING_HOUSES, renders
from vlnviz.demo.records import ROTATION
from vlnviz.demo.scene.mesh import NO_OBJECT
from vlnviz.storage.files import write_bytes
from vlnviz.training.loop import Report, flushing_denormals
from vlnviz.vision.demo_cnn import CELL, OBJECTS, ROOMS, DemoCNN
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.projection import as_cube, project_views
from vlnviz.world.views import RING, VIEWS

UPDATES = 6_600

_SIZE = get_encoder("demo-cnn").size
_BATCH = 24
_VIEWS_A_VIEWPOINT = 14
_RING_WEIGHTS = (3, 6, 1)  # candidates show in level views, and the upper ring is mostly ceiling
_MASKED_SHARE = 0.25
_CHECKS = 6


class _View(NamedTuple):
    image: Tensor
    owners: np.ndarray  # the object that each pixel shows
    classes: np.ndarray  # of the house's objects
    rooms: np.ndarray  # the kind of room at every other pixel


class _Examples:
    """Random views, with the share of each cell that each object and each room takes up."""

    def __init__(self, scans: Sequence[str], seed: int) -> None:
        self._rng = random.Random(seed)
        self._views: list[_View] = []
        # Labels cannot be blended, so project each pixel's own place and look the labels up there.
        places = torch.from_numpy(np.concatenate(list(np.indices((6, FACE, FACE)).swapaxes(0, 1)), axis=2))
        face, row, column = (
            project_views(places.float(), ROTATION, range(VIEWS), _SIZE).round().long().unbind(1)
        )
        sources = ((face * FACE + row) * FACE + column).numpy()
        for scan in scans:
            house = generate_house(scan)
            # NO_OBJECT is −1, so it picks the last class.
            classes = np.array([*map(OBJECTS.index, house.object_names), len(OBJECTS)])
            kinds = np.array([ROOMS.index(room.kind) for room in house.plan.rooms], np.int8)
            for colours, objects, rooms in zip(*renders(scan), strict=True):
                owners = objects.take(sources)
                views = self._busy_views(owners)
                images = project_views(as_cube(np.hstack(list(colours)), "cpu"), ROTATION, views, _SIZE)
                for view, image in zip(views, (255 * images).round().byte(), strict=True):
                    in_rooms = kinds[rooms.take(sources[view, ::2, ::2])]
                    self._views.append(_View(image, owners[view].copy(), classes, in_rooms))

    def _busy_views(self, owners: np.ndarray) -> list[int]:
        """Draws a viewpoint's views, those with many objects more often."""
        weights = np.repeat(_RING_WEIGHTS, RING) * [len(np.unique(view[::4, ::4])) for view in owners]
        return sorted(range(VIEWS), key=lambda view: self._rng.expovariate(weights[view]))[
            :_VIEWS_A_VIEWPOINT
        ]

    def batch(self) -> tuple[Tensor, Tensor, Tensor]:
        views = self._rng.sample(self._views, _BATCH)
        images, objects = torch.stack([view.image for view in views]) / 255, []
        for image, view in zip(images, views, strict=True):
            owners = view.owners.copy()
            if self._rng.random() < _MASKED_SHARE:
                self._mask(image, owners)
            objects.append(view.classes[owners[::2, ::2]])
        rooms = [view.rooms for view in views]
        batch = self._soften(images), _shares(objects, len(OBJECTS) + 1), _shares(rooms, len(ROOMS))
        return batch if self._rng.random() < 0.5 else (batch[0].flip(3), batch[1].flip(3), batch[2].flip(3))

    def _mask(self, image: Tensor, owners: np.ndarray) -> None:
        """Fills some objects' boxes as the visual settings do, so that a masked sofa reads as no sofa."""
        mean, chance, before = image.mean((1, 2), keepdim=True), self._rng.uniform(0.2, 1), owners.copy()
        for owner in np.unique(before):
            if owner != NO_OBJECT and self._rng.random() < chance:
                rows, columns = (
                    slice(max(0, at.min() - 1), at.max() + 2) for at in np.nonzero(before == owner)
                )
                image[:, rows, columns], owners[rows, columns] = mean, NO_OBJECT

    def _soften(self, images: Tensor) -> Tensor:
        """Views of full-size photos come out a little softer than those of these small renders."""
        amount = self._rng.uniform(0, 0.15)
        for axis, length in enumerate(images.shape[2:], start=2):
            before, after = images.narrow(axis, 0, length - 2), images.narrow(axis, 2, length - 2)
            images.narrow(axis, 1, length - 2).lerp_((before + after) / 2, 2 * amount)
        return images


def _shares(labels: list[np.ndarray], classes: int) -> Tensor:
    """[view, class, row, column] from labels of every other pixel."""
    cells = nn.functional.pixel_unshuffle(torch.from_numpy(np.stack(labels))[:, None].long(), CELL // 2)
    shares = torch.zeros(len(cells), classes, *cells.shape[2:])
    return shares.scatter_add_(1, cells, torch.full(cells.shape, 1 / cells.shape[1]))


@torch.no_grad()
def _mean_overlap(
    network: DemoCNN, batches: Sequence[tuple[Tensor, Tensor, Tensor]], device: torch.device
) -> float:
    """Intersection over union of each cell's likeliest object, averaged over the kinds of object."""
    found = torch.cat([network.maps(images.to(device))[0].argmax(1).cpu() for images, _, _ in batches])
    true = torch.cat([objects.argmax(1) for _, objects, _ in batches])
    found, true = (
        nn.functional.one_hot(cells.flatten(), len(OBJECTS) + 1)[:, :-1] for cells in (found, true)
    )
    return float(((found & true).sum(0) / (found | true).sum(0)).nanmean())


def train_encoder(out: Path, updates: int, seed: int, device: torch.device) -> Iterator[Report]:
    """Reports the mean overlap on held-out houses at each check. `out` holds the latest weights."""
    torch.manual_seed(seed)
    examples, others = _Examples(TRAINING_HOUSES, seed), _Examples(HELD_OUT_HOUSES, 0)
    held_out, started = [others.batch() for _ in range(64)], time.process_time()
    network = DemoCNN().to(device)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 8e-3, updates + 1, pct_start=0.1, final_div_factor=10
    )
    weights = torch.tensor([1.0] * len(OBJECTS) + [0.4], device=device)  # most cells are wall or floor
    losses = []
    for update in range(1, updates + 1):
        images, objects, rooms = (tensor.to(device) for tensor in examples.batch())
        with flushing_denormals():
            object_logits, room_logits = network.train().maps(images)
            loss = nn.functional.cross_entropy(object_logits, objects, weights)
            loss = loss + 0.2 * nn.functional.cross_entropy(room_logits, rooms)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        pace.step()
        losses.append(loss.item())
        if update % max(1, updates // _CHECKS) == 0 or update == updates:
            overlap = _mean_overlap(network.eval(), held_out, device)
            report = Report(update, sum(losses) / len(losses), overlap, (time.process_time() - started) / 60)
            about = {"version": 1, "generator": VERSION, "seed": seed, "updates": update, "overlap": overlap}
            tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
            write_bytes(out, save(tensors, metadata={"vlnviz.encoder": json.dumps(about)}))
            losses.clear()
            yield report
