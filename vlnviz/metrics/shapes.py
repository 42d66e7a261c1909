"""What a reference route is like: how often it turns, and whether it takes stairs."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from vlnviz.world.house import House
from vlnviz.world.street_graph import StreetGraph

STAIRS = ("no stairs", "upstairs", "downstairs")
_TURN = math.radians(45)
_FLIGHT = 1.0  # metres between a route's lowest and highest viewpoints


class Shape(NamedTuple):
    turns: int
    stairs: str = STAIRS[0]


def _turns(bearings: Sequence[float]) -> int:
    return sum(abs(math.remainder(after - before, math.tau)) > _TURN for before, after in pairwise(bearings))


def indoor_shape(house: House, route: Sequence[str]) -> Shape:
    return shape_of(house.positions[house.nodes(route)].tolist())


def shape_of(spots: Sequence[Sequence[float]]) -> Shape:
    """Of a route's points, with z up."""
    turns = _turns([math.atan2(there[0] - here[0], there[1] - here[1]) for here, there in pairwise(spots)])
    heights = [spot[2] for spot in spots]
    if max(heights) - min(heights) < _FLIGHT:
        return Shape(turns)
    return Shape(
        turns, "upstairs" if heights.index(max(heights)) > heights.index(min(heights)) else "downstairs"
    )


def street_shape(graph: StreetGraph, route: Sequence[str]) -> Shape:
    """By the bearing of the street that each link opens, since the links at a junction bend."""
    links = [(here, graph.links[here].index(there)) for here, there in pairwise(graph.nodes(route))]
    return Shape(_turns([graph.streets.bearing.item(link) for link in links]))
