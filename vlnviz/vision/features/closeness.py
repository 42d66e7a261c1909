"""How close views encoded here are to those in a user's feature files."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import ENCODERS, Encoder
from vlnviz.vision.features.availability import cannot_encode, find_feature_file
from vlnviz.vision.features.files import FeatureFile, Features, open_features
from vlnviz.vision.skybox import has_photos

if TYPE_CHECKING:
    from vlnviz.vision.photo_views import PhotoViews

_VIEWS = (0, 7, 14, 21, 28, 35)  # two of each ring, all at different headings


@dataclass(frozen=True)
class Closeness:
    encoder: str
    file: Path
    summary: str  # the figures in a sentence, or why there are none
    views: int = 0  # how many were compared
    cosine: float | None = None  # the mean, between a view encoded here and the file's row for it
    cosine_to_others: float | None = None  # the same with the file's rows for the other views
    relative_error: float | None = None


def _unit(rows: Features) -> Features:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def _compare(folder: DataFolder, encoder: Encoder, path: Path, device: str) -> Closeness:
    file = open_features(path, encoder.width)
    if problem := cannot_encode(folder, encoder):
        raise InputError(problem)
    if encoder.needs_download(folder):
        raise InputError(
            f"The weights of {encoder.name} are not downloaded yet. "
            f"`vlnviz features --encoder {encoder.name}` downloads them."
        )
    import torch

    from vlnviz.vision.photo_views import PhotoViews

    if not (found := closeness_to_photos(folder, PhotoViews(folder, encoder, torch.device(device)), file)):
        raise InputError("None of its houses has photos here.")
    return found


def closeness_to_photos(folder: DataFolder, photos: "PhotoViews", file: FeatureFile) -> Closeness | None:
    """Encodes a few views of the file's first viewpoint that has a photo, if any has."""
    place = next((place for place in file.places.values() if _is_photographed(folder, *place)), None)
    if place is None:
        return None
    scan, viewpoint = place[0], place[1].lower()
    theirs = file.read(scan, viewpoint)[list(_VIEWS), : photos.encoder.width]
    ours = photos.some_views(scan, viewpoint, _VIEWS)
    cosines, same = _unit(ours) @ _unit(theirs).T, np.eye(len(_VIEWS), dtype=bool)
    cosine, to_others = float(cosines[same].mean()), float(cosines[~same].mean())
    error = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs).clip(1e-12))
    summary = (
        f"{len(_VIEWS)} views of {scan} encoded here have a mean cosine of {cosine:.4f} with the file's "
        f"({to_others:.4f} with its other views) and a relative error of {error:.1%}."
    )
    return Closeness(photos.encoder.name, file.path, summary, len(_VIEWS), cosine, to_others, error)


def _is_photographed(folder: DataFolder, scan: str, viewpoint: str) -> bool:
    if not folder.find("connectivity", f"{scan}_connectivity.json") or not has_photos(folder, scan):
        return False
    return viewpoint.lower() in folder.house(scan).index


def compare_feature_files(folder: DataFolder, device: str = "cpu") -> list[Closeness]:
    """One entry for each encoder that has a file of unchanged views. It downloads no weights."""
    found = []
    for encoder in ENCODERS.values():
        path = folder.root
        try:
            if not encoder.objects and (file := find_feature_file(folder, encoder)):
                found.append(_compare(folder, encoder, path := file, device))
        except InputError as error:
            found.append(Closeness(encoder.name, path, f"Not compared with photos. {error}"))
    return found
