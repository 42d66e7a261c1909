"""Renders a viewpoint and writes its skybox and its two box files."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vlnviz.demo.boxes import all_objects, find_boxes, near_objects
from vlnviz.demo.house import House, Viewpoint
from vlnviz.demo.scene.camera import Camera
from vlnviz.storage.files import atomic_path, write_json

_camera = lru_cache(maxsize=4)(Camera)
_lighting = threading.Lock()  # two threads that want one house should light it once


def write_viewpoint(
    house: House, viewpoint: Viewpoint, face: int, photo: Path, near: Path, every: Path
) -> None:
    with _lighting:
        camera = _camera(house)
    skybox = camera.shoot(viewpoint, face)
    boxes = find_boxes(skybox.objects)
    write_json(near, near_objects(house, viewpoint, boxes))
    write_json(every, all_objects(house, boxes))
    write_photo(photo, skybox.colours)


def write_photo(path: Path, faces: NDArray[np.uint8]) -> None:
    with atomic_path(path) as scratch:
        Image.fromarray(np.hstack(list(faces))).save(scratch, "JPEG", quality=93, subsampling=0)
