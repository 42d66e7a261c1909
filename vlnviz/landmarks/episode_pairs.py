"""Finds an episode's sub-instructions and sub-paths: the user's annotations first, then the dataset's."""

from functools import cached_property
from pathlib import Path

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sub_instructions import (
    SubInstructions,
    find_sub_instructions,
    how_to_get,
    read_sub_instructions,
)
from vlnviz.landmarks.annotations import Annotations, Revision, newest_finished
from vlnviz.storage.memo import kept


@kept(8)
def _read(folder: DataFolder, dataset: str, split: str, file: Path) -> SubInstructions:
    return read_sub_instructions(folder, get_dataset(dataset).episodes(folder, split), file)


class EpisodePairs:
    def __init__(self, folder: DataFolder, episode: Episode) -> None:
        self.folder = folder
        self.episode = episode

    @cached_property
    def annotations(self) -> Annotations:
        return Annotations.of(self.folder, self.episode.dataset, self.episode.split)

    @cached_property
    def history(self) -> list[Revision]:
        return self.annotations.history(self.episode)

    @cached_property
    def finished(self) -> Revision | None:
        return newest_finished(self.history)

    @cached_property
    def given(self) -> SubInstructions | None:
        """The dataset's own pairs, of the whole split."""
        dataset, split = self.episode.dataset, self.episode.split
        file = find_sub_instructions(self.folder, dataset, split)
        return _read(self.folder, dataset, split, file) if file else None

    @cached_property
    def current(self) -> Division | None:
        """The episode's pairs, if it has any."""
        if self.finished:
            return self.annotations.division(self.episode, self.finished)
        return self.given.divisions.get(self.episode.id) if self.given else None

    def why_absent(self) -> str:
        """Why the episode has no pairs."""
        episode = self.episode
        if episode.is_own:
            return "An episode of your own has no sub-instructions. Choose one of the dataset's."
        if not self.given:
            return how_to_get(self.folder, episode.dataset, episode.split)
        if fault := self.given.faults.get(episode.id):
            return f"{self.given.file}, instruction {episode.id}: {fault}"
        return f"{self.given.file.name} lacks episode {episode.id}."
