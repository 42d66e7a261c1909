"""Steps against words: where attention went, or what masking each word does.

Every word has a column. Where they cannot all be named, the strongest keep their width and their names, and
the others are narrowed. `line_heatmap` draws the texts that are too long for that.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.heat import TYPE, UNSEEN, Heat, draw_key, hatched
from vlnviz.figures.layout import placed, size_of
from vlnviz.figures.svg import canvas, element, label, lines, rect
from vlnviz.figures.typeset import shortened, text_width

_LEFT, _RIGHT, _GAP = 32, 7, 6
_NAMED_COLUMN, _NARROW_COLUMN = 11, 3
_TALLEST_ROW, _LEGIBLE_ROW, _BARS = 20, 7, 24
_SLANT, _LONGEST_NAME = 60, 56
_LOW_SLANT, _WIDE_COLUMN = 30, 34  # wide columns let the words lie lower, which leaves more to the rows
_EDITED_RANK = 0.15  # an edited word is named before one whose shade stays below this


class _Columns(NamedTuple):
    words: Sequence[str]
    edges: list[float]  # one more than there are words
    named: list[int]


def _columns(words: Sequence[str], heats: Sequence[Heat], width: float) -> _Columns:
    count, room = len(words), width - _LEFT - _RIGHT
    named, widths = np.arange(count), np.full(count, room / count)
    if room / count < _NAMED_COLUMN:
        rank = np.max([np.abs(heat.values).max(0) / heat.peak for heat in heats], axis=0)
        rank[[position for heat in heats for position in heat.edited - heat.cut]] += _EDITED_RANK
        narrow = min(_NARROW_COLUMN, 0.4 * room / count)
        named = np.argsort(-rank, kind="stable")[: int((room - narrow * count) / (_NAMED_COLUMN - narrow))]
        widths[:] = (room - _NAMED_COLUMN * len(named)) / (count - len(named))
        widths[named] = _NAMED_COLUMN
    return _Columns(words, [_LEFT, *(_LEFT + widths.cumsum()).tolist()], sorted(named.tolist()))


def _seen(heat: Heat, step: int, columns: _Columns, peak: float) -> Iterator[tuple[int, float, str, str]]:
    """The position, share of `peak`, colour and tip of each value that is large enough to show."""
    for at in np.flatnonzero(np.abs(heat.values[step]) > UNSEEN * peak).tolist():
        value = heat.values.item(step, at)
        tip = f"Step {step + 1}, “{columns.words[at]}”: {heat.amount(value)}"
        yield at, abs(value) / peak, heat.colour if value > 0 else colours.NEUTRAL, tip


def _row(heat: Heat, step: int, columns: _Columns, y: float, height: float, peak: float) -> Element:
    """Its cells share their click and colour, which keeps the markup small."""
    click, edges = f"step:{step}", columns.edges
    cells = [rect(_LEFT, y, edges[-1] - _LEFT, height, "transparent", click=click)]
    for at, share, fill, tip in _seen(heat, step, columns, peak):
        width = edges[at + 1] - edges[at]
        cells.append(
            element("rect", x=edges[at], y=y, width=width, height=height, fill_opacity=share, tip=tip)
        )
        if fill != heat.colour:
            cells[-1].set("fill", fill)
    return element("g", *cells, fill=heat.colour, click=click)


def _bars(heat: Heat, step: int, columns: _Columns, top: float) -> list[Element]:
    """One step on a scale of its own, whose top is written beside it."""
    edges, floor = columns.edges, top + _BARS
    peak = max(float(np.abs(heat.values[step]).max()), heat.least_peak)
    bars = [
        rect(edges[at], floor - share * _BARS, edges[at + 1] - edges[at], share * _BARS, fill, tip=tip)
        for at, share, fill, tip in _seen(heat, step, columns, peak)
    ]
    scale = label(
        _LEFT - 3, top + 4, "" if heat.is_hard else f"{peak:.0%}", "end", font_size=TYPE, opacity=0.7
    )
    axes = lines([[(_LEFT, top), (_LEFT, floor), (edges[-1], floor)]], colours.NEUTRAL, 0.8)
    return [element("g", *bars, class_="bars"), scale, axes]


def _current(y: float, row: float, right: float) -> Element:
    """An outline would hide a thin row, so pointers mark it from outside."""
    middle = y + row / 2
    pointers = [
        [(x, middle), (x + out, middle - 3), (x + out, middle + 3)] for x, out in ((_LEFT, -5), (right, 5))
    ]
    outline = rect(_LEFT, y, right - _LEFT, row, "none", stroke=colours.INK)
    band = rect(_LEFT, y, right - _LEFT, row, colours.INK, opacity=0.1)
    marks = outline if row >= _LEGIBLE_ROW else band, lines(pointers, "none", 0, fill=colours.INK)
    return element("g", *marks, class_="current", pointer_events="none")


def _grid(heat: Heat, columns: _Columns, top: float, row: float, peak: float) -> list[Element]:
    steps, edges = len(heat.values), columns.edges
    parts = [rect(_LEFT, top, edges[-1] - _LEFT, row * steps, colours.NEUTRAL, opacity=0.08)]
    for first in sorted(at for at in heat.cut if at - 1 not in heat.cut):
        end = next(at for at in range(first, len(edges)) if at not in heat.cut)
        parts.append(hatched(edges[first], top, edges[end] - edges[first], row * steps))
    for step in range(steps):
        parts.append(_row(heat, step, columns, top + step * row, row, peak))
    for number in heat.plain_numbers(row, TYPE):
        y = top + (number - 0.5) * row
        parts.append(label(_LEFT - 6, y, str(number), "end", font_size=TYPE, fill=heat.colour))
    for number, note in heat.forced.items():
        written = "" if heat.is_crowded(number, row, TYPE) else str(number)
        marks = _forced(top + (number - 0.5) * row, row, written)
        tip, click = f"Step {number}: {note}", f"step:{number - 1}"
        parts.append(element("g", *marks, tip=tip, click=click, class_="forced"))
    return parts


def _forced(y: float, row: float, number: str) -> list[Element]:
    """A row's number on ink, with a tick that joins the two."""
    thickness = min(max(row, 2), 4)
    tick = rect(_LEFT - 5, y - thickness / 2, 5, thickness, colours.INK)
    if not number:
        return [tick]
    height = min(max(row - 0.6, TYPE - 0.6), TYPE + 3)
    return [
        tick,
        rect(_LEFT - 20, y - height / 2, 17, height, colours.INK, rx=2),
        label(_LEFT - 6, y, number, "end", font_size=TYPE, font_weight=700, fill=colours.PAPER),
    ]


def _names(columns: _Columns, edited: frozenset[int]) -> Element:
    """The words, slanted, under a tick for each that is edited."""
    edges, longest = columns.edges, 0.0
    slant = _LOW_SLANT if np.diff(edges).min() >= _WIDE_COLUMN else _SLANT
    ticks = [[(edges[at], 1), (edges[at + 1], 1)] for at in sorted(edited)]
    parts = [lines(ticks, colours.ABLATED, 2, stroke_linecap="butt")]
    for at in columns.named:
        x, fill = (edges[at] + edges[at + 1]) / 2, colours.ABLATED if at in edited else colours.INK
        name = shortened(columns.words[at], _LONGEST_NAME, TYPE)
        turn = f"rotate(-{slant} {x:.1f} 5)"
        parts.append(label(x, 5, name, "end", font_size=TYPE, fill=fill, transform=turn))
        longest = max(longest, text_width(name, TYPE))
    return canvas(edges[-1], 9 + longest * math.sin(math.radians(slant)), "", *parts)


def _axis_name(columns: _Columns, with_bars: bool) -> str:
    count, named = len(columns.words), len(columns.named)
    name = f"word ({named} of {count} widened and named)" if named < count else "word"
    return f"{name}; bars: the marked step" if with_bars else name


def draw_heatmaps(
    words: Sequence[str],
    heats: Sequence[Heat],
    current: int | None,
    width: float = 520,
    height: float = 238,
    *,
    beside: Sequence[Heat] = (),
    with_bars: bool = False,
) -> Element:
    """Heatmaps one under the other, on one scale. A row's click is "step:<index>".

    Maps that are drawn `beside` each other get the same columns. `with_bars` repeats the current row,
    which may be too thin to read, as bars above the words.
    """
    columns, peak = _columns(words, [*heats, *beside], width), max(heat.peak for heat in heats)
    names = _names(columns, frozenset().union(*(heat.edited for heat in heats)))
    key = draw_key(_axis_name(columns, with_bars), heats, peak, width - _LEFT)
    bars_height = _BARS + _GAP if with_bars else 0
    room = height - size_of(names)[1] - size_of(key)[1] - (_GAP + bars_height) * len(heats)
    row = min(_TALLEST_ROW, max(room, 20) / sum(len(heat.values) for heat in heats))
    top, parts = 4.0, list[Element]()
    for heat in heats:
        parts += _grid(heat, columns, top, row, peak)
        bottom = top + row * len(heat.values) + _GAP
        if current is not None and current < len(heat.values):
            parts.append(_current(top + current * row, row, columns.edges[-1]))
            parts += _bars(heat, current, columns, bottom) if with_bars else []
        top = bottom + (_BARS + _GAP) * with_bars
    top -= _GAP - 1
    middle = max((bottom - _GAP) / 2, 10)
    turn = f"rotate(-90 5 {middle:.1f})"
    parts.append(label(5, middle, "step", "middle", font_size=TYPE, opacity=0.7, transform=turn))
    bottom = top + size_of(names)[1]
    parts += [placed(names, 0, top), placed(key, _LEFT, bottom)]
    return canvas(width, bottom + size_of(key)[1], "Heatmap of steps against words", *parts)
