"""Finds a published agent's files in a data folder, or says where they go."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from vlnviz.agents.checkpoints.published import DIAGNOSE_VLN, File, Published
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.text.wording import listing
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.features.availability import find_feature_file, why_no_features
from vlnviz.world.kinds import WORLDS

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
    named: str = ""  # the encoder, if the user named one
    at_hand: tuple[str, ...] = ()  # those of the authors' encoders whose features the data folder gives

    def encoder(self, width: int, place: object, object_width: int = 0) -> str:
        """A checkpoint tells its features' width alone. Others of that width would load, and walk badly."""
        published = self.published
        known = [self.named] if self.named else [published.sees, *published.also_sees, *published.may_see]
        encoders = [
            it for it in map(get_encoder, known) if (it.objects.width if it.objects else 0) == object_width
        ]
        if not encoders:
            wish = f"objects' features of width {object_width}" if object_width else "no objects' features"
            raise InputError(f"{place}: expects {wish}, unlike {known[0]}. Name other features, or none.")
        widths = {encoder.name: encoder.width for encoder in encoders}
        fitting = [name for name in widths if widths[name] == width]
        if not fitting:
            raise InputError(
                f"{place}: expects image features of width {width}, which fits none of "
                f"{listing(f'{name} ({widths[name]})' for name in widths)}. Name its own, as in "
                f"--agent {self.published.name}@ENCODER, or use another checkpoint."
            )
        here = [name for name in fitting if name in self.at_hand]
        if len(here) > 1:
            raise InputError(
                f"{place}: does not say which features it was trained on, and both {listing(here)} fit. "
                f"Name them: {listing((f'--agent {self.spelt(name)}' for name in here), 'or')}."
            )
        return (here or fitting)[0]

    def spelt(self, encoder: str) -> str:
        return self.name.replace(self.published.name, f"{self.published.name}@{encoder}", 1)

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


def published_agent(
    published: Published, folder: DataFolder, given: Path | None = None, encoder: str = ""
) -> AgentSpec:
    if encoder and not WORLDS[published.world].has_view_ring:
        raise InputError(f"{published.title} reads ResNet-18 maps alone. Leave out @{encoder[:80]}.")
    named = encoder and get_encoder(encoder).name
    name = f"{published.name}@{named}" if named else published.name
    if given:
        name = f"{name}:{given}"
    checkpoints = list(checkpoint_needs(published, folder, given and given.expanduser()))
    vocabularies = tuple(vocabulary_needs(published, folder))
    absent = [need for need in checkpoints if not need.found]
    lacking = [_why_not(need, given) for need in absent[:1]]
    if absent[1:]:
        lacking.append(f"The same goes for {', '.join(need.file.name for need in absent[1:])}.")
    if vocabularies and not any(need.found for need in vocabularies):
        lacking.append(vocabularies[0].advice)
    choice = (published.sees, *published.also_sees) if published.also_sees and not lacking else ()
    usable = [sees for sees in choice if not why_no_features(folder, sees)]
    # A feature file tells what a checkpoint was trained on. Photos, which any encoder takes, do not.
    at_hand = tuple([sees for sees in usable if find_feature_file(folder, get_encoder(sees))] or usable)
    found = tuple(need.found for need in checkpoints if need.found)
    release = Release(name, published, found, vocabularies, named, at_hand)
    files = (*release.checkpoints, *(need.found for need in vocabularies if need.found))
    missing = f"{published.title} lacks a file. {' '.join(lacking)}" if lacking else ""
    sees = named or next(iter(at_hand), published.sees)
    return AgentSpec(
        name=name,
        source=name,
        world=published.world,
        sees=sees,
        load=partial(_load, release),
        missing=missing,
        identity=(name, *files),
        is_pinned=True,
    )
