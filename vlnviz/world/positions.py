"""A walk through a continuous house, as Habitat's agents make one, and where it lies beside the graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from vlnviz.world.house import House
from vlnviz.world.views import Floats, Ints

STEP_LENGTH = 1.0
"""Metres between the positions that count as a walk's steps. Most of Habitat's agents move by 0.25 m."""

_CAMERA = np.array([0, 0, 1.39])  # a viewpoint's usual height above the floor
_HEIGHT_COUNTS_DOUBLE = np.array([1, 1, 2])  # or a point on the stairs would belong to the floor above
_SAME_PLACE = 1e-4  # metres
_SLACK = 0.05  # four moves of 0.25 m make a step, though sliding along a wall shortens them a little


def from_habitat(points: ArrayLike) -> Floats:
    """Habitat's points, whose y is up, in the house's coordinates, whose z is: [..., 3]."""
    return np.asarray(points, float)[..., [0, 2, 1]] * [1, -1, 1]


@dataclass(frozen=True, eq=False)
class Positions:
    points: Floats  # [position, 3] on the floor, in the house's coordinates; the start is first
    stopped: bool | None = None  # whether the agent called STOP, where that is known

    @classmethod
    def without_turns(cls, points: Floats, stopped: bool | None = None) -> Self:
        """Turning on the spot, and walking into a wall, repeat a position."""
        has_moved = np.linalg.norm(np.diff(points, axis=0), axis=1) >= _SAME_PLACE
        return cls(points[np.append(True, has_moved)], stopped)

    @cached_property
    def walked(self) -> Floats:
        """[position]: metres from the start, along the walk."""
        return np.append(0, np.linalg.norm(np.diff(self.points, axis=0), axis=1).cumsum())

    @cached_property
    def steps(self) -> list[int]:
        """The positions that are shown one by one: the start, one after each `STEP_LENGTH`, and the end."""
        walked, steps = self.walked.tolist(), [0]
        for at, metres in enumerate(walked):
            if metres - walked[steps[-1]] > STEP_LENGTH - _SLACK:
                steps.append(at)
        return steps if steps[-1] == len(walked) - 1 else [*steps, len(walked) - 1]


def distances_between(points: Floats, others: Floats) -> Floats:
    """In a straight line: [point, other]."""
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(points, others)
    return distances


def gaps_between(points: Floats, others: Floats) -> Floats:
    """How far points are from lying in one place, with height counted double: [point, other]."""
    return distances_between(points * _HEIGHT_COUNTS_DOUBLE, others * _HEIGHT_COUNTS_DOUBLE)


def nearest_viewpoints(house: House, points: Floats) -> Ints:
    """[point]: a node of the house, other than the few that no edge leads to."""
    gaps = gaps_between(points + _CAMERA, house.positions)
    nodes: Ints = np.where(house.linked.any(axis=1), gaps, np.inf).argmin(axis=1)
    return nodes


def graph_distances(house: House, points: Floats, goal: str) -> Floats:
    """Estimates the way from each point to a viewpoint: [point].

    It leads straight to the nearest viewpoint or to a neighbour of that, and from there along edges.
    """
    left, cameras = house.distances[house.index[goal]], points + _CAMERA
    nearest = np.where(np.isfinite(left), gaps_between(cameras, house.positions), np.inf).argmin(axis=1)
    entries = house.linked[nearest] | (np.arange(len(left)) == nearest[:, None])
    ways = distances_between(cameras, house.positions) + left
    shortest: Floats = np.where(entries, ways, np.inf).min(axis=1)
    return shortest
