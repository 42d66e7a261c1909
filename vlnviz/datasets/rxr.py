"""Room-Across-Room (Ku et al. 2020): its English guide instructions."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any
from zipfile import BadZipFile

import msgspec
import numpy as np
from numpy.typing import NDArray

from vlnviz.datasets.dataset import Dataset, Fields, PairFiles, Record, Trajectory, without_turns
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_records, stream_records, write_json, write_json_lines


class _Record(msgspec.Struct):
    instruction_id: int | str
    scan: str
    path: Annotated[list[str], msgspec.Meta(min_length=1)]
    heading: float
    path_id: int | str | None = None  # the public test files withhold it
    instruction: str = ""
    instructions: list[str] = []  # Diagnose_VLN's field, and the only one that it ablates
    sub_instructions: list[str] = []

    @property
    def text(self) -> str:
        return (
            self.instructions[0] if self.instructions else self.instruction or " ".join(self.sub_instructions)
        )


class _TimedWord(msgspec.Struct):
    word: str
    start_time: float | None = None


def is_json_lines(file: Path) -> bool:
    return file.name.lower().removesuffix(".gz").endswith(".jsonl")


def is_english(language: str) -> bool:
    return language.lower().replace("_", "-").partition("-")[0] == "en"


def _english(file: Path) -> Iterator[tuple[dict[str, Any], _Record]]:
    """Each English record, as it is written and as checked."""
    languages: Counter[str] = Counter()
    records = stream_records if is_json_lines(file) else read_records
    for number, fields in enumerate(records(file, dict[str, Any]), start=1):
        language = str(fields.get("language") or "en").strip()[:20]
        languages["en" if is_english(language) else language] += 1
        if is_english(language):
            yield fields, conform(fields, _Record, f"{file}, record {number}")
    if languages and not languages["en"]:
        raise InputError(
            f"{file}: its instructions are in {', '.join(sorted(languages)[:5])}, and vlnviz has no tagger "
            "for any language but English. Give a file with en-IN or en-US instructions."
        )


def _episode(folder: DataFolder, split: str, file: Path, record: _Record, has_goal: bool) -> Episode:
    key, path = str(record.instruction_id), without_turns(record.path)
    place = f"{file}, instruction {key}"
    if not math.isfinite(record.heading):
        raise InputError(f"{place}: the heading is {record.heading}. Give it in radians.")
    folder.house(record.scan).check_path(path, place)
    path_id = key if record.path_id is None else str(record.path_id)
    return Episode(record.scan, path, record.heading, key, path_id, record.text, "rxr", split, has_goal)


def written_id(key: str) -> int | str:
    """RxR's ids are numbers, and its tools compare them as such."""
    return int(key) if key.isascii() and key.isdigit() and len(key) < 19 and key == str(int(key)) else key


class RxR(Dataset):
    name, title, source = "rxr", "RxR-en", "rxr"
    places = ("RxR", "rxr-data", "rxr/data/default", "RxR/annotations")
    file_name = "rxr_<split>_guide.jsonl.gz"
    pair_files: PairFiles = PairFiles(
        ("Landmark-RxR", "LandmarkRxR", "RxR"),
        r"Landmark-?RxR_(\w+)\.json",
        "LandmarkRxR_{}.json",
        "the download link in the README of hekj/Landmark-RxR",
    )

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        """RxR's own files come before Diagnose_VLN's. Landmark-RxR's repeat the episodes."""
        found = (
            folder.matches(self.pair_files.places, self.pair_files.pattern)
            | self.unprefixed(folder, r"\.jsonl?")
            | folder.matches(self.places, r"(val_train_seen)(?:_enc)?\.jsonl?")  # a sample of train
            | folder.matches(self.places, r"RxR-en_(\w+)\.json")
            | folder.matches(self.places, r"rxr_(\w+?)(?:_public)?_guide_enc_xlmr\.jsonl")
            | folder.matches(self.places, r"rxr_(\w+?)(?:_public)?_guide\.jsonl")
        )
        return {split.lower(): file for split, file in found.items()}

    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        """One at a time: the train split's fields are too large to hold."""
        has_goals, seen = any(len(record.path) > 1 for _, record in _english(file)), set()
        for fields, record in _english(file):
            episode = _episode(folder, split, file, record, has_goals)
            if episode.id in seen:
                raise InputError(
                    f"{file}, instruction {episode.id}: this id occurs twice. Give each its own."
                )
            seen.add(episode.id)
            yield Record(fields, [episode])

    def text_fields(self, fields: Fields, texts: Sequence[str], out: Path) -> Fields:
        is_listed = fields.get("instructions") or not is_json_lines(out)
        return {"instruction": texts[0]} | ({"instructions": list(texts)} if is_listed else {})

    def write_records(self, out: Path, records: Sequence[Fields], header: Fields) -> None:
        """JSON lines as RxR has them, or under any other name a list as Diagnose_VLN has it."""
        (write_json_lines if is_json_lines(out) else write_json)(out, records)

    def result_ids(self, episode: Episode) -> tuple[str, ...]:
        """HAMT puts the path's id first."""
        return episode.id, f"{episode.path_id}_{episode.id}"

    def write_results(self, out: Path, trajectories: Iterable[Trajectory]) -> None:
        """In a .jsonl file, as RxR's follower annotations have it."""
        if not is_json_lines(out):
            return super().write_results(out, trajectories)
        lines = [
            {"instruction_id": written_id(it.id), "path": it.path} | (it.told or {}) for it in trajectories
        ]
        return write_json_lines(out, lines)

    def ablated_name(self, folder: DataFolder, split: str) -> str:
        """HAMT's file, which has token ids, keeps its name and its lines."""
        name = super().ablated_name(folder, split)
        return name if "_enc" in name.lower() else f"{self.title}_{split.lower()}.json"


def word_timings(file: Path) -> dict[str, NDArray[np.float64]]:
    """For each instruction id, [word, 2]: how far into the text a word starts, from 0 to 1, and the second
    at which it is spoken. Words with no timing are left out."""
    found = {}
    for fields, record in _english(file):
        place, text = f"{file}, instruction {record.instruction_id}", record.text.lower()
        timed, cursor = [], 0
        for spoken in conform(fields.get("timed_instruction") or [], list[_TimedWord], place):
            # A word that the text lacks must not match far ahead.
            start = text.find(spoken.word.lower(), cursor, cursor + len(spoken.word) + 40)
            cursor = cursor if start < 0 else start + len(spoken.word)
            if start >= 0 and spoken.start_time is not None and math.isfinite(spoken.start_time):
                timed.append((start / len(text), spoken.start_time))
        if len(timed) > 1:
            found[str(record.instruction_id)] = np.array(timed)
    return found


def arrival_times(folder: DataFolder, episode: Episode) -> list[float] | None:
    """The second at which the guide reaches each viewpoint, if the folder has a pose trace of the path."""
    name = f"pose_traces/rxr_{episode.split}/{episode.id:0>6}_guide_pose_trace.npz"
    if not episode.id.isdigit() or not (file := folder.find(RxR.places, name)):
        return None
    try:
        with np.load(file) as trace:
            snapshots = zip(trace["pano"].ravel().tolist(), trace["time"].ravel().tolist(), strict=True)
        times = [next((time for pano, time in snapshots if pano == at), None) for at in episode.path]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{file}: not a readable pose trace ({error}). Download it again.") from error
    return None if None in times else [float(time or 0) for time in times]
