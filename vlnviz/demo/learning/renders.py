"""Small renders of the training houses, with the generator's labels, kept in the cache."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.datasets.folder import DataFolder
from vlnviz.demo.folder import STAND_IN, photo_path, write_splits
from vlnviz.demo.house import VERSION, generate_house
from vlnviz.demo.photos import write_photo
from vlnviz.demo.scene.camera import Camera
from vlnviz.demo.upkeep import keep_whole
from vlnviz.storage.cache import cache_dir
from vlnviz.storage.files import atomic_path

TRAINING_HOUSES = [f"demo-train-{number}" for number in range(1, 55)]
HELD_OUT_HOUSES = [f"demo-train-{number}" for number in range(55, 61)]

FACE = 128  # as sharp as the 96×72 views that the encoder sees
_BOUNCE_RAYS = 6
_PATHS_PER_HOUSE = 600


class Renders(NamedTuple):
    """Each is [viewpoint, face, row, column], in the order of the house's viewpoints."""

    colours: NDArray[np.uint8]
    objects: NDArray[np.int8]
    rooms: NDArray[np.int8]


def _root() -> Path:
    return cache_dir() / f"demo-v{VERSION}-training"


def training_folder() -> DataFolder:
    """The training houses in the real formats, with small photos and no boxes: all that an agent may use."""
    write_splits(_root(), {"train": TRAINING_HOUSES, "held_out": HELD_OUT_HOUSES}, _PATHS_PER_HOUSE)
    for scan in TRAINING_HOUSES + HELD_OUT_HOUSES:
        _photograph(scan)
    return DataFolder(_root(), stand_in=STAND_IN)


def _photograph(scan: str) -> None:
    paths = [photo_path(_root(), scan, viewpoint.id) for viewpoint in generate_house(scan).viewpoints]

    def write() -> None:
        for path, faces in zip(paths, renders(scan).colours, strict=True):
            write_photo(path, faces)

    keep_whole(_root(), f"{scan}-photos", paths, write)


def renders(scan: str) -> Renders:
    path = _root() / "renders" / f"{scan}.npz"

    def write() -> None:
        house = generate_house(scan)
        camera = Camera(house, _BOUNCE_RAYS)
        shots = [camera.shoot(viewpoint, FACE) for viewpoint in house.viewpoints]
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez(
                file,
                colours=np.stack([shot.colours for shot in shots]),
                objects=np.stack([shot.objects for shot in shots]).astype(np.int8),
                rooms=np.stack([shot.rooms for shot in shots]).astype(np.int8),
            )

    keep_whole(_root(), f"{scan}-renders", [path], write)
    with np.load(path) as stored:
        return Renders(**stored)
