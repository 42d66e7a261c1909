"""The four street skills. Each outcome is a street, which a path takes once it enters its first panorama."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.skills.skill import (
    Side,
    Skill,
    Start,
    by_first_mark,
    degrees_between,
    in_seeded_order,
    way_of,
    worded,
)
from vlnviz.world.street_graph import SIGHT, STREETS, StreetGraph

_TURN = (
    "turn {} at the intersection and stop.",
    "go to the light and make a {}. Stop a few steps later.",
    "at the next corner, take a {}, then stop.",
)
_AROUND = ("{} and take a few steps.", "{}, then stop.", "from where you stand, {} and go down the street.")
_ORDER = (
    "turn {} at the intersection, then turn {} at the next one and stop.",
    "go to the light and make a {}. Make a {} at the next light, and stop.",
    "at the next corner, take a {}. Take a {} at the corner after that, then stop.",
)
_COUNT = (
    "turn {1} at the {0} intersection and stop.",
    "go to the {0} light and make a {1}. Stop a few steps later.",
    "at the {0} corner, take a {1}, then stop.",
)
_FEW = 3  # links that a route goes before its first junction, and after its last

Way = list[int]
Finding = Callable[[StreetGraph, Way], tuple[Side, Side] | None]
"""Gives the two sides that a way up to a junction offers, if it does."""


def _street(graph: StreetGraph, node: int, first: int) -> Way:
    """The nodes down a street from `node`, up to its next junction or as far as one can see."""
    way = [node, first]
    while len(way) <= SIGHT and len(links := graph.links[way[-1]]) == 2 and way[-2] in links:
        way.append(links[0] if links[1] == way[-2] else links[1])
    return way[1:]


def _onward(graph: StreetGraph, way: Way, turn: str) -> Way:
    """The one street that leaves the junction at a way's end in a direction. Empty unless that is plain.

    A wide junction has several panoramas with short links between them, where words would be ambiguous.
    """
    before, junction = way[-2:]
    links = graph.links[junction]
    streets = [_street(graph, junction, link) for link in links]
    if len(links) < 3 or before not in links or min(map(len, streets)) <= _FEW:
        return []
    bearings = [math.degrees(bearing) for bearing in graph.streets.bearing[junction, : len(links)].tolist()]
    arrival = bearings[links.index(before)] + 180
    turns = (way_of(degrees_between(arrival, bearing)) for bearing in bearings)
    fitting = [street for street, its in zip(streets, turns, strict=True) if its == turn]
    return fitting[0] if len(fitting) == 1 else []


def _side(graph: StreetGraph, texts: tuple[str, ...], way: Way, *turns: str) -> Side | None:
    """The request to go these ways at the next junctions, if they exist."""
    street: Way = []
    for turn in turns:
        way = way + street
        if not (street := _onward(graph, way, turn)):
            return None
    return _into(graph, texts, way, street)


def _into(graph: StreetGraph, texts: tuple[str, ...], way: Way, street: Way) -> Side:
    path = tuple(graph.panoids[node] for node in way + street[:_FEW])
    return Side(texts, path, (graph.panoids[street[0]],))


def _both(one: Side | None, other: Side | None) -> tuple[Side, Side] | None:
    return (one, other) if one and other and one.marks != other.marks else None


def _turn(graph: StreetGraph, way: Way) -> tuple[Side, Side] | None:
    return _both(*(_side(graph, worded(_TURN, turn), way, turn) for turn in ("left", "right")))


def _around(graph: StreetGraph, way: Way) -> tuple[Side, Side] | None:
    back = _street(graph, way[1], way[0])[1:]
    if len(back) <= _FEW:
        return None
    onward = _into(graph, worded(_AROUND, "go straight on"), way[:1], way[1:])
    return onward, _into(graph, worded(_AROUND, "turn around"), way[:1], back)


def _order(graph: StreetGraph, way: Way) -> tuple[Side, Side] | None:
    orders = (("left", "right"), ("right", "left"))
    return _both(*(_side(graph, worded(_ORDER, *turns), way, *turns) for turns in orders))


def _count(graph: StreetGraph, way: Way) -> tuple[Side, Side] | None:
    for turn in in_seeded_order(("left", "right"), f"count/{graph.panoids[way[0]]}"):
        first = _side(graph, worded(_COUNT, "first", turn), way, turn)
        if sides := _both(first, _side(graph, worded(_COUNT, "second", turn), way, "ahead", turn)):
            return sides
    return None


def _before_junctions(
    key: str, finding: Finding, folder: DataFolder, routes: Sequence[Episode]
) -> Iterator[Start]:
    """One start for each junction on a split's routes that offers both sides, from one of its streets."""
    graph = folder.streets
    panoids = sorted({panoid for route in routes for panoid in route.path})
    for junction in in_seeded_order((it for it in graph.nodes(panoids) if graph.degrees[it] > 2), key):
        for link in in_seeded_order(graph.links[junction], f"{key}/{graph.panoids[junction]}"):
            street = _street(graph, junction, link)
            way = [*reversed(street[:_FEW]), junction]
            if len(street) > _FEW and (sides := finding(graph, way)):
                heading = graph.headings[way[0], graph.links[way[0]].index(way[1])]
                yield Start(STREETS, math.radians(heading), sides)
                break


STREET_SKILLS = (
    Skill(
        key="turn",
        title="left and right",
        sides=("left", "right"),
        needs="the next junction has a street to each side",
        find=partial(_before_junctions, "turn", _turn),
        judge=by_first_mark,
    ),
    Skill(
        key="around",
        title="going straight on and turning around",
        sides=("straight on", "around"),
        needs="the street goes on both ways",
        find=partial(_before_junctions, "around", _around),
        judge=by_first_mark,
    ),
    Skill(
        key="order",
        title="left then right, and right then left",
        sides=("left first", "right first"),
        needs="one route turns left then right, and another right then left",
        find=partial(_before_junctions, "order", _order),
        judge=by_first_mark,
    ),
    Skill(
        key="count",
        title="the first junction and the second",
        sides=("first", "second"),
        needs="the next two junctions have a street to the same side",
        find=partial(_before_junctions, "count", _count),
        judge=by_first_mark,
    ),
)
