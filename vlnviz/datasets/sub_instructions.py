"""The sub-instruction files of Landmark-RxR (He et al. 2021) and of Fine-Grained R2R (Hong et al. 2020)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from vlnviz.datasets.catalogue import DATASETS, get_dataset
from vlnviz.datasets.dataset import without_turns
from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.lemmas import parse_lemmas, text_ends
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_records


@dataclass(frozen=True)
class SubInstructions:
    """Published files have a few faulty records, so these are set aside and do not spoil the rest."""

    file: Path
    divisions: dict[str, Division]  # by episode id
    faults: dict[str, str]  # what is wrong with each record that was set aside
    listed: int  # the sub-instructions of all records, faulty ones included
    gaps: int = 0  # sub-paths that were listed as starting past the last one's end, and now start there

    def complaint(self) -> str:
        key, fault = next(iter(self.faults.items()))
        others = f" In all, {len(self.faults):,} records are faulty." if len(self.faults) > 1 else ""
        return f"{self.file}, instruction {key}: {fault}{others}"

    def counts(self) -> dict[str, float]:
        edges = [end - start for division in self.divisions.values() for start, end in division.ranges]
        return {
            "sub_instructions": self.listed,
            "edges_per_sub_path": sum(edges) / max(len(edges), 1),
            "sub_paths_without_edge": edges.count(0),
            "sub_paths_after_gap": self.gaps,
        }


class _LandmarkRecord(msgspec.Struct):
    instruction_id: int | str
    scan: str
    path: list[str]
    sub_paths: list[list[str]]
    sub_instructions: list[str]


class _FineGrainedRecord(msgspec.Struct):
    path_id: int | str
    scan: str
    path: list[str]
    instructions: list[str]
    new_instructions: str | list[Any]
    chunk_view: list[list[tuple[int, int]]]


@dataclass(frozen=True)
class _Entry:
    id: str
    scan: str
    path: list[str]
    pairs: int
    divide: Callable[[Episode], tuple[Division, int]]  # with the number of gaps closed


def find_sub_instructions(folder: DataFolder, dataset: str, split: str) -> Path | None:
    wanted = get_dataset(dataset).pair_files
    files = folder.matches(wanted.places, wanted.pattern) if wanted else {}
    return {name.lower(): file for name, file in files.items()}.get(split)


def how_to_get(folder: DataFolder, dataset: str, split: str) -> str:
    if not (wanted := get_dataset(dataset).pair_files):
        others = " and ".join(name for name, other in DATASETS.items() if other.pair_files)
        return f"Sub-instructions exist for {others} alone. Choose one of these datasets."
    file = folder.place(wanted.places, wanted.name.format(split))
    return f"{file}: not found. Get it from {wanted.repository} on GitHub."


def read_sub_instructions(
    folder: DataFolder, episodes: Sequence[Episode], file: Path | None = None
) -> SubInstructions:
    """The pairs of one split's episodes, from `file` or else from the data folder, in either format."""
    dataset, split = episodes[0].dataset, episodes[0].split
    file = file or find_sub_instructions(folder, dataset, split)
    if file is None or not get_dataset(dataset).pair_files:
        raise InputError(how_to_get(folder, dataset, split))
    if not episodes[0].has_goal:
        raise InputError(f"The {split} split has no paths, and so no sub-paths. Choose another.")
    by_id = {episode.id: episode for episode in episodes}
    divisions: dict[str, Division] = {}
    faults: dict[str, str] = {}
    listed = gaps = 0
    for entry in _entries(file):
        if entry.id not in by_id:
            continue
        if entry.id in divisions or entry.id in faults:
            raise InputError(f"{file}, instruction {entry.id}: occurs twice. Keep one record of each.")
        listed += entry.pairs
        try:
            divisions[entry.id], closed = entry.divide(_on_its_path(folder, by_id[entry.id], entry))
            gaps += closed
        except InputError as error:
            faults[entry.id] = str(error)
    if not divisions and not faults:
        raise InputError(f"{file}: has no instruction of {dataset} {split}. Check the dataset and the split.")
    return SubInstructions(file, divisions, faults, listed, gaps)


def _on_its_path(folder: DataFolder, episode: Episode, entry: _Entry) -> Episode:
    """Landmark-RxR corrects some of RxR's episodes, so a record's own path counts."""
    if entry.scan != episode.scan or not entry.path:
        raise InputError(f"needs a path in house {episode.scan}. Check that the files belong together.")
    path = without_turns(entry.path)
    folder.house(episode.scan).check_path(path, "its path")
    return replace(episode, path=path)


def _entries(file: Path) -> Iterator[_Entry]:
    for number, fields in enumerate(read_records(file, dict[str, Any]), start=1):
        place = f"{file}, record {number}"
        if "new_instructions" not in fields and "chunk_view" not in fields:
            record = conform(fields, _LandmarkRecord, place)
            divide = partial(_from_sub_paths, record)
            yield _Entry(str(record.instruction_id), record.scan, record.path, len(record.sub_paths), divide)
            continue
        fine = conform(fields, _FineGrainedRecord, place)
        lemmas = conform(parse_lemmas(fine.new_instructions, place), list[list[list[str]]], place)
        if not len(lemmas) == len(fine.chunk_view) <= len(fine.instructions):
            raise InputError(f"{place}: needs `new_instructions` and a `chunk_view` for each instruction.")
        for at, told in enumerate(zip(fine.instructions, lemmas, fine.chunk_view, strict=False)):
            divide = partial(_from_chunks, *told)
            yield _Entry(f"{fine.path_id}_{at}", fine.scan, fine.path, len(told[1]), divide)


def _does_not_join(number: int, start: object, wanted: object) -> InputError:
    where = "the path starts" if number == 1 else f"sub-path {number - 1} ends"
    return InputError(
        f"the sub-paths do not {'cover the path' if number == 1 else 'join'}: sub-path {number} starts at "
        f"viewpoint {start}, but {where} at {wanted}. Start it there."
    )


def _from_sub_paths(record: _LandmarkRecord, episode: Episode) -> tuple[Division, int]:
    path, position, gaps = episode.path, 0, 0
    landmarks: list[int] = []
    for number, listed in enumerate(record.sub_paths, start=1):
        sub_path = without_turns(listed)
        if not sub_path:
            raise InputError(f"sub-path {number} is empty. To stand still, list the one viewpoint.")
        starts = [at for at in range(position, len(path) if landmarks else 1) if path[at] == sub_path[0]]
        if not starts:
            raise _does_not_join(number, sub_path[0][:80], path[position])
        start = next((at for at in starts if path[at : at + len(sub_path)] == sub_path), None)
        if start is None:
            raise InputError(f"sub-path {number} leaves the path. List the path's viewpoints, in its order.")
        gaps += start > position
        position = start + len(sub_path) - 1
        landmarks.append(position)
    return Division.of_texts(episode, record.sub_instructions, landmarks), gaps


def _from_chunks(
    text: str, lemmas: list[list[str]], chunks: list[tuple[int, int]], episode: Episode
) -> tuple[Division, int]:
    check_instruction(text, "its text")
    gaps, wanted = 0, 1
    for number, (start, end) in enumerate(chunks, start=1):
        if start != wanted and not (number > 1 and wanted < start <= end):
            raise _does_not_join(number, start, wanted)
        gaps, wanted = gaps + (start > wanted), end
    landmarks = tuple(end - 1 for _, end in chunks)
    return Division(replace(episode, instruction=text), text_ends(text, lemmas), landmarks), gaps
