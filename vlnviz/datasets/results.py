"""Paths on the graph, as leaderboards and the field's programs write them into result files."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from vlnviz.datasets.catalogue import DATASETS, get_dataset, world_of
from vlnviz.datasets.dataset import Answer, Dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.foreign import foreign_dataset, refuse_foreign, refuse_soon
from vlnviz.datasets.reasoning import Exchange, Printed, exchanges_in, has_exchanges
from vlnviz.datasets.repeats import one_of_each
from vlnviz.datasets.sample import locate, split_episodes
from vlnviz.datasets.steps.checking import checked_recording
from vlnviz.datasets.steps.reading import recording_in, unread_notes
from vlnviz.datasets.steps.recording import Recording, with_arrays
from vlnviz.datasets.subsets import Match
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_values
from vlnviz.text.wording import listing

MAX_TRAJECTORY = 10_000
ID_FIELDS = ("inst_idx", "instr_id", "instruction_id", "route_id", "idx")
"""The first that a result has counts. Beside NDH's `inst_idx`, an `instr_id` is some program's own."""

_WAY_FIELDS = ("trajectory", "agent_pano_path", "path")
_WRAPPERS = ("instances", "results", "predictions", "episodes")
_WANTED = "A result is an object with an `instr_id` and a `trajectory`."


@dataclass(frozen=True)
class Result:
    viewpoints: list[str]  # as listed
    answer: str  # empty if it gives none
    exchanges: list[Exchange]  # likewise
    # Repeats of an episode are alike if they walk alike, since another batch may change the last digits.
    recording: Recording | None = field(compare=False)
    unread: Collection[str] = field(compare=False)  # fields that may tell of steps


class Results(dict[str, Result]):
    """A file's results, by id."""

    def __init__(self, results: dict[str, Result], notes: list[str], printed: Printed) -> None:
        super().__init__(results)
        self.printed = printed
        self.notes = notes  # on how the file was read

    def key_of(self, episode: Episode) -> str | None:
        if episode.id in self:
            return episode.id
        return next((key for key in get_dataset(episode.dataset).result_ids(episode) if key in self), None)

    def answers_to(self, episodes: Sequence[Episode]) -> list[Answer]:
        """Of episodes that each have a result."""
        if not (get_dataset(episodes[0].dataset).needs_answer or any(it.answer for it in self.values())):
            return [None] * len(episodes)
        return [self[self.key_of(it) or ""].answer for it in episodes]

    def exchanges_of(self, episode: Episode, path: Sequence[str]) -> list[Exchange]:
        own = self[self.key_of(episode) or ""].exchanges
        return own or self.printed.of(episode.instruction, len(path) - 1)

    def recording_of(
        self, folder: DataFolder, file: Path, episode: Episode, path: Sequence[str]
    ) -> Recording | None:
        if not (recording := self[self.key_of(episode) or ""].recording):
            return None
        world, terrain = world_of(episode), folder.terrain(episode.scan)
        return checked_recording(recording, path, world, terrain, f"{file}, instruction {episode.id}")

    def renumber(self, matches: Sequence[Match], subset: str) -> None:
        """A program that was run on a subset counts positions in it. Its results get the dataset's ids."""
        ids = {it.listed: it.id for it in matches}
        if len(ids) == len(matches) and self.keys() >= ids.keys() and not self.keys() >= set(ids.values()):
            self.update({ids[key]: self.pop(key) for key in ids})
            old, new = next((old, new) for old, new in ids.items() if old != new)
            self.notes.append(f"The results count positions in {subset}, so their {old} is taken as {new}.")


class _Fields(msgspec.Struct):
    instr_id: int | str | None = None
    instruction_id: int | str | None = None
    route_id: int | str | None = None
    inst_idx: int | str | None = None
    idx: int | str | None = None
    trajectory: list[str | list[Any]] | None = None
    agent_pano_path: list[str | list[Any]] | None = None
    path: list[str | list[Any]] | None = None


def _viewpoints(entries: list[str | list[Any]]) -> list[str]:
    """Entries are viewpoints (RxR), `[viewpoint, heading, elevation]` (R2R) or lists of viewpoints (DUET)."""
    viewpoints = []
    for entry in entries:
        match entry:
            case str(viewpoint):
                viewpoints.append(viewpoint)
            case [viewpoint, str(heading), str(elevation)] if _is_angle(heading) and _is_angle(elevation):
                viewpoints.append(str(viewpoint))
            case _:
                viewpoints += [item for item in entry if isinstance(item, str)]
    return viewpoints


def _is_angle(text: str) -> bool:
    return len(text) < 30 and text.lstrip("-").replace(".", "", 1).isdigit()


def _unwrapped(value: Any) -> list[Any]:
    """The records in a list, in an object keyed by id, or under a name beside a program's options."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if not value.keys().isdisjoint((*ID_FIELDS, *_WAY_FIELDS)):
        return [value]
    value = next((value[name] for name in _WRAPPERS if isinstance(value.get(name), list | dict)), value)
    if isinstance(value, list) or not all(isinstance(it, list | dict) for it in value.values()):
        return value if isinstance(value, list) else [value]
    return [{"idx": key} | (it if isinstance(it, dict) else {"trajectory": it}) for key, it in value.items()]


def result_parts(file: Path) -> list[Path]:
    """The file itself, or those of a folder, as MapGPT writes one an episode."""
    return sorted(file.glob("*.json*")) if file.is_dir() else [file]


def listed_records(file: Path) -> Iterator[tuple[str, Any]]:
    """Each record with its place."""
    for part in result_parts(file):
        records = (record for _, value in read_values(part, with_arrays) for record in _unwrapped(value))
        yield from ((f"{part}, result {number}", record) for number, record in enumerate(records, start=1))


def field_names(record: dict[str, Any]) -> str:
    """A record's first fields, for a message."""
    return ", ".join(list(record)[:8])[:200] or "none"


def _shape(record: Any) -> str:
    if isinstance(record, dict):
        return f"Its fields are {field_names(record)}."
    return f"It is {'a list' if isinstance(record, list) else 'the value ' + repr(record)[:40]}."


def _answer(fields: dict[str, Any], dataset: Dataset, place: str) -> str:
    given = next((fields[name] for name in dataset.answer_fields if name in fields), None)
    answer = str(conform(given, int | str | None, place)).strip().lower()  # type: ignore[arg-type]
    return "" if answer == "none" else answer  # which HAMT writes as text


def _parse(record: Any, dataset: Dataset, file: Path, place: str) -> tuple[str, Result]:
    """A record's id and its result."""
    fields = record if isinstance(record, dict) else {}
    refuse_foreign(fields, place, dataset.name)
    refuse_soon(fields.get("trajectory"), place)
    checked = conform(fields, _Fields, place)
    if not (ids := [str(key).strip() for name in ID_FIELDS if (key := getattr(checked, name)) is not None]):
        raise InputError(f"{place}: has no id. {_shape(record)} {_WANTED}")
    place = f"{file}, instruction {ids[0][:80]}"
    # Beside a trajectory, even an empty one, `path` is the reference.
    entries: list[Any] = next((getattr(checked, it) or [] for it in _WAY_FIELDS if it in fields), [])
    viewpoints = _viewpoints(entries)
    if not 0 < len(viewpoints) <= MAX_TRAJECTORY:
        raise InputError(
            f"{place}: needs a `trajectory` or `path` of 1 to {MAX_TRAJECTORY:,} viewpoints. {_shape(record)}"
        )
    by_entry = (_viewpoints([entry]) for entry in entries)
    said = exchanges_in(fields, [_viewpoints([entry]) for entry in entries]) if has_exchanges(fields) else []
    return ids[0], Result(
        viewpoints, _answer(fields, dataset, place), said, *recording_in(fields, by_entry, place)
    )


def read_results(file: Path, dataset: str = "r2r", repeats: str = "") -> Results:
    source = get_dataset(dataset)
    parsed = (_parse(record, source, file, place) for place, record in listed_records(file))
    kept, notes = one_of_each(parsed, file, repeats)
    if not kept:
        raise InputError(f"{file}: holds no result. {_WANTED}")
    unread = {name for result in kept.values() for name in result.unread}
    notes += unread_notes(file, unread, "docs/steps.md gives the form that is read.")
    return Results(kept, notes, Printed(sorted(file.glob("*.log")) if file.is_dir() else ()))


def checked_paths(
    folder: DataFolder, file: Path, episodes: Sequence[Episode], results: Results | None = None
) -> list[tuple[str, ...]]:
    """A result file's path for each episode, walkable from its start. Other results are passed over.

    `results` are the file's, if they have been read.
    """
    dataset = get_dataset(episodes[0].dataset)
    results = results or read_results(file, dataset.name)
    keys = list(map(results.key_of, episodes))
    if missing := [episode.id for episode, key in zip(episodes, keys, strict=True) if key is None]:
        refuse_by_ids(folder, file, results, dataset.name, episodes[0].split)
        splits = listing(dict.fromkeys(episode.split for episode in episodes))
        raise InputError(
            f"{file}: has no result for {len(missing):,} of the {len(episodes):,} instructions of "
            f"{dataset.name} {splits}, such as {', '.join(missing[:3])}. "
            + _whereabouts(folder, episodes[0], results)
        )
    paths = []
    for episode, key in zip(episodes, filter(None, keys), strict=True):
        place = f"{file}, instruction {episode.id}"
        if results[key].viewpoints[0].lower() != episode.path[0].lower():
            refuse_by_ids(folder, file, results, dataset.name, episode.split)
        paths.append(dataset.walked(folder, episode.scan, results[key].viewpoints, place))
        if paths[-1][0] != episode.path[0]:
            raise InputError(f"{place}: starts at {paths[-1][0]}. List the start, {episode.path[0]}, first.")
    return paths


def refuse_by_ids(folder: DataFolder, file: Path, results: Results, wanted: str, split: str) -> None:
    """Names the dataset whose split has each result's id and start, if the wanted one's has not."""

    def fits(dataset: str) -> bool:
        with suppress(InputError):
            held = ((results.key_of(it), it.path[0]) for it in split_episodes(folder, dataset, split))
            return {
                key for key, start in held if key and results[key].viewpoints[0] == start
            } == results.keys()
        return False

    if not fits(wanted.lower()) and (other := next(filter(fits, DATASETS), None)):
        title = DATASETS[other].title
        raise foreign_dataset(other, f"has the ids and starts of {title} {split}", file, title)


def _whereabouts(folder: DataFolder, episode: Episode, results: Results) -> str:
    held = Counter(it.split for it in locate(folder, episode.dataset, episode.split, results))
    if not held:
        return (
            f"Its ids, such as {next(iter(results))[:80]}, are in no split here, whose ids are like "
            f"{episode.id}. Check the dataset."
        )
    return (
        f"Of its {len(results):,} ids, {listing(f'{split} has {count:,}' for split, count in held.items())}. "
        "Choose the split, run the missing ones, or score those that it has as a sample (`--sample`)."
    )
