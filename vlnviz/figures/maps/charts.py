"""An agent's own map at a step: where it has stood, where it may go and how likely that is, and its jump."""

import math
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.forced import OWN_CHOICE
from vlnviz.figures.episode.move_names import WORTH_A_NUMBER, pin_name
from vlnviz.figures.maps.names import Names
from vlnviz.figures.svg import Point, circle, element, haloed, lines
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.trace import Step, Trace

_TYPE = 11
_ARROW = 9  # half the width of the agent's
_BEND = 0.3
_AROUND = [(math.cos(eighth * math.pi / 4), math.sin(eighth * math.pi / 4)) for eighth in range(8)]

Key = tuple[str, Sequence[Element]]
"""A name and its sign, which is drawn around (0, 0)."""


@dataclass(frozen=True)
class Chart:
    step: Step | None  # None once the run has ended
    visited: Sequence[str]
    odds: Mapping[str | None, float]  # of every place on offer; None is the stop
    ever_likely: Sequence[str]  # in the whole run, so that it keeps its scale from step to step
    keys: Sequence[str]  # likewise, the names of the signs that it needs

    @property
    def likely(self) -> set[str | None]:
        return {at for at, it in self.odds.items() if it >= WORTH_A_NUMBER}

    def agrees_with(self, other: "Chart | None") -> bool:
        return bool(other and other.step and self.odds == other.odds)

    def within(self, viewpoints: Container[str]) -> "Chart":
        """Without the frontier that lies off a map, such as on a floor that it leaves out."""
        return replace(self, odds={at: it for at, it in self.odds.items() if at is None or at in viewpoints})


def keeps_a_map(trace: Trace) -> bool:
    return any(step.elsewhere or step.jump or step.scores for step in trace.steps)


def _odds(step: Step) -> Mapping[str | None, float]:
    """A search goes on by a score of its own, and not by the odds of the next move."""
    if len(step.scores) == 1:
        return next(iter(step.scores.values()))
    if step.forced and step.preferred is None:
        return {it.viewpoint: 0 for it in step.actions}
    return {it.viewpoint: it.probability for it in step.actions if it.allowed}


def chart_of(trace: Trace, index: int) -> Chart | None:
    if not keeps_a_map(trace):
        return None
    steps, step = trace.steps, trace.step_at(index)
    latest = next((it for it in steps[index::-1] if it.scores), steps[min(index, len(steps) - 1)])
    likely = [
        at for it in steps for at, odds in _odds(it).items() if at and (odds >= WORTH_A_NUMBER or it.is_hard)
    ]
    frontier = "frontier" + "".join(
        f", by {name} odds" for name in steps[0].scores if len(steps[0].scores) == 1
    )
    keys = ["visited", frontier]
    if any(it.jump for it in steps):
        keys.append("jump")
    return Chart(step, [it.viewpoint for it in steps[: index + 1]], _odds(latest), likely, keys)


def _visited(at: Point, colour: str, tip: str = "") -> Element:
    return circle(*at, 3.8, colour, stroke=colours.PAPER, stroke_width=1, tip=tip)


def _radius(odds: float) -> float:
    return 3.2 + 7 * math.sqrt(odds)


def _frontier(at: Point, colour: str, odds: float = 0, tip: str = "") -> Element:
    fill, opacity = (colour, 0.3) if odds >= WORTH_A_NUMBER else (colours.PAPER, 1)
    return circle(*at, _radius(odds), fill, fill_opacity=opacity, stroke=colour, stroke_width=1.3, tip=tip)


def _bend(start: Point, end: Point, share: float) -> Point:
    """Beside the middle of a line, by a share of its length."""
    (x, y), (u, v) = start, end
    return (x + u) / 2 + (v - y) * share, (y + v) / 2 - (u - x) * share


def jump_course(chart: Chart, place: Callable[[str], Point]) -> list[Point]:
    """Roughly where the step's jump is drawn, for names to keep off it. Empty if there is none."""
    if not (chart.step and chart.step.jump):
        return []
    start, end = place(chart.step.viewpoint), place(chart.step.jump[-1])
    return [start, _bend(start, end, _BEND / 2), end]


def _jump(start: Point, end: Point, tip: str = "") -> Element:
    """An arc, since the track already shows the walk."""
    (x, y), (u, v) = start, end
    bend = _bend(start, end, _BEND)
    back = math.atan2(bend[1] - v, bend[0] - u)
    barb = min(7, math.dist(start, end) / 3)
    barbs = [(u + barb * math.cos(back + turn), v + barb * math.sin(back + turn)) for turn in (-0.5, 0.5)]
    outline = f"M{x:.1f} {y:.1f}Q{bend[0]:.1f} {bend[1]:.1f} {u:.1f} {v:.1f}"
    arc = element(
        "path", d=outline, fill="none", stroke=colours.INK, stroke_width=1.5, stroke_dasharray="4 2"
    )
    return element("g", arc, lines([[barbs[0], end, barbs[1]]], colours.INK, 1.5), tip=tip)


def chart_keys(charts: Sequence[tuple[Chart, str]]) -> list[Key]:
    """For charts with their colours."""
    colour = charts[0][1] if len(charts) == 1 else colours.NEUTRAL
    signs = {"visited": _visited((0, 0), colour), "jump": _jump((-6, 1), (6, 1))}
    names = dict.fromkeys(name for chart, _ in charts for name in chart.keys)
    return [(name, [signs.get(name, _frontier((0, 0), colour))]) for name in names]


def _wording(chart: Chart, step: Step, place: str | None) -> str:
    """What stands beside a place: its letter and odds."""
    index = next((at for at, it in enumerate(step.actions) if it.viewpoint == place), None)
    name = "" if index is None else pin_name(step, index)
    odds = f"{chart.odds[place]:.0%}"
    if step.is_hard and not step.scores:
        odds = OWN_CHOICE if step.forced else "chosen"
    return f"{name} {odds}".strip()


def _tip(chart: Chart, step: Step, place: str | None) -> str:
    """With the scores that its odds fuse, if there are several."""
    fused = step.scores if len(step.scores) > 1 else {}
    scores = [f"{name} {odds[place]:.0%}" for name, odds in fused.items() if place in odds]
    return " · ".join([_wording(chart, step, place), *scores])


def _written(
    text: str, at: Point, radius: float, rings: Collection[Point], colour: str, names: Names
) -> Element:
    """Beside its ring, on the side away from the other `rings`, whose label it could be taken for."""
    across, down = text_width(text, _TYPE, bold=True) + 3, _TYPE + 2

    def clearance(spot: Point) -> float:
        return min((math.dist(spot, ring) for ring in rings if ring != at), default=0)

    spots: list[Point] = []
    for gap in (radius, radius + 6):
        around = [(at[0] + dx * (across / 2 + gap), at[1] + dy * (down / 2 + gap)) for dx, dy in _AROUND]
        spots += sorted(around, key=clearance, reverse=True)
    x, y = names.place(spots, across, down)
    return haloed(x, y, text, "middle", font_size=_TYPE, font_weight=700, fill=colour)


def draw_chart(
    chart: Chart, colour: str, place: Callable[[str], Point], names: Names, most_labels: int
) -> tuple[list[Element], list[Element]]:
    """What goes under the agent's arrow, and the labels."""
    step, visited = chart.step, dict.fromkeys(chart.visited)
    is_hard = not step or (step.is_hard and not step.scores)
    likely = sorted((at for at, it in chart.odds.items() if step and it), key=lambda at: -chart.odds[at])
    tips = {at: _tip(chart, step, at) for at in likely if step}
    parts = [
        _frontier(place(at), colour, 0 if is_hard else odds, tips.get(at, "seen, and not visited"))
        for at, odds in chart.odds.items()
        if at and (at not in visited or at in tips)
    ]
    parts += [_visited(place(at), colour, tips.get(at, "visited")) for at in visited]
    if not step:
        return parts, []
    if step.jump:
        parts.append(_jump(place(step.viewpoint), place(step.jump[-1]), "the jump of this step"))
    spots = {
        at: place(at or step.viewpoint) for at in likely[:most_labels] if chart.odds[at] >= WORTH_A_NUMBER
    }
    radii = {at: max(_radius(0 if is_hard else chart.odds[at]), _ARROW if at is None else 0) for at in spots}
    names.reserve(place(step.viewpoint), 2 * _ARROW, 2 * _ARROW)
    for at, spot in spots.items():
        names.reserve(spot, 2 * radii[at], 2 * radii[at])
    return parts, [
        _written(_wording(chart, step, at), spot, radii[at] + 2, spots.values(), colour, names)
        for at, spot in spots.items()
    ]
