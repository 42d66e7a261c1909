"""A view's sub-instructions and sub-paths: the user's annotations first, then the dataset's."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import msgspec

from vlnviz.datasets.division import Division
from vlnviz.datasets.sub_instructions import (
    SubInstructions,
    find_sub_instructions,
    how_to_get,
    read_sub_instructions,
)
from vlnviz.landmarks.annotations import CHECKED, Annotations, Revision, Status, newest_finished
from vlnviz.landmarks.records import landmark_records
from vlnviz.navigation.runner import Runner
from vlnviz.session.explorer import Explorer
from vlnviz.storage.memo import kept


@kept(8)
def _read(runner: Runner, dataset: str, split: str, file: Path) -> SubInstructions:
    return read_sub_instructions(runner.folder, runner.episodes(dataset, split), file)


@dataclass(frozen=True)
class Pairs:
    view: Explorer

    @cached_property
    def annotations(self) -> Annotations:
        return Annotations.of(self.view.folder, self.view.chosen.dataset, self.view.chosen.split)

    @cached_property
    def history(self) -> list[Revision]:
        return self.annotations.history(self.view.episode)

    @cached_property
    def finished(self) -> Revision | None:
        return newest_finished(self.history)

    @cached_property
    def drafts(self) -> list[Revision]:
        """Those begun since the episode was last finished, the newest first."""
        standing = (revision for revision in reversed(self.history) if not revision.withdrawn)
        return list(takewhile(lambda revision: revision.status == "draft", standing))

    @cached_property
    def given(self) -> SubInstructions | None:
        dataset, split = self.view.chosen.dataset, self.view.chosen.split
        file = find_sub_instructions(self.view.folder, dataset, split)
        return _read(self.view.runner, dataset, split, file) if file else None

    @cached_property
    def current(self) -> Division | None:
        """The selected episode's."""
        if self.finished:
            return self.annotations.division(self.view.episode, self.finished)
        return self.given.divisions.get(self.view.episode.id) if self.given else None

    @cached_property
    def mine(self) -> dict[str, Division]:
        return self.annotations.finished(list(self.view.episodes.values()))

    @cached_property
    def statuses(self) -> dict[str, Status]:
        return self.annotations.statuses(list(self.view.episodes.values()))

    @cached_property
    def everything(self) -> dict[str, Division]:
        return (self.given.divisions if self.given else {}) | self.mine

    def _next_of(self, wanted: Container[str]) -> str | None:
        ids = list(self.view.episodes)
        at = ids.index(self.view.episode.id)
        return next((key for key in ids[at + 1 :] + ids[:at] if key in wanted), None)

    def next_to_split(self) -> str | None:
        return self._next_of(self.view.episodes.keys() - self.mine.keys())

    def next_to_verify(self) -> str | None:
        return self._next_of({key for key in self.everything if self.statuses.get(key) not in CHECKED})

    def file_name(self, whole_split: bool) -> str:
        """Never the dataset's own, which a download would then be taken for."""
        return f"{self.annotations.file.stem}_{'with_my_edits' if whole_split else 'my_pairs'}.json"

    def file(self, whole_split: bool) -> bytes:
        divisions = self.everything if whole_split else self.mine
        return msgspec.json.encode(landmark_records(self.view.folder, divisions.values(), self.statuses))

    def credit(self) -> str:
        if self.finished:
            return f"Your pairs ({self.finished.status})"
        if not self.given or not self.current:
            return "No pairs yet"
        return (
            "The demo generator's pairs" if self.view.folder.stand_in else f"Pairs of {self.given.file.name}"
        )

    def why_absent(self) -> str:
        """Why the selected episode has no pairs."""
        view = self.view
        if not self.given:
            return how_to_get(view.folder, view.chosen.dataset, view.chosen.split)
        if fault := self.given.faults.get(view.episode.id):
            return f"{self.given.file}, instruction {view.episode.id}: {fault}"
        return f"{self.given.file.name} lacks episode {view.episode.id}."
