"""Finding and decoding Matterport skyboxes: six faces, in one merged file or in six."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vlnviz.datasets.folder import LAYOUT, DataFolder
from vlnviz.storage.cache import Stamp, content_key, digest, stamp
from vlnviz.storage.errors import InputError

Pixels = NDArray[np.uint8]

FACES = 6
MAX_FACE = 2048
"""Pixels along a face's side. Matterport's faces have 1,024."""

_IMAGES = "matterport_skybox_images"


class Skybox(NamedTuple):
    files: tuple[Stamp, ...]  # one merged file, or one for each face
    rotation: tuple[float, ...]  # of the camera's pose, row by row

    def key(self) -> str:
        """Changes whenever any view would."""
        return content_key([*map(digest, self.files), repr(self.rotation)])


def has_photos(folder: DataFolder, scan: str) -> bool:
    if folder.renders_on_demand:
        return True
    images = folder.find("photos", f"{scan}/{_IMAGES}")
    return bool(images and any(images.glob("*.[jJ][pP][gG]")))


def photographed_houses(folder: DataFolder) -> Iterator[str]:
    """Not those whose archive is still packed, or was unpacked a folder too deep."""
    return (scan for scan in folder.matches("photos", r"([\w-]+)") if has_photos(folder, scan))


def find_skybox(folder: DataFolder, scan: str, viewpoint: str) -> Skybox:
    house = folder.house(scan)
    house.check_path([viewpoint], "Photos")
    folder.prepare(scan, viewpoint)
    rotation = tuple(house.rotations[house.index[viewpoint]].flatten().tolist())
    prefix = f"{scan}/{_IMAGES}/{viewpoint}_skybox"
    if merged := folder.find("photos", f"{prefix}_small.jpg"):
        return Skybox((stamp(merged),), rotation)
    faces = [folder.find("photos", f"{prefix}{face}_sami.jpg") for face in range(FACES)]
    if found := [face for face in faces if face]:
        if len(found) < FACES:
            missing = found[0].with_name(f"{viewpoint}_skybox{faces.index(None)}_sami.jpg")
            raise InputError(f"{missing}: this face is missing. Unpack the house's skybox images again.")
        return Skybox(tuple(map(stamp, found)), rotation)
    raise InputError(
        f"{folder.root / LAYOUT['photos'][0] / prefix}_small.jpg: not found, nor are its six _sami.jpg "
        "faces. `vlnviz fetch matterport` says how to get the photos."
    )


def _decode(path: Path, count: int, largest: int) -> list[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.width != count * image.height or image.height > MAX_FACE:
                wanted = "six square faces side by side" if count > 1 else "one square face"
                raise InputError(
                    f"{path}: is {image.width}×{image.height} pixels. "
                    f"Give {wanted}, at most {MAX_FACE:,} pixels high."
                )
            image.draft("RGB", (count * largest, largest))  # JPEG decodes faster at a fraction of its size
            whole = image.convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path}: is damaged or no image ({error}). Unpack the house's skybox images again."
        ) from error
    side = whole.width / count
    return [whole.crop((face * side, 0, (face + 1) * side, whole.height)) for face in range(count)]


@lru_cache(maxsize=16)
def read_faces(files: tuple[Stamp, ...], largest: int) -> Pixels:
    """The faces side by side, [side, 6·side, 3], shrunk to `largest` so that sampling them does not alias."""
    faces = [face for file in files for face in _decode(file.path, FACES // len(files), largest)]
    side = min(largest, max(face.height for face in faces))
    return np.hstack([np.asarray(face.resize((side, side), Image.Resampling.BILINEAR)) for face in faces])
