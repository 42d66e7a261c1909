"""Plots of a comparison: paired differences with their intervals, and how episodes move between outcomes."""

import math
from collections.abc import Sequence
from itertools import groupby, permutations
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.layout import fitted, stacked
from vlnviz.figures.results.axis import Axis, rule, shortened, tick_label
from vlnviz.figures.results.grid import Entry, draw_grid
from vlnviz.figures.svg import canvas, circle, element, label, lines, rect
from vlnviz.figures.typeset import draw_paragraph, text_width
from vlnviz.metrics.mistakes import MISTAKES, UNSURE, WANDERING
from vlnviz.metrics.names import DISTANCES, METRICS, metric_label
from vlnviz.studies.compare.behind import move_name
from vlnviz.studies.compare.comparison import Comparison, Line
from vlnviz.studies.tables.formatting import count_text, p_text, scale
from vlnviz.studies.tables.slices import SLICINGS

KEY = "Rates in %. Dots: A − B, with its 95% interval. Blue: A is better. Orange: B is. Filled: significant."
_PITCH, _NUMBER, _GAP = 19, 36, 46


def _tip(line: Line) -> str:
    _, _, gap, span = line.texts()
    tip = f"{line.label}: {gap} {span} {p_text(line.found.p)}".strip() + "."
    if group := line.group:
        tip += f" {group.n:,} episodes, {group.wins:,} wins, {group.losses:,} losses."
    meanings = {"all": METRICS.get(line.metric), "failure": MISTAKES.get(line.label), "wandering": WANDERING}
    return f"{tip} {meanings.get(line.section) or ''}"


def _mark(line: Line, axis: Axis, y: float) -> list[Element]:
    if math.isnan(line.found.value):
        return []
    value, low, high = (axis(bound * scale(line.metric)) for bound in line.found.interval)
    colour = colours.ORIGINAL if line.favours_a else colours.ABLATED
    colour = colour if line.found.value else colours.NEUTRAL
    dot = circle(
        value, y, 3.5, colour if line.found.is_significant else colours.PAPER, stroke=colour, stroke_width=1.5
    )
    return [lines([] if math.isnan(low) else [[(low, y), (high, y)]], colour, 2), dot]


def draw_lines(title: str, listed: Sequence[Line], width: float, chosen: str = "") -> Element:
    """Rates and distances each have an axis. A line's click is its name."""
    names = min(max(text_width(line.label, 12) for line in listed), width * 0.35) + 4
    columns = (names + _NUMBER, names + 2 * _NUMBER, width - 2)
    parts = [label(0, 8, title, font_weight=600, font_size=12.5)]
    parts += [
        label(x, 25, it, "end", font_size=11, opacity=0.7)
        for x, it in zip(columns, ("A", "B", "A − B"), strict=True)
    ]
    top = 33.0
    for _, alike in groupby(sorted(listed, key=_unit), _unit):
        rows = list(alike)
        axis = Axis.around(
            (it.found.interval for it in rows), scale(rows[0].metric), columns[1] + 18, width - _GAP - 8
        )
        bottom = top + _PITCH * len(rows)
        for tick in axis.ticks if any(not math.isnan(it.found.value) for it in rows) else ():
            parts += [
                rule((axis(tick), top), (axis(tick), bottom), tick),
                tick_label(axis(tick), bottom + 8, tick, "middle"),
            ]
        for at, line in enumerate(rows):
            y = top + _PITCH * (at + 0.5)
            shade = 0.16 if line.name == chosen else 0.0
            marks = [rect(0, y - _PITCH / 2, width, _PITCH, colours.NEUTRAL, fill_opacity=shade, rx=3)]
            marks.append(label(2, y, shortened(line.label, names - 3)))
            marks += [
                label(x, y, it, "end", font_size=11)
                for x, it in zip(columns, line.texts(with_units=False), strict=False)
            ]
            parts.append(
                element("g", *marks, *_mark(line, axis, y), tip=_tip(line), click=line.name, tabindex=0)
            )
        top = bottom + 18
    return canvas(width, top, title, *parts)


def _unit(line: Line) -> str:
    """Lines share an axis with those of their unit. Rates have none, and so come first."""
    return DISTANCES.get(line.metric, "")


def draw_section(comparison: Comparison, section: str, width: float, chosen: str = "") -> Element:
    """`section` is one of `SECTIONS`."""
    titles = {by: f"{metric_label(comparison.metric)} by {it.title}" for by, it in SLICINGS.items()}
    titles |= {
        "all": f"All {comparison.overall.n:,} episodes",
        "failure": "First mistakes, in % of the episodes",
        "wandering": "Wandering, in % of a walk's moves",
    }
    return draw_lines(titles[section], comparison.of(section), width, chosen)


def draw_moves(comparison: Comparison, width: float, chosen: str = "") -> Element:
    """Draws the moves of a comparison that has them. The fullest shade is the largest move."""
    moves, outcomes = comparison.moves, comparison.outcomes
    most = max(moves[of_b][of_a] for of_b, of_a in permutations(outcomes, 2)) or 1

    def cell(row: int, column: int) -> Entry:
        count = moves[outcomes[row]][outcomes[column]]
        name = move_name(outcomes[row], outcomes[column])
        colour = colours.ABLATED if not row else colours.NEUTRAL if column else colours.ORIGINAL
        if UNSURE in (outcomes[row], outcomes[column]):
            colour = colours.NEUTRAL
        text = count_text(count)
        return Entry(
            text,
            look="chosen" if name == chosen else "",
            shade=(colour, 0.0 if row == column else 0.6 * count / most),
            tip=f"{text} episodes. A: {outcomes[column]}. B: {outcomes[row]}.",
            click=name if count else "",
        )

    grid = [
        [Entry("B ↓  A →"), *(Entry(word, rest) for word, _, rest in (it.partition(" ") for it in outcomes))]
    ]
    grid += [[Entry(it), *(cell(row, at) for at in range(len(outcomes)))] for row, it in enumerate(outcomes)]
    title = draw_paragraph("Episodes, by their outcome under B and under A", width, 12.5, bold=True)
    return stacked([title, fitted(draw_grid(grid, 11.5, width), width)], 2)
