"""The pairs of a view's episode and of its split, as the Landmarks page works on them."""

from collections.abc import Container
from functools import cached_property
from itertools import takewhile

import msgspec

from vlnviz.datasets.division import Division
from vlnviz.landmarks.annotations import CHECKED, Revision, Status
from vlnviz.landmarks.episode_pairs import EpisodePairs
from vlnviz.landmarks.records import landmark_records
from vlnviz.session.explorer import Explorer


class Pairs(EpisodePairs):
    def __init__(self, view: Explorer) -> None:
        super().__init__(view.folder, view.episode)
        self.view = view

    @cached_property
    def drafts(self) -> list[Revision]:
        """The drafts begun since the episode was last finished, the newest first."""
        standing = (revision for revision in reversed(self.history) if not revision.withdrawn)
        return list(takewhile(lambda revision: revision.status == "draft", standing))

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
        """A download's name. It is never the dataset's own, or it would be taken for that file."""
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
