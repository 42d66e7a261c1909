"""Paths seen from above, to scale, with north up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.ground import Ground
from vlnviz.figures.svg import Point, canvas, element, haloed, label, lines
from vlnviz.navigation.trace import Trace

_LEGEND = 18
_LABEL_ROOM = 48


@dataclass(frozen=True)
class Track:
    name: str
    path: Sequence[str]
    colour: str
    here: tuple[str, float] | None = None  # a viewpoint and a heading, drawn as an arrow
    backtracks: Sequence[Sequence[str]] = ()  # drawn dashed


def track_of(trace: Trace, name: str, colour: str, step: int | None = None) -> Track:
    """A run's track, with the agent shown at `step` or, past its last one, where it ended."""
    here = None
    if step is not None:
        ended = step >= len(trace.steps)
        here = (
            (trace.path[-1], trace.poses[-1][0])
            if ended
            else (trace.steps[step].viewpoint, trace.steps[step].heading)
        )
    backtracks = [
        (before.viewpoint, *after.backtrack, after.viewpoint)
        for before, after in zip(trace.steps, trace.steps[1:], strict=False)
        if after.backtrack
    ]
    return Track(name, trace.path, colour, here, backtracks)


class Projection:
    """Fits some viewpoints into a picture."""

    def __init__(self, ground: Ground, shown: Sequence[str], width: float, height: float) -> None:
        self._positions, self._middle = ground.positions, (width / 2, height / 2)
        points = np.array([ground.positions[viewpoint] for viewpoint in shown])
        self._centre = (points.min(0) + points.max(0)) / 2
        spans = np.ptp(points, axis=0) + 2 * max(1.5 * ground.walkway, ground.goal_radius * 0.8)
        labelled = (height - _LABEL_ROOM) / max(np.ptp(points[:, 1]), 1)  # binds on long street routes
        self.scale = float(min(width / spans[0], height / spans[1], labelled))  # pixels a metre

    def __call__(self, viewpoint: str, shift: float = 0.0) -> Point:
        east, north = self._positions[viewpoint]
        return (
            self._middle[0] + (east - self._centre[0]) * self.scale + shift,
            self._middle[1] - (north - self._centre[1]) * self.scale + shift,
        )


def _floor(ground: Ground, place: Projection, width: float, height: float) -> list[Element]:
    def in_sight(point: Point) -> bool:
        return abs(point[0] - width / 2) < width and abs(point[1] - height / 2) < height

    edges = [ends for a, b in ground.edges if any(map(in_sight, ends := (place(a), place(b))))]
    return [
        lines(edges, colours.NEUTRAL, max(ground.walkway * place.scale, 3), opacity=0.13),
        lines(edges, colours.NEUTRAL, 0.6, opacity=0.3),
        lines(
            [(point, point) for point in sorted({end for ends in edges for end in ends})],
            colours.NEUTRAL,
            3,
            opacity=0.5,
        ),
    ]


def _track(track: Track, place: Projection, shift: float) -> list[Element]:
    points = [place(viewpoint, shift) for viewpoint in track.path]
    back = [[place(viewpoint, shift) for viewpoint in walk] for walk in track.backtracks]
    x, y = points[-1]
    parts = [
        lines([points], track.colour, 2.5, tip=track.name),
        lines(back, colours.PAPER, 3, stroke_dasharray="3 4", stroke_linecap="butt", tip="backtrack"),
        element(
            "rect", x=x - 4, y=y - 4, width=8, height=8, fill=track.colour, tip=f"{track.name} ends here"
        ),
    ]
    if track.here:
        x, y = place(track.here[0], shift)
        turned = f"translate({x:.1f} {y:.1f}) rotate({math.degrees(track.here[1]):.1f})"
        parts.append(
            element(
                "path",
                d="M0 -11L7.5 7L0 3L-7.5 7Z",
                transform=turned,
                fill=track.colour,
                stroke=colours.PAPER,
                stroke_width=1.2,
                class_="agent",
            )
        )
    return parts


def _scale_bar(scale: float, width: float, height: float) -> list[Element]:
    metres = max((m for m in (1, 2, 5, 10, 20, 50, 100, 200, 500) if m * scale < width / 4), default=1)
    return [
        lines([[(8, height - 8), (8 + metres * scale, height - 8)]], colours.INK, 1.5, stroke_linecap="butt"),
        haloed(8, height - 17, f"{metres} m", font_size=11),
    ]


def _legend(keys: Sequence[tuple[str, str]], y: float) -> list[Element]:
    parts, x = [], 2.0
    for name, colour in keys:
        parts += [lines([[(x + 2, y), (x + 12, y)]], colour, 3.5), label(x + 17, y, name[:22], font_size=11)]
        x += 26 + 5.6 * len(name[:22])
    return parts


def draw_map(
    ground: Ground,
    reference: Sequence[str],
    tracks: Sequence[Track],
    width: float = 320,
    height: float = 238,
    marks: Callable[[Projection], tuple[Element, Element]] | None = None,
) -> Element:
    """`marks` gives a true path drawn in some other way, and what goes on top of the tracks."""
    inner = height - _LEGEND
    place = Projection(ground, [*reference, *(at for track in tracks for at in track.path)], width, inner)
    (start_x, start_y), (goal_x, goal_y) = place(reference[0]), place(reference[-1])
    parts = _floor(ground, place, width, inner)
    has_goal = len(reference) > 1
    plain_path = lines([map(place, reference)], colours.TRUE_PATH, 10, opacity=0.55, tip="true path")
    true_path, *on_top = marks(place) if marks else (plain_path,)
    if has_goal:
        parts += [
            element(
                "circle",
                cx=goal_x,
                cy=goal_y,
                r=ground.goal_radius * place.scale,
                fill="none",
                stroke=colours.TRUE_PATH,
                stroke_dasharray="3 3",
            ),
            true_path,
            element(
                "circle", cx=goal_x, cy=goal_y, r=7, fill=colours.PAPER, stroke=colours.INK, stroke_width=1.5
            ),
        ]
    parts.append(element("circle", cx=start_x, cy=start_y, r=4.5, fill=colours.INK))
    for number, track in enumerate(tracks):
        parts += _track(track, place, 3.6 * (number - (len(tracks) - 1) / 2))  # apart, where paths agree
    parts.append(haloed(start_x, start_y + 17, "start", "middle", font_size=11))
    if has_goal:
        parts.append(haloed(goal_x, goal_y - 16, "goal", "middle", font_size=11))
    parts += on_top
    picture = element("svg", *parts, *_scale_bar(place.scale, width, inner), width=width, height=inner)
    keys = [("true path", colours.TRUE_PATH)] * (has_goal and not marks)
    keys += [(track.name, track.colour) for track in tracks]
    return canvas(width, height, "Map", picture, *_legend(keys, inner + _LEGEND / 2 + 1))
