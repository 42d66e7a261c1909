"""The user's own pairs. A save adds a revision, so that neither a slip nor a second tab can lose one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock, Timeout

from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import Stamp, stamp, user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import check_version, conform, read_json, write_json
from vlnviz.storage.memo import kept

FORMAT_VERSION = 2  # version 1 lacks `withdrawn`
_LOCK_SECONDS = 10

Status = Literal["draft", "split", "verified", "corrected"]
"""In a draft, the last pair is the rest that is still to be split."""

CHECKED: tuple[Status, ...] = ("verified", "corrected")


class Revision(msgspec.Struct, frozen=True, omit_defaults=True):
    number: int  # from 1 within an episode
    status: Status
    saved: datetime
    instruction: str
    path: tuple[str, ...]
    text_ends: tuple[int, ...]
    landmarks: tuple[int, ...]
    withdrawn: bool = False  # it counts for nothing, but can be restored

    @property
    def pairs(self) -> int:
        return len(self.landmarks) - (self.status == "draft")


class _Stored(msgspec.Struct):
    version: int
    episodes: dict[str, list[Revision]]  # by "<scan>/<episode id>", the newest last


def _key(episode: Episode) -> str:
    return f"{episode.scan}/{episode.id}"


def _read(file: Path) -> dict[str, list[Revision]]:
    fields = read_json(file, dict[str, Any])
    check_version(file, fields.get("version"), FORMAT_VERSION)
    return conform(fields, _Stored, file).episodes


@kept(2)
def _as_last_read(folder: DataFolder, file: Stamp) -> dict[str, list[Revision]]:
    return _read(file.path)


@dataclass(frozen=True)
class Annotations:
    """One split's file."""

    folder: DataFolder
    file: Path

    @classmethod
    def of(cls, folder: DataFolder, dataset: str, split: str) -> "Annotations":
        demo = "demo_" if folder.stand_in else ""
        return cls(folder, user_dir() / "annotations" / f"{demo}{dataset}_{split}.json")

    def _stored(self) -> dict[str, list[Revision]]:
        return _as_last_read(self.folder, stamp(self.file)) if self.file.exists() else {}

    def history(self, episode: Episode) -> list[Revision]:
        """The oldest comes first."""
        return self._stored().get(_key(episode), [])

    def division(self, episode: Episode, revision: Revision) -> Division:
        try:
            self.folder.house(episode.scan).check_path(revision.path, "its path")
            saved = replace(episode, instruction=revision.instruction, path=revision.path)
            return Division(saved, revision.text_ends, revision.landmarks)
        except InputError as error:
            raise InputError(f"{self.file}, {_key(episode)}, revision {revision.number}: {error}") from error

    def _newest_finished(self, episodes: Sequence[Episode]) -> Iterator[tuple[Episode, Revision]]:
        stored = self._stored()
        for episode in episodes:
            if done := newest_finished(stored.get(_key(episode), [])):
                yield episode, done

    def finished(self, episodes: Sequence[Episode]) -> dict[str, Division]:
        """The newest pairs of each episode that has any but drafts, by episode id."""
        return {episode.id: self.division(episode, done) for episode, done in self._newest_finished(episodes)}

    def statuses(self, episodes: Sequence[Episode]) -> dict[str, Status]:
        """Of those same pairs."""
        return {episode.id: done.status for episode, done in self._newest_finished(episodes)}

    @contextmanager
    def _editing(self, episode: Episode) -> Iterator[list[Revision]]:
        try:
            with FileLock(self.file.with_name(f".{self.file.name}.lock"), timeout=_LOCK_SECONDS):
                stored = _read(self.file) if self.file.exists() else {}
                yield stored.setdefault(_key(episode), [])
                write_json(self.file, _Stored(FORMAT_VERSION, stored))
        except Timeout as error:
            raise InputError(f"{self.file}: another program is writing it. Save again shortly.") from error
        except OSError as error:
            raise InputError(
                f"{self.file}: cannot be written ({error.strerror}). Free some space, or set VLNVIZ_HOME."
            ) from error

    def save(self, division: Division, status: Status, after: int) -> bool:
        """`after` is the number of the newest revision that the user saw, or 0.

        Returns whether a newer one had been saved elsewhere meanwhile. That one stays in the history.
        Saving the same twice adds nothing.
        """
        episode, now = division.episode, datetime.now(UTC).replace(microsecond=0)
        with self._editing(episode) as history:
            newest = history[-1].number if history else 0
            ends = (division.text_ends, division.landmarks)
            revision = Revision(newest + 1, status, now, episode.instruction, episode.path, *ends)
            if history and msgspec.structs.replace(history[-1], number=newest + 1, saved=now) == revision:
                return False
            if history and _grew_into(history[-1], revision):
                history.pop()
            history.append(revision)
        return newest != after

    def withdraw(self, episode: Episode, numbers: Collection[int]) -> None:
        with self._editing(episode) as history:
            history[:] = [
                msgspec.structs.replace(it, withdrawn=True) if it.number in numbers else it for it in history
            ]


def newest_finished(history: Sequence[Revision]) -> Revision | None:
    return next((it for it in reversed(history) if it.status != "draft" and not it.withdrawn), None)


def _grew_into(draft: Revision, later: Revision) -> bool:
    """Whether `later` is a draft that holds all of `draft`, which then need not be kept."""
    cuts, later_cuts = (set(zip(r.text_ends, r.landmarks, strict=False)) for r in (draft, later))
    same = (draft.instruction, draft.path) == (later.instruction, later.path)
    return draft.status == later.status == "draft" and same and cuts <= later_cuts
