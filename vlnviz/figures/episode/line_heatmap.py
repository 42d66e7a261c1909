"""The heatmap of a long instruction: its text in lines, and beside each line a cell for each step.

Hundreds of words cannot each have a named column, and attention that is spread over them would be too faint
to see. Lines are about equally wide, so their sums can be compared.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.figures import colours
from vlnviz.figures.episode.heat import TYPE, UNSEEN, Heat, draw_key, hatched
from vlnviz.figures.layout import placed, size_of
from vlnviz.figures.svg import canvas, element, label, rect
from vlnviz.figures.typeset import shortened, text_width
from vlnviz.text.words import split_words, written_words
from vlnviz.world.views import Floats

_NUMBERS, _GAP, _TOP, _PITCH, _KEY = 28, 10, 15, 12.5, 27
_GRIDS_SHARE, _NARROW_CELL, _WIDE_CELL = 0.5, 13, 26  # cells widen only where the text leaves room
_FEWEST_ROWS, _USUAL_ROWS = 12, 20
_STEP_NUMBER, _CUT_LINE = 17, 95  # the room that each needs
_SPACE, _ELLIPSIS = text_width(" ", TYPE), text_width("… ", TYPE)


class _Word(NamedTuple):
    """As it is written, with its punctuation."""

    text: str
    positions: range  # among `split_words`
    width: float  # with the space after it


class _Line(NamedTuple):
    words: list[_Word]
    is_cut: tuple[bool, ...]  # for each heat

    @property
    def positions(self) -> slice:
        return slice(self.words[0].positions.start, self.words[-1].positions.stop)

    @property
    def width(self) -> float:
        return sum(word.width for word in self.words)


def _passages(text: str, heats: Sequence[Heat], room: float) -> list[_Line]:
    """The text, broken where an agent's length limit begins or ends."""
    tokens, words = split_words(text), []
    for positions in written_words(text):
        written = shortened("".join(tokens[at] for at in positions), room / 2, TYPE)
        words.append(_Word(written, positions, text_width(written, TYPE) + _SPACE))
    by_cut = groupby(words, lambda word: tuple(heat.cut.issuperset(word.positions) for heat in heats))
    return [_Line(list(listed), is_cut) for is_cut, listed in by_cut]


def _wrapped(passages: Sequence[_Line], width: float) -> list[_Line]:
    """What no agent has read takes one line, however long it is."""
    lines: list[_Line] = []
    for passage in passages:
        if all(passage.is_cut):
            lines.append(passage)
            continue
        used = math.inf
        for word in passage.words:
            if used + word.width > width:
                lines.append(_Line([], passage.is_cut))
                used = 0
            lines[-1].words.append(word)
            used += word.width
    return lines


def _lines(passages: Sequence[_Line], most: int) -> list[_Line]:
    """The shortest lines of which there are no more than `most`."""
    read = sum(passage.width for passage in passages if not all(passage.is_cut))
    width = max(read / most, 1)
    while len(lines := _wrapped(passages, width)) > most and width < read:
        width *= 1.02
    return lines


def _by_line(heat: Heat, lines: Sequence[_Line]) -> Heat:
    """Attention adds up over a line. Effects do not, so a line has that of its strongest word."""
    parts = [heat.values[:, line.positions] for line in lines]
    if heat.adds_up:
        return replace(heat, values=np.stack([part.sum(1) for part in parts], axis=1))
    strongest = [part[np.arange(len(part)), np.abs(part).argmax(1)] for part in parts]
    return replace(heat, values=np.stack(strongest, axis=1))


def _excerpt(words: Sequence[_Word], middle: int, room: float) -> range:
    """The words around `middle` that fit, with an ellipsis for those that do not."""
    first, end = 0, len(words)

    def width() -> float:
        return sum(it.width for it in words[first:end]) + _ELLIPSIS * ((first > 0) + (end < len(words)))

    while end - first > 1 and width() > room + _SPACE:
        if middle - first >= end - middle:
            first += 1
        else:
            end -= 1
    return range(first, end)


def _text(line: _Line, strength: Floats, edited: frozenset[int], room: float, shade: Heat | None) -> Element:
    """A line at height 0. `strength` is each word's share of the strongest, and is negative for a rise."""
    if all(line.is_cut):
        count = line.positions.stop - line.positions.start
        said = shortened(f"{count:,} words cut off", room, TYPE)
        return label(0, 0, said, font_size=TYPE, opacity=0.7)
    strengths = [max(strength[word.positions].tolist(), key=abs) for word in line.words]
    strongest = int(np.abs(strengths).argmax())
    shown = _excerpt(line.words, strongest, room)
    parts, x = ([label(0, 0, "…")], _ELLIPSIS) if shown.start else ([], 0.0)
    for at in shown:
        word, is_bold = line.words[at], at == strongest and abs(strengths[at]) > UNSEEN
        width = text_width(word.text, TYPE, is_bold)
        if shade and abs(strengths[at]) > UNSEEN:
            fill = shade.colour if strengths[at] > 0 else colours.NEUTRAL
            parts.append(rect(x - 1, -5.5, width + 2, 11, fill, rx=2, opacity=0.5 * abs(strengths[at])))
        colour = colours.INK if edited.isdisjoint(word.positions) else colours.ABLATED
        parts.append(label(x, 0, word.text, fill=colour, font_weight=700 if is_bold else 400))
        # In a page's font, which has other widths, the spaces would be uneven.
        parts[-1].attrib |= {"textLength": f"{width:.1f}", "lengthAdjust": "spacingAndGlyphs"}
        x += width + _SPACE
    if shown.stop < len(line.words):
        parts.append(label(x, 0, "…"))
    return element("g", *parts, font_size=TYPE, tip=" ".join(word.text for word in line.words))


def _column(
    heat: Heat,
    summed: Heat,
    step: int,
    lines: Sequence[_Line],
    tokens: Sequence[str],
    cell: float,
    peak: float,
) -> Element:
    """One step's cells. They share their click and colour, which keeps the markup small."""
    click, x = f"step:{step}", step * cell
    cells = [rect(x, _TOP, cell, len(lines) * _PITCH, "transparent", click=click)]
    for row in np.flatnonzero(np.abs(summed.values[step]) > UNSEEN * peak).tolist():
        value, positions = summed.values.item(step, row), lines[row].positions
        word = tokens[positions][int(np.abs(heat.values[step, positions]).argmax())]
        span = f"words {positions.start + 1}–{positions.stop}, most of all " if heat.adds_up else ""
        tip = f"Step {step + 1}, {span}“{word}”: {heat.amount(value)}"
        box = {"x": x, "y": _TOP + row * _PITCH, "width": cell, "height": _PITCH}
        cells.append(element("rect", fill_opacity=abs(value) / peak, tip=tip, **box))  # type: ignore[arg-type]
        if value < 0:
            cells[-1].set("fill", colours.NEUTRAL)
    return element("g", *cells, fill=heat.colour, click=click)


def _step_numbers(heat: Heat, cell: float) -> list[Element]:
    """A forced step's number is on ink, and a tick stands for it where numbers would crowd."""
    parts = [
        label((number - 0.5) * cell, 6, str(number), "middle", font_size=TYPE, fill=heat.colour)
        for number in heat.plain_numbers(cell, _STEP_NUMBER)
    ]
    for number, note in heat.forced.items():
        x, marks = (number - 0.5) * cell, [rect((number - 1) * cell, _TOP - 4, cell, 4, colours.INK)]
        if not heat.is_crowded(number, cell, _STEP_NUMBER):
            marks.append(rect(x - 7, 0, 14, 12, colours.INK, rx=2))
            marks.append(
                label(x, 6, str(number), "middle", font_size=TYPE, font_weight=700, fill=colours.PAPER)
            )
        parts.append(
            element("g", *marks, tip=f"Step {number}: {note}", click=f"step:{number - 1}", class_="forced")
        )
    return parts


def _backdrop(lines: Sequence[_Line], side: int, width: float) -> list[Element]:
    """A band for each line, which leads the eye from the text to its cells."""
    bands = []
    for row, line in enumerate(lines):
        box = 0, _TOP + row * _PITCH + 0.5, width, _PITCH - 1
        bands.append(hatched(*box) if line.is_cut[side] else rect(*box, colours.NEUTRAL, opacity=0.08))
    return bands


def _strength(heats: Sequence[Heat], step: int | None) -> Floats:
    """Of each word, at a step of the first heat or else at any step of any."""
    if step is None:
        return np.max([np.abs(heat.values).max(0) / heat.peak for heat in heats], axis=0)
    values = heats[0].values[step]
    return values / max(float(np.abs(values).max()), heats[0].least_peak)


def draw_line_heatmaps(
    text: str,
    heats: Sequence[Heat],
    current: int | None,
    width: float = 520,
    height: float | None = None,
    *,
    shades_words: bool = False,
) -> Element:
    """Heatmaps side by side, on one scale. A column's click is "step:<index>".

    Without a `height` it shows all the text that was read. With one, a line that is too long shows the part
    around its strongest word. `shades_words` shades each word by the first heat's value at the current step.
    """
    steps, free = sum(len(heat.values) for heat in heats), width - _NUMBERS - _GAP * (len(heats) + 1)
    room = free - min(_NARROW_CELL * steps, _GRIDS_SHARE * free)
    passages = _passages(text, heats, room)
    if height is None:
        lines = _lines(passages, max(len(_wrapped(passages, room)), _USUAL_ROWS))
    else:
        lines = _lines(passages, max(int((height - _TOP - _KEY) / _PITCH), _FEWEST_ROWS))
    room = min(room, max(_CUT_LINE if all(line.is_cut) else line.width for line in lines))
    cell, summed = min((free - room) / steps, _WIDE_CELL), [_by_line(heat, lines) for heat in heats]
    peak, left, bottom = max(it.peak for it in summed), _NUMBERS + room + _GAP, _TOP + len(lines) * _PITCH

    parts = [
        label(_NUMBERS - 5, 6, "word", "end", font_size=TYPE, opacity=0.7),
        label(left - 6, 6, "step", "end", font_size=TYPE, opacity=0.7),
    ]
    strength, shade = _strength(heats, current if shades_words else None), heats[0] if shades_words else None
    edited, tokens = frozenset().union(*(heat.edited for heat in heats)), split_words(text)
    for row, line in enumerate(lines):
        y = _TOP + (row + 0.5) * _PITCH
        parts.append(
            label(_NUMBERS - 5, y, str(line.positions.start + 1), "end", font_size=TYPE, opacity=0.55)
        )
        parts.append(placed(canvas(room, 0, "", _text(line, strength, edited, room, shade)), _NUMBERS, y))
    for side, heat in enumerate(heats):
        count = len(heat.values)
        grid = [*_backdrop(lines, side, count * cell), *_step_numbers(heat, cell)]
        grid += [_column(heat, summed[side], step, lines, tokens, cell, peak) for step in range(count)]
        if current is not None and current < count:
            box = current * cell - 0.4, _TOP, cell + 0.8, bottom - _TOP
            outline = rect(*box, "none", stroke=colours.INK, stroke_width=0.8)
            grid.append(element("g", outline, class_="current", pointer_events="none"))
        parts.append(placed(canvas(0, 0, "", *grid), left, 0))
        left += count * cell + _GAP

    said = "cell: its line's sum" if heats[0].adds_up else "cell: its line's strongest word"
    said += "; words: shaded for the marked step" if shades_words else "; bold: its strongest word"
    key = draw_key(said, heats, peak, width)
    parts.append(placed(key, 0, bottom + 3))
    return canvas(width, bottom + 3 + size_of(key)[1], "Heatmap of lines of text against steps", *parts)
