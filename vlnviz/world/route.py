"""A way through a world, as a dataset gives it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

STOP = "stop"
"""The move that ends a walk, as forced moves, traces and result files name it."""


@dataclass(frozen=True)
class Route:
    scan: str
    path: tuple[str, ...]
    heading: float  # at the start, in radians


def moves_only(path: Sequence[str]) -> tuple[str, ...]:
    """The path without its turns on the spot, each of which lists a viewpoint again."""
    if len(set(path)) == len(path):  # most paths repeat nothing, which is quicker to tell
        return tuple(path)
    return tuple(viewpoint for viewpoint, _ in groupby(path))


def positions_along(path: Sequence[str], stands: Sequence[str]) -> list[int]:
    """Where on a path each of an agent's decisions is taken, from 0, given the viewpoint of each."""
    positions, position = [], 0
    for viewpoint in stands:
        # A search may expand the far end of a link that it knows without walking there.
        with suppress(ValueError):
            position = path.index(viewpoint, position)
        positions.append(position)
    return positions
