"""A furnished house with its viewpoints and navigation graph, all decided by its name."""

import hashlib
import math
import random
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from vlnviz.demo.furnishing import Item, furnish
from vlnviz.demo.plan import HALLWAY, Plan, Point, Rect, Room, draw_plan
from vlnviz.storage.errors import unknown_name
from vlnviz.world.views import wrap

VERSION = 1
"""Goes up with any change to what a seed generates, so that no cache holds a mix."""

EYE_HEIGHT = 1.45
_SPACING = (1.75, 2.6)
_LONGEST_EDGE = 2.95
_NARROWEST_FORK = math.radians(38)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    id: str
    point: Point
    room: Room


@dataclass(frozen=True, eq=False)
class House:
    scan: str
    plan: Plan
    items: tuple[Item, ...]
    viewpoints: tuple[Viewpoint, ...]
    neighbours: dict[Viewpoint, list[Viewpoint]]

    @property
    def object_names(self) -> list[str]:
        """By object id: the furniture, then the doorways."""
        return [item.name for item in self.items] + ["doorway"] * len(self.plan.doorways)

    def viewpoint(self, viewpoint_id: str) -> Viewpoint:
        known = {viewpoint.id: viewpoint for viewpoint in self.viewpoints}
        if viewpoint_id not in known:
            raise unknown_name(f"viewpoint of {self.scan}", viewpoint_id, known)
        return known[viewpoint_id]


def bearing(start: Point, end: Point) -> float:
    return math.atan2(end[0] - start[0], end[1] - start[1])


@lru_cache(maxsize=128)
def generate_house(scan: str) -> House:
    rng = random.Random(scan)
    plan = draw_plan(rng)
    items: list[Item] = []
    viewpoints: dict[Point, Viewpoint] = {}
    edges = [doorway.doorsteps for doorway in plan.doorways]
    for room in plan.rooms:
        furniture = furnish(plan, room, rng)
        obstacles = [item.footprint for item in furniture if item.blocks_the_way]
        points = list(plan.hallway_stops) if room.kind == HALLWAY else _spread(plan, room, obstacles)
        for point in points:
            name = hashlib.sha256(f"{scan} {len(viewpoints)}".encode()).hexdigest()[:32]
            viewpoints[point] = Viewpoint(name, point, room)
        items += furniture
        edges += _link(points, obstacles)
    neighbours: dict[Viewpoint, list[Viewpoint]] = {viewpoint: [] for viewpoint in viewpoints.values()}
    for a, b in edges:
        neighbours[viewpoints[a]].append(viewpoints[b])
        neighbours[viewpoints[b]].append(viewpoints[a])
    return House(scan, plan, tuple(items), tuple(viewpoints.values()), neighbours)


def _clearance(points: NDArray[np.float64], obstacles: list[Rect]) -> NDArray[np.float64]:
    """The distance from each point to the nearest obstacle."""
    boxes = np.array(obstacles).reshape(-1, 4)
    gaps = np.maximum(np.maximum(boxes[:, :2] - points[:, None], points[:, None] - boxes[:, 2:]), 0)
    return np.hypot(gaps[..., 0], gaps[..., 1]).min(axis=1, initial=9.0)


def _walkable(a: Point, b: Point, obstacles: list[Rect]) -> bool:
    return bool(_clearance(np.linspace(a, b, 16), obstacles).min() > 0.15)


def _spread(plan: Plan, room: Room, obstacles: list[Rect]) -> list[Point]:
    """The doorsteps, then the roomiest free spots that are one stride from a viewpoint."""
    doorsteps = plan.doorsteps(room)
    (west, y), (east, _) = doorsteps[0], doorsteps[-1]
    points = sorted({*doorsteps, *((x, y) for x, _ in plan.hallway_stops if west < x < east)})
    x0, y0, x1, y1 = room.floor.grown(-0.9)
    spots = np.mgrid[x0:x1:0.15, y0:y1:0.15].reshape(2, -1).T
    clearance = _clearance(spots, obstacles)
    spots, clearance = spots[clearance > 0.5], clearance[clearance > 0.5]
    roominess = np.minimum(clearance, 0.9) - 0.15 * np.linalg.norm(spots - room.floor.centre, axis=1)
    spots = spots[np.argsort(-roominess.round(6), kind="stable")]
    while True:
        distances = np.linalg.norm(spots[:, None] - np.array(points), axis=2)
        nearest = distances.min(axis=1)
        for index in np.flatnonzero((nearest > _SPACING[0]) & (nearest < _SPACING[1])):
            spot = float(spots[index, 0]), float(spots[index, 1])
            if _walkable(points[distances[index].argmin()], spot, obstacles):
                points.append(spot)
                break
        else:
            return points


def _link(points: list[Point], obstacles: list[Rect]) -> list[tuple[Point, Point]]:
    """Shortest edges first, leaving out any so close to another that words could not tell them apart."""
    edges: list[tuple[Point, Point]] = []
    ways: dict[Point, list[float]] = {point: [] for point in points}
    for a, b in sorted(combinations(points, 2), key=lambda pair: round(math.dist(*pair), 6)):
        if math.dist(a, b) > _LONGEST_EDGE or not _walkable(a, b, obstacles):
            continue
        ends = (a, bearing(a, b)), (b, bearing(b, a))
        if all(abs(wrap(heading - way)) > _NARROWEST_FORK for end, heading in ends for way in ways[end]):
            edges.append((a, b))
            for end, heading in ends:
                ways[end].append(heading)
    return edges
