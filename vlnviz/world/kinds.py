"""The kinds of world, and what each one has.

Code that serves several worlds asks a `WorldTraits`, and never compares a world's name. A layer that draws
or writes each world in its own way keeps one table, by name. A new world is a value here and a row in each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from vlnviz.world.house import House
from vlnviz.world.street_graph import ACTION_NAMES, STREETS, StreetGraph
from vlnviz.world.terrain import Indoors, Outdoors, Terrain
from vlnviz.world.views import Floats


class Graphs(Protocol):
    """Reads graphs, as a data folder does."""

    def house(self, scan: str, /) -> House: ...

    @property
    def streets(self) -> StreetGraph: ...


@dataclass(frozen=True, kw_only=True)
class WorldTraits:
    """What a kind of world has, and how its graph is read."""

    name: str  # as datasets, agents and stored runs give it
    usual_dataset: str  # scores the episodes that a program makes up
    has_houses: bool  # each `scan` names one; without houses, every split lies on the same graph
    has_view_ring: bool  # a viewpoint is seen as 36 views, which any encoder can read
    has_boxes: bool  # views may have captions and object boxes
    has_sub_instructions: bool
    action_names: tuple[str, ...]  # where networks choose among named actions, and not among neighbours
    distance_unit: str  # of the distance to a goal
    distance_format: str
    graph_folder: str  # the kind of a data folder's files that holds its graphs
    graph: Callable[[Graphs, str], House | StreetGraph]  # of a scan
    terrain: Callable[[Graphs, str], Terrain]  # of a scan
    distances: Callable[[Graphs, str, Sequence[str], Sequence[str]], Floats]  # in a scan: [source, target]
    graph_bytes: Callable[[Graphs, Sequence[str]], list[bytes]]  # all that a run on these scans depends on


def _metres(graphs: Graphs, scan: str, sources: Sequence[str], targets: Sequence[str]) -> Floats:
    house = graphs.house(scan)
    return house.distances.take(house.nodes(sources), 0).take(house.nodes(targets), 1)


def _links(graphs: Graphs, scan: str, sources: Sequence[str], targets: Sequence[str]) -> Floats:
    graph = graphs.streets
    return graph.hops.between(graph.nodes(sources), graph.nodes(targets))


def _house_bytes(graphs: Graphs, scans: Sequence[str]) -> list[bytes]:
    houses = map(graphs.house, scans)
    return [part.tobytes() for house in houses for part in (house.positions.round(4), house.linked)]


def _street_bytes(graphs: Graphs, scans: Sequence[str]) -> list[bytes]:
    return [part.astype("<i8").tobytes() for part in (graphs.streets.targets, graphs.streets.headings)]


_INDOOR = WorldTraits(
    name="indoor",
    usual_dataset="r2r",
    has_houses=True,
    has_view_ring=True,
    has_boxes=True,
    has_sub_instructions=True,
    action_names=(),
    distance_unit="m",
    distance_format=".1f",
    graph_folder="connectivity",
    graph=lambda graphs, scan: graphs.house(scan),
    terrain=lambda graphs, scan: Indoors(graphs.house(scan)),
    distances=_metres,
    graph_bytes=_house_bytes,
)
_STREET = WorldTraits(
    name="street",
    usual_dataset="touchdown",
    has_houses=False,
    has_view_ring=False,
    has_boxes=False,
    has_sub_instructions=False,
    action_names=ACTION_NAMES,
    distance_unit="links",
    distance_format=".0f",
    graph_folder="streets",
    graph=lambda graphs, scan: graphs.streets,
    terrain=lambda graphs, scan: Outdoors(graphs.streets),
    distances=_links,
    graph_bytes=_street_bytes,
)
WORLDS = {world.name: world for world in (_INDOOR, _STREET)}


def world_of_scan(scan: str) -> WorldTraits:
    """The world that a scan lies in, for code that holds no episode or dataset to ask."""
    return _STREET if scan == STREETS else _INDOOR
