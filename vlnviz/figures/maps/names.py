"""Names on a map, each at the first of its spots that is inside the picture and clear of the others."""

from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures.svg import Point, haloed
from vlnviz.figures.typeset import text_width

_TYPE = 11
_OFF_A_PATH = 6  # from the edge of a name


def along(points: Sequence[Point]) -> list[Point]:
    """Many points of a line."""
    shares = [eighth / 8 for eighth in range(1, 9)]
    between = ((x + (u - x) * it, y + (v - y) * it) for (x, y), (u, v) in pairwise(points) for it in shares)
    return [points[0], *between]


class Names:
    def __init__(self, width: float, height: float, paths: Sequence[Sequence[Point]]) -> None:
        self._width, self._height = width, height
        self._paths = np.array([point for path in paths for point in along(path)])
        self._taken: list[tuple[float, float, float, float]] = []  # centres and half sizes

    def reserve(self, at: Point, across: float, down: float) -> None:
        self._taken.append((*at, across / 2, down / 2))

    def place(self, spots: Sequence[Point], across: float, down: float) -> Point:
        """Reserves room of this size: at the least covered spot, and of those one that is off the paths."""
        wide, high = across / 2, down / 2

        inside = [
            (min(max(x, wide), self._width - wide), min(max(y, high), self._height - high)) for x, y in spots
        ]
        middles = np.array(inside)[:, None]
        outside = np.abs(middles - self._paths) - (wide, high)
        room = np.maximum(outside[..., 0], outside[..., 1]).min(1).clip(max=_OFF_A_PATH)
        taken = np.array(self._taken).reshape(-1, 4)
        overlaps = taken[:, 2:] + (wide, high) - np.abs(middles - taken[:, :2])
        covered = overlaps.clip(min=0).prod(2).sum(1)
        best = inside[np.lexsort((-room, covered))[0]]
        self.reserve(best, across, down)
        return best

    def write(self, text: str, spots: Sequence[Point], bold: bool = False) -> Element:
        x, y = self.place(spots, text_width(text, _TYPE, bold) + 3, _TYPE + 2)
        return haloed(x, y, text, "middle", font_size=_TYPE, font_weight=700 if bold else 400)
