"""Steps against words: where attention went, or what masking each word does."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.svg import canvas, label, rect
from vlnviz.world.views import Floats

_LEFT, _LABELS, _GAP = 20, 52, 6
_NARROWEST_COLUMN = 10


@dataclass(frozen=True)
class Heat:
    values: Floats  # [step, word]; negative values are drawn grey
    colour: str
    meaning: str  # completes "25% …"
    edited: frozenset[int] = frozenset()
    least_peak: float = 1e-9  # the fullest shade is the largest value, or this


def _cells(
    heat: Heat, words: Sequence[str], current: int | None, top: float, column: float, row: float
) -> list[Element]:
    peak = max(float(np.abs(heat.values).max()), heat.least_peak)
    width, height = column * len(words), row * len(heat.values)
    parts = [rect(_LEFT, top, width, height, colours.NEUTRAL, opacity=0.08)]
    for step, values in enumerate(heat.values.tolist()):
        y, click = top + step * row, f"step:{step}"
        parts.append(rect(0, y, _LEFT + width, row, "transparent", click=click))
        for position, value in enumerate(values):
            if abs(value) > 0.02 * peak:
                x, fill = _LEFT + position * column, heat.colour if value > 0 else colours.NEUTRAL
                shade = abs(value) / peak
                tip = f"Step {step + 1}, “{words[position]}”: {value:.0%} {heat.meaning}"
                parts.append(rect(x, y, column, row, fill, fill_opacity=shade, tip=tip, click=click))
        if row >= 9 or step % 5 == 4:
            parts.append(label(_LEFT - 4, y + row / 2, str(step + 1), "end", font_size=10, fill=heat.colour))
    if current is not None and current < len(heat.values):
        parts.append(rect(_LEFT, top + current * row, width, row, "none", stroke=colours.INK))
    return parts


def draw_heatmaps(
    words: Sequence[str], heats: Sequence[Heat], current: int | None, width: float = 520, height: float = 238
) -> Element:
    """Heatmaps one under the other, over shared words. A row's click is "step:<index>"."""
    column = max((width - _LEFT - 2) / len(words), _NARROWEST_COLUMN)
    row = min(20, (height - _LABELS - _GAP * len(heats)) / sum(len(heat.values) for heat in heats))
    parts: list[Element] = []
    top = 1.0
    for heat in heats:
        parts += _cells(heat, words, current, top, column, row)
        top += row * len(heat.values) + _GAP
    edited = frozenset().union(*(heat.edited for heat in heats))
    for position, word in enumerate(words):
        x = _LEFT + (position + 0.5) * column
        fill = colours.ABLATED if position in edited else colours.INK
        slant = f"rotate(-60 {x:.1f} {top - 1:.1f})"
        parts.append(label(x, top - 1, word[:11], "end", font_size=11, fill=fill, transform=slant))
    figure = canvas(_LEFT + 2 + column * len(words), top + _LABELS, "Heatmap of steps against words", *parts)
    figure.set("style", f"width:{(_LEFT + 2 + column * len(words)) / width:.0%}")  # long texts scroll
    return figure
