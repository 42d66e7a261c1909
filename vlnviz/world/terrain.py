"""A world one viewpoint at a time, for agents that are not batched."""

import math
from typing import NamedTuple, Protocol

from vlnviz.storage.memo import kept
from vlnviz.world.house import House
from vlnviz.world.street_graph import StreetGraph
from vlnviz.world.views import RING, TURN, start_view, whole_degrees


class Pose(NamedTuple):
    viewpoint: str
    facing: int  # a view indoors, whole degrees on the street
    heading: float  # absolute, in radians
    elevation: float


class Exit(NamedTuple):
    """An edge. Its angles are absolute."""

    arrival: Pose
    heading: float
    elevation: float
    distance: float


class Terrain(Protocol):
    usual_steps: int
    """The decisions that an agent gets unless it says otherwise."""

    def start(self, viewpoint: str, heading: float) -> Pose: ...

    def exits(self, viewpoint: str) -> tuple[Exit, ...]: ...

    def position(self, viewpoint: str) -> tuple[float, ...]: ...


def _facing_view(viewpoint: str, view: int) -> Pose:
    return Pose(viewpoint, view, view % RING * TURN, (view // RING - 1) * TURN)


class Indoors:
    usual_steps = 15

    def __init__(self, house: House) -> None:
        self._house = house

    def start(self, viewpoint: str, heading: float) -> Pose:
        return _facing_view(viewpoint, start_view(heading))

    @kept(1024)
    def exits(self, viewpoint: str) -> tuple[Exit, ...]:
        house = self._house
        slots = zip(*(column[house.index[viewpoint]].tolist() for column in house.neighbours), strict=True)
        return tuple(
            Exit(_facing_view(house.viewpoints[node], view), *rest)
            for node, view, *rest in slots
            if node >= 0
        )

    def position(self, viewpoint: str) -> tuple[float, ...]:
        return tuple(self._house.positions[self._house.index[viewpoint]].tolist())


class Outdoors:
    usual_steps = 80

    def __init__(self, graph: StreetGraph) -> None:
        self._graph = graph

    def start(self, viewpoint: str, heading: float) -> Pose:
        degrees = whole_degrees(heading)
        return Pose(viewpoint, degrees, math.radians(degrees), 0.0)

    @kept(2**15)
    def exits(self, viewpoint: str) -> tuple[Exit, ...]:
        """As in Touchdown, the border of the map cannot be entered."""
        graph, node = self._graph, self._graph.index[viewpoint]
        headings = map(math.radians, graph.headings[node].tolist())
        return tuple(
            Exit(
                self.start(graph.panoids[target], heading),
                heading,
                0.0,
                math.dist(*graph.positions[[node, target]]),
            )
            for target, heading in zip(graph.links[node], headings, strict=False)
            if graph.degrees[target] > 1
        )

    def position(self, viewpoint: str) -> tuple[float, ...]:
        return (*self._graph.positions[self._graph.index[viewpoint]].tolist(), 0.0)
