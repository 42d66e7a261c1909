"""Result files: the paths that some agent took, as leaderboards and the field's programs write them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_records

MAX_TRAJECTORY = 10_000


class _Result(msgspec.Struct):
    instr_id: int | str | None = None
    instruction_id: int | str | None = None
    route_id: int | str | None = None
    trajectory: list[str | list[Any]] | None = None
    path: list[str | list[Any]] | None = None


def _viewpoints(entries: list[str | list[Any]]) -> list[str]:
    """Entries are viewpoints (RxR), `[viewpoint, heading, elevation]` (R2R) or lists of viewpoints (DUET)."""
    viewpoints = []
    for entry in entries:
        match entry:
            case str(viewpoint):
                viewpoints.append(viewpoint)
            case [viewpoint, str(heading), str(elevation)] if _is_angle(heading) and _is_angle(elevation):
                viewpoints.append(str(viewpoint))
            case _:
                viewpoints += [item for item in entry if isinstance(item, str)]
    return viewpoints


def _is_angle(text: str) -> bool:
    return len(text) < 30 and text.lstrip("-").replace(".", "", 1).isdigit()


def read_results(file: Path) -> dict[str, list[str]]:
    """Each instruction id's viewpoints, as listed."""
    found: dict[str, list[str]] = {}
    for number, result in enumerate(read_records(file, _Result), start=1):
        ids = [
            str(key) for key in (result.instr_id, result.instruction_id, result.route_id) if key is not None
        ]
        if not ids:
            raise InputError(f"{file}, result {number}: has no id. Give each result an `instr_id`.")
        place = f"{file}, instruction {ids[0]}"
        if ids[0] in found:
            raise InputError(f"{place}: occurs twice. Keep one result for each instruction.")
        found[ids[0]] = _viewpoints(result.trajectory or result.path or [])
        if not 0 < len(found[ids[0]]) <= MAX_TRAJECTORY:
            raise InputError(
                f"{place}: needs a `trajectory` or `path` of 1 to {MAX_TRAJECTORY:,} viewpoints."
            )
    return found


def checked_paths(folder: DataFolder, file: Path, episodes: Sequence[Episode]) -> list[tuple[str, ...]]:
    """A result file's path for each episode, walkable from its start. Other results are passed over."""
    results, paths = read_results(file), []
    if missing := [episode.id for episode in episodes if episode.id not in results]:
        raise InputError(
            f"{file}: has no result for {len(missing):,} of the {len(episodes):,} instructions of "
            f"{episodes[0].dataset} {episodes[0].split}, such as {', '.join(missing[:3])}. "
            "Check the split, or run the missing ones."
        )
    for episode in episodes:
        place = f"{file}, instruction {episode.id}"
        paths.append(get_dataset(episode.dataset).walked(folder, episode.scan, results[episode.id], place))
        if paths[-1][0] != episode.path[0]:
            raise InputError(f"{place}: starts at {paths[-1][0]}. List the start, {episode.path[0]}, first.")
    return paths
