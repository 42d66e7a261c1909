"""Reads the per-episode results of Habitat's programs, and both leaderboards' positions, as they are written.

docs/continuous.md lists each program's files. A run may be one file, one for each rank, or a folder.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from vlnviz.datasets.continuous.episodes import Point, house_named
from vlnviz.datasets.repeats import one_of_each
from vlnviz.datasets.results import MAX_TRAJECTORY, field_names
from vlnviz.datasets.steps.reading import step_like_fields, unread_notes
from vlnviz.metrics.names import Scores, is_rate
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_values
from vlnviz.text.wording import first_few, listing

MAX_FILES = 50_000
SCORE_FIELDS = {
    "sr": ("success",),
    "spl": ("spl",),
    "ne": ("distance_to_goal", "ne", "navigation_error"),
    "osr": ("oracle_success", "os"),
    "tl": ("path_length",),
    "ndtw": ("ndtw", "nDTW"),
    "sdtw": ("sdtw",),
    "steps": ("steps_taken", "steps"),
}
"""What the programs call each metric."""

_METRIC_OF = {name: metric for metric, names in SCORE_FIELDS.items() for name in names}
_ID_FIELDS = ("episode_id", "id", "instruction_id")
SUMMARY_FIELD = "sucs_all"  # of the line of means that ends a file of JSON lines
_ROUNDING = 1e-4  # by which a rate may exceed 1
_OF_A_RANK = (
    re.compile(
        r"stats_ep_(?:ckpt_)?(?:\d+_)?(?P<split>\w+)_r(?P<rank>\d+)_w(?P<ranks>\d+)\.json(\.gz)?", re.I
    ),
    re.compile(r"(?P<split>val_unseen|val_seen|train|test)_(?P<ranks>\d+)-(?P<rank>\d+)\.json(\.gz)?", re.I),
)
_WANTED = "A result has an `episode_id`, and `success` or `positions`."
_RESUMED = " A run that is resumed in a used folder repeats ids, so give each run a fresh one."


@dataclass(frozen=True)
class Reported:
    """What a program wrote of one episode."""

    id: str
    place: str = field(compare=False)
    scores: Scores  # those that it gives, which may be NaN or infinite
    points: Sequence[Point] = ()
    stopped: bool | None = None
    house: str = ""
    text: str = ""  # the instruction that it was given, if it says
    names_instruction: bool = False  # the id is RxR's `instruction_id`
    unread: Collection[str] = field(default=(), compare=False)  # fields that may tell of steps


@dataclass
class ReportedRun:
    records: dict[str, Reported]
    notes: list[str]
    named_split: str  # which its program put into its files' names, if any
    lacking_ranks: list[int]


class _Pose(msgspec.Struct):
    position: Point
    stop: bool | None = None


class _Fields(msgspec.Struct):
    scene_id: str | None = None
    episode_instruction: str | None = None
    stop: bool | None = None
    positions: list[Point | _Pose] | None = None
    path: list[Point] | None = None


def _rank_in(file: Path) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(file.name) for pattern in _OF_A_RANK)), None)


def _run_name(file: Path) -> str:
    """What the files of all the ranks of one run share."""
    found = _rank_in(file)
    return file.name[: found.start("rank")] + file.name[found.end("rank") :] if found else file.name


def run_parts(file: Path) -> list[Path]:
    """The files of a run: all those below a folder, or a rank's file with those of the other ranks."""
    if file.is_dir():
        parts = list(islice((it for it in file.rglob("*.json*") if it.is_file()), MAX_FILES + 1))
        if len(parts) > MAX_FILES:
            raise InputError(f"{file}: holds more than {MAX_FILES:,} JSON files. Give one run's folder.")
        return sorted(parts)
    if not (_rank_in(file) and file.is_file()):
        return [file]
    return sorted(it for it in file.parent.iterdir() if _run_name(it) == _run_name(file))


def one_for_each_run(files: Sequence[Path]) -> list[Path]:
    """A wildcard may name every rank's file, and any one of them stands for the run."""
    runs: dict[Path, Path] = {}
    for file in files:
        runs.setdefault(file.with_name(_run_name(file)) if _rank_in(file) else file, file)
    return list(runs.values())


def has_fixed_name(file: Path) -> bool:
    """Whether its program gives every run's file this name, so that only its folder tells them apart."""
    return bool(_rank_in(file)) or file.name.lower() in ("result.json", "progress.json", "log")


def read_run(file: Path, repeats: str = "") -> ReportedRun:
    parts = run_parts(file)
    ranks = [found for found in map(_rank_in, parts) if found]
    if len(runs := sorted({_run_name(Path(it.string)): it.string for it in ranks}.values())) > 1:
        raise InputError(f"{file}: holds several runs, such as {first_few(runs, 2)}. Name one's file.")
    scored: list[tuple[str, Reported]] = []
    walked: list[tuple[str, Reported]] = []
    has_means = False
    for part in parts:
        for record in _records(part, is_named=part == file):
            if record is None:
                has_means = True
            else:
                (scored if record.scores else walked).append((record.id, record))
    if not (scored or walked):
        raise InputError(_why_none(file, has_means))
    records, notes = one_of_each(scored, file, repeats, _RESUMED)
    walks, walk_notes = one_of_each(walked, file, repeats, _RESUMED)
    unread = {name for _, record in (*scored, *walked) for name in record.unread}
    notes += walk_notes + unread_notes(file, unread, "Steps are read only of runs on the graph.")
    if len(parts) > 1 and not file.is_dir():
        notes.append(f"{file.name}: read with the other ranks' files, {len(parts)} in all.")
    if records and (unscored := walks.keys() - records.keys()):
        notes.append(f"{file.name}: left out {len(unscored):,} episodes that have positions and no scores.")
    for key in records.keys() & walks.keys():
        records[key] = replace(records[key], points=walks[key].points, stopped=walks[key].stopped)
    return ReportedRun(records or walks, notes, ranks[0]["split"].lower() if ranks else "", _lacking(ranks))


def _lacking(ranks: Sequence[re.Match[str]]) -> list[int]:
    expected = min(int(ranks[0]["ranks"]), MAX_FILES) if ranks else 0
    return sorted(set(range(expected)) - {int(it["rank"]) for it in ranks})


def _why_none(file: Path, has_means: bool) -> str:
    if not has_means:
        return f"{file}: holds no result. {_WANTED}"
    return (
        f"{file}: holds means alone, and intervals need each episode's result. Give the file that has those, "
        "such as stats_ep_….json or progress.json, or have your evaluation write them (docs/continuous.md)."
    )


def _records(file: Path, is_named: bool) -> Iterator[Reported | None]:
    """None stands for means over episodes. A folder may hold files of other things, which are passed over."""
    for line, value in read_values(file):
        for entry in value if isinstance(value, list) else [value]:
            place = f"{file}, line {line}" if entry is value else str(file)
            if not isinstance(entry, dict):
                if is_named:
                    raise InputError(f"{place}: holds {repr(entry)[:40]}, which is no result. {_WANTED}")
            elif id_field := next((name for name in _ID_FIELDS if entry.get(name) is not None), ""):
                yield _parse(str(entry[id_field]), entry, place, id_field == "instruction_id")
            elif _is_by_id(entry):
                for key, fields in entry.items():
                    yield _parse(key, fields if isinstance(fields, dict) else {"positions": fields}, file)
            elif _are_means(entry):
                yield None
            elif entry and (is_named or "scene_id" in entry):
                raise InputError(f"{place}: has no id. Its fields are {field_names(entry)}. {_WANTED}")


def _is_by_id(entry: dict[str, Any]) -> bool:
    return bool(entry) and all(key.isdigit() and isinstance(it, dict | list) for key, it in entry.items())


def _are_means(entry: dict[str, Any]) -> bool:
    return SUMMARY_FIELD in entry or ("scene_id" not in entry and not _METRIC_OF.keys().isdisjoint(entry))


def _parse(key: str, fields: dict[str, Any], source: object, names_instruction: bool = False) -> Reported:
    place = f"{source}, episode {key[:80]}"
    checked, scores = conform(fields, _Fields, place), {}
    for name, value in fields.items():
        if name in _METRIC_OF and value is not None:
            scores[_METRIC_OF[name]] = _score(_METRIC_OF[name], value, f"{place}, `{name}`")
    listed = checked.positions or checked.path or []
    if not (scores or listed):
        raise InputError(f"{place}: has neither scores nor positions. Its fields are {field_names(fields)}.")
    if len(listed) > MAX_TRAJECTORY:
        raise InputError(f"{place}: has {len(listed):,} positions; the limit is {MAX_TRAJECTORY:,}.")
    points = [it.position if isinstance(it, _Pose) else it for it in listed]
    stopped = listed[-1].stop if listed and isinstance(listed[-1], _Pose) else checked.stop
    house = house_named(checked.scene_id) if checked.scene_id else ""
    text = checked.episode_instruction or ""
    unread = step_like_fields(fields)
    return Reported(key.strip(), place, scores, points, stopped, house, text, names_instruction, unread)


def _score(metric: str, given: object, place: str) -> float:
    """NaN and Infinity both become Infinity, which unlike NaN equals itself in a repeated result."""
    value = float(given) if isinstance(given, float | bool) else conform(given, float, place)
    if not math.isfinite(value):
        return math.inf
    if metric in ("sr", "osr") and value not in (0, 1):
        raise InputError(
            f"{place}: is {value:g}, and an episode's is 0 or 1. Give each episode's own result."
        )
    if value < 0 or (is_rate(metric) and value > 1 + _ROUNDING):
        wanted = "from 0 to 1" if is_rate(metric) else "of 0 or more"
        raise InputError(f"{place}: is {value:g}. Give the simulator's own value, {wanted}.")
    return value


def ranks_note(run: ReportedRun) -> str:
    """Says which ranks' files are not there, if any."""
    if not run.lacking_ranks:
        return ""
    return f"There is no file of rank {listing(run.lacking_ranks[:8])}."
