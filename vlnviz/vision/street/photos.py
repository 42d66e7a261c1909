"""Street View panoramas: equirectangular `<panoid>.jpg` files whose middle looks along the node's yaw."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.skybox import Pixels

MAX_WIDTH = 13_312
"""Pixels across. It is Street View's usual full size."""

RESNET18_MAPS = Encoder(
    name="resnet18-maps",
    title="ResNet-18 maps",
    width=100,
    build="vlnviz.vision.street.encoder:MapMaker",
    hub=("timm/resnet18.tv_in1k", "model.safetensors"),
)
"""What the full-size street agents see."""


def find_street_file(folder: DataFolder, kind: str, name: str) -> Path | None:
    """By its exact name: panorama ids differ by letter case."""
    found = (place / name for place in folder.folders(kind))
    return next((path for path in found if Path(name).name == name and path.is_file()), None)


def find_panorama(folder: DataFolder, panoid: str) -> Path | None:
    found = (find_street_file(folder, "street-photos", panoid + end) for end in (".jpg", ".JPG", ".jpeg"))
    return next(filter(None, found), None)


def why_no_maps(folder: DataFolder) -> str:
    """Why the full-size street agents cannot see here, and the fix. Empty if they can."""
    if folder.folders("street-features"):
        return ""
    return (
        "Needs ResNet-18 maps in touchdown/features. `vlnviz features --dataset touchdown` writes them from "
        "the photos in touchdown/panoramas."
    )


def read_panorama(path: Path, width: int) -> Pixels:
    """[width / 2, width, 3]"""
    try:
        with Image.open(path) as image:
            if abs(image.width - 2 * image.height) > 1 or image.width > MAX_WIDTH:
                raise InputError(
                    f"{path}: is {image.width}×{image.height} pixels. Give an equirectangular photo, twice "
                    f"as wide as high and at most {MAX_WIDTH:,} wide."
                )
            image.draft("RGB", (width, width // 2))
            return np.array(image.convert("RGB").resize((width, width // 2), Image.Resampling.BILINEAR))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: is damaged or no image ({error}). Copy it again.") from error


def centred_on(panorama: Pixels, yaw: float, heading: float) -> Pixels:
    """The panorama turned until its middle looks along `heading`. The yaw is in degrees, as in nodes.txt."""
    return np.roll(panorama, round(panorama.shape[1] * (yaw - math.degrees(heading)) / 360), axis=1)
