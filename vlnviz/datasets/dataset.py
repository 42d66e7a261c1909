"""What a dataset owns: its files, its ids, and how a path through it is checked and scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.indoor import indoor_scores
from vlnviz.metrics.names import Scores
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import write_json

WorldKind = Literal["indoor", "street"]
Edit = Callable[[Episode], str | None]
Walk = tuple[str, Sequence[str], Sequence[tuple[float, float]]]
"""An episode's id, the viewpoints walked, and the heading and elevation at each."""


class PairFiles(NamedTuple):
    """Where a dataset's sub-instructions lie."""

    places: tuple[str, ...]
    pattern: str  # of their names, with the split as its group
    name: str  # with {} for the split
    repository: str


def without_turns(viewpoints: Sequence[str]) -> tuple[str, ...]:
    """Turning on the spot repeats a viewpoint in indoor files."""
    return tuple(viewpoint for viewpoint, _ in groupby(viewpoint.lower() for viewpoint in viewpoints))


class Dataset(ABC):
    """What a subclass leaves as it is works as in R2R."""

    name: str
    title: str  # as the papers' tables write it
    places: tuple[str, ...]  # of its files in a data folder, our own first
    source: str = ""  # a name for `vlnviz fetch`, or where to get it; none if it shares another's files
    world: WorldKind = "indoor"
    pair_files: PairFiles | None = None

    @abstractmethod
    def splits(self, folder: DataFolder) -> dict[str, Path]: ...

    @abstractmethod
    def read(self, folder: DataFolder, split: str, file: Path) -> list[Episode]: ...

    @abstractmethod
    def rewrite(self, folder: DataFolder, split: str, file: Path, edit: Edit, out: Path) -> None:
        """Writes a split again with edited instructions, leaving out those edited to None."""

    def score(self, folder: DataFolder, episode: Episode, path: Sequence[str]) -> Scores:
        """Every metric. The first is the measure of success."""
        return indoor_scores(folder.house(episode.scan), episode.path, path)

    def walked(self, folder: DataFolder, scan: str, listed: Sequence[str], place: str) -> tuple[str, ...]:
        """The path that a result file lists, checked to be walkable."""
        folder.house(scan).check_path(path := without_turns(listed), place)
        return path

    def write_results(self, out: Path, walks: Iterable[Walk]) -> None:
        """In the leaderboard's format."""
        results = [
            {"instr_id": key, "trajectory": [(at, *pose) for at, pose in zip(path, poses, strict=True)]}
            for key, path, poses in walks
        ]
        write_json(out, results)

    def ablated_name(self, folder: DataFolder, split: str) -> str:
        """What Diagnose_VLN's scripts call a split's file."""
        return self.file(folder, split).name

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
                f"{folder.place(self.places)}: no {self.title} files here. "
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
