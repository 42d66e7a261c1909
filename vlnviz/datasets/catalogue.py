"""The datasets that vlnviz reads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vlnviz.datasets import r2r, rxr, streets
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import LAYOUT, DataFolder
from vlnviz.storage.errors import InputError, unknown_name

WorldKind = Literal["indoor", "street"]


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str  # as the papers' tables write it
    world: WorldKind
    splits: Callable[[DataFolder], dict[str, Path]]
    read: Callable[[DataFolder, str, Path], list[Episode]]
    rewrite: Callable[[DataFolder, str, Path, Callable[[Episode], str | None], Path], None]
    """Writes a split again in its own format with edited instructions, leaving out those edited to None."""
    kind: str = ""  # its place in `LAYOUT`, where that is not its name

    def default_split(self, folder: DataFolder) -> str | None:
        """The split to report on unless the user names another."""
        reported = [split for split in self.splits(folder) if "train" not in split]
        return "val_unseen" if "val_unseen" in reported else next(iter(reported), None)

    def split_named(self, folder: DataFolder, split: str) -> str:
        """`split`, or the default one if that is empty."""
        return split.lower() or self.default_split(folder) or "val_unseen"

    def file(self, folder: DataFolder, split: str) -> Path:
        files = self.splits(folder)
        if not files:
            raise InputError(
                f"{folder.root / LAYOUT[self.kind or self.name][0]}: no {self.title} files here. "
                "`vlnviz doctor` says how to get them."
            )
        if split.lower() not in files:
            raise unknown_name(f"{self.title} split", split, files)
        return files[split.lower()]

    def episodes(self, folder: DataFolder, split: str) -> list[Episode]:
        file = self.file(folder, split)
        episodes = self.read(folder, split.lower(), file)
        if not episodes:
            raise InputError(f"{file}: holds no episode. Check that this is the right file.")
        return episodes


def _street(title: str, files: streets.RouteFiles) -> Dataset:
    return Dataset(files.dataset, title, "street", files.splits, files.read, files.rewrite, files.kind)


DATASETS = {
    "r2r": Dataset("r2r", "R2R", "indoor", r2r.splits, r2r.read, r2r.rewrite),
    "rxr": Dataset("rxr", "RxR-en", "indoor", rxr.splits, rxr.read, rxr.rewrite),
    "touchdown": _street("Touchdown", streets.TOUCHDOWN),
    "touchdown-heading": _street("Touchdown (start heading)", streets.TOUCHDOWN_HEADING),
    "map2seq": _street("map2seq", streets.MAP2SEQ),
}


def get_dataset(name: str) -> Dataset:
    if name.lower() not in DATASETS:
        raise unknown_name("dataset", name, DATASETS)
    return DATASETS[name.lower()]
