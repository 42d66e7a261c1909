"""The user's own pairs. A save adds a revision, so that neither a slip nor a second tab can lose one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock, Timeout

from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import check_version, conform, read_json, write_json

FORMAT_VERSION = 1
_LOCK_SECONDS = 10

Status = Literal["draft", "split", "verified", "corrected"]
"""In a draft, the last pair is the rest that is still to be split."""


class Revision(msgspec.Struct, frozen=True):
    number: int  # from 1 within an episode
    status: Status
    saved: datetime
    instruction: str
    path: tuple[str, ...]
    text_ends: tuple[int, ...]
    landmarks: tuple[int, ...]


class _Stored(msgspec.Struct):
    version: int
    episodes: dict[str, list[Revision]]  # by "<scan>/<episode id>", the newest last


def _key(episode: Episode) -> str:
    return f"{episode.scan}/{episode.id}"


@dataclass(frozen=True)
class Annotations:
    """One split's file."""

    folder: DataFolder
    file: Path

    @classmethod
    def of(cls, folder: DataFolder, dataset: str, split: str) -> "Annotations":
        demo = "demo_" if folder.stand_in else ""
        return cls(folder, user_dir() / "annotations" / f"{demo}{dataset}_{split}.json")

    def _read(self) -> dict[str, list[Revision]]:
        if not self.file.exists():
            return {}
        fields = read_json(self.file, dict[str, Any])
        check_version(self.file, fields.get("version"), FORMAT_VERSION)
        return conform(fields, _Stored, self.file).episodes

    def history(self, episode: Episode) -> list[Revision]:
        """The oldest comes first."""
        return self._read().get(_key(episode), [])

    def division(self, episode: Episode, revision: Revision) -> Division:
        try:
            self.folder.house(episode.scan).check_path(revision.path, "its path")
            saved = replace(episode, instruction=revision.instruction, path=revision.path)
            return Division(saved, revision.text_ends, revision.landmarks)
        except InputError as error:
            raise InputError(f"{self.file}, {_key(episode)}, revision {revision.number}: {error}") from error

    def finished(self, episodes: Sequence[Episode]) -> dict[str, Division]:
        """The newest pairs of each episode that has any but drafts, by episode id."""
        stored = self._read()
        return {
            episode.id: self.division(episode, done[-1])
            for episode in episodes
            if (done := [saved for saved in stored.get(_key(episode), []) if saved.status != "draft"])
        }

    def save(self, division: Division, status: Status, after: int) -> bool:
        """`after` is the number of the newest revision that the user saw, or 0.

        Returns whether a newer one had been saved elsewhere meanwhile. That one stays in the history.
        """
        try:
            with FileLock(self.file.with_name(f".{self.file.name}.lock"), timeout=_LOCK_SECONDS):
                stored = self._read()
                history = stored.setdefault(_key(division.episode), [])
                newest = history[-1].number if history else 0
                episode, now = division.episode, datetime.now(UTC).replace(microsecond=0)
                ends = (division.text_ends, division.landmarks)
                revision = Revision(newest + 1, status, now, episode.instruction, episode.path, *ends)
                if history and _grew_into(history[-1], revision):
                    history.pop()
                history.append(revision)
                write_json(self.file, _Stored(FORMAT_VERSION, stored))
        except Timeout as error:
            raise InputError(f"{self.file}: another program is writing it. Save again shortly.") from error
        except OSError as error:
            raise InputError(
                f"{self.file}: cannot be written ({error.strerror}). Free some space, or set VLNVIZ_HOME."
            ) from error
        return newest != after


def _grew_into(draft: Revision, later: Revision) -> bool:
    """Whether `later` holds all of a draft, which then need not be kept."""
    cuts, later_cuts = (set(zip(r.text_ends, r.landmarks, strict=False)) for r in (draft, later))
    same = (draft.instruction, draft.path) == (later.instruction, later.path)
    return draft.status == "draft" and same and cuts <= later_cuts
