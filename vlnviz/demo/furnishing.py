"""Decides what stands where in each room, leaving the doorways and the ways between them free."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vlnviz.demo.plan import HALLWAY, WALL, Frame, Plan, Rect, Room


class Size(NamedTuple):
    width: float
    depth: float
    top: float
    bottom: float = 0.0


SIZES = {
    "sofa": Size(2.2, 0.95, 0.9),
    "armchair": Size(0.9, 0.85, 0.9),
    "coffee table": Size(1.1, 0.55, 0.45),
    "television": Size(1.6, 0.42, 1.5),
    "fireplace": Size(1.6, 0.45, 2.7),
    "piano": Size(1.5, 0.62, 1.35),
    "bookshelf": Size(1.2, 0.34, 2.05),
    "plant": Size(0.7, 0.7, 1.6),
    "lamp": Size(0.5, 0.5, 1.75),
    "table": Size(1.7, 0.95, 0.78),
    "chair": Size(0.46, 0.48, 0.95),
    "sideboard": Size(1.4, 0.4, 0.95),
    "bed": Size(1.7, 2.15, 1.15),
    "nightstand": Size(0.46, 0.42, 1.05),
    "wardrobe": Size(1.3, 0.58, 2.1),
    "desk": Size(1.5, 0.7, 1.25),
    "fridge": Size(0.82, 0.7, 1.95),
    "counter": Size(0.62, 0.62, 2.25),
    "stove": Size(0.76, 0.62, 2.7),
    "sink": Size(1.1, 0.62, 1.1),
    "toilet": Size(0.6, 0.72, 0.85),
    "bathtub": Size(1.8, 0.85, 0.9),
    "washing machine": Size(0.66, 0.62, 0.9),
    "clock": Size(0.56, 0.34, 2.1),
    "rug": Size(2.5, 1.7, 0.0),
    "picture": Size(0.95, 0.05, 2.05, 1.32),
    "mirror": Size(0.8, 0.05, 2.05, 1.2),
    "towel": Size(0.7, 0.1, 1.45, 0.7),
    "window": Size(1.9, 0.1, 2.45, 0.96),
    "small window": Size(1.1, 0.1, 2.25, 1.2),
}


@dataclass(frozen=True)
class Item:
    model: str
    frame: Frame
    room: Room

    @property
    def name(self) -> str:
        return self.model.removeprefix("small ")

    @property
    def size(self) -> Size:
        return SIZES[self.model]

    @cached_property
    def footprint(self) -> Rect:
        width, depth, *_ = self.size
        return Rect.spanning(self.frame.point(-width / 2, 0), self.frame.point(width / 2, depth))

    @property
    def elbow_room(self) -> Rect:
        """The footprint, and the space in front that is needed to use it."""
        width, depth, *_ = self.size
        front = 0.5 if self.blocks_the_way and width > 0.55 and self.model != "plant" else 0
        return Rect.spanning(self.frame.point(-width / 2, 0), self.frame.point(width / 2, depth + front))

    @property
    def blocks_the_way(self) -> bool:
        return self.size.bottom == 0 and self.size.top > 0


class _Piece(NamedTuple):
    """One member of a group of furniture, placed relative to a point on a wall."""

    model: str
    across: float = 0.0
    out: float = 0.0
    quarter_turns: int = 0


_GROUPS = {
    "seating": (_Piece("sofa", 0, 0.1), _Piece("coffee table", 0, 1.4), _Piece("rug", 0, 0.7)),
    "bed": (_Piece("bed"), _Piece("nightstand", -1.12), _Piece("nightstand", 1.12), _Piece("rug", 0, 1.1)),
    "desk": (_Piece("desk"), _Piece("chair", 0, 1.22, 2)),
    "basin": (_Piece("sink"), _Piece("mirror")),
    "kitchen": (
        _Piece("fridge", -1.56),
        _Piece("counter", -0.83),
        _Piece("sink", 0.03),
        _Piece("small window", 0.03),
        _Piece("counter", 0.89),
        _Piece("stove", 1.58),
    ),
    "dining": (
        _Piece("table", 0, 1.0),
        *(_Piece("chair", across, 0.5) for across in (-0.42, 0.42)),
        *(_Piece("chair", across, 2.45, 2) for across in (-0.42, 0.42)),
        _Piece("rug", 0, 0.62),
    ),
}

# What each room must have, then what it may have and how likely that is.
_RECIPES: dict[str, tuple[tuple[str, ...], dict[str, float]]] = {
    HALLWAY: ((), {"clock": 0.8, "sideboard": 0.7, "bookshelf": 0.4, "mirror": 0.6}),
    "living room": (
        ("seating", "television", "window"),
        {"fireplace": 0.8, "piano": 0.7, "armchair": 1, "lamp": 1, "plant": 1, "bookshelf": 0.7, "window": 1},
    ),
    "kitchen": (
        ("kitchen",),
        {"plant": 0.7, "sideboard": 0.7, "washing machine": 0.4, "chair": 0.6, "bookshelf": 0.3},
    ),
    "dining room": (
        ("dining", "window"),
        {"piano": 0.5, "sideboard": 1, "plant": 1, "lamp": 0.8, "clock": 0.3},
    ),
    "bedroom": (
        ("bed", "window"),
        {"wardrobe": 1, "sofa": 0.7, "armchair": 0.6, "mirror": 0.6, "plant": 0.7, "television": 0.3},
    ),
    "bathroom": (
        ("bathtub", "basin", "toilet", "small window"),
        {"washing machine": 0.8, "towel": 1, "plant": 0.8},
    ),
    "office": (
        ("desk", "bookshelf", "window"),
        {"sofa": 1, "lamp": 1, "plant": 1, "bookshelf": 0.8, "armchair": 0.5},
    ),
}
_PICTURES = {HALLWAY: 5, "bathroom": 1, "kitchen": 2}
_ATTEMPTS = 40


def furnish(plan: Plan, room: Room, rng: random.Random) -> list[Item]:
    """Starts again until everything that the room must have fits."""
    required, optional = _RECIPES[room.kind]
    while True:
        layout = _Layout(plan, room, rng)
        if all(layout.place(group) for group in required):
            break
    for group, chance in optional.items():
        if rng.random() < chance:
            layout.place(group)
    for _ in range(_PICTURES.get(room.kind, 3)):
        layout.place("picture")
    return layout.items


class _Layout:
    def __init__(self, plan: Plan, room: Room, rng: random.Random) -> None:
        self.room, self.rng = room, rng
        self.items: list[Item] = []
        self._taken: list[tuple[Rect, Size]] = []
        steps = list(plan.hallway_stops) if room.kind == HALLWAY else plan.doorsteps(room)
        self._walkway = Rect.spanning(steps[0], steps[-1]).grown(0.52)
        self._openings = [
            Rect.spanning(
                door.frame.point(-door.width / 2 - 0.2, -0.7), door.frame.point(door.width / 2 + 0.2, 0.7)
            )
            for door in plan.doorways
            if room in door.rooms
        ]

    def place(self, group: str) -> bool:
        pieces = _GROUPS.get(group, (_Piece(group),))
        for attempt in range(_ATTEMPTS):
            anchor = self._propose(group, picky=attempt < _ATTEMPTS // 2)
            mirror = self.rng.choice([1, -1])
            items = [
                Item(p.model, anchor.moved(mirror * p.across, p.out, p.quarter_turns), self.room)
                for p in pieces
            ]
            if all(self._fits(item) for item in items):
                self.items += items
                self._taken += [(item.elbow_room.grown(0.12), item.size) for item in items]
                return True
        return False

    def _propose(self, group: str, picky: bool) -> Frame:
        walls = self.room.walls()
        outer = walls[1] if self.room.floor.centre[1] > 0 else walls[0]
        wall, length = (
            outer if group in ("window", "small window", "kitchen", "dining") else self.rng.choice(walls)
        )
        if picky and group == "television":
            sofa = self.items[0].frame
            wall = next(w for w, _ in walls if w.facing == (-sofa.facing[0], -sofa.facing[1]))
            return wall.moved(wall.across((sofa.x, sofa.y)) + self.rng.uniform(-0.8, 0.8), 0)
        if picky and group in ("plant", "lamp", "bathtub"):
            return wall.moved(self.rng.choice([1, -1]) * (length / 2 - SIZES[group].width / 2 - 0.14), 0)
        if picky and self.room.kind == HALLWAY and group != "picture":
            return self.rng.choice(walls[2:])[0]
        reach = 0.15 if group == "kitchen" else length / 2 - 0.5
        return wall.moved(self.rng.uniform(-reach, reach), 0)

    def _fits(self, item: Item) -> bool:
        area, size = item.footprint, item.size
        if not self.room.floor.grown(WALL / 100).contains(area):
            return False
        if size.top == 0:
            return True
        if any(area.overlaps(opening) for opening in self._openings) or area.overlaps(self._walkway):
            return False
        return not any(
            item.elbow_room.overlaps(taken) and size.bottom < other.top and other.bottom < size.top
            for taken, other in self._taken
        )
