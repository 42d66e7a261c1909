"""Paths seen from above, to scale, with north up."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.offers import Offers
from vlnviz.figures.maps.charts import Chart, Key, chart_keys, chart_of, draw_chart, jump_course
from vlnviz.figures.maps.ground import Ground, OffGraph
from vlnviz.figures.maps.moves import Sheet, draw_forced, draw_offers, forced_keys
from vlnviz.figures.maps.names import Names
from vlnviz.figures.svg import Point, canvas, circle, element, haloed, label, lines, rect
from vlnviz.figures.typeset import shortened, text_width
from vlnviz.navigation.move_words import forced_steps
from vlnviz.navigation.trace import Step, Trace
from vlnviz.world.views import Floats

_LEGEND = 18
_LABEL_ROOM = 48
_BAR_METRES = (1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class Track:
    name: str
    path: Sequence[str]
    colour: str
    here: tuple[str, float] | None = None  # a viewpoint and a heading, drawn as an arrow
    backtracks: Sequence[Sequence[str]] = ()  # drawn dashed
    chart: Chart | None = None  # the agent's own map
    forced: Mapping[int, Step] = field(default_factory=dict)  # by their numbers
    step: Step | None = None  # the one that is shown
    offers: Offers = field(default_factory=dict)  # at that step
    spots: Mapping[str, OffGraph] = field(default_factory=dict)  # the names in `path` that are no viewpoints


def viewpoints_on(reference: Sequence[str], tracks: Sequence[Track]) -> list[str]:
    """What a map must hold. An unlikely frontier may fall outside, so that the route is drawn larger."""
    likely = (at for track in tracks if track.chart for at in track.chart.ever_likely)
    return [*reference, *(at for track in tracks for at in track.path), *likely]


def ground_under(
    reference: Sequence[str], tracks: Sequence[Track], ground_at: Callable[[Sequence[str]], Ground]
) -> Ground:
    """The ground of a map, with the tracks' spots on it. `ground_at` gives the ground at some viewpoints."""
    spots = {name: spot for track in tracks for name, spot in track.spots.items()}
    visited = [spots[at].viewpoint if at in spots else at for at in viewpoints_on(reference, tracks)]
    return ground_at(visited).with_spots(spots)


def track_of(trace: Trace, name: str, colour: str, step: int | None = None) -> Track:
    """A run's track, with the agent shown at `step` or, past its last one, where it ended."""
    backtracks = [
        (before.viewpoint, *after.backtrack, after.viewpoint)
        for before, after in pairwise(trace.steps)
        if after.backtrack
    ]
    forced = forced_steps(trace)
    if step is None:
        return Track(name, trace.path, colour, backtracks=backtracks, forced=forced)
    here, chart = trace.stand_at(step), chart_of(trace, step)
    return Track(name, trace.path, colour, here, backtracks, chart, forced, trace.step_at(step))


def _extent(ground: Ground, shown: Sequence[str]) -> tuple[Floats, Floats]:
    """The middle and the size, in metres, of what a map must hold."""
    points = np.array([ground.positions[viewpoint] for viewpoint in shown])
    margin = max(1.5 * ground.walkway, ground.goal_radius * 1.05)
    if ground.floors:
        margin += 1.5
    return (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0) + 2 * margin


def snug_height(ground: Ground, shown: Sequence[str], width: float, most: float) -> float:
    """The height at which a map of this width wastes none."""
    across, down = _extent(ground, shown)[1]
    return float(min(width * down / across + 3 * _LEGEND, most))


class Projection:
    """Fits some viewpoints into a picture."""

    def __init__(self, ground: Ground, shown: Sequence[str], width: float, height: float) -> None:
        self._positions, self._middle = ground.positions, (width / 2, height / 2)
        centre, spans = _extent(ground, shown)
        self._centre: list[float] = centre.tolist()
        rise = np.ptp([ground.positions[viewpoint][1] for viewpoint in shown])
        labelled = (height - _LABEL_ROOM) / max(rise, 1)  # binds on long street routes
        self.scale = float(min(width / spans[0], height / spans[1], labelled))  # pixels a metre

    def __call__(self, viewpoint: str, shift: float = 0.0) -> Point:
        east, north = self._positions[viewpoint]
        return (
            self._middle[0] + (east - self._centre[0]) * self.scale + shift,
            self._middle[1] - (north - self._centre[1]) * self.scale + shift,
        )


def _floor(ground: Ground, place: Projection, width: float, height: float) -> list[Element]:
    breadth = max(ground.walkway * place.scale, 3)

    def in_sight(start: Point, end: Point) -> bool:
        """Whether the box around an edge meets the picture."""
        (x, y), (u, v) = start, end
        across, down = abs(x - u) + width + breadth, abs(y - v) + height + breadth
        return abs(x + u - width) < across and abs(y + v - height) < down

    edges = [ends for a, b in ground.edges if in_sight(*(ends := (place(a), place(b))))]
    dots = [(point, point) for point in sorted({end for ends in edges for end in ends})]
    return [
        lines(edges, colours.NEUTRAL, breadth, opacity=0.13),
        lines(edges, colours.NEUTRAL, 0.6, opacity=0.3),
        lines(dots, colours.NEUTRAL, 3, opacity=0.5),
    ]


def _walk(
    path: Sequence[str],
    ground: Ground,
    place: Projection,
    colour: str,
    width: float,
    shift: float = 0,
    **style: str | float,
) -> Element:
    """A path, dotted where it goes from one floor to another that is drawn apart."""
    legs = [[place(at, shift) for at in leg] for _, leg in groupby(path, ground.floors.get)]
    stairs = [(leg[-1], onward[0]) for leg, onward in pairwise(legs)]
    dotted = lines(stairs, colour, min(width, 1.5), stroke_dasharray="1 4")
    return element("g", lines([[leg[0], *leg] for leg in legs], colour, width), dotted, **style)  # type: ignore[arg-type]


def _floor_names(ground: Ground, place: Projection, names: Names) -> list[Element]:
    written = []
    for floor in sorted(set(ground.floors.values())):
        x, y = np.array([place(at) for at, its in ground.floors.items() if its == floor]).T
        top, middle = y.min() - ground.walkway * place.scale / 2 - 8, (x.min() + x.max()) / 2
        spots = [(middle + across, top + down) for down in (0, 14, 28) for across in (0, -40, 40)]
        written.append(names.write(f"floor {floor}", spots, bold=True))
    return written


def _beside(at: Point, down: float) -> list[Point]:
    x, y = at
    return [(x, y + down), (x, y - down), (x + 23, y), (x - 23, y)]


def _midpoint(at: Point, names: Names) -> list[Element]:
    names.reserve(at, 20, 20)
    ring = circle(*at, 9, "none", stroke=colours.INK, stroke_width=1.5, tip="where the agent is to turn back")
    return [ring, names.write("midpoint", _beside(at, -19))]


def _track(
    track: Track, ground: Ground, place: Projection, shift: float, known: Sequence[Element], sheet: Sheet
) -> list[Element]:
    back = [[place(viewpoint, shift) for viewpoint in walk] for walk in track.backtracks]
    x, y = place(track.path[-1], shift)
    faint = {"opacity": 0.55} if known else {}  # the whole walk recedes behind what is known at the step
    parts = [
        _walk(track.path, ground, place, track.colour, 2.5, shift, tip=track.name, **faint),
        lines(back, colours.PAPER, 3, stroke_dasharray="3 4", stroke_linecap="butt", tip="backtrack"),
        rect(x - 4, y - 4, 8, 8, track.colour, tip=f"{track.name} ends here"),
        *known,
        *(draw_forced(number, step, sheet, track.colour) for number, step in track.forced.items()),
    ]
    if track.here:
        parts.append(agent_arrow(place(track.here[0], shift), track.here[1], track.colour))
    return parts


def agent_arrow(at: Point, heading: float, colour: str) -> Element:
    return element(
        "path",
        d="M0 -11L7.5 7L0 3L-7.5 7Z",
        transform=f"translate({at[0]:.1f} {at[1]:.1f}) rotate({math.degrees(heading):.1f})",
        fill=colour,
        stroke=colours.PAPER,
        stroke_width=1.2,
        class_="agent",
    )


def scale_bar(metres: int, scale: float, height: float) -> list[Element]:
    return [
        lines([[(8, height - 8), (8 + metres * scale, height - 8)]], colours.INK, 1.5, stroke_linecap="butt"),
        haloed(8, height - 17, f"{metres} m", font_size=11),
    ]


def _legend(keys: Sequence[Key], width: float) -> tuple[list[Element], float]:
    """The keys from the top left, in as many lines as they need, and their height."""
    parts, x, y = [], 2.0, _LEGEND / 2 + 1
    for name, sign in keys:
        name = shortened(name, width - 20, 11)
        breadth = 17 + text_width(name, 11)
        if x > 2 and x + breadth > width:
            x, y = 2.0, y + 14
        parts += [
            element("g", *sign, transform=f"translate({x + 7:.1f} {y:g})"),
            label(x + 17, y, name, font_size=11),
        ]
        x += breadth + 10
    return parts, y + _LEGEND / 2 - 1


def _offers(tracks: Sequence[Track], sheet: Sheet, names: Names) -> list[Element]:
    """Those of the last run that has any, since two runs' would cover each other."""
    for track in reversed(tracks):
        if track.step and track.offers:
            ringed = track.chart.likely if track.chart else ()
            return [draw_offers(track.step, track.offers, sheet, track.colour, names, ringed)]
    return []


def draw_map(
    ground: Ground,
    reference: Sequence[str],
    tracks: Sequence[Track],
    width: float = 320,
    height: float = 238,
    marks: Callable[[Projection, Names], tuple[Element, Element]] | None = None,
) -> Element:
    """`marks` gives a true path drawn in some other way, and what goes on top of the tracks."""
    has_goal = len(reference) > 1
    keys = [("true path", colours.TRUE_PATH)] if has_goal and not marks else []
    keys += [(track.name, track.colour) for track in tracks]
    signs: list[Key] = [(name, [lines([[(-5, 0), (5, 0)]], colour, 3.5)]) for name, colour in keys]
    charts = [(track.chart, track.colour) for track in tracks if track.chart]
    signs += forced_keys([(step, track.colour) for track in tracks for step in track.forced.values()])
    legend, legend_height = _legend(signs + (chart_keys(charts) if charts else []), width)
    inner = height - legend_height
    place = Projection(ground, viewpoints_on(reference, tracks), width, inner)
    (start_x, start_y), (goal_x, goal_y) = place(reference[0]), place(reference[-1])
    parts = _floor(ground, place, width, inner)
    metres = max((length for length in _BAR_METRES if length * place.scale < width / 4), default=1)
    paths = [[*map(place, path)] for path in (reference, *(track.path for track in tracks))]
    paths += [course for chart, _ in charts if (course := jump_course(chart, place))]
    names, start, goal = Names(width, inner, paths), (start_x, start_y), (goal_x, goal_y)
    names.reserve((25, inner - 14), 38, 20)  # the scale bar's
    for end in (start, goal):
        names.reserve(end, 14, 14)
    sheet = Sheet(place, ground.positions, place.scale, width, inner)
    offered = _offers(tracks, sheet, names)
    written = [names.write("start", _beside(start, 17))]
    written += [names.write("goal", _beside(goal, -16))] if has_goal else []
    written += _midpoint(place(ground.midpoint), names) if ground.midpoint else []
    written += _floor_names(ground, place, names)
    plain_path = _walk(reference, ground, place, colours.TRUE_PATH, 10, opacity=0.55, tip="true path")
    true_path, *on_top = marks(place, names) if marks else (plain_path,)
    if has_goal:
        rings = [(*place(at), 10.0) for at in ground.goals if at in ground.positions]
        rings = rings or [(goal_x, goal_y, ground.goal_radius * place.scale)]
        parts += [
            *(circle(*ring, "none", stroke=colours.TRUE_PATH, stroke_dasharray="3 3") for ring in rings),
            true_path,
            circle(goal_x, goal_y, 7, colours.PAPER, stroke=colours.INK, stroke_width=1.5),
        ]
    parts.append(circle(start_x, start_y, 4.5, colours.INK))
    for number, track in enumerate(tracks):
        shift = 3.6 * (number - (len(tracks) - 1) / 2)  # apart, where paths agree
        known: list[Element] = []
        if track.chart:
            most = max(min(round(inner / 50), 5) // len(charts), 1)
            if any(track.chart.agrees_with(later.chart) for later in tracks[number + 1 :]):
                most = 0  # the later run's labels say the same
            chart = track.chart.within(ground.positions)
            known, odds = draw_chart(chart, track.colour, partial(place, shift=shift), names, most)
            written += odds
        parts += _track(track, ground, place, shift, known, replace(sheet, place=partial(place, shift=shift)))
    parts += [*written, *on_top, *offered]
    picture = element("svg", *parts, *scale_bar(metres, place.scale, inner), width=width, height=inner)
    return canvas(width, height, "Map", picture, element("g", *legend, transform=f"translate(0 {inner:g})"))
