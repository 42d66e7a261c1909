"""Navigation metrics: pure functions of a finished path. Indoor distances are geodesic, in metres."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.results import listed_paths, without_turns
from vlnviz.evaluation.street_metrics import street_scores
from vlnviz.evaluation.warping import warping_cost
from vlnviz.storage.errors import InputError
from vlnviz.world.house import House
from vlnviz.world.street_graph import STREETS

SUCCESS_RADIUS = 3.0

METRICS = {
    "sr": "Success rate: the agent stops within 3 m of the goal.",
    "spl": "Success weighted by the shortest path's share of the length walked.",
    "ne": "Navigation error: metres from where the agent stops to the goal.",
    "osr": "Oracle success rate: the agent comes within 3 m of the goal at any point.",
    "tl": "Trajectory length in metres.",
    "tc": "Task completion: the agent stops at the goal or at a panorama next to it.",
    "spd": "Shortest-path distance: links from where the agent stops to the goal.",
    "sed": "Task completion weighted by how few edits turn the path into the reference.",
    "ndtw": "Normalised dynamic time warping: how closely the path follows the reference.",
    "sdtw": "nDTW of the successful episodes, and 0 for the others.",
    "cls": "Coverage of the reference path, weighted by how well the lengths agree.",
}
DISTANCES = frozenset({"ne", "tl", "spd"})
"""Metrics that are not rates from 0 to 1."""

Scores = dict[str, float]


def metric_label(metric: str) -> str:
    return "nDTW" if metric == "ndtw" else metric.upper()


def indoor_scores(house: House, reference: Sequence[str], path: Sequence[str]) -> Scores:
    walked, wanted = house.nodes(path), house.nodes(reference)
    between: list[list[float]] = house.distances.take(wanted, 0).take(walked, 1).tolist()
    length, reference_length = (
        sum(house.distances.item(*edge) for edge in pairwise(nodes)) for nodes in (walked, wanted)
    )
    error, shortest = between[-1][-1], house.distances.item(wanted[0], wanted[-1])
    success = float(error < SUCCESS_RADIUS)
    ndtw = math.exp(-warping_cost(between) / (SUCCESS_RADIUS * len(wanted)))
    coverage = sum(math.exp(-min(row) / SUCCESS_RADIUS) for row in between) / len(wanted)
    expected = coverage * reference_length
    return {
        "sr": success,
        "spl": success * _share(shortest, max(length, shortest)),
        "ne": error,
        "osr": float(min(between[-1]) < SUCCESS_RADIUS),
        "tl": float(length),
        "ndtw": ndtw,
        "sdtw": success * ndtw,
        "cls": coverage * _share(expected, expected + abs(expected - length)),
    }


def _share(part: float, whole: float) -> float:
    """Standing still on a route of no length is a perfect match."""
    return part / whole if whole else 1.0


def score_path(folder: DataFolder, episode: Episode, path: Sequence[str]) -> Scores:
    """Every metric of the episode's world. The first is its measure of success."""
    if not episode.has_goal:
        raise InputError(
            f"The {episode.split} split has no goals, so it cannot be scored. Use the leaderboard."
        )
    if episode.scan == STREETS:
        return street_scores(folder.streets, episode.path, path)
    return indoor_scores(folder.house(episode.scan), episode.path, path)


def checked_paths(folder: DataFolder, file: Path, episodes: Sequence[Episode]) -> list[tuple[str, ...]]:
    """A result file's path for each episode, each one checked to be walkable from its start."""
    paths = []
    for episode, listed in zip(episodes, listed_paths(file, episodes), strict=True):
        # Panorama ids differ by letter case, and Touchdown's scorer counts a repeated one.
        on_street, place = episode.scan == STREETS, f"{file}, instruction {episode.id}"
        path = tuple(listed) if on_street else without_turns(listed)
        (folder.streets if on_street else folder.house(episode.scan)).check_path(path, place)
        if path[0] != episode.path[0]:
            raise InputError(f"{place}: starts at {path[0]}. List the start, {episode.path[0]}, first.")
        paths.append(path)
    return paths
