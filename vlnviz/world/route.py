"""A way through a world, as a dataset gives it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Route:
    scan: str
    path: tuple[str, ...]
    heading: float  # at the start, in radians
