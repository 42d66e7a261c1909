"""A house's graph and episodes as the records of the Matterport3D simulator, R2R and FGR2R."""

import math
import random
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

from vlnviz.demo.cues import in_sight, landmarks
from vlnviz.demo.house import EYE_HEIGHT, House, Viewpoint, bearing
from vlnviz.demo.instructions import NoCue, describe
from vlnviz.demo.plan import HALLWAY
from vlnviz.world.views import RING, TURN

Record = dict[str, Any]

# Every demo skybox is turned the same way: face 1 looks along +y.
ROTATION = ((-1, 0, 0), (0, 0, -1), (0, -1, 0))
_VIEWPOINTS, _METRES = (4, 7), (7.0, 14.0)
_INSTRUCTIONS = 3


def connectivity(house: House) -> list[Record]:
    records = []
    for viewpoint in house.viewpoints:
        position = [round(value, 4) for value in (*viewpoint.point, EYE_HEIGHT)]
        rows = [(*row, offset) for row, offset in zip(ROTATION, position, strict=True)] + [(0, 0, 0, 1)]
        linked = [other in house.neighbours[viewpoint] for other in house.viewpoints]
        pose = [float(value) for row in rows for value in row]
        flags = {"included": True, "visible": linked, "unobstructed": linked}
        records.append({"image_id": viewpoint.id, "pose": pose, **flags, "height": EYE_HEIGHT})
    return records


def labels(house: House) -> Record:
    """Each viewpoint's room and objects, for the skill tests. Boxes would have to be rendered first."""
    return {
        here.id: {
            "room": here.room.kind,
            "objects": [
                (item.name, round(math.degrees(bearing(here.point, item.footprint.centre)), 1))
                for item in in_sight(house, here)
            ],
        }
        for here in house.viewpoints
    }


def _shortest_paths(house: House) -> list[list[Viewpoint]]:
    """All that have the length of an R2R path and end in a room."""
    nodes = house.viewpoints
    lengths = [[math.dist(a.point, b.point) * (b in house.neighbours[a]) for b in nodes] for a in nodes]
    # Of two ways that are equally long, take the one along the hallway.
    discount = [[1e-5 * (node.room.kind == HALLWAY)] for node in nodes]
    metres, previous = dijkstra(np.multiply(lengths, 1 - np.array(discount)), return_predecessors=True)
    paths = []
    for start, goal in np.argwhere((metres >= _METRES[0]) & (metres <= _METRES[1])):
        path = [goal]
        while path[-1] != start:
            path.append(previous[start, path[-1]])
        if _VIEWPOINTS[0] <= len(path) <= _VIEWPOINTS[1] and nodes[goal].room.kind != HALLWAY:
            paths.append([nodes[node] for node in reversed(path)])
    return paths


def _interest(house: House, path: list[Viewpoint]) -> float:
    """Paths that can say "the second door" or "toward the sofa" are rare, so they are drawn more often."""
    to_a_sofa = any("sofa" in landmarks(house, here, there) for here, there in pairwise(path))
    return 1 + 2.5 * _passes_a_door(house, path) + 3 * to_a_sofa


def _passes_a_door(house: House, path: list[Viewpoint]) -> bool:
    """Whether the path leaves the hallway after walking past another doorway on the same side."""
    hallway = [viewpoint for viewpoint in path if viewpoint.room.kind == HALLWAY]
    passed = (other for viewpoint in hallway[1:-1] for other in house.neighbours[viewpoint])
    return any(other.point[1] * path[-1].point[1] > 0 for other in passed)


def episodes(house: House, first_path_id: int) -> Iterator[Record]:
    """FGR2R records without end: in time, paths come again with new headings and words."""
    rng, paths, path_id = random.Random(f"{house.scan} episodes"), _shortest_paths(house), first_path_id
    weights = [_interest(house, path) for path in paths]
    while True:
        order = sorted(zip(paths, weights, strict=True), key=lambda pair: rng.expovariate(pair[1]))
        for path, _ in order[: len(order) // 3]:
            heading = rng.randrange(RING) * TURN
            try:
                told = [describe(house, path, heading, rng) for _ in range(_INSTRUCTIONS)]
            except NoCue:
                continue
            words = [[re.findall(r"\w+", part.text.lower()) for part in parts] for parts in told]
            yield {
                "distance": round(sum(math.dist(a.point, b.point) for a, b in pairwise(path)), 2),
                "scan": house.scan,
                "path_id": path_id,
                "path": [viewpoint.id for viewpoint in path],
                "heading": round(heading, 3),
                "instructions": [" ".join(part.text for part in parts) for parts in told],
                "new_instructions": repr(words),
                "chunk_view": [[[part.first + 1, part.last + 1] for part in parts] for parts in told],
            }
            path_id += 1


def without_sub_instructions(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in ("new_instructions", "chunk_view")}
