"""Plots of a diagnosis's numbers with their intervals, beside those of any agent that it is set against."""

import math
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

from vlnviz.diagnosis.measure import Measure, Unit, factor_of, written
from vlnviz.diagnosis.result import Diagnosis, Finding
from vlnviz.figures import colours
from vlnviz.figures.layout import in_rows, stacked
from vlnviz.figures.results.axis import Axis, rule, shortened, tick_label
from vlnviz.figures.svg import canvas, circle, element, label, lines, rect
from vlnviz.figures.typeset import text_width, wrapped
from vlnviz.metrics.statistics import Interval

_UNITS = {"rate": "%", "points": "points", "score": "score", "m": "m", "links": "links", "steps": "steps"}
_PITCH, _LINE, _NUMBER, _TYPE = 21, 13, 38, 11.5
_MOST_RELATED = 8
_AGENTS = (colours.ORIGINAL, colours.NEUTRAL)  # orange is the second run of the example beside the plot


def intervals_of(measure: Measure) -> list[Interval]:
    """The agent's, and then the other's if there is one."""
    return [measure.interval, measure.versus.other] if measure.versus else [measure.interval]


def axis_of(measures: Sequence[Measure], start: float, end: float) -> Axis:
    """For measures of one unit."""
    intervals = (interval for measure in measures for interval in intervals_of(measure))
    return Axis.around(intervals, factor_of(measures[0].unit), start, end)


def interval_marks(measure: Measure, axis: Axis, y: float) -> list[Element]:
    """A dot on a line for each agent. The other's is hollow, so that they differ in grey print too."""
    marks, intervals = [], intervals_of(measure)
    for side, interval in enumerate(intervals):
        if math.isnan(interval.value):
            continue
        value, low, high = (axis(bound * factor_of(measure.unit)) for bound in interval)
        at, colour = y + 7 * (side - (len(intervals) - 1) / 2), _AGENTS[side]
        marks.append(lines([] if math.isnan(low) else [[(low, at), (high, at)]], colour, 2))
        marks.append(
            circle(value, at, 2.7, colours.PAPER if side else colour, stroke=colour, stroke_width=1.4)
        )
    return marks


def draw_agent_key(diagnosis: Diagnosis, width: float) -> Element:
    keys = []
    for side, name in enumerate(filter(None, (diagnosis.agent, diagnosis.against))):
        name, colour = shortened(name, width - 14, 11), _AGENTS[side]
        dot = circle(5, 8, 2.7, colours.PAPER if side else colour, stroke=colour, stroke_width=1.4)
        keys.append(canvas(14 + text_width(name, 11), 16, "", dot, label(13, 8, name, font_size=11)))
    return in_rows(keys, width)


def _bare(interval: Interval, unit: Unit) -> str:
    """The number alone, since the axis names its unit."""
    return written(Interval(interval.value, math.nan, math.nan), unit).split()[0].removesuffix("%")


def _row(measure: Measure, name: Sequence[str], axis: Axis, y: float, is_chosen: bool) -> list[Element]:
    weight = 700 if is_chosen else 400
    parts = [
        label(4, y + _LINE * (line - (len(name) - 1) / 2), text, font_size=_TYPE, font_weight=weight)
        for line, text in enumerate(name)
    ]
    for side, interval in enumerate(intervals_of(measure)):
        style = {"font_size": 11, "font_weight": weight, "opacity": 0.65 if side else 1}
        x = axis.end + 4 + _NUMBER * (side + 1)
        text = _bare(interval, measure.unit)
        if measure.estimate and not side:
            text = "–".join(f"{end * factor_of(measure.unit):.0f}" for end in measure.estimate)
        parts.append(label(x, y, text, "end", **style))
    return [*parts, *interval_marks(measure, axis, y)]


def _name(text: str, width: float) -> list[str]:
    """In two lines at most."""
    first, *others = wrapped(text, width, _TYPE, bold=True) or [""]
    return [first, shortened(" ".join(others), width * 0.92, _TYPE)] if others else [first]


def draw_measures(measures: Sequence[Measure], width: float, chosen: str = "") -> Element:
    """Neighbours of one unit share an axis. A row's click is its measure's key."""
    names = min(max(text_width(it.label, _TYPE, bold=True) for it in measures) + 2, width * 0.42)
    numbers = _NUMBER * max(len(intervals_of(it)) for it in measures)
    parts, top = [], 0.0
    for unit, alike in groupby(measures, lambda measure: measure.unit):
        rows, first, drawn = list(alike), top, []
        axis = axis_of(rows, names + 18, width - numbers - 8)
        for measure in rows:
            name, is_chosen = _name(measure.label, names), measure.key == chosen
            height = _PITCH + _LINE * (len(name) - 1)
            shade = rect(0, top, width, height, colours.NEUTRAL, fill_opacity=0.16 * is_chosen, rx=3)
            marks = _row(measure, name, axis, top + height / 2, is_chosen)
            tip = f"{measure.label}: {measure.text}"
            drawn.append(element("g", shade, *marks, tip=tip, click=measure.key, tabindex=0))
            top += height
        for tick in axis.ticks:
            x = axis(tick)
            parts += [rule((x, first), (x, top), tick), tick_label(x, top + 8, tick, "middle")]
        parts += [*drawn, label(width - 4, top + 8, _UNITS[unit], "end", font_size=10, opacity=0.7)]
        top += 20
    return canvas(width, top - 4, "Values with their 95% intervals", *parts)


def context_of(diagnosis: Diagnosis, finding: Finding) -> tuple[str, list[Measure], str]:
    """The title and the rows of a finding's small figure, and the key of the row that is its own."""
    measure, known = finding.mended_to or finding.measure, diagnosis.measures
    key = measure.key.removesuffix("/cost")
    own = known.get(key, measure)
    others = [known[it] for it in finding.related if it in known and not it.endswith("/control")]
    others = [it for it in others if it.unit == own.unit]
    if own not in others:
        others.insert(0, own)
    kept = sorted(others, key=lambda it: it is not own)[:_MOST_RELATED]
    titles = (it.title for it in diagnosis.sections if any(row.key == key for row in it.measures))
    return next(titles, own.label), [it for it in others if it in kept], key


def draw_finding(diagnosis: Diagnosis, finding: Finding, width: float, chosen: str = "") -> Element:
    """A finding's number among its neighbours. Its own row is shaded, unless another is `chosen`."""
    title, rows, own = context_of(diagnosis, finding)
    heading = label(4, 8, shortened(title, width * 0.9), font_weight=700, opacity=0.75)
    shaded = chosen if any(row.key == chosen for row in rows) else own
    parts = [canvas(width, 17, "", heading), draw_measures(rows, width, shaded)]
    figure = stacked([*parts, draw_agent_key(diagnosis, width)] if diagnosis.against else parts, 2)
    figure.set("aria-label", title)
    return figure
