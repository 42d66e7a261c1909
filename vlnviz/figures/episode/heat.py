"""What a heatmap of steps and words shows, and its key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.forced import FORCED
from vlnviz.figures.layout import in_rows
from vlnviz.figures.svg import canvas, label, lines, rect
from vlnviz.figures.typeset import shortened, text_width
from vlnviz.world.views import Floats

TYPE = 10
UNSEEN = 0.02  # of the fullest shade
_HATCH = 5


@dataclass(frozen=True)
class Heat:
    values: Floats  # [step, word]; negative values are drawn grey
    colour: str
    meaning: str  # completes "25% …"
    edited: frozenset[int] = frozenset()
    least_peak: float = 1e-9  # the fullest shade is the largest value, or this
    name: str = ""  # in the key
    is_hard: bool = False  # each value is 0 or 1, and then `meaning` says all
    forced: Mapping[int, str] = field(default_factory=dict)  # a note on each forced step, by its number
    cut: frozenset[int] = frozenset()  # the words beyond the agent's length limit
    adds_up: bool = True  # over words, as attention does and the effects of masks do not

    @property
    def peak(self) -> float:
        return max(float(np.abs(self.values).max()), self.least_peak)

    def amount(self, value: float) -> str:
        return self.meaning if self.is_hard else f"{value:.0%} {self.meaning}"

    def is_crowded(self, number: int, pitch: float, room: float) -> bool:
        """Whether a forced step's number would run into this one. Steps lie `pitch` apart."""
        return any(0 < abs(number - other) * pitch < room for other in self.forced)

    def plain_numbers(self, pitch: float, room: float) -> list[int]:
        """The unforced steps whose numbers are written: round ones, so that each has its `room`."""
        every = next((count for count in (1, 2, 5, 10, 20, 50) if count * pitch >= room), 100)
        return [
            number
            for number in range(every, len(self.values) + 1, every)
            if number not in self.forced and not self.is_crowded(number, pitch, room)
        ]


def _ramp(heat: Heat, peak: float, width: float) -> Element:
    if heat.is_hard:
        swatch, name = rect(0, 2, 7, 8, heat.colour), label(10, 6, heat.meaning, font_size=TYPE)
        return canvas(10 + text_width(heat.meaning, TYPE), 12, "", swatch, name)
    start, end = f"{shortened(heat.name, width - 90, TYPE)} 0".strip(), f"{peak:.0%}"
    x = text_width(start, TYPE) + 3
    shades = [rect(x + 7 * at, 2, 7, 8, heat.colour, fill_opacity=(at + 0.5) / 5) for at in range(5)]
    ends = label(0, 6, start, font_size=TYPE), label(x + 38, 6, end, font_size=TYPE)
    return canvas(x + 38 + text_width(end, TYPE), 12, "", *shades, *ends)


def hatched(x: float, y: float, width: float, height: float) -> Element:
    """Marks words that were cut off. Any shade would read as a value."""
    strokes = []
    for offset in np.arange(_HATCH / 2, width + height, _HATCH).tolist():
        first, last = max(offset - height, 0), min(offset, width)
        strokes.append([(x + first, y + offset - first), (x + last, y + offset - last)])
    return lines(strokes, colours.NEUTRAL, 0.5, opacity=0.7, class_="cut")


def _named(swatch: Element, name: str) -> Element:
    return canvas(13 + text_width(name, TYPE), 12, "", swatch, label(13, 6, name, font_size=TYPE))


def draw_key(said: str, heats: Sequence[Heat], peak: float, width: float) -> Element:
    """`said` tells how to read the map."""
    name = canvas(text_width(said, TYPE), 12, "", label(0, 6, said, font_size=TYPE, opacity=0.7))
    keys = [_ramp(heat, peak, width) for heat in heats]
    if any(heat.forced for heat in heats):
        keys.append(_named(rect(0, 2, 10, 8, colours.INK, rx=2), f"{FORCED} step"))
    if any(heat.cut for heat in heats):
        keys.append(_named(hatched(0, 2, 10, 8), "cut off"))
    return in_rows([name, in_rows(keys, width)], width)
