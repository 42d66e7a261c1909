"""Room-to-Room (Anderson et al. 2018)."""

import math
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vlnviz.datasets.dataset import Dataset, Edit, PairFiles
from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_json, write_json


class _Record(msgspec.Struct):
    path_id: int | str
    scan: str
    path: Annotated[list[str], msgspec.Meta(min_length=1)]
    heading: float
    instructions: list[str]


def _episodes_by_record(folder: DataFolder, split: str, file: Path) -> list[list[Episode]]:
    records = read_json(file, list[_Record])
    has_goals = any(len(record.path) > 1 for record in records)
    found: dict[str, list[Episode]] = {}
    for record in records:
        path_id, path = str(record.path_id), tuple(viewpoint.lower() for viewpoint in record.path)
        place = f"{file}, path {path_id}"
        if path_id in found:
            raise InputError(f"{place}: this `path_id` occurs twice. Give each path its own.")
        if not math.isfinite(record.heading):
            raise InputError(f"{place}: the heading is {record.heading}. Give it in radians.")
        folder.house(record.scan).check_path(path, place)
        for number, text in enumerate(record.instructions):
            check_instruction(text, f"{place}, instruction {number}")
        route = (record.scan, path, record.heading)
        found[path_id] = [
            Episode(*route, f"{path_id}_{number}", path_id, text, R2R.name, split, has_goals)
            for number, text in enumerate(record.instructions)
        ]
    return list(found.values())


class R2R(Dataset):
    name, title, source = "r2r", "R2R", "r2r"
    places = ("R2R", "tasks/R2R/data", "r2r/data/default", "R2R/annotations")
    pair_files: PairFiles = PairFiles(
        ("FGR2R", "Fine-Grained-R2R/data"),
        r"FGR2R_(\w+)\.json",
        "FGR2R_{}.json",
        "YicongHong/Fine-Grained-R2R",
    )
    instructions = 3  # of a path; a few have a fourth, which the official scorer leaves out

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        return {
            split.lower(): file for split, file in folder.matches(self.places, r"R2R_(\w+)\.json").items()
        }

    def read(self, folder: DataFolder, split: str, file: Path) -> list[Episode]:
        by_record = _episodes_by_record(folder, split, file)
        return [episode for episodes in by_record for episode in episodes[: self.instructions]]

    def rewrite(self, folder: DataFolder, split: str, file: Path, edit: Edit, out: Path) -> None:
        records = read_json(file, list[dict[str, Any]])
        kept = []
        for record, episodes in zip(records, _episodes_by_record(folder, split, file), strict=True):
            edited = [edit(episode) for episode in episodes]
            # Ids count positions, so a path keeps all its instructions or none.
            if any(edited):
                texts = [text or episode.instruction for text, episode in zip(edited, episodes, strict=True)]
                record.pop("instr_encodings", None)  # token ids of the unedited text
                kept.append(record | {"instructions": texts})
        write_json(out, kept)
