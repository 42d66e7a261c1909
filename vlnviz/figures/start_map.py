"""A map to click in free play: a whole house or the streets around the start, beside a close-up of it."""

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
from vlnviz.figures.svg import Point, canvas, circle, element, haloed, label, lines, rect
from vlnviz.figures.typeset import text_width
from vlnviz.storage.memo import kept

Role = Literal["start", "goal"]
"""What a click on a viewpoint makes of it."""

_STREET_REACH = 150.0  # metres north and south of the start
_RING_WIDTH = 17
_LEAST_HALO, _MOST_HALO = 3.0, 12.0  # the radius within which a viewpoint takes a click
_LEAST_COLUMNS = 3  # of the 12 directions, that must show a room for a viewpoint to be named after it
_ROOM_TYPE = 10
_SAME_ROOM = 110  # pixels within which a kind of room is named once
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_HOVER = f".spot:hover,.turn:hover{{stroke:{colours.ORIGINAL};stroke-opacity:.6}}"


class Room(NamedTuple):
    kind: Kind
    columns: int  # how many directions show it


class _Area(NamedTuple):
    ground: Ground
    shown: Sequence[str]  # what the overview must hold
    rooms: Mapping[str, Room]
    close_reach: float  # the close-up's radius at most, in metres
    scale_bar: int  # metres


class _Plan(NamedTuple):
    """The part of an area that one of the two pictures shows."""

    area: _Area
    points: Mapping[str, Point]
    scale: float  # pixels a metre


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
    return _Area(ground, house.viewpoints, rooms_of(folder, house.scan), close_reach=6, scale_bar=5)


def _streets_around(folder: DataFolder, episode: Episode, aspect: float) -> _Area:
    graph = folder.streets
    offsets = np.abs(graph.positions - graph.positions[graph.index[episode.path[0]]])
    near = (offsets <= (_STREET_REACH * aspect, _STREET_REACH)).all(1).nonzero()[0]
    shown = [*(graph.panoids[node] for node in near), *episode.path]
    return _Area(street_ground(graph, shown), shown, {}, close_reach=50, scale_bar=50)


_AREAS: dict[str, Callable[[DataFolder, Episode, float], _Area]] = {
    "indoor": _whole_house,
    "street": _streets_around,
}


def _overview(area: _Area, width: float, height: float) -> _Plan:
    place = Projection(area.ground, area.shown, width, height)
    points = {viewpoint: place(viewpoint) for viewpoint in area.ground.positions}
    inside = {at: (x, y) for at, (x, y) in points.items() if 0 <= x <= width and 0 <= y <= height}
    return _Plan(area, inside, place.scale)


def _close_up(area: _Area, start: str, centre: Point, radius: float, reach: float) -> _Plan:
    ground, scale = area.ground, radius / reach
    start_east, start_north = origin = ground.positions[start]
    points = {
        at: (centre[0] + (east - start_east) * scale, centre[1] - (north - start_north) * scale)
        for at, (east, north) in ground.positions.items()
        if math.dist((east, north), origin) <= reach and ground.floors.get(at) == ground.floors.get(start)
    }
    return _Plan(area, points, scale)


def _ring(centre: Point, radius: float, headings: Sequence[int], present: float) -> Iterator[Element]:
    """An arc to click for each heading, and the letters of the compass."""

    def on_it(degrees: float) -> Point:
        angle = math.radians(degrees)
        return centre[0] + radius * math.sin(angle), centre[1] - radius * math.cos(angle)

    yield circle(*centre, radius, "none", stroke=colours.NEUTRAL, stroke_width=_RING_WIDTH, opacity=0.1)
    half = min(180 / len(headings), 20) - 1
    for heading in headings:
        is_present = heading == round(math.degrees(present))
        yield lines(
            [map(on_it, np.linspace(heading - half, heading + half, 9))],
            colours.INK,
            _RING_WIDTH,
            stroke_opacity=0.45 if is_present else 0.12,
            stroke_linecap="butt",
            class_="turn",
            tip=f"Face {_COMPASS[round(heading / 45) % len(_COMPASS)]} ({heading}°)",
            click=f"heading:{heading}",
        )
    for quarter, letter in enumerate("NESW"):
        yield label(*on_it(90 * quarter), letter, "middle", font_size=11, pointer_events="none")


def _spots(plan: _Plan, edges: Sequence[tuple[str, str]], role: Role) -> Iterator[Element]:
    """Each viewpoint takes the clicks up to halfway to its nearest neighbour."""
    halos = dict.fromkeys(plan.points, _MOST_HALO)
    for ends in edges:
        halfway = math.dist(*(plan.points[end] for end in ends)) / 2
        halos |= {end: max(min(halos[end], halfway), _LEAST_HALO) for end in ends}
    dot = 0.45 * float(np.median(list(halos.values())).clip(4, 8))
    for viewpoint, point in plan.points.items():
        room = plan.area.rooms.get(viewpoint)
        where = f": {room.kind.name}, by its captions" if room else ""
        yield circle(
            *point,
            dot,
            room.kind.tint if room else colours.NEUTRAL,
            stroke="transparent",
            stroke_width=2 * max(halos[viewpoint] - dot, 0),
            class_="spot",
            tip=f"{'Start' if role == 'start' else 'Put the goal'} here{where}",
            click=f"{role}:{viewpoint}",
        )


def _room_names(plan: _Plan, ends: Sequence[str]) -> Iterator[Element]:
    """The clearest viewpoints are named first, as far as there is space beside the start and the goal."""
    taken = [(*plan.points[end], 12.0) for end in ends if end in plan.points]  # centres and half widths
    named: list[tuple[Kind, Point]] = []
    rooms = plan.area.rooms
    for viewpoint in sorted(filter(rooms.get, plan.points), key=lambda at: -rooms[at].columns):
        kind, (x, y) = rooms[viewpoint].kind, plan.points[viewpoint]
        y -= _ROOM_TYPE
        wide = text_width(kind.name, _ROOM_TYPE) / 2 + 3
        is_covered = any(abs(x - u) < wide + across and abs(y - v) < 22 for u, v, across in taken)
        if is_covered or any(kind == other and math.dist((x, y), at) < _SAME_ROOM for other, at in named):
            continue
        taken.append((x, y, wide))
        named.append((kind, (x, y)))
        yield haloed(x, y, kind.name, "middle", font_size=_ROOM_TYPE, fill_opacity=0.8)


def _floor_names(plan: _Plan) -> Iterator[Element]:
    floors = plan.area.ground.floors
    for floor in sorted(set(floors.values())):
        x, y = np.array([plan.points[at] for at, its in floors.items() if its == floor]).T
        middle, top = (x.min() + x.max()) / 2, max(y.min() - 22, 7)
        yield haloed(middle, top, f"floor {floor}", "middle", font_size=11, font_weight=700)


def _legs(plan: _Plan, path: Sequence[str]) -> list[list[Point]]:
    """A path breaks off at stairs, and where it leaves the picture."""
    legs = groupby(path, lambda at: (at in plan.points, plan.area.ground.floors.get(at)))
    return [[plan.points[at] for at in leg] for (is_shown, _), leg in legs if is_shown]


def _marks(plan: _Plan, episode: Episode, tracks: Sequence[Track]) -> Iterator[Element]:
    """What lies over the viewpoints, and lets clicks through to them."""
    points, start, goal = plan.points, episode.path[0], episode.path[-1]
    for track in reversed(tracks):
        yield lines(_legs(plan, track.path), track.colour, 2.5)
        if end := points.get(track.path[-1]):
            yield rect(end[0] - 4, end[1] - 4, 8, 8, track.colour)
    yield from _room_names(plan, [start, goal])
    if episode.has_goal and (end := points.get(goal)):
        yield circle(*end, 6, colours.PAPER, stroke=colours.INK, stroke_width=1.5)
        yield haloed(end[0], end[1] - 15, "goal", "middle", font_size=11, font_weight=700)
    yield agent_arrow(points[start], episode.heading, colours.INK)


def _draw_plan(plan: _Plan, episode: Episode, tracks: Sequence[Track], role: Role) -> Element:
    ground, points = plan.area.ground, plan.points
    edges = [(a, b) for a, b in ground.edges if a in points and b in points]
    strokes = [(points[a], points[b]) for a, b in edges]
    return element(
        "g",
        lines(strokes, colours.NEUTRAL, max(ground.walkway * plan.scale, 3), opacity=0.13),
        lines(strokes, colours.NEUTRAL, 0.6, opacity=0.3),
        lines(_legs(plan, episode.path), colours.TRUE_PATH, 8, opacity=0.55),
        *_spots(plan, edges, role),
        element("g", *_marks(plan, episode, tracks), pointer_events="none"),
    )


def draw_start_map(
    folder: DataFolder,
    episode: Episode,
    tracks: Sequence[Track],
    headings: Sequence[int],
    role: Role,
    width: float,
    height: float,
) -> Element:
    """A click is "<role>:<viewpoint>" or, on the ring around the close-up, "heading:<one of headings>"."""
    start, left = episode.path[0], width - height - 8  # the close-up takes a square on the right
    area = _AREAS[world_of(episode).name](folder, episode, left / height)
    overview = _overview(area, left, height)
    centre, radius = (width - height / 2, height / 2), (height - _RING_WIDTH) / 2 - 1
    inner = radius - _RING_WIDTH
    # A small house is drawn large already, so its close-up holds less and still enlarges it.
    reach = float(np.clip(inner / (2 * overview.scale), area.close_reach / 2, area.close_reach))
    close_up = _close_up(area, start, centre, inner, reach)
    enlarged = circle(
        *overview.points[start], reach * overview.scale, "none", stroke=colours.INK, opacity=0.6
    )
    notes = [enlarged, *_floor_names(overview), *scale_bar(area.scale_bar, overview.scale, height)]
    return canvas(
        width,
        height,
        f"Map: click a viewpoint for the {role}",
        element("style", text=_HOVER),
        _draw_plan(overview, episode, tracks, role),
        element("g", *notes, pointer_events="none"),
        _draw_plan(close_up, episode, tracks, role),
        *_ring(centre, radius, headings, episode.heading),
    )
