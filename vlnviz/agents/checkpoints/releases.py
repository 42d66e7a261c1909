"""Finds a published agent's files in a data folder, or says where they go."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from vlnviz.agents.checkpoints.published import DIAGNOSE_VLN, File, Published
from vlnviz.agents.entry import Entry
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent


class Need(NamedTuple):
    """One file of a published agent."""

    place: Path  # where it goes
    file: File
    found: Path | None

    @property
    def advice(self) -> str:
        original = f" ({self.file.original})" if self.file.source == DIAGNOSE_VLN else ""
        return f"{self.place}: not found. Get it from {self.file.source}{original}."


@dataclass(frozen=True)
class Release:
    """What a loader gets."""

    name: str
    published: Published
    checkpoints: tuple[Path, ...]
    vocabularies: tuple[Need, ...]

    def vocabulary(self, which: int = 0) -> Path:
        if found := self.vocabularies[which].found:
            return found
        raise InputError(self.vocabularies[which].advice)


def _matches(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.is_file()) if pattern else []


def checkpoint_needs(published: Published, folder: DataFolder, given: Path | None = None) -> Iterator[Need]:
    """`given` is a checkpoint, or a folder of its files, that takes the place of the data folder's."""
    own = given or folder.find("checkpoints", published.name)
    for file in published.checkpoints:
        if given and not given.is_dir() and len(published.checkpoints) == 1:
            yield Need(given, file, given if given.is_file() else None)
            continue
        found = (_matches(own, file.name) if own else []) or (
            [] if given else _matches(folder.root, file.original)
        )
        yield Need(
            (own or folder.place("checkpoints", published.name)) / file.name,
            file,
            found[0] if len(found) == 1 else None,
        )


def vocabulary_needs(published: Published, folder: DataFolder) -> Iterator[Need]:
    for file in published.vocabularies:
        found = folder.find("vocab", file.name) or next(iter(_matches(folder.root, file.original)), None)
        yield Need(folder.place("vocab", file.name), file, found)


def _load(release: Release) -> "Agent":
    return resolve_name(release.published.loader)(release)


def _why_not(need: Need, given: Path | None) -> str:
    if given and given.is_file():
        return f"{given}: this agent has several files. Give the folder that holds them."
    if len(several := _matches(need.place.parent, need.file.name)) > 1:
        return f"{need.place}: {len(several)} files match. Keep one snapshot in that folder."
    return f"{need.place}: not found. Check the path." if given else need.advice


def published_entry(published: Published, folder: DataFolder, given: Path | None = None) -> Entry:
    name = f"{published.name}:{given}" if given else published.name
    checkpoints = list(checkpoint_needs(published, folder, given and given.expanduser()))
    vocabularies = tuple(vocabulary_needs(published, folder))
    absent = [need for need in checkpoints if not need.found]
    lacking = [_why_not(need, given) for need in absent[:1]]
    if absent[1:]:
        lacking.append(f"The same goes for {', '.join(need.file.name for need in absent[1:])}.")
    if vocabularies and not any(need.found for need in vocabularies):
        lacking.append(vocabularies[0].advice)
    release = Release(name, published, tuple(need.found for need in checkpoints if need.found), vocabularies)
    files = (*release.checkpoints, *(need.found for need in vocabularies if need.found))
    missing = f"{published.title} lacks a file. {' '.join(lacking)}" if lacking else ""
    return Entry(name, published.world, published.sees, partial(_load, release), files, missing)
