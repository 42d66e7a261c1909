"""The floor plan of a demo house: two rows of rooms along a hallway, joined by doorways.

Lengths are in metres, with x along the hallway and z up.
"""

from __future__ import annotations

import random
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

CEILING = 2.7
WALL = 0.14
DOOR_HEIGHT = 2.12
HALLWAY_WIDTH = 2.1
DOORSTEP = 1.1  # how far from a doorway its viewpoints stand
COLUMNS = 7

HALLWAY = "hallway"
_DEPTHS = {
    "living room": (5.0, 5.6),
    "kitchen": (4.2, 4.8),
    "dining room": (4.9, 5.4),
    "bedroom": (4.8, 5.4),
    "bathroom": (3.4, 3.8),
    "office": (4.4, 5.0),
}
_OPEN_PLAN = {"living room", "kitchen", "dining room"}

Point = tuple[float, float]


class Rect(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def spanning(cls, a: Point, b: Point) -> Rect:
        return cls(min(a[0], b[0]), min(a[1], b[1]), max(a[0], b[0]), max(a[1], b[1]))

    @property
    def centre(self) -> Point:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def grown(self, margin: float) -> Rect:
        return Rect(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def overlaps(self, other: Rect) -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1

    def contains(self, other: Rect) -> bool:
        return self.x0 <= other.x0 and other.x1 <= self.x1 and self.y0 <= other.y0 and other.y1 <= self.y1


class Frame(NamedTuple):
    """A place and a way to face: the middle of an object's back, or of a wall."""

    x: float
    y: float
    facing: tuple[int, int]

    def point(self, across: float, out: float) -> Point:
        dx, dy = self.facing
        return self.x + across * dy + out * dx, self.y - across * dx + out * dy

    def across(self, point: Point) -> float:
        return (point[0] - self.x) * self.facing[1] - (point[1] - self.y) * self.facing[0]

    def out(self, point: Point) -> float:
        return (point[0] - self.x) * self.facing[0] + (point[1] - self.y) * self.facing[1]

    def moved(self, across: float, out: float, quarter_turns: int = 0) -> Frame:
        dx, dy = self.facing
        for _ in range(quarter_turns % 4):
            dx, dy = dy, -dx
        return Frame(*self.point(across, out), (dx, dy))


@dataclass(frozen=True, eq=False)
class Room:
    kind: str
    floor: Rect

    def walls(self) -> list[tuple[Frame, float]]:
        """Each wall, facing into the room, with its length."""
        x0, y0, x1, y1 = self.floor
        x, y = self.floor.centre
        return [
            (Frame(x, y0, (0, 1)), x1 - x0),
            (Frame(x, y1, (0, -1)), x1 - x0),
            (Frame(x0, y, (1, 0)), y1 - y0),
            (Frame(x1, y, (-1, 0)), y1 - y0),
        ]


@dataclass(frozen=True)
class Doorway:
    """An opening in the middle of a wall's thickness, facing from its first room into its second."""

    frame: Frame
    width: float
    rooms: tuple[Room, Room]
    doorsteps: tuple[Point, Point]


@dataclass(frozen=True)
class Plan:
    rooms: tuple[Room, ...]
    doorways: tuple[Doorway, ...]
    hallway_stops: tuple[Point, ...]

    def doorsteps(self, room: Room) -> list[Point]:
        return sorted({d.doorsteps[d.rooms.index(room)] for d in self.doorways if room in d.rooms})


def draw_plan(rng: random.Random) -> Plan:
    """Rooms are two or three columns wide. Doorways lie on column centres, so their viewpoints line up."""
    pitch = rng.uniform(2.1, 2.3)
    centres = [(column + 0.5) * pitch for column in range(COLUMNS)]
    edge = HALLWAY_WIDTH / 2
    hallway = Room(HALLWAY, Rect(0, -edge, COLUMNS * pitch, edge).grown(-WALL / 2))
    rooms, doorways = [hallway], []
    for side, row in zip(rng.sample([1, -1], 2), _rows(rng), strict=True):
        step = side * (edge + DOORSTEP)
        placed, first = [], 0
        for kind, columns in row:
            far = side * (edge + rng.uniform(*_DEPTHS[kind]))
            outline = Rect.spanning((first * pitch, side * edge), ((first + columns) * pitch, far))
            room = Room(kind, outline.grown(-WALL / 2))
            x = centres[first + rng.randrange(columns)]
            width = 1.3 if kind == "living room" else 1.05
            doorways.append(
                Doorway(Frame(x, side * edge, (0, side)), width, (hallway, room), ((x, 0), (x, step)))
            )
            placed.append((room, first))
            first += columns
        for (west, _), (east, column) in pairwise(placed):
            width = _inner_doorway_width({west.kind, east.kind}, rng)
            if width:
                steps = (centres[column - 1], step), (centres[column], step)
                doorways.append(Doorway(Frame(column * pitch, step, (1, 0)), width, (west, east), steps))
        rooms += [room for room, _ in placed]
    return Plan(tuple(rooms), tuple(doorways), tuple((x, 0) for x in centres))


def _rows(rng: random.Random) -> list[list[tuple[str, int]]]:
    day = [("living room", 3), ("kitchen", 2), ("dining room", 2)]
    wide, narrow = rng.sample(["bedroom", "office"], 2)
    night = [(wide, 3), ("bathroom", 2), (narrow, 2)]
    if rng.random() < 0.3:
        day[2], night[2] = night[2], day[2]
    return [rng.sample(day, 3), rng.sample(night, 3)]


def _inner_doorway_width(kinds: set[str], rng: random.Random) -> float:
    """0 for no doorway."""
    if kinds <= _OPEN_PLAN:
        return 1.45
    if "bathroom" in kinds and "bedroom" not in kinds:
        return 0
    return 1.05 if rng.random() < 0.75 else 0
