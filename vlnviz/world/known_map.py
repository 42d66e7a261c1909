"""What a walker knows of a world: the viewpoints where it has stood, and the edges that leave them."""

import heapq
from itertools import count
from typing import NamedTuple

from vlnviz.world.terrain import Exit, Terrain


class Way(NamedTuple):
    length: float
    edges: tuple[Exit, ...]


def known_ways(terrain: Terrain, visited: set[str], start: str) -> dict[str, Way]:
    """The shortest way to every viewpoint seen so far, the nearest first. It passes only visited ones."""
    found: dict[str, Way] = {}
    order = count()
    waiting = [(0.0, next(order), start, tuple[Exit, ...]())]
    while waiting:
        length, _, here, edges = heapq.heappop(waiting)
        if here in found:
            continue
        found[here] = Way(length, edges)
        for edge in terrain.exits(here) if here in visited else ():
            heapq.heappush(
                waiting, (length + edge.distance, next(order), edge.arrival.viewpoint, (*edges, edge))
            )
    return found
