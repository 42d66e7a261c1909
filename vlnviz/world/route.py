"""A way through a world, as a dataset gives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby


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
