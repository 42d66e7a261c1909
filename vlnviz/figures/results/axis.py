"""What the plots of results share: an axis with round ticks, names that fit, and a key that wraps."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Self
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.layout import placed, size_of
from vlnviz.figures.svg import Point, canvas, label, lines
from vlnviz.figures.typeset import draw_paragraph, text_width
from vlnviz.metrics.statistics import Interval
from vlnviz.studies.tables.formatting import number

_TICK_SIZE = 10


@dataclass(frozen=True)
class Axis:
    """Maps values to pixels."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def around(
        cls, intervals: Iterable[Interval], factor: float, start: float, end: float, zero: bool = True
    ) -> Self:
        """With as many ticks as leave their labels room."""
        values = [value * factor for it in intervals for value in it if not math.isnan(value)]
        if zero:
            values.append(0.0)
        power = math.floor(math.log10((max(values) - min(values)) / 10 or 1))
        for step in (size * 10.0**exponent for exponent in count(power) for size in (1, 2, 5)):
            first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
            ticks = [step * at for at in range(first, max(last, first + 1) + 1)]
            room = max(24, *(text_width(number(tick, "g"), _TICK_SIZE) + 8 for tick in ticks))
            if len(ticks) <= 3 or abs(end - start) / (len(ticks) - 1) >= room:
                break
        return cls(ticks, start, end)

    def __call__(self, value: float) -> float:
        first, last = self.ticks[0], self.ticks[-1]
        return self.start + (self.end - self.start) * (value - first) / (last - first)


def tick_label(x: float, y: float, tick: float, anchor: str) -> Element:
    return label(x, y, number(tick, "g"), anchor, font_size=_TICK_SIZE, opacity=0.7)


def rule(start: Point, end: Point, tick: float) -> Element:
    return lines([[start, end]], colours.NEUTRAL, 1, opacity=0.2 if tick else 0.9)


def shortened(name: str, width: float, size: float = 12) -> str:
    """The middle goes, since agents' names often differ only at their ends."""
    kept, shown = len(name), name
    while kept > 2 and text_width(shown, size) > width:
        kept -= 1
        shown = f"{name[: kept - kept // 2]}…{name[-(kept // 2) :]}"
    return shown


def keyed(width: float, height: float, description: str, parts: Iterable[Element], key: str) -> Element:
    """A plot with its key beneath it."""
    words = draw_paragraph(key, width, 11, opacity=0.8)
    return canvas(width, height + size_of(words)[1], description, *parts, placed(words, 0, height))
