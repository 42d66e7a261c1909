"""Plots of a study's effects: a forest of paired gaps, Figure 2's bars, and dose-response curves."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.results.heat_table import cell_click, cell_tip, setting_colour
from vlnviz.figures.svg import canvas, circle, element, label, lines, rect
from vlnviz.metrics.names import DISTANCES, metric_label
from vlnviz.metrics.statistics import Interval
from vlnviz.studies.provenance import Condition
from vlnviz.studies.tables.building import Table
from vlnviz.studies.tables.sheets import contrast_label, number, points, scale

_NAMES, _VALUES, _TOP = 112, 46, 26


@dataclass(frozen=True)
class _Axis:
    """Maps values to pixels."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def around(
        cls, intervals: Iterable[Interval], factor: float, start: float, end: float, zero: bool = True
    ) -> "_Axis":
        values = [0.0] * zero + [value * factor for it in intervals for value in it if not math.isnan(value)]
        rough = (max(values) - min(values)) / max(abs(end - start) // 32, 2) or 1
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
        first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
        return cls([step * at for at in range(first, max(last, first + 1) + 1)], start, end)

    def __call__(self, value: float) -> float:
        first, last = self.ticks[0], self.ticks[-1]
        return self.start + (self.end - self.start) * (value - first) / (last - first)


def _tick_label(x: float, y: float, tick: float, anchor: str) -> Element:
    return label(x, y, number(tick, "g"), anchor, font_size=10, opacity=0.7)


def _rule(start: tuple[float, float], end: tuple[float, float], tick: float) -> Element:
    return lines([[start, end]], colours.NEUTRAL, 1, opacity=0.2 if tick else 0.9)


def _short(name: str, length: int = 17) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def _tested(table: Table) -> dict[Condition, Condition]:
    cells = ((row, column.cells.get(row)) for row in table.rows for column in table.columns)
    return {row: cell.rival for row, cell in cells if cell and cell.rival}


def draw_forest(table: Table, width: float = 580) -> Element | None:
    """A panel for each tested row, up to three abreast: its paired gap to its control or other rival."""
    tested, metric = _tested(table), table.columns[0].metric
    if not tested:
        return None
    factor, abreast = scale(metric), min(len(tested), 3, max(int(width - _NAMES) // 150, 1))
    pitch = 26 if len(table.columns) < 7 else 19
    panel, depth = (width - _NAMES) / abreast, _TOP + pitch * len(table.columns) + 22
    parts = []
    for index, (row, rival) in enumerate(tested.items()):
        left, top = _NAMES + index % abreast * panel, index // abreast * depth
        cells = {at: column.cells[row] for at, column in enumerate(table.columns) if row in column.cells}
        cells = {at: cell for at, cell in cells.items() if cell.rival}
        axis = _Axis.around((cell.gap for cell in cells.values()), factor, left + 10, left + panel - _VALUES)
        title = (
            contrast_label(row, rival) if rival.setting != row.setting else f"{row.setting}: literal − token"
        )
        parts.append(label(left + panel / 2, top + 10, title, "middle", font_weight=600, font_size=11.5))
        for tick in axis.ticks:
            parts.append(_rule((axis(tick), top + _TOP), (axis(tick), top + depth - 22), tick))
            parts.append(_tick_label(axis(tick), top + depth - 13, tick, "middle"))
        for at, column in enumerate(table.columns):
            y = top + _TOP + pitch * (at + 0.5)
            if index % abreast == 0:
                parts.append(label(0, y, _short(column.title)))
            if cell := cells.get(at):
                value, low, high = (axis(bound * factor) for bound in cell.gap)
                colour = setting_colour(row)
                text = points(cell.gap, metric, "+")[0] + "*" * cell.is_significant
                fill = colour if cell.is_significant else colours.PAPER
                marks = [
                    rect(left, y - pitch / 2, panel, pitch, "transparent"),
                    lines([] if math.isnan(low) else [[(low, y), (high, y)]], colour, 2),
                    circle(value, y, 4, fill, stroke=colour, stroke_width=1.5),
                    label(left + panel - _VALUES + 6, y, text, font_size=11),
                ]
                parts.append(
                    element("g", *marks, tip=cell_tip(column, row), click=cell_click(table, at, row))
                )
    bottom = math.ceil(len(tested) / abreast) * depth
    unit = "" if metric in DISTANCES else ", in points"
    key = f"Paired gap in {metric_label(metric)}{unit}, with its 95% interval. Filled: significant."
    parts.append(label(width / 2, bottom + 6, key, "middle", font_size=11, opacity=0.8))
    return canvas(width, bottom + 16, "Forest plot of each setting against its control", *parts)


def draw_gap_bars(table: Table, width: float = 580, height: float = 300) -> Element | None:
    """The paper's Figure 2: the score with object words masked, minus that with them replaced."""
    row, metric = table.layout.rows[0], table.columns[0].metric
    cells = {at: cell for at, it in enumerate(table.columns) if (cell := it.cells.get(row)) and cell.rival}
    if not cells:
        return None
    factor, slot = scale(metric), (width - 36) / len(cells)
    axis = _Axis.around((cell.gap for cell in cells.values()), factor, height - 26, 46)
    title = f"Δ {metric_label(metric)} = masked − replaced, with its 95% interval"
    parts = [label(0, 10, title, font_weight=600)]
    for tick in axis.ticks:
        parts += [
            _rule((36, axis(tick)), (width, axis(tick)), tick),
            _tick_label(30, axis(tick), tick, "end"),
        ]
    for index, (at, cell) in enumerate(cells.items()):
        x, half, column = 36 + slot * (index + 0.5), min(slot * 0.3, 28), table.columns[at]
        value, low, high = (axis(bound * factor) for bound in cell.gap)
        top, length = min(value, axis(0)), abs(value - axis(0))
        whisker = [[(x, low), (x, high)], *([(x - 4, y), (x + 4, y)] for y in (low, high))]
        text = points(cell.gap, metric, "+")[0] + "*" * cell.is_significant
        name = _short(column.title, int(slot / 6.5) if len(cells) > 7 else 17)
        opacity = 0.85 if cell.is_significant else 0.4
        marks = [
            rect(x - half, top, 2 * half, length, setting_colour(row), opacity=opacity),
            lines([] if math.isnan(low) else whisker, colours.INK, 1.2),
            label(x, min(axis(0), value, value if math.isnan(high) else high) - 10, text, "middle"),
            label(x, height - 10, name, "middle", font_size=11),
        ]
        parts.append(element("g", *marks, tip=cell_tip(column, row), click=cell_click(table, at, row)))
    return canvas(width, height, "Masking against replacing object words", *parts)


def draw_doses(table: Table, width: float = 1020) -> Element | None:
    """A panel for each agent and word class: the score as more is masked, beside the control's."""
    metric, classes = table.columns[0].metric, ("object", "direction")
    dosed = [at for at, column in enumerate(table.columns) if len(column.cells) > 1]
    if not dosed:
        return None
    abreast = min(len(dosed), int(width) // 160)
    factor, panel, depth = scale(metric), min((width - 44) / abreast, 330), 178
    scores = [cell.score for column in table.columns for cell in column.cells.values()]
    parts = []
    for at, position in enumerate(dosed):
        column = table.columns[position]
        for level, word_class in enumerate(classes):
            left, top = 44 + at % abreast * panel, (at // abreast * len(classes) + level) * depth
            across = _Axis([0, 0.5, 1], left + 6, left + panel - 22)
            up = _Axis.around(scores, factor, top + depth - 24, top + 22, zero=False)
            if not level:
                parts.append(label(across(0.5), top + 8, _short(column.title, 24), "middle", font_weight=600))
            for tick in up.ticks:
                parts.append(_rule((across(0), up(tick)), (across(1), up(tick)), tick))
                parts += [_tick_label(left - 2, up(tick), tick, "end")] if at % abreast == 0 else []
            parts += [
                label(across(dose), top + depth - 13, f"{dose:.0%}", "middle", font_size=10, opacity=0.7)
                for dose in across.ticks
            ]
            if at % abreast == 0:
                turn, y = f"rotate(-90 8 {top + depth / 2:g})", top + depth / 2
                name = f"{metric_label(metric)}, {word_class} words"
                parts.append(label(8, y, name, "middle", font_size=11, transform=turn))
            for mode in ("control", "mask"):
                parts += _curve(table, position, f"{mode}-{word_class}", across, up)
    bottom = math.ceil(len(dosed) / abreast) * len(classes) * depth
    key = "Across: the share of the class masked. Dashed: as many random words. Bands: 95% intervals."
    parts.append(label(44, bottom + 6, key, font_size=11, opacity=0.8))
    return canvas(width, bottom + 16, "Dose-response curves", *parts)


def _curve(table: Table, at: int, setting: str, across: _Axis, up: _Axis) -> list[Element]:
    column = table.columns[at]
    rows = [row for row in column.cells if row.setting in (setting, Condition().setting)]
    xs = [across(row.rate if row != Condition() else 0) for row in rows]
    ys = [[up(bound * scale(column.metric)) for bound in column.cells[row].score] for row in rows]
    colour = setting_colour(Condition(setting))
    middle, lower, upper = ([(x, y[bound]) for x, y in zip(xs, ys, strict=True)] for bound in range(3))
    edge = lower + upper[::-1]
    parts = [
        lines([[point for point in edge if not math.isnan(point[1])]], "none", 0, fill=colour, opacity=0.16),
        lines([middle], colour, 1.8, stroke_dasharray="4 4" if setting.startswith("control") else "none"),
    ]
    for (x, y), row in zip(middle, rows, strict=True):
        dot = circle(x, y, 3, colour, stroke="transparent", stroke_width=6)
        parts.append(element("g", dot, tip=cell_tip(column, row), click=cell_click(table, at, row)))
    return parts


def draw_effects(table: Table, *width: float) -> Element | None:
    """The plot that goes with a table, at its own width unless one is given."""
    drawers = {"figure-2": draw_gap_bars, "dose-response": draw_doses}
    return drawers.get(table.layout.name, draw_forest)(table, *width)
