"""Sub-instructions and sub-paths in matching colours. A number goes with each, since the colours repeat."""

import math
from collections.abc import Collection, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from vlnviz.datasets.division import Division
from vlnviz.figures import colours
from vlnviz.figures.maps.ground import indoor_ground
from vlnviz.figures.maps.names import Names, along
from vlnviz.figures.maps.paths import Projection, Track, draw_map, ground_under
from vlnviz.figures.svg import Point, canvas, circle, element, label, lines
from vlnviz.landmarks.alignment import pair_of_words
from vlnviz.landmarks.legs import Leg
from vlnviz.text.words import word_spans
from vlnviz.world.house import House

# None is near the blue and the vermilion of the two runs.
_PAIR_COLOURS = ("#4DBF9F", "#E8C33D", "#B394E0", "#F096B0", "#9CCB55", "#C9A77C", "#8ED3E8")
_ON_COLOUR = "#1B1E23"
_BADGE = 8.0


def pair_colour(pair: int) -> str:
    return _PAIR_COLOURS[pair % len(_PAIR_COLOURS)]


def text_badge(pair: int) -> Element:
    style = (
        f"display:inline-block;min-width:1.5em;line-height:1.5em;border-radius:1em;text-align:center;"
        f"font-size:.8rem;font-weight:700;color:{_ON_COLOUR};background:{pair_colour(pair)}"
    )
    return element("span", text=str(pair + 1), style=style)


def picture_badge(pair: int, x: float, y: float, radius: float = _BADGE, tip: str = "") -> Element:
    number = label(x, y, str(pair + 1), "middle", fill=_ON_COLOUR, font_size=radius * 1.3, font_weight="700")
    return element("g", circle(x, y, radius, pair_colour(pair)), number, tip=tip)


def _around(near: Point) -> list[Point]:
    """The closest first."""
    turns = [math.tau * twelfth / 12 for twelfth in range(12)]
    return [
        (near[0] + far * math.cos(it), near[1] + far * math.sin(it)) for far in (19, 26, 36) for it in turns
    ]


def _cross(at: Point, colour: str, tip: str) -> Element:
    x, y = at
    strokes = [[(x - 5, y - 5), (x + 5, y + 5)], [(x - 5, y + 5), (x + 5, y - 5)]]
    return element("g", lines(strokes, colours.PAPER, 6.5), lines(strokes, colour, 3), tip=tip)


def draw_pairs_map(
    house: House,
    division: Division,
    tracks: Sequence[Track],
    width: float,
    height: float,
    *,
    legs: Sequence[Sequence[Leg]] = (),
    open_end: bool = False,
) -> Element:
    """`legs` has those of each track, whose losses are crossed. An `open_end` is not split yet, so grey."""
    reference = division.episode.path

    def marks(place: Projection, names: Names) -> tuple[Element, Element]:
        stretches: list[Element] = []
        on_top = []
        for pair, (text, path) in enumerate(zip(division.sub_instructions, division.sub_paths, strict=True)):
            points = [place(at) for at in path]
            if open_end and pair == len(division) - 1:
                stretches.insert(0, lines([points], colours.TRUE_PATH, 10, opacity=0.4))
                continue
            tip = f"{pair + 1}. {text}"
            if len(points) > 1:
                stretches.append(lines([points], pair_colour(pair), 15, tip=tip))
            else:
                stretches.insert(0, lines([points * 2], pair_colour(pair), 25, tip=tip))
            middle = along(points)
            spot = names.place(_around(middle[len(middle) // 2]), 2 * _BADGE, 2 * _BADGE)
            on_top.append(picture_badge(pair, *spot, tip=tip))
        for position in sorted(set(division.landmarks[:-1])):
            x, y = place(reference[position])
            stretches.append(circle(x, y, 4.5, colours.PAPER, tip="landmark"))
        for side, (track, walked) in enumerate(zip(tracks, legs, strict=False)):
            shift = 8 * (side - (len(tracks) - 1) / 2)  # apart, where both are lost in one place
            on_top += [
                lines([map(place, jump)], "transparent", 8, tip="restart") for jump in track.backtracks
            ]
            on_top += [
                _cross(place(leg.in_turn[-1], shift), track.colour, f"Lost on {pair + 1}")
                for pair, leg in enumerate(walked)
                if leg.lost
            ]
        return element("g", *stretches), element("g", *on_top)

    ground = ground_under(reference, tracks, lambda visited: indoor_ground(house, visited))
    return draw_map(ground, reference, tracks, width, height, marks)


def draw_pairs_text(division: Division, cursor: int, open_end: bool = False) -> Element:
    """HTML, with a caret after the word `cursor`. A word's click is its position."""
    text, owners = division.episode.instruction, pair_of_words(division)
    spans = word_spans(text)
    paragraph = element("p", style="margin:0;line-height:2;overflow-wrap:anywhere")
    for position, ((start, end), pair) in enumerate(zip(spans, owners, strict=True)):
        if not position or owners[position - 1] != pair:
            is_open = open_end and pair == len(division) - 1
            tint = "transparent" if is_open else f"{pair_colour(pair)}55"
            stretch = element("span", style=f"background:{tint};border-radius:4px;padding:.2em .1em")
            if not is_open:
                stretch.append(text_badge(pair))
                stretch[0].tail = "\N{NO-BREAK SPACE}"
            paragraph.append(stretch)
        caret = f"border-right:3px solid {colours.ORIGINAL};padding-right:2px;font-weight:700"
        style = caret if position == cursor else ""
        word = element("span", text=text[start:end], click=str(position), style=style)
        if position == cursor:
            word.set("data-follow", "")  # a long text scrolls to its caret
        word.tail = text[end : spans[position + 1][0]] if position + 1 < len(spans) else ""
        paragraph[-1].append(word)
    return paragraph


def draw_pair_attention(
    attention: Sequence[Sequence[float]], due: Sequence[Collection[int]], colour: str, width: float = 290
) -> Element:
    """[step, pair], with the pairs that were due outlined."""
    steps, pairs = len(attention), len(attention[0])
    left, column, row = 32.0, min(34.0, (width - 34) / steps), min(20.0, max(16.0, 130 / pairs))
    parts = [picture_badge(pair, left - 12, 2 + (pair + 0.5) * row, row * 0.43) for pair in range(pairs)]
    outlines, bottom = [], 2 + pairs * row + 9
    for step, shares in enumerate(attention):
        x = left + step * column
        if column > 14 or step % 5 == 4:
            parts.append(label(x + column / 2, bottom, str(step + 1), "middle", font_size=11, opacity=0.7))
        for pair, share in enumerate(shares):
            y = 2 + pair * row
            tip = f"Step {step + 1}: {share:.0%} of the attention on {pair + 1}"
            cell = partial(element, "rect", x=x + 0.5, y=y + 0.5, width=column - 1, height=row - 1)
            parts.append(cell(fill=colour, fill_opacity=0.05 + 0.9 * share, tip=tip))
            if share >= 0.1 and column >= 20 and row >= 14:
                ink = "white" if share > 0.75 else colours.INK
                middle = (x + column / 2, y + row / 2, f"{100 * share:.0f}", "middle")
                outlines.append(label(*middle, font_size=10, fill=ink, pointer_events="none"))
            if pair in due[step]:
                outlines.append(cell(fill="none", stroke=colours.INK, stroke_width=1.5))
    parts.append(label(left - 4, bottom, "step", "end", font_size=11, opacity=0.7))
    return canvas(width, bottom + 8, "Attention on each sub-instruction at each step", *parts, *outlines)
