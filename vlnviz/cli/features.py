"""`vlnviz features`"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import IN_FEATURE_FILES, VISUAL_SETTINGS
from vlnviz.ablations.visual import check_applicable
from vlnviz.cli import options, programs
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.dataset import Dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.outputs import check_output
from vlnviz.text.wording import listing
from vlnviz.vision.encoders import ENCODERS

_FORMATS = ("tsv", "hdf5")


@dataclass(frozen=True)
class _Request:
    """The command's options, for the writer of the dataset's world."""

    open_folder: Callable[[], DataFolder]  # so that bad options are refused before the demo is built
    dataset: Dataset
    split: str
    encoder: str
    ablation: Ablation
    out: Path
    file_format: str
    device: str
    fresh: bool


def features(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(help="A .tsv or .hdf5 file, or a folder, in which it gets Diagnose_VLN's name.")
    ],
    encoder: programs.Encoder = "",
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: Annotated[
        str, typer.Option(help="Only this split's houses. Without it, all that have photos.")
    ] = "",
    setting: Annotated[str, typer.Option(help=f"{listing(IN_FEATURE_FILES, 'or')}.")] = "vanilla",
    rate: options.Rate = 1.0,
    seed: options.Seed = 0,
    file_format: Annotated[str, typer.Option("--format", help="tsv or hdf5, if --out is a folder.")] = "tsv",
    device: options.Device = "auto",
    fresh: Annotated[bool, typer.Option("--fresh", help="Use no view that was encoded earlier.")] = False,
) -> None:
    """Encode whole houses under one visual setting, for your own agent's code to read."""
    ablation, source = Ablation.named(setting, rate, seed), get_dataset(dataset)
    open_folder = partial(options.open_folder, context, data)
    WRITERS[source.world](
        _Request(open_folder, source, split, encoder, ablation, out, file_format, device, fresh)
    )


def _write_house_features(request: _Request) -> None:
    """Writes one file with the 36 views of each viewpoint."""
    if not request.encoder:
        raise InputError(f"Give --encoder one of: {', '.join(ENCODERS)}. `--help` shows how to name others.")
    if request.file_format.lower() not in _FORMATS:
        raise unknown_name("format", request.file_format, _FORMATS)
    from vlnviz.navigation.devices import choose_device
    from vlnviz.vision.features import export
    from vlnviz.vision.own_encoders import open_encoder

    export.check_setting(ablation := request.ablation)
    encoder, folder = open_encoder(request.encoder), request.open_folder()
    episodes = request.dataset.episodes(folder, request.split) if request.split else []
    scans = sorted({episode.scan for episode in episodes})
    path = export.target_file(request.out, encoder, ablation, f".{request.file_format.lower()}")
    check_output(path, "features")
    views = export.export_source(folder, encoder, choose_device(request.device), request.fresh)
    places = export.places_of(folder, views, scans)
    with options.progress_bar() as progress:
        task = progress.add_task("Viewpoints", total=len(places))
        export.export_features(
            folder, views, places, ablation, path, lambda done: progress.advance(task, done), options.note
        )
    options.note(f"Wrote {len(places):,} viewpoints to {path}, with {ablation.describe()}.")
    options.note(f"Source: {views.description}.")
    kind = VISUAL_SETTINGS[ablation.vision]
    if (kind.is_control or "objects" in kind.boxes) and not folder.folders("objects"):
        options.note(
            "Without objects/, all visible objects means REVERIE's boxes and the captions' detections."
        )


def _write_street_maps(request: _Request) -> None:
    """Writes one `<panoid>.npy` for each photo, or for each on a split's routes."""
    from vlnviz.navigation.devices import choose_device
    from vlnviz.vision.street.encoder import photographed, write_maps
    from vlnviz.vision.street.photos import RESNET18_MAPS

    folder, out = request.open_folder(), request.out
    check_applicable(request.ablation, request.dataset.world)
    if request.ablation.edits_anything:
        raise InputError(
            "Street maps are written unchanged. Leave out --setting, and give it to `vlnviz run`."
        )
    if request.encoder.lower() not in ("", "resnet18", RESNET18_MAPS.name):
        raise InputError("Street agents read ResNet-18 maps alone. Leave out --encoder.")
    if out.is_file() or out.suffix.lower() in (".tsv", ".hdf5", ".h5"):
        raise InputError(f"{out}: each panorama gets a file of its own. Give --out a folder.")
    if request.split:
        routes = [episode.path for episode in request.dataset.episodes(folder, request.split)]
    else:
        routes = [folder.streets.panoids]
    panoids = list(dict.fromkeys(panoid for route in routes for panoid in route))
    photos = photographed(folder, panoids)
    maps = write_maps(folder, photos, out, choose_device(request.device))
    with options.progress_bar() as bar:
        written = sum(bar.track(maps, len(photos), description="Panoramas"))
    options.note(
        f"Wrote {written:,} maps to {out}; {len(photos) - written:,} were up to date, and "
        f"{len(panoids) - len(photos):,} panoramas have no photo."
    )
    options.note("The authors published no extractor, so these maps may differ from theirs.")


WRITERS = {"indoor": _write_house_features, "street": _write_street_maps}
