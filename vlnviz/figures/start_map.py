"""A map to click in free play: a whole house, or the streets around the start."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.datasets.catalogue import world_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.figures import colours
from vlnviz.figures.episode.sketch.rooms import Kind, stretches
from vlnviz.figures.maps.ground import Ground, floors_apart, street_ground
from vlnviz.figures.maps.paths import Projection, Track, agent_arrow, scale_bar
from vlnviz.figures.svg import Point, canvas, circle, element, haloed, lines, rect
from vlnviz.figures.typeset import text_width
from vlnviz.storage.memo import kept

Role = Literal["start", "goal"]
"""What a click on a viewpoint makes of it."""

_STREET_REACH = 130.0  # metres north and south of the start
_RING_RADIUS, _RING_WIDTH = 23, 11
_LEAST_HALO, _MOST_HALO = 3.1, 9.0  # the radius within which a viewpoint takes a click
_LEAST_COLUMNS = 3  # of the 12 directions, that must show a room for a viewpoint to be named after it
_ROOM_TYPE = 10
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_HOVER = f".spot:hover,.turn:hover{{stroke:{colours.ORIGINAL};stroke-opacity:.6}}"


class Room(NamedTuple):
    kind: Kind
    columns: int  # how many directions show it


class _Area(NamedTuple):
    ground: Ground
    shown: Sequence[str]  # what the map must hold
    rooms: Mapping[str, Room]
    dot: float  # a viewpoint's radius
    scale_bar: int  # metres


@kept(8)
def rooms_of(folder: DataFolder, scan: str) -> dict[str, Room]:
    """The kind of room that each viewpoint's captions name most, where they name one."""
    if not folder.find("captions", f"{scan}.json"):
        return {}
    rooms = {}
    for viewpoint in folder.house(scan).viewpoints:
        columns: Counter[Kind] = Counter()
        for stretch in stretches(folder.scene(scan, viewpoint).captions):
            if stretch.kind and stretch.kind.tint:  # doors and windows have none
                columns[stretch.kind] += stretch.columns
        if columns and (room := Room(*columns.most_common(1)[0])).columns >= _LEAST_COLUMNS:
            rooms[viewpoint] = room
    return rooms


def _whole_house(folder: DataFolder, episode: Episode, aspect: float) -> _Area:
    house = folder.house(episode.scan)
    ground = replace(floors_apart(house, house.viewpoints, aspect), goal_radius=0)  # which needs a margin
    return _Area(ground, house.viewpoints, rooms_of(folder, house.scan), dot=2.6, scale_bar=5)


def _streets_around(folder: DataFolder, episode: Episode, aspect: float) -> _Area:
    graph = folder.streets
    offsets = np.abs(graph.positions - graph.positions[graph.index[episode.path[0]]])
    near = (offsets <= (_STREET_REACH * aspect, _STREET_REACH)).all(1).nonzero()[0]
    shown = [*(graph.panoids[node] for node in near), *episode.path]
    return _Area(street_ground(graph, shown), shown, {}, dot=1.5, scale_bar=50)


_AREAS: dict[str, Callable[[DataFolder, Episode, float], _Area]] = {
    "indoor": _whole_house,
    "street": _streets_around,
}


def facing(degrees: int) -> str:
    """Such as "north-east (30°)"."""
    return f"{_COMPASS[round(degrees / 45) % len(_COMPASS)]} ({degrees % 360}°)"


def _ring(centre: Point, headings: Sequence[int]) -> Iterator[Element]:
    """An arc to click for each heading."""
    half = min(180 / len(headings), 25) - 2
    for heading in headings:
        angles = np.radians(np.linspace(heading - half, heading + half, 5))
        arc = [
            (centre[0] + _RING_RADIUS * math.sin(it), centre[1] - _RING_RADIUS * math.cos(it))
            for it in angles
        ]
        yield lines(
            [arc],
            colours.INK,
            _RING_WIDTH,
            stroke_opacity=0.2,
            stroke_linecap="butt",
            class_="turn",
            tip=f"Face {facing(heading)}",
            click=f"heading:{heading}",
        )


def _spots(area: _Area, points: Mapping[str, Point], start: str, role: Role) -> Iterator[Element]:
    """Each viewpoint takes the clicks up to halfway to its nearest neighbour, but leaves the ring its own."""
    halos = dict.fromkeys(points, _MOST_HALO)
    for ends in area.ground.edges:
        if all(end in points for end in ends):
            halfway = math.dist(*(points[end] for end in ends)) / 2
            halos |= {end: min(halos[end], halfway) for end in ends}
    for viewpoint, point in points.items():
        off_the_ring = abs(math.dist(point, points[start]) - _RING_RADIUS) - _RING_WIDTH / 2
        halo = max(min(halos[viewpoint], off_the_ring), _LEAST_HALO)
        room = area.rooms.get(viewpoint)
        where = f": {room.kind.name}, by its captions" if room else ""
        yield circle(
            *point,
            area.dot,
            room.kind.tint if room else colours.NEUTRAL,
            stroke="transparent",
            stroke_width=2 * (halo - area.dot),
            class_="spot",
            tip=f"{'Start' if role == 'start' else 'Put the goal'} here{where}",
            click=f"{role}:{viewpoint}",
        )


def _room_names(area: _Area, points: Mapping[str, Point], ends: Sequence[str]) -> Iterator[Element]:
    """The clearest viewpoints are named first, as far as there is space."""
    taken = [(*points[end], _RING_RADIUS + _RING_WIDTH / 2, _RING_RADIUS + _RING_WIDTH) for end in ends]
    named: list[tuple[Kind, Point]] = []
    for viewpoint, (kind, _) in sorted(area.rooms.items(), key=lambda it: -it[1].columns):
        x, y = points[viewpoint][0], points[viewpoint][1] - 9
        wide = text_width(kind.name, _ROOM_TYPE) / 2 + 3
        is_covered = any(abs(x - u) < wide + across and abs(y - v) < down for u, v, across, down in taken)
        if is_covered or any(kind == other and math.dist((x, y), at) < 110 for other, at in named):
            continue
        taken.append((x, y, wide, 2 * _ROOM_TYPE))
        named.append((kind, (x, y)))
        yield haloed(x, y, kind.name, "middle", font_size=_ROOM_TYPE, fill_opacity=0.8)


def _floor_names(ground: Ground, points: Mapping[str, Point], start: str) -> Iterator[Element]:
    for floor in sorted(set(ground.floors.values())):
        x, y = np.array([points[at] for at, its in ground.floors.items() if its == floor]).T
        middle, top = (x.min() + x.max()) / 2, max(y.min() - 22, 7)
        if math.dist((middle, top), points[start]) < 2 * _RING_RADIUS:
            middle = points[start][0] + 2 * _RING_RADIUS + _RING_WIDTH
        yield haloed(middle, top, f"floor {floor}", "middle", font_size=11, font_weight=700)


def _route(path: Sequence[str], ground: Ground, place: Projection) -> list[list[Point]]:
    """A path's legs on the map. It breaks off at stairs, and where it leaves the streets that are known."""
    legs = groupby(path, lambda at: (at in ground.positions, ground.floors.get(at)))
    return [[place(at) for at in leg] for (is_known, _), leg in legs if is_known]


def _track(track: Track, ground: Ground, place: Projection) -> Iterator[Element]:
    yield lines(_route(track.path, ground, place), track.colour, 2.5)
    if track.path[-1] in ground.positions:
        x, y = place(track.path[-1])
        yield rect(x - 4, y - 4, 8, 8, track.colour)


def draw_start_map(
    folder: DataFolder,
    episode: Episode,
    tracks: Sequence[Track],
    headings: Sequence[int],
    role: Role,
    width: float,
    height: float,
) -> Element:
    """A click is "<role>:<viewpoint>" or, on the ring around the start, "heading:<one of headings>"."""
    area = _AREAS[world_of(episode).name](folder, episode, width / height)
    ground, start, goal = area.ground, episode.path[0], episode.path[-1]
    place = Projection(ground, area.shown, width, height)
    points = {viewpoint: place(viewpoint) for viewpoint in ground.positions}
    points = {at: (x, y) for at, (x, y) in points.items() if 0 <= x <= width and 0 <= y <= height}
    edges = [(place(a), place(b)) for a, b in ground.edges if a in points or b in points]
    under = [
        lines(edges, colours.NEUTRAL, max(ground.walkway * place.scale, 3), opacity=0.13),
        lines(edges, colours.NEUTRAL, 0.6, opacity=0.3),
        lines(_route(episode.path, ground, place), colours.TRUE_PATH, 8, opacity=0.55),
    ]
    over = [part for track in reversed(tracks) for part in _track(track, ground, place)]
    over += [*_floor_names(ground, points, start), *_room_names(area, points, [start, goal])]
    if episode.has_goal:
        x, y = points[goal]
        over.append(circle(x, y, 6, colours.PAPER, stroke=colours.INK, stroke_width=1.5))
        over.append(haloed(x, y - 15, "goal", "middle", font_size=11, font_weight=700))
    over.append(agent_arrow(points[start], episode.heading, colours.INK))
    over += scale_bar(area.scale_bar, place.scale, height)
    return canvas(
        width,
        height,
        f"Map: click a viewpoint for the {role}",
        element("style", text=_HOVER),
        *under,
        *_ring(points[start], headings),
        *_spots(area, points, start, role),
        element("g", *over, pointer_events="none"),
    )
