"""`vlnviz features`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.ablations.registry import IN_FEATURE_FILES, VISUAL_SETTINGS
from vlnviz.cli import options
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.text.wording import listing

_FORMATS = ("tsv", "hdf5")


def features(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(help="A .tsv or .hdf5 file, or a folder, in which it gets Diagnose_VLN's name.")
    ],
    encoder: Annotated[
        str, typer.Option(help="Such as resnet152, resnet18, clip-vit-b32 or demo-cnn. Streets need none.")
    ] = "",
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
) -> None:
    """Encode whole houses under one visual setting, for your own agent's code to read."""
    from vlnviz.ablations.ablation import Ablation
    from vlnviz.datasets.catalogue import get_dataset
    from vlnviz.vision.encoders import ENCODERS, get_encoder

    ablation, source = Ablation.named(setting, rate, seed), get_dataset(dataset)
    if source.world == "street":
        from vlnviz.cli.street_features import street_features

        street_features(options.open_folder(context, data), source, split, encoder, ablation, out, device)
        return
    if not encoder:
        raise InputError(f"Give --encoder one of: {', '.join(ENCODERS)}.")
    chosen = get_encoder(encoder)
    if file_format.lower() not in _FORMATS:
        raise unknown_name("format", file_format, _FORMATS)
    folder = options.open_folder(context, data)
    scans = sorted({episode.scan for episode in source.episodes(folder, split)}) if split else []
    from rich.console import Console
    from rich.progress import Progress

    from vlnviz.navigation.devices import choose_device
    from vlnviz.vision.features import export

    export.check_setting(ablation)
    path = export.target_file(out, chosen, ablation, f".{file_format.lower()}")
    views = export.export_source(folder, chosen, choose_device(device))
    places = export.places_of(folder, views, scans)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Viewpoints", total=len(places))
        export.export_features(
            folder, views, places, ablation, path, lambda done: progress.advance(task, done)
        )
    options.note(f"Wrote {len(places):,} viewpoints to {path}, with {ablation.describe()}.")
    options.note(f"Source: {views.description}.")
    kind = VISUAL_SETTINGS[ablation.vision]
    if (kind.is_control or "objects" in kind.boxes) and not folder.folders("objects"):
        options.note(
            "Without objects/, all visible objects means REVERIE's boxes and the captions' detections."
        )
