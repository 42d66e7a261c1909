"""`vlnviz features` for a street dataset."""

from pathlib import Path

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import check_applicable
from vlnviz.cli import options
from vlnviz.datasets.dataset import Dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.street.photos import RESNET18_MAPS


def street_features(
    folder: DataFolder, dataset: Dataset, split: str, encoder: str, ablation: Ablation, out: Path, device: str
) -> None:
    """Writes one `<panoid>.npy` for each photo, or for each on a split's routes."""
    check_applicable(ablation, "street")
    if ablation.edits_views or ablation.edits_words:
        raise InputError(
            "Street maps are written unchanged. Leave out --setting, and give it to `vlnviz run`."
        )
    if encoder.lower() not in ("", "resnet18", RESNET18_MAPS.name):
        raise InputError("Street agents read ResNet-18 maps alone. Leave out --encoder.")
    if out.is_file() or out.suffix.lower() in (".tsv", ".hdf5", ".h5"):
        raise InputError(f"{out}: each panorama gets a file of its own. Give --out a folder.")
    from rich.console import Console
    from rich.progress import track

    from vlnviz.navigation.devices import choose_device
    from vlnviz.vision.street.encoder import photographed, write_maps

    routes = (
        [episode.path for episode in dataset.episodes(folder, split)] if split else [folder.streets.panoids]
    )
    panoids = list(dict.fromkeys(panoid for route in routes for panoid in route))
    photos = photographed(folder, panoids)
    maps = write_maps(folder, photos, out, choose_device(device))
    written = sum(track(maps, "Panoramas", len(photos), console=Console(stderr=True), transient=True))
    options.note(
        f"Wrote {written:,} maps to {out}; {len(photos) - written:,} were up to date, and "
        f"{len(panoids) - len(photos):,} panoramas have no photo."
    )
    options.note("The authors published no extractor, so these maps may differ from theirs.")
