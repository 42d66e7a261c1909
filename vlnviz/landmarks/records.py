"""Pairs as a file that others can read."""

from collections.abc import Iterable, Mapping

from vlnviz.datasets import rxr
from vlnviz.datasets.division import Division
from vlnviz.datasets.folder import DataFolder
from vlnviz.landmarks.annotations import CHECKED, Status


def landmark_records(
    folder: DataFolder, divisions: Iterable[Division], statuses: Mapping[str, Status]
) -> list[dict[str, object]]:
    """Divisions in Landmark-RxR's format. `statuses` are of those that the user made, by episode id."""
    return [
        {
            "split": division.episode.split,
            "instruction_id": rxr.written_id(division.episode.id),
            "path_id": rxr.written_id(division.episode.path_id),
            "scan": division.episode.scan,
            "heading": division.episode.heading,
            "path": division.episode.path,
            "instruction": division.episode.instruction,
            "sub_instructions": division.sub_instructions,
            "sub_paths": division.sub_paths,
            "headings": [part.heading for part in division.parts(folder.house(division.episode.scan))],
            "status": statuses.get(division.episode.id, "unchecked"),
            "verified": statuses.get(division.episode.id) in CHECKED,
        }
        for division in divisions
    ]
