"""Navigation from Dialog History (Thomason et al. 2019): go on towards a target, given the talk so far."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

import msgspec

from vlnviz.datasets.dataset import Answer, Dataset, Fields, Record, without_turns
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.foreign import foreign_dataset, named_as_r2r, refuse_foreign
from vlnviz.metrics.indoor import LEAST_LENGTH, SUCCESS_RADIUS, efficiency, length_of
from vlnviz.metrics.names import Scores
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_records
from vlnviz.text.dialogue import ANSWER, QUESTION, TARGET, joined, turns_of
from vlnviz.world.house import House

_TAGS = {"navigator": QUESTION, "oracle": ANSWER}


class _Start(msgspec.Struct):
    pano: str
    heading: float


class _Turn(msgspec.Struct):
    role: Literal["navigator", "oracle"]
    message: str


class _Record(msgspec.Struct):
    """The test split withholds what has a default."""

    inst_idx: int | str
    scan: str
    target: str
    start_pano: _Start
    dialog_history: list[_Turn]
    game_idx: int | str | None = None
    end_panos: list[str] = []
    planner_path: list[str] = []
    player_path: list[str] = []


class _HamtRecord(msgspec.Struct):
    instr_id: int | str
    scan: str
    start_pano: str
    start_heading: float
    end_panos: list[str] = []
    game_idx: int | str | None = None
    target: str = ""
    dialog_history: list[_Turn] | None = None  # some copies keep only its token ids


def _text(turns: Sequence[_Turn], target: str) -> str:
    return joined([*((_TAGS[turn.role], turn.message) for turn in turns), (TARGET, target)])


def _hamt_episode(record: _HamtRecord, split: str) -> Episode:
    """Without the planner's path, its own is the start alone."""
    return Episode(
        scan=record.scan,
        path=(record.start_pano.lower(),),
        heading=record.start_heading,
        id=str(record.instr_id),
        path_id=str(record.instr_id if record.game_idx is None else record.game_idx),
        instruction="" if record.dialog_history is None else _text(record.dialog_history, record.target),
        dataset=NDH.name,
        split=split,
        has_goal=bool(record.end_panos),
        goal_region=without_turns(record.end_panos),
    )


def _episode(fields: Fields, split: str, place: str) -> Episode:
    refuse_foreign(fields, place, NDH.name)
    if "path_id" in fields and "start_pano" not in fields:
        raise foreign_dataset("r2r", "has a `path_id` and no `start_pano`", place, "R2R")
    if isinstance(fields.get("start_pano"), str):
        return _hamt_episode(conform(fields, _HamtRecord, place), split)
    record = conform(fields, _Record, place)
    start = (record.start_pano.pano.lower(),)
    planned, played = (without_turns(path) or start for path in (record.planner_path, record.player_path))
    if {planned[0], played[0]} != {*start}:
        raise InputError(f"{place}: `planner_path` and `player_path` must begin at `start_pano`. Mend them.")
    if record.end_panos and not record.planner_path:
        raise InputError(f"{place}: has `end_panos` and no `planner_path`. Give both.")
    return Episode(
        scan=record.scan,
        path=planned,
        heading=record.start_pano.heading,
        id=str(record.inst_idx),
        path_id=str(record.inst_idx if record.game_idx is None else record.game_idx),
        instruction=_text(record.dialog_history, record.target),
        dataset=NDH.name,
        split=split,
        has_goal=bool(record.end_panos),
        goal_region=without_turns(record.end_panos),
        player_path=played,
    )


def _distances(house: House, goals: Sequence[str], path: Sequence[str]) -> list[float]:
    """From each viewpoint of a path to the nearest of the goals."""
    return list(house.distances.take(house.nodes(goals), 0).take(house.nodes(path), 1).min(0).tolist())


def _route(episode: Episode, convention: str) -> tuple[str, ...]:
    """The planner's path or the player's: whichever ends at the convention's goal."""
    is_trusted = convention == "trusted_path" and episode.path[-1] in episode.player_path[1:]
    return episode.player_path if is_trusted or convention == "player_path" else episode.path


class NDH(Dataset):
    name, title, source = "ndh", "NDH", "ndh"
    places = ("NDH", "tasks/NDH/data", "CVDN/annotations/ndh", "annotations/ndh")
    file_name = "<split>.json"
    id_field = "inst_idx"
    is_studied_unasked = False
    conventions = MappingProxyType(
        {
            "player_path": "the goal is where the human player went, and not the end of the planner's path",
            "trusted_path": "the goal is where the player went, if that was past the planner's end",
            "hamt": "success is ending in the target's region, and not near the end of the planner's path",
        }
    )

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        """The makers' files come before HAMT's."""
        names = r"((?:train|val|test)\w*)"
        found = named_as_r2r(folder, self.name) | folder.matches(self.places, rf"{names}_enc\.json")
        found |= folder.matches(self.places, rf"{names}(?<!_enc)\.json")
        return {split.lower(): file for split, file in found.items()}

    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        seen = set()
        for number, fields in enumerate(read_records(file, dict[str, Any]), start=1):
            episode = _episode(fields, split, place := f"{file}, record {number}")
            if episode.id in seen:
                raise InputError(f"{place}: the id {episode.id[:80]} occurs twice. Give each record its own.")
            seen.add(episode.id)
            if not math.isfinite(episode.heading):
                raise InputError(f"{place}: the heading is {episode.heading}. Give it in radians.")
            for path in (episode.path, episode.player_path, *zip(episode.goal_region)):
                folder.house(episode.scan).check_path(path, place)
            yield Record(fields, [episode])

    def episodes(self, folder: DataFolder, split: str, needs_text: bool = True) -> list[Episode]:
        episodes = super().episodes(folder, split, needs_text=False)
        if needs_text and not all(it.instruction for it in episodes):
            raise InputError(f"{self.file(folder, split)}: has no `dialog_history`. Run `vlnviz fetch ndh`.")
        return episodes

    def text_fields(self, fields: Fields, texts: Sequence[str], out: Path) -> Fields:
        """Each role keeps its last turns, as many as the text has."""
        if "dialog_history" not in fields:
            raise InputError(
                f"{out}: cannot be written, as the records have no `dialog_history`. Run `vlnviz fetch ndh`."
            )
        turns = turns_of(texts[0])
        said = {tag: [it.message for it in turns if it.tag == tag] for tag in (QUESTION, ANSWER, TARGET)}
        kept = [
            turn | {"message": left.pop()}
            for turn in reversed(fields["dialog_history"])
            if (left := said[_TAGS[turn["role"]]])
        ]
        return {"dialog_history": kept[::-1], "target": " ".join(said[TARGET]) if turns else texts[0]}

    def written_id(self, key: str) -> int | str:
        """The official scorer compares numbers."""
        return int(key) if key.isdecimal() else key

    def convention_named(self, name: str) -> str:
        return super().convention_named("" if name.strip().lower() == "planner_path" else name)

    def score(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> Scores:
        house = folder.house(episode.scan)
        left, length = _distances(house, episode.goal_region, path), length_of(house, path)
        shared = {"tl": length, "gp": left[0] - left[-1]}
        if convention == "hamt":
            success = float(left[-1] == 0)
            weight = efficiency(left[0], length, LEAST_LENGTH)
            return {"sr": success, "spl": success * weight, "osr": float(min(left) == 0)} | shared
        if not episode.player_path:
            raise InputError(
                "HAMT's NDH files lack the planner's path, whose end is the official goal. "
                "Run `vlnviz fetch ndh`, or give `vlnviz score` --convention hamt."
            )
        errors = _distances(house, _route(episode, convention)[-1:], path)
        success = float(errors[-1] < SUCCESS_RADIUS)
        return {
            "sr": success,
            "spl": success * efficiency(errors[0], length),
            "ne": errors[-1],
            "osr": float(min(errors) < SUCCESS_RADIUS),
            "opsr": float(min(_distances(house, episode.path[-1:], path)) < SUCCESS_RADIUS),
        } | shared

    def failed_leg(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> tuple[tuple[str, ...], slice]:
        """By HAMT's convention, the route is the shortest way into the target's region."""
        if convention != "hamt":
            return _route(episode, convention), slice(0, None)
        house = folder.house(episode.scan)
        nearest = min(episode.goal_region, key=lambda goal: length_of(house, (path[0], goal)))
        return tuple(house.way(path[0], nearest)), slice(0, None)

    def ending(self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer) -> str:
        first, *_, last = _distances(folder.house(episode.scan), episode.goal_region, (path[0], path[-1]))
        progress = f"{abs(first - last):.1f} m {'nearer to' if last <= first else 'farther from'} the target"
        if not episode.player_path:  # nor then the planner's, which ends at the goal
            return progress
        return f"{super().ending(folder, episode, path, answer)}, {progress}"
