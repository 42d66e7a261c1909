"""What a map is drawn on: the part of a world around some paths."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from vlnviz.figures.svg import Point
from vlnviz.metrics.indoor import SUCCESS_RADIUS
from vlnviz.world.house import House
from vlnviz.world.street_graph import StreetGraph
from vlnviz.world.views import Ints

ROAD_WIDTH = 14.0  # metres
_LEAST_REACH = 150.0
_SAME_FLOOR = 1.0  # metres of height
_WALKWAY = 1.5
_STOREY = 2.0  # floors are at least this far apart
_AROUND, _BETWEEN = 3.0, 2.5  # metres of floor drawn around the paths, and left empty between floors


class OffGraph(NamedTuple):
    """A place off the graph, in metres from a viewpoint."""

    viewpoint: str
    east: float
    north: float


@dataclass(frozen=True)
class Ground:
    positions: dict[str, Point]  # metres east and north, for every viewpoint of the edges and paths
    edges: list[tuple[str, str]]
    walkway: float  # how wide the edges are drawn, in metres
    goal_radius: float  # 0 where success is not a distance
    floors: dict[str, int] = field(default_factory=dict)  # each viewpoint's, from 1, where they lie apart
    goals: tuple[str, ...] = ()  # the viewpoints where a stop succeeds, in place of `goal_radius`
    midpoint: str = ""  # of a round trip

    def with_spots(self, spots: Mapping[str, OffGraph]) -> "Ground":
        """Adds places that paths may name as they do viewpoints. Each lies on its viewpoint's floor."""
        positions, floors = dict(self.positions), dict(self.floors)
        for name, (viewpoint, east, north) in spots.items():
            x, y = positions[viewpoint]
            positions[name] = (x + east, y + north)
            if viewpoint in floors:
                floors[name] = floors[viewpoint]
        return replace(self, positions=positions, floors=floors)


def indoor_ground(house: House, visited: Iterable[str]) -> Ground:
    """The floors of a house that `visited` touches."""
    heights = house.positions[:, 2]
    near = np.abs(heights[:, None] - heights[house.nodes(list(visited))]).min(1) <= _SAME_FLOOR
    names = house.viewpoints
    pairs = zip(*np.triu(house.linked & near & near[:, None]).nonzero(), strict=True)
    positions = {name: (x, y) for name, (x, y, _) in zip(names, house.positions.tolist(), strict=True)}
    return Ground(positions, [(names[a], names[b]) for a, b in pairs], _WALKWAY, SUCCESS_RADIUS)


def floor_numbers(house: House) -> Ints:
    """Each viewpoint's floor, from 0. Floors are the commonest heights, and stairs go to the nearest."""
    heights = left = house.positions[:, 2]
    levels: list[float] = []
    while len(left):
        crowds = (np.abs(left[:, None] - left) < _SAME_FLOOR / 3).sum(1)
        if levels and crowds.max() < 3:
            break
        levels.append(left[crowds.argmax()])
        left = left[np.abs(left - levels[-1]) > _STOREY]
    return np.abs(heights[:, None] - np.sort(levels)).argmin(1)


def floors_apart(house: House, visited: Sequence[str], aspect: float) -> Ground:
    """The floors that `visited` touches, in a row or a column, whichever suits a picture's `aspect`."""
    floor_of, nodes = floor_numbers(house), np.array(house.nodes(visited))
    floors = np.unique(floor_of[nodes]).tolist()
    if len(floors) == 1:
        return indoor_ground(house, visited)
    flat = house.positions[:, :2].copy()
    walked = [flat[nodes[floor_of[nodes] == floor]] for floor in floors]
    lows = np.array([it.min(0) for it in walked]) - _AROUND
    highs = np.array([it.max(0) for it in walked]) + _AROUND
    sizes = highs - lows + _BETWEEN
    in_row = max(sizes[:, 0].sum() / aspect, sizes[:, 1].max()) <= max(
        sizes[:, 0].max() / aspect, sizes[:, 1].sum()
    )
    axis, shown = np.eye(2)[0 if in_row else 1], np.zeros(len(flat), bool)
    for floor, low, high, centre in zip(floors, lows, highs, sizes.cumsum(0) - sizes / 2, strict=True):
        inside = (floor_of == floor) & (flat >= low).all(1) & (flat <= high).all(1)
        flat[inside] += centre * axis - (low + high) / 2
        shown |= inside
    names = house.viewpoints
    linked = house.linked & shown & shown[:, None] & (floor_of == floor_of[:, None])
    return Ground(
        {names[node]: (flat.item(node, 0), flat.item(node, 1)) for node in shown.nonzero()[0]},
        [(names[a], names[b]) for a, b in zip(*np.triu(linked).nonzero(), strict=True)],
        _WALKWAY,
        SUCCESS_RADIUS,
        {names[node]: int(floor_of[node]) + 1 for node in shown.nonzero()[0]},
    )


def street_ground(graph: StreetGraph, visited: Iterable[str]) -> Ground:
    """A square around `visited` that is wide enough to fill a map of any usual shape."""
    points = graph.positions[graph.nodes(list(visited))]
    centre, reach = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), _LEAST_REACH)
    near = (np.abs(graph.positions - centre).max(1) <= reach + 3 * ROAD_WIDTH).nonzero()[0].tolist()
    edges = {(min(node, target), max(node, target)) for node in near for target in graph.links[node]}
    nodes, names = sorted({*near, *(node for edge in edges for node in edge)}), graph.panoids
    positions = {
        names[node]: (x, y) for node, (x, y) in zip(nodes, graph.positions[nodes].tolist(), strict=True)
    }
    return Ground(positions, [(names[a], names[b]) for a, b in sorted(edges)], ROAD_WIDTH, goal_radius=0)
