"""Routes on the street graph: Touchdown (Chen et al. 2019) and map2seq (Schumann and Riezler 2021)."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vlnviz.datasets.dataset import Dataset, Edit
from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.names import Scores
from vlnviz.metrics.street import street_scores
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_records, write_bytes
from vlnviz.world.street_graph import STREETS

MAX_ROUTE = 1_000


class _Record(msgspec.Struct):
    navigation_text: str
    route_panoids: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MAX_ROUTE)]
    route_id: int | str | None = None
    id: int | str | None = None
    instructions_id: int | str | None = None
    start_heading: float | None = None

    @property
    def route(self) -> int | str | None:
        return self.id if self.route_id is None else self.route_id


class Touchdown(Dataset):
    name, title, source, world = "touchdown", "Touchdown", "touchdown", "street"
    places: tuple[str, ...] = ("touchdown/data", "touchdown", "touchdown/datasets/touchdown/data")
    uses_start_heading = False

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        """Those to report on come first: unseen streets before seen ones, dev before test, train last."""
        found = folder.matches(self.places, r"((?:\w+_)?(?:train|dev|test))\.jsonl?")
        files = {split.lower(): file for split, file in found.items()}
        order = sorted(files, key=lambda split: ("train" in split, "unseen" not in split, split))
        return {split: files[split] for split in order}

    def read(self, folder: DataFolder, split: str, file: Path) -> list[Episode]:
        records = read_records(file, _Record)
        instructions = Counter(str(record.route) for record in records)
        episodes: dict[str, Episode] = {}
        for number, record in enumerate(records, start=1):
            if record.route is None:
                raise InputError(f"{file}, record {number}: has no id. Give each route a `route_id`.")
            route = key = str(record.route)
            if instructions[route] > 1 and record.instructions_id is not None:
                key = f"{route}_{record.instructions_id}"
            place = f"{file}, route {key}"
            if key in episodes:
                raise InputError(f"{place}: this id occurs twice. Give each route its own.")
            check_instruction(record.navigation_text, place)
            folder.streets.check_path(record.route_panoids, place)
            path = tuple(panoid for panoid, _ in groupby(record.route_panoids))
            heading, text = self._heading(record, place), record.navigation_text
            episodes[key] = Episode(STREETS, path, heading, key, route, text, self.name, split)
        return list(episodes.values())

    def _heading(self, record: _Record, place: str) -> float:
        if not self.uses_start_heading:
            return 0.0
        if record.start_heading is None or not math.isfinite(record.start_heading):
            raise InputError(f"{place}: `start_heading` is {record.start_heading}. Give it in degrees.")
        return math.radians(int(record.start_heading) % 360)

    def rewrite(self, folder: DataFolder, split: str, file: Path, edit: Edit, out: Path) -> None:
        texts = map(edit, self.read(folder, split, file))
        records = zip(read_records(file, dict[str, Any]), texts, strict=True)
        edited = [record | {"navigation_text": text} for record, text in records if text is not None]
        write_bytes(out, msgspec.json.Encoder().encode_lines(edited))

    def score(self, folder: DataFolder, episode: Episode, path: Sequence[str]) -> Scores:
        return street_scores(folder.streets, episode.path, path)

    def walked(self, folder: DataFolder, scan: str, listed: Sequence[str], place: str) -> tuple[str, ...]:
        """Panorama ids differ by letter case, and Touchdown's scorer counts a repeated one."""
        folder.streets.check_path(listed, place)
        return tuple(listed)


class TouchdownFromItsHeading(Touchdown):
    name, title, source, uses_start_heading = "touchdown-heading", "Touchdown (start heading)", "", True


class Map2Seq(Touchdown):
    name, title, source, uses_start_heading = "map2seq", "map2seq", "github.com/raphael-sch/VELMA", True
    places = ("map2seq", "map2seq/data")
