"""Renders a viewpoint and writes its skybox and its two box files."""

import io
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vlnviz.demo.boxes import all_objects, find_boxes, near_objects
from vlnviz.demo.house import VERSION, House, Viewpoint
from vlnviz.demo.scene.camera import Camera
from vlnviz.demo.scene.lighting import bake
from vlnviz.demo.scene.mesh import Floats, Mesh
from vlnviz.storage.cache import cached, content_key
from vlnviz.storage.files import atomic_path, write_json

_lighting = threading.Lock()  # two threads that want one house should light it once


def _bake_once(mesh: Mesh, caster: Any, albedo: Floats, bounce_rays: int) -> Floats:
    """Keeps a house's light in the cache, since it takes as long as four photos, in every process."""

    def baked() -> bytes:
        written = io.BytesIO()
        np.save(written, bake(mesh, caster, albedo, bounce_rays))
        return written.getvalue()

    key = content_key([f"{VERSION} {bounce_rays}", mesh.shape.points.tobytes(), albedo.tobytes()])
    light: Floats = np.load(io.BytesIO(cached("demo-light-1", key, bytes, baked)))
    return light


@lru_cache(maxsize=4)
def _camera(house: House) -> Camera:
    return Camera(house, baker=_bake_once)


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
