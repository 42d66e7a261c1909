"""Routes on the street graph: Touchdown (Chen et al. 2019) and map2seq (Schumann and Riezler 2021)."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vlnviz.datasets.dataset import Answer, Dataset, Fields, Record
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.names import Scores
from vlnviz.metrics.shapes import Shape, street_shape
from vlnviz.metrics.street import street_scores
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_records, write_json_lines
from vlnviz.world.route import moves_only
from vlnviz.world.street_graph import STREETS

MAX_ROUTE = 1_000
_SPLIT = r"((?:\w+_)?(?:train|dev|test))\.jsonl?"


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
    name = "touchdown"
    title = "Touchdown"
    source = "touchdown"
    world = "street"
    places: tuple[str, ...] = ("touchdown/data", "touchdown", "touchdown/datasets/touchdown/data")
    file_name = "<split>.json"
    uses_start_heading = False
    in_velma = "touchdown"  # which keeps touchdown_seen/ and touchdown_unseen/

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        """Those to report on come first: unseen streets before seen ones, dev before test, train last."""
        found: dict[str, Path] = {}
        for streets in ("seen", "unseen"):
            name = f"{self.in_velma}_{streets}"
            place = "data" if folder.root.resolve().name.lower() == name else f"{name}/data"
            found |= {f"{streets}_{split}": file for split, file in folder.matches((place,), _SPLIT).items()}
        found |= folder.matches(self.places, _SPLIT)
        files = {split.lower(): file for split, file in found.items()}
        order = sorted(files, key=lambda split: ("train" in split, "unseen" not in split, split))
        return {split: files[split] for split in order}

    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        listed = read_records(file, dict[str, Any])
        records = [conform(it, _Record, f"{file}, record {at}") for at, it in enumerate(listed, start=1)]
        instructions, seen = Counter(str(record.route) for record in records), set()
        for number, (fields, record) in enumerate(zip(listed, records, strict=True), start=1):
            if record.route is None:
                raise InputError(f"{file}, record {number}: has no id. Give each route a `route_id`.")
            route = key = str(record.route)
            if instructions[route] > 1 and record.instructions_id is not None:
                key = f"{route}_{record.instructions_id}"
            place = f"{file}, route {key}"
            if key in seen:
                raise InputError(f"{place}: this id occurs twice. Give each route its own.")
            seen.add(key)
            folder.streets.check_path(record.route_panoids, place)
            path = moves_only(record.route_panoids)
            heading, text = self._heading(record, place), record.navigation_text
            yield Record(fields, [Episode(STREETS, path, heading, key, route, text, self.name, split)])

    def _heading(self, record: _Record, place: str) -> float:
        if not self.uses_start_heading:
            return 0.0
        if record.start_heading is None or not math.isfinite(record.start_heading):
            raise InputError(f"{place}: `start_heading` is {record.start_heading}. Give it in degrees.")
        return math.radians(int(record.start_heading) % 360)

    def text_fields(self, fields: Fields, texts: Sequence[str], out: Path) -> Fields:
        return {"navigation_text": texts[0]}

    def write_records(self, out: Path, records: Sequence[Fields], header: Fields) -> None:
        write_json_lines(out, records)

    def score(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> Scores:
        return street_scores(folder.streets, episode.path, path)

    def at_goal(self, folder: DataFolder, episode: Episode, path: Sequence[str]) -> list[bool]:
        graph = folder.streets
        return [
            links <= 1
            for links in graph.hops.between(graph.nodes(episode.path[-1:]), graph.nodes(path))[0].tolist()
        ]

    def ending(self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer) -> str:
        links = street_scores(folder.streets, episode.path, path)["spd"]
        if not links:
            return "at the goal"
        return "1 node from the goal" if links == 1 else f"{links:.0f} nodes from the goal"

    def shape(self, folder: DataFolder, episode: Episode) -> Shape:
        return street_shape(folder.streets, episode.path)

    def walked(self, folder: DataFolder, scan: str, listed: Sequence[str], place: str) -> tuple[str, ...]:
        """Panorama ids differ by letter case, and Touchdown's scorer counts a repeated one."""
        folder.streets.check_path(listed, place)
        return tuple(listed)


class TouchdownFromItsHeading(Touchdown):
    name = "touchdown-heading"
    title = "Touchdown (start heading)"
    source = ""
    uses_start_heading = True


class Map2Seq(Touchdown):
    name = "map2seq"
    title = "map2seq"
    source = "github.com/raphael-sch/VELMA"
    places = ("map2seq", "map2seq/data")
    uses_start_heading = True
    in_velma = "map2seq"
