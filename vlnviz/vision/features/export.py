"""Writes every viewpoint of some houses to a feature file, under one setting."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import IN_FEATURE_FILES
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.visual import ViewPlan, check_boxes
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.features.availability import cannot_encode, chosen_file, name_ending
from vlnviz.vision.features.cache import FeatureCache, RenewedCache
from vlnviz.vision.features.files import SUFFIXES, Features, Place
from vlnviz.vision.features.views import FileViews
from vlnviz.vision.features.writing import Origin, check_room, read_origin, write_features
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.skybox import has_photos
from vlnviz.vision.sources import Look, Views

_VIEWPOINTS_AT_ONCE = 8


def check_setting(ablation: Ablation) -> None:
    for setting in ablation.settings:
        if setting.name not in IN_FEATURE_FILES:
            raise InputError(
                f"A feature file cannot hold {setting.name}. Choose from: {', '.join(IN_FEATURE_FILES)}."
            )


def target_file(out: Path, encoder: Encoder, ablation: Ablation, suffix: str) -> Path:
    """`out` itself if it names a file, or else the file in that folder under Diagnose_VLN's name."""
    if out.suffix.lower() in SUFFIXES:
        return out
    if not out.is_dir() and out.suffix[1:].isalpha():
        raise InputError(f"{out}: is no feature file's name. Give a .tsv or .hdf5 file, or a folder.")
    if ablation.vision != VANILLA and round(ablation.rate, 2) != ablation.rate:
        raise InputError(f"The rate is {ablation.rate}, and file names hold two decimals. Round it.")
    return out / f"{encoder.stem}{name_ending(ablation)}{suffix}"


def streaming_photos(
    folder: DataFolder, encoder: Encoder, device: torch.device, fresh: bool = False
) -> PhotoViews:
    """Views for writing files, which keep nothing in memory. If `fresh`, each is encoded anew, once."""
    return PhotoViews(folder, encoder, device, RenewedCache() if fresh else FeatureCache(), memory=0)


def export_source(
    folder: DataFolder, encoder: Encoder, device: torch.device, fresh: bool = False
) -> FileViews | PhotoViews:
    """Photos where they can be encoded. Elsewhere the folder's files, which are then converted."""
    if cannot_encode(folder, encoder) and (file := chosen_file(folder, encoder)):
        return FileViews(folder, encoder, file, device, memory=0)
    return streaming_photos(folder, encoder, device, fresh)


def places_of(folder: DataFolder, views: FileViews | PhotoViews, scans: Sequence[str]) -> list[Place]:
    """The viewpoints of these houses. Without any, all that `views` can give."""
    if not scans and isinstance(views, FileViews):
        return list(views.unchanged.places.values())
    graphs = folder.matches("connectivity", r"(.+)_connectivity\.json")
    scans = scans or [scan for scan in graphs if has_photos(folder, scan)]
    if not scans:
        raise InputError(
            f"{folder.root}: no house has both a graph and photos. `vlnviz doctor` says how to get them."
        )
    return [(scan, viewpoint) for scan in scans for viewpoint in folder.house(scan).viewpoints]


def export_features(
    folder: DataFolder,
    views: FileViews | PhotoViews,
    places: Sequence[Place],
    ablation: Ablation,
    path: Path,
    advance: Callable[[int], None],
    say: Callable[[str], None] = lambda _: None,
) -> None:
    """`say` is first told how much disk it needs, and `advance` each number of viewpoints that are done."""
    if path.exists() and read_origin(path) is None:
        raise InputError(f"{path}: exists, and vlnviz did not write it. Move it, or choose another --out.")
    if isinstance(views, PhotoViews):
        check_boxes(folder, ablation.vision)
    say(check_room(path, len(places), views.encoder.width))
    origin = views.origin if isinstance(views, FileViews) else Origin(views.encoder.name, views.fingerprint)

    def rows() -> Iterator[tuple[Place, Features]]:
        for row in streamed_rows(views, [Look(*place, 0, ViewPlan(ablation)) for place in places]):
            yield row
            advance(1)

    write_features(path, rows(), origin)


def streamed_rows(views: Views, looks: Sequence[Look]) -> Iterator[tuple[Place, Features]]:
    """Each look's 36 rows. It takes a few viewpoints at a time, all of one house."""
    for _, in_house in groupby(looks, lambda look: look.scan):
        while part := list(islice(in_house, _VIEWPOINTS_AT_ONCE)):
            for look, features in zip(part, views.look(part).cpu().numpy(), strict=True):
                yield (look.scan, look.viewpoint), features
