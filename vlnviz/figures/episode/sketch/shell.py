"""A floor, walls and a ceiling. No file gives walls: they are the least box around moves and furniture."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Frame, Panorama
from vlnviz.figures.episode.sketch.arrangement import EYE_HEIGHT, arrange
from vlnviz.figures.episode.sketch.rooms import Stretch, spans
from vlnviz.figures.episode.sketch.shapes import shape_of
from vlnviz.figures.svg import element, rect
from vlnviz.world.views import Floats, wrap

_HEADROOM, _NEAREST_WALL, _FARTHEST_WALL, _ELBOW_ROOM = 1.2, 1.7, 6.0, 0.8  # metres
_PLASTER = "#A39A8C"
_QUARTERS = np.arange(4) * math.pi / 2
_TURNS = np.radians(np.arange(0, 90, 5))
_TILE_EDGES = (0.5, 1.5, 2.5, 3.5)  # metres


class _Walls(NamedTuple):
    headings: Floats  # of the nearest point of each of the four
    metres: Floats

    def distance(self, headings: Floats) -> Floats:
        return np.asarray(1 / (np.cos(headings[:, None] - self.headings) / self.metres).max(1))

    @property
    def corners(self) -> Floats:
        return self.headings + np.arctan2(np.roll(self.metres, -1), self.metres)


def _fit_walls(panorama: Panorama) -> _Walls:
    inside = [(heading, metres + _ELBOW_ROOM) for heading, metres in panorama.exits] + [
        (it.heading, EYE_HEIGHT / math.tan(max(-it.bottom, 0.1)) + 0.4)
        for it in arrange(panorama.scene)
        if it.clear and shape_of(it.thing.name).stands
    ]
    heading, metres = np.array([(0.0, 0.0), *inside]).T
    facing = _TURNS[:, None] + _QUARTERS
    reach = (metres * np.cos(heading - facing[..., None])).max(2).clip(_NEAREST_WALL, _FARTHEST_WALL)
    best = (reach[:, :2] + reach[:, 2:]).prod(1).argmin()
    return _Walls(facing[best], reach[best])


def _tiles(frame: Frame, panorama: Panorama, walls: _Walls) -> Iterator[str]:
    """A straight line on the floor is an arch in a panorama: a curve from its lowest point to each wall."""
    reach, turning = walls.metres.tolist(), -1 if panorama.edit.flip else 1
    for side, facing in enumerate(walls.headings.tolist()):
        for metres in (metres for metres in _TILE_EDGES if metres < reach[side]):
            steep, halves = EYE_HEIGHT / metres, []
            for way in (-1, 1):
                angle = math.atan2(reach[(side + way) % 4], metres)
                end = steep * math.cos(angle)
                rise, slope = math.atan(steep) - math.atan(end), steep * math.sin(angle) / (1 + end**2)
                bend, across = (way * turning * frame.scale * it for it in (angle - rise / slope, angle))
                halves.append(f"q{bend:.0f} 0 {across:.0f} {-rise * frame.scale:.0f}")
            for left in frame.lefts(panorama.shown_at(facing), frame.width / 2):
                lowest = f"M{left + frame.width / 4:.0f} {frame.y(-math.atan(steep)):.0f}"
                yield lowest + lowest.join(halves)


def _through(x: Floats, y: Floats) -> str:
    return " ".join(f"{across:.0f} {down:.1f}" for across, down in zip(x.tolist(), y.tolist(), strict=True))


def draw_shell(frame: Frame, panorama: Panorama, rooms: Sequence[Stretch]) -> list[Element]:
    """The walls take the tint of the kind of room that lies that way."""
    walls = _fit_walls(panorama)
    corners = [round(frame.x(panorama.shown_at(corner))) for corner in walls.corners.tolist()]
    x = np.unique([*np.linspace(0, frame.width, 49).round(), *corners])
    metres = walls.distance(panorama.shown_at(frame.heading + wrap(x / frame.scale - math.pi)))
    ceiling, floor = (frame.y(0) - np.arctan(up / metres) * frame.scale for up in (_HEADROOM, -EYE_HEIGHT))
    edges = "".join(f"M{x[at]:.0f} {ceiling[at]:.1f}V{floor[at]:.1f}" for at in x.searchsorted(corners))
    edge, bottom = f"{frame.width + 2:.0f}", f"{frame.height + 2:.0f}"
    above = f"M{_through(x, ceiling)}H{edge}V-2H-2Z"
    below = f"M{_through(x, floor)}H{edge}V{bottom}H-2Z"
    tints = [
        rect(round(left, 1), 0, round(breadth, 1), frame.height, kind.tint)
        for kind, left, breadth in spans(frame, rooms)
        if kind.tint
    ]
    ends = sorted(corners)
    shaded = "".join(f"M{left} 0H{right}V{bottom}H{left}" for left, right in (ends[:2], ends[2:]))
    line: dict[str, Any] = {"stroke": colours.NEUTRAL, "stroke_width": 0.7, "stroke_opacity": 0.6}
    tiles = "".join(_tiles(frame, panorama, walls))
    return [
        rect(0, 0, frame.width, frame.height, _PLASTER, opacity=0.15),
        element("g", *tints, opacity=0.24),
        element("path", d=shaded, fill=colours.NEUTRAL, opacity=0.09),
        element("path", d=above + below, fill=colours.PAPER),
        element("path", d=above, fill=colours.NEUTRAL, fill_opacity=0.07, **line),
        element("path", d=below + edges, fill=colours.NEUTRAL, fill_opacity=0.27, **line),
        element("path", d=tiles, fill="none", stroke=colours.PAPER, stroke_width=0.8, opacity=0.55),
    ]
