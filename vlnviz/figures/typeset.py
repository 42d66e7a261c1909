"""Paragraphs in SVG, which wraps no text by itself."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from xml.etree.ElementTree import Element

from vlnviz.ablations.text import MASK, EditedText
from vlnviz.figures import colours
from vlnviz.figures.svg import canvas, element, label, lines
from vlnviz.figures.widths import ems_of
from vlnviz.text.dialogue import SPEAKERS, tags_in
from vlnviz.text.taggers import Classes
from vlnviz.text.words import word_spans
from vlnviz.world.views import Floats

_MOST_ATTACHED = 4  # tokens that stay on a line with the word before them, as in "door's,"


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * ems_of(text, bold)


def _fitting(text: str, width: float, size: float, bold: bool) -> int:
    """How many of the first characters fit; at least one."""
    return max(sum(end <= width for end in accumulate(text_width(it, size, bold) for it in text)), 1)


def shortened(text: str, width: float, size: float, bold: bool = False) -> str:
    if text_width(text, size, bold) <= width:
        return text
    return text[: _fitting(text, width - size, size, bold)] + "…"


def _pieces(text: str, width: float, size: float, bold: bool) -> Iterator[str]:
    """The words. One that is longer than a line is broken."""
    for word in text.split():
        while len(word) > 1 and text_width(word, size, bold) > width:
            cut = _fitting(word, width, size, bold)
            yield word[:cut]
            word = word[cut:]
        yield word


def _flow(items: Sequence[tuple[float, float]], width: float) -> Iterator[tuple[float, int]]:
    """The left edge and line of each item, given as the gap before it and its width. No gap, no break."""
    x, line = 0.0, 0
    for position, (gap, breadth) in enumerate(items):
        following = items[position + 1 : position + 1 + _MOST_ATTACHED]
        attached = sum(it for _, it in takewhile(lambda item: not item[0], following))
        if x and x + gap + breadth + (attached if gap else 0) > width:
            x, line = 0.0, line + 1
        x += gap if x else 0
        yield x, line
        x += breadth


def wrapped(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    words = list(_pieces(text, width, size, bold))
    places = _flow([(text_width(" ", size), text_width(word, size, bold)) for word in words], width)
    rows: dict[int, list[str]] = {}
    for word, (_, line) in zip(words, places, strict=True):
        rows.setdefault(line, []).append(word)
    return [" ".join(row) for row in rows.values()]


def draw_paragraph(
    text: str,
    width: float,
    size: float = 12,
    bold: bool = False,
    opacity: float = 1,
    colour: str = colours.INK,
) -> Element:
    rows = wrapped(text, width, size, bold)
    style = {"font_size": size, "font_weight": 700 if bold else 400, "opacity": opacity, "fill": colour}
    parts = [label(0, (line + 0.5) * size * 1.3, row, "start", **style) for line, row in enumerate(rows)]
    return canvas(width, len(rows) * size * 1.3, "Text", *parts)


def _underline(start: float, end: float, y: float, colour: str, size: float) -> Element:
    return lines([[(start + 1, y), (end - 1, y)]], colour, size / 7)


def draw_marked_words(
    text: EditedText,
    classes: Classes,
    width: float,
    size: float = 13,
    attention: Floats | None = None,
    colour: str = colours.ORIGINAL,
    cut: frozenset[int] = frozenset(),
) -> Element:
    """`draw_instruction` for exports and slides: classes underlined, edits struck out, attention shaded."""
    spans, pitch = word_spans(text.source), size * 1.5
    words = [shortened(text.source[start:end], width, size) for start, end in spans]
    tags = tags_in(text.source)
    words = [f"{SPEAKERS[tags[at]]}:" if at in tags else word for at, word in enumerate(words)]
    swaps = [" " + new if (new := text.changes.get(at, MASK)) != MASK else "" for at in range(len(words))]
    gaps = [text_width(" ", size) * text.source[start - 1 : start].isspace() for start, _ in spans]
    gaps = [math.inf if at in tags else gap for at, gap in enumerate(gaps)]  # a turn starts a line
    widths = [text_width(word + swap, size) for word, swap in zip(words, swaps, strict=True)]
    peak = max(float(attention.max()), 1e-9) if attention is not None else 1.0
    parts, line = [], 0
    for at, (x, line) in enumerate(_flow(list(zip(gaps, widths, strict=True)), width)):
        y, end = (line + 0.5) * pitch, x + text_width(words[at], size)
        if attention is not None:
            shade = {"y": y - size * 0.65, "height": size * 1.3, "opacity": 0.5 * attention[at] / peak}
            parts.append(element("rect", x=x - 1, width=widths[at] + 2, rx=2, fill=colour, **shade))
        if word_class := classes[at]:
            parts.append(_underline(x, end, y + size * 0.6, colours.WORD_CLASS[word_class], size))
        faint = at in text.changes or at in cut
        parts.append(label(x, y, words[at], font_size=size, opacity=0.45 if faint else 1))
        if at in text.changes:
            parts.append(lines([[(x, y + 1), (end, y + 1)]], colours.ABLATED, size / 8))
        if swaps[at]:
            style = {"font_size": size, "opacity": 0.45 if at in cut else 1}
            parts.append(label(x + widths[at], y, swaps[at].strip(), "end", fill=colours.ABLATED, **style))
    return canvas(width, (line + 1) * pitch, "Instruction", *parts)


def draw_class_key(width: float, size: float = 11) -> Element:
    parts, x = [], 0.0
    for name, colour in colours.PAPER_CLASSES.items():
        end = x + text_width(name, size)
        parts += [label(x, size * 0.6, name, font_size=size), _underline(x, end, size * 1.25, colour, size)]
        x = end + size
    return canvas(width, size * 1.5, "Word classes", *parts)
