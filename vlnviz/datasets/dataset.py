"""What a dataset owns: its files, its ids, and how a path through it is checked and scored."""

import random
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.indoor import SUCCESS_RADIUS, indoor_scores
from vlnviz.metrics.names import Scores
from vlnviz.metrics.shapes import Shape, indoor_shape
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import write_json
from vlnviz.world.kinds import WORLDS, WorldTraits
from vlnviz.world.route import moves_only

WorldKind = Literal["indoor", "street"]
Fields = dict[str, Any]
Answer = str | None
"""What an agent says beside its path, such as an object's id. Empty if it passes; None if it never says."""


class Trajectory(NamedTuple):
    """An entry of a result file: what an agent did in one episode."""

    id: str  # the episode's
    path: Sequence[str]
    poses: Sequence[tuple[float, float]]  # heading and elevation
    answer: Answer = None
    told: Fields | None = None  # further fields, with its reasoning or its steps


class Record(NamedTuple):
    """An entry of a split's file as it is written, and the episodes that it holds."""

    fields: Fields
    episodes: list[Episode]


class PairFiles(NamedTuple):
    """Where a dataset's sub-instructions lie."""

    places: tuple[str, ...]
    pattern: str  # of their names, with the split as its group
    name: str  # with {} for the split
    repository: str


def without_turns(viewpoints: Sequence[str]) -> tuple[str, ...]:
    """Turning on the spot repeats a viewpoint in indoor files."""
    return moves_only([viewpoint.lower() for viewpoint in viewpoints])


def name_parts(file: Path) -> tuple[str, str]:
    """A file's stem, and its ending, such as .json.gz."""
    stem = re.sub(r"(?i)(\.jsonl?)?(\.gz)?$", "", file.name)
    return stem, file.name.removeprefix(stem)


class Dataset(ABC):
    """What a subclass leaves as it is works as in R2R."""

    name: str
    title: str  # as the papers' tables write it
    demo_title: str = "Demo"  # on made-up data, which must not pass for the real dataset
    places: tuple[str, ...]  # of its files in a data folder, our own first
    file_name: str  # the usual one, with <split> in it
    source: str = ""  # a name for `vlnviz fetch`, or where to get it; none if it shares another's files
    world: WorldKind = "indoor"
    pair_files: PairFiles | None = None
    instructions: int | None = None  # how many of a record's count, if not all
    answer_fields: tuple[str, ...] = ()  # what result files call the `Answer`, the makers' name first
    asks_for_object = False  # as its answer
    needs_answer: bool = False  # a result file that gives none then passes on each
    caveat: str = ""  # a sentence on how the agents that vlnviz runs are scored
    stand_in: str = ""  # sentences on what is generated in it, which belong wherever its output shows
    id_field: str = "instr_id"  # of its results
    is_studied_unasked: bool = True  # by a study that names no dataset
    has_unique_ids: bool = True  # so that an id tells its split
    graph_twin: str = ""  # of a continuous dataset: the one that has its instructions on the graph
    why_not_run: str = ""  # sentences, if only outside programs can be scored on it
    conventions: Mapping[str, str] = MappingProxyType({})  # other scorers, each with how it differs

    @property
    def world_traits(self) -> WorldTraits:
        return WORLDS[self.world]

    def title_in(self, folder: DataFolder) -> str:
        return self.demo_title if folder.stand_in else self.title

    def place_name(self, episode: Episode) -> str:
        """Where an episode lies, as in "Episode 12 in …"."""
        return episode.scan if self.world_traits.has_houses else self.title

    @abstractmethod
    def splits(self, folder: DataFolder) -> dict[str, Path]: ...

    def unprefixed(self, folder: DataFolder, ending: str = r"\.json") -> dict[str, Path]:
        """By split, the files in the dataset's own folder that are named by their split alone."""
        places, names = (self.places[0], f"{self.places[0]}/annotations"), "(train|val_seen|val_unseen|test)"
        found = folder.matches(places, f"{names}_enc{ending}") | folder.matches(places, names + ending)
        return {split.lower(): file for split, file in found.items()}

    @abstractmethod
    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]: ...

    def source_records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        """Of a generated dataset, the records of the file that it stands in for. Others have none."""
        return iter(())

    @abstractmethod
    def text_fields(self, fields: Fields, texts: Sequence[str], out: Path) -> Fields:
        """The fields that give a record other instructions, in the file `out`."""

    def shortened(self, fields: Fields, count: int) -> Fields:
        """A record without what belongs to its instructions past the first `count`."""
        return fields

    def editions(self, folder: DataFolder, split: str) -> dict[str, Path]:
        """A split's other files, which some programs read in its place, by what marks their names.

        DUET and HAMT read one with token ids.
        """
        stem = name_parts(self.file(folder, split))[0]
        copies = folder.matches(self.places, rf"({re.escape(stem)})_enc\.json")
        return {"enc": copies.popitem()[1]} if copies else {}

    def edition_name(self, file: Path) -> str:
        return file.name

    def header(self, folder: DataFolder, file: Path) -> Fields:
        """What a file holds beside its records, such as its vocabulary."""
        return {}

    def check_ablated_name(self, out: Path) -> None:  # noqa: B027 (most programs read any name)
        """Refuses a name under which the dataset's programs could not load a file."""

    def write_records(self, out: Path, records: Sequence[Fields], header: Fields) -> None:
        write_json(out, records)

    def result_ids(self, episode: Episode) -> tuple[str, ...]:
        """What result files may call an episode."""
        return (episode.id, episode.alias) if episode.alias else (episode.id,)

    def twin_id(self, key: str) -> str:
        """The id of the episode without which this one means nothing, if there is such."""
        return ""

    def spread(self, episodes: Sequence[Episode], limit: int) -> list[Episode]:
        """A sample: one episode of each house, and then of each in proportion. A higher limit adds to it.

        Paths give their first instruction before any gives its second, so that an R2R file, whose ids count
        positions, can hold exactly the sample.
        """
        houses: dict[str, list[tuple[int, float, str]]] = defaultdict(list)
        told: Counter[str] = Counter()
        for episode in sorted(episodes, key=lambda episode: episode.id):
            draw = random.Random(f"sample/{episode.path_id}").random()
            houses[episode.scan].append((told[episode.path_id], draw, episode.id))
            told[episode.path_id] += 1
        ranked = sorted(
            (at / len(house), draw, key)
            for house in houses.values()
            for at, (_, draw, key) in enumerate(sorted(house))
        )
        chosen = {key for _, _, key in ranked[:limit]}
        return [episode for episode in episodes if episode.id in chosen]

    def convention_named(self, name: str) -> str:
        """A key of `conventions`, or nothing for the official rule."""
        if (name := name.strip().lower()) not in ("", "official", *self.conventions):
            raise unknown_name(f"{self.title} convention", name, ("official", *self.conventions))
        return name if name in self.conventions else ""

    def score(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> Scores:
        """Every metric. The first is the measure of success."""
        return indoor_scores(folder.house(episode.scan), episode.path, path)

    def check_scorable(self, folder: DataFolder, episode: Episode) -> None:
        """Finds what the official scorer lacks, before anything is walked or paid for."""
        self.score(folder, episode, episode.path[:1], None, "")

    def at_goal(self, folder: DataFolder, episode: Episode, path: Sequence[str]) -> list[bool]:
        """Which viewpoints of a path are near enough to the goal."""
        house = folder.house(episode.scan)
        return [
            house.distances.item(house.index[episode.path[-1]], at) < SUCCESS_RADIUS
            for at in house.nodes(path)
        ]

    def failed_leg(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> tuple[tuple[str, ...], slice]:
        """The route that a failed path is judged against, and the part of the path that was to follow it."""
        return episode.path, slice(0, None)

    def goal_viewpoints(self, folder: DataFolder, episode: Episode) -> tuple[str, ...]:
        """Where a stop succeeds, if that is not simply near the path's end."""
        return ()

    def ending(self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer) -> str:
        """Completes "The agent ends …"."""
        if path[-1] == episode.path[-1]:
            return "at the goal"
        return f"{self.score(folder, episode, path, answer, '')['ne']:.1f} m from the goal"

    def shape(self, folder: DataFolder, episode: Episode) -> Shape:
        return indoor_shape(folder.house(episode.scan), episode.path)

    def walked(self, folder: DataFolder, scan: str, listed: Sequence[str], place: str) -> tuple[str, ...]:
        """The path that a result file lists, checked to be walkable."""
        folder.house(scan).check_path(path := without_turns(listed), place)
        return path

    def written_id(self, key: str) -> int | str:
        return key

    def answer_field(self, trajectory: Trajectory) -> Fields:
        """A trajectory's answer, as a result file holds it."""
        if trajectory.answer is None:
            return {}
        return dict.fromkeys(self.answer_fields[:1], trajectory.answer or None)

    def write_results(self, out: Path, trajectories: Iterable[Trajectory]) -> None:
        """In the leaderboard's format."""
        results = [
            {
                self.id_field: self.written_id(it.id),
                "trajectory": [(at, *pose) for at, pose in zip(it.path, it.poses, strict=True)],
            }
            | self.answer_field(it)
            | (it.told or {})
            for it in trajectories
        ]
        # Official scorers read the field of every result, so one that gave no answer has it as null.
        for field in self.answer_fields[:1]:
            if any(field in result for result in results):
                results = [result | {field: result.get(field)} for result in results]
        write_json(out, results)

    def ablated_name(self, folder: DataFolder, split: str) -> str:
        """What Diagnose_VLN's scripts call a split's file."""
        return self.file(folder, split).name

    def default_split(self, folder: DataFolder) -> str | None:
        """The split to report on unless the user names another."""
        reported = [split for split in self.splits(folder) if "train" not in split]
        ranks = {it: (it != "val_unseen", "val_unseen" not in it, it.startswith("test")) for it in reported}
        return min(ranks, key=ranks.__getitem__, default=None)

    def split_named(self, folder: DataFolder, split: str) -> str:
        """`split`, or the default one if that is empty."""
        return split.lower() or self.default_split(folder) or "val_unseen"

    def file(self, folder: DataFolder, split: str) -> Path:
        files = self.splits(folder)
        if not files:
            raise InputError(
                f"{folder.place(self.places)}: no {self.title} files here, such as {self.file_name}. "
                "`vlnviz doctor` says how to get them."
            )
        if split.lower() not in files:
            raise unknown_name(f"{self.title} split", split, files)
        return folder.watched(files[split.lower()])

    def episodes(self, folder: DataFolder, split: str, needs_text: bool = True) -> list[Episode]:
        file = self.file(folder, split)
        records = self.records(folder, split.lower(), file)
        episodes = [episode for record in records for episode in record.episodes[: self.instructions]]
        if not episodes:
            raise InputError(f"{file}: holds no episode. Check that this is the right file.")
        empty = []
        for episode in episodes:
            if episode.instruction.strip():
                check_instruction(episode.instruction, f"{file}, instruction {episode.id}")
            else:
                empty.append(episode.id)
        if empty and needs_text:
            message = f"{file}, instruction {empty[0]}: the instruction is empty."
            if len(empty) > 1:
                more = " …" if len(empty) > 20 else ""
                message += f" In all, {len(empty):,} are: {', '.join(empty[:20])}{more}."
            raise InputError(f"{message} Write at least one word.")
        return episodes
