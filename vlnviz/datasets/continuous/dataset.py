"""R2R-CE (Krantz et al. 2020) and RxR-CE: R2R's and RxR's instructions, followed in Habitat."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from vlnviz.datasets.continuous.episodes import ContinuousEpisode, Listed, read_episode_file, snapped_path
from vlnviz.datasets.dataset import Dataset, Fields, Record
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.r2r import R2R
from vlnviz.datasets.rxr import RxR
from vlnviz.metrics.shapes import Shape, shape_of
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_json
from vlnviz.storage.memo import kept
from vlnviz.world.positions import from_habitat

_PARENTS = ("", "data/", "data/datasets/", "data/vln_ce/raw_data/", "vln_ce/raw_data/", "raw_data/")
_SAME_START = 2.0  # metres along the floor; a few starts were moved by 1.3 m, to where Habitat can stand
_IN_INSTRUCTION = "instruction."
"""Marks the fields of a record's `instruction`, which stand beside its others while it is edited."""


class Continuous(Dataset):
    """A dataset that only Habitat can run. Its ids restart in each split."""

    source = "the README of github.com/jacobkrantz/VLN-CE"
    has_unique_ids = False
    graph: Dataset  # whose instructions it has
    layouts: tuple[tuple[str, str, str], ...]
    """Each edition's folder, file name with {} for the split, and mark. The first at hand is read."""
    truth_name: str  # of the ground truth's file, with {} for the split

    def __init__(self) -> None:
        folders = dict.fromkeys(folder for folder, _, _ in self.layouts)
        self.places = tuple(parent + folder for folder in folders for parent in _PARENTS)
        self.file_name = f"<split>/{self.layouts[0][1].format('<split>')}.gz"
        self.graph_twin = self.graph.name
        self.caveat = f"An agent on the graph does {self.graph.title}'s task here, and not {self.title}'s."
        self.why_not_run = (
            f"{self.title} needs Habitat, so vlnviz runs no agent of its own on it. Give --dataset "
            f"{self.graph.name} for the same instructions on the graph, or run your program with --command."
        )

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        return {split: next(iter(files.values())) for split, files in _editions(folder, self).items()}

    def editions(self, folder: DataFolder, split: str) -> dict[str, Path]:
        return dict(list(_editions(folder, self).get(split, {}).items())[1:])

    def truth_file(self, folder: DataFolder, split: str) -> Path | None:
        return folder.find(self.places, f"{split}/{self.truth_name.format(split)}")

    def foreign_ids(self, folder: DataFolder, split: str) -> set[str]:
        """Those of the split's episodes and instructions in other languages, which vlnviz leaves out."""
        _, listed = read_episode_file(self.file(folder, split))
        others = (it for it in listed if not it.is_english)
        return {str(key) for it in others for key in (it.episode_id, it.instruction.instruction_id)}

    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        written, listed = read_episode_file(file)
        on_graph, seen, told = _graph_episodes(folder, self.graph, split), set(), Counter[str]()
        for fields, it in zip(written["episodes"], listed, strict=True):
            if (key := str(it.episode_id)) in seen:
                raise InputError(f"{file}, episode {key}: this id occurs twice. Give each its own.")
            seen.add(key)
            if not it.is_english:
                continue
            path_id = key if it.trajectory_id is None else str(it.trajectory_id)
            tied = self._same_instruction(on_graph, it, told[path_id])
            told[path_id] += 1
            if tied and not _has_same_start(folder, tied, it):
                tied = None
            episode = ContinuousEpisode(
                it.scan,
                tied.path if tied else _own_path(folder, it),
                it.heading,
                key,
                path_id,
                it.instruction.instruction_text,
                self.name,
                split,
                has_goal=bool(it.goals),
                points=it.points,
                shortest=it.info.geodesic_distance if it.info else None,
                instruction_id=""
                if it.instruction.instruction_id is None
                else str(it.instruction.instruction_id),
                tied_to=tied,
            )
            own = {_IN_INSTRUCTION + name: value for name, value in fields.pop("instruction").items()}
            yield Record(fields | own, [episode])

    @abstractmethod
    def _same_instruction(self, on_graph: dict[str, Episode], listed: Listed, number: int) -> Episode | None:
        """Finds an episode among the graph's. It is its route's instruction of that number, from 0."""

    def text_fields(self, fields: Fields, texts: Sequence[str], out: Path) -> Fields:
        return {f"{_IN_INSTRUCTION}instruction_text": texts[0]}

    def edition_name(self, file: Path) -> str:
        return file.parents[1].name

    def header(self, folder: DataFolder, file: Path) -> Fields:
        return _beside_episodes(folder, file)

    def write_records(self, out: Path, records: Sequence[Fields], header: Fields) -> None:
        write_json(out, {"episodes": list(map(_nested, records))} | header)

    def check_ablated_name(self, out: Path) -> None:
        if out.suffix.lower() != ".gz":
            raise InputError(f"{out}: Habitat loads only gzipped episodes. End the name in .json.gz.")

    def ablated_name(self, folder: DataFolder, split: str) -> str:
        return f"{super().ablated_name(folder, split).removesuffix('.gz')}.gz"

    def check_scorable(self, folder: DataFolder, episode: Episode) -> None:
        """The simulator's scores need nothing from the data folder."""

    def shape(self, folder: DataFolder, episode: Episode) -> Shape:
        assert isinstance(episode, ContinuousEpisode)
        return shape_of(from_habitat(episode.points).tolist())


class R2RCE(Continuous):
    name, title, graph = "r2r-ce", "R2R-CE", R2R()
    layouts = (
        ("R2R_VLNCE_v1-3_preprocessed", "{}.json", "v1-3_preprocessed"),
        ("R2R_VLNCE_v1-3", "{}.json", "v1-3"),
        ("r2r", "{}.json", "r2r"),
        ("R2R_VLNCE_v1-2_preprocessed", "{}.json", "v1-2_preprocessed"),
        ("R2R_VLNCE_v1-2", "{}.json", "v1-2"),
        ("R2R_VLNCE_v1-2_preprocessed_BERTidx", "{}_bertidx.json", "bertidx"),
    )
    truth_name = "{}_gt.json"

    def _same_instruction(self, on_graph: dict[str, Episode], listed: Listed, number: int) -> Episode | None:
        """By its text, since a file may hold only some of a route's instructions; or else by its position."""
        text = listed.instruction.instruction_text.strip()
        candidates = [on_graph.get(f"{listed.trajectory_id}_{at}") for at in (number, 0, 1, 2)]
        return next((it for it in candidates if it and it.instruction.strip() == text), candidates[0])


class RxRCE(Continuous):
    name, title, graph = "rxr-ce", "RxR-CE-en", RxR()
    layouts = (
        ("RxR_VLNCE_v0", "{}_guide.json", "v0"),
        ("rxr", "{}_guide.json", "rxr"),
        ("rxr", "{}_guide_en.json", "en"),
        ("RxR_VLNCE_v0_enc_xlmr", "{}_guide.json", "enc_xlmr"),
    )
    truth_name = "{}_guide_gt.json"

    def _same_instruction(self, on_graph: dict[str, Episode], listed: Listed, number: int) -> Episode | None:
        return on_graph.get(str(listed.instruction.instruction_id))


@kept(4)
def _editions(folder: DataFolder, dataset: Continuous) -> dict[str, dict[str, Path]]:
    """Each split's files, by the marks of their editions."""
    found: dict[str, dict[str, Path]] = {}
    for place, name, mark in dataset.layouts:
        places = tuple(parent + place for parent in _PARENTS)
        for split in (
            it.name for root in folder.folders(places) for it in sorted(root.iterdir()) if it.is_dir()
        ):
            if file := folder.find(places, f"{split}/{name.format(split)}"):
                found.setdefault(split.lower(), {})[mark] = file
    return found


@kept(4)
def _graph_episodes(folder: DataFolder, graph: Dataset, split: str) -> dict[str, Episode]:
    with suppress(InputError):  # scores need no tie, and a Habitat lab may have neither R2R nor graphs
        records = graph.records(folder, split, graph.file(folder, split))
        return {it.id: it for record in records for it in record.episodes}
    return {}


def _has_same_start(folder: DataFolder, episode: Episode, listed: Listed) -> bool:
    if episode.scan != listed.scan:
        return False
    house, (x, _, z) = folder.house(episode.scan), listed.start_position
    return math.dist(house.positions[house.index[episode.path[0]], :2].tolist(), (x, -z)) < _SAME_START


def _own_path(folder: DataFolder, listed: Listed) -> tuple[str, ...]:
    if _has_graph(folder, listed.scan):
        return snapped_path(folder.house(listed.scan), listed.points)
    return tuple(map(str, listed.points))


@kept(256)
def _has_graph(folder: DataFolder, scan: str) -> bool:
    return folder.find("connectivity", f"{scan}_connectivity.json") is not None


@kept(8)
def _beside_episodes(_: DataFolder, file: Path) -> Fields:
    written = read_episode_file(file)[0]
    return {name: value for name, value in written.items() if name != "episodes"}


def _nested(fields: Fields) -> Fields:
    """A record as its file holds it."""
    own = {name: value for name, value in fields.items() if name.startswith(_IN_INSTRUCTION)}
    instruction = {name.removeprefix(_IN_INSTRUCTION): value for name, value in own.items()}
    return {name: value for name, value in fields.items() if name not in own} | {"instruction": instruction}
