"""What a map is drawn on: the part of a world around some paths."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vlnviz.evaluation.metrics import SUCCESS_RADIUS
from vlnviz.figures.svg import Point
from vlnviz.world.house import House

_SAME_FLOOR = 1.0  # metres of height


@dataclass(frozen=True)
class Ground:
    positions: dict[str, Point]  # metres east and north, for every viewpoint of the edges and paths
    edges: list[tuple[str, str]]
    walkway: float  # how wide the edges are drawn, in metres
    goal_radius: float  # 0 where success is not a distance


def indoor_ground(house: House, visited: Iterable[str]) -> Ground:
    """The floors of a house that `visited` touches."""
    heights = house.positions[:, 2]
    near = np.abs(heights[:, None] - heights[house.nodes(list(visited))]).min(1) <= _SAME_FLOOR
    names = house.viewpoints
    pairs = zip(*np.triu(house.linked & near & near[:, None]).nonzero(), strict=True)
    positions = {name: (x, y) for name, (x, y, _) in zip(names, house.positions.tolist(), strict=True)}
    return Ground(positions, [(names[a], names[b]) for a, b in pairs], 1.5, SUCCESS_RADIUS)
