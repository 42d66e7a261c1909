"""What every slide has: a title and a sentence above, and the notes beneath."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures.layout import fitted, placed, size_of, stacked
from vlnviz.figures.svg import canvas, element
from vlnviz.figures.typeset import draw_paragraph

WIDTH, HEIGHT = 924, 440
"""Of a slide's body."""

_SLIDE, _MARGIN, _TOP = (960, 540), 18, 66
_COUNTER = 100  # the player's corner
_FOOTER = 28
_MOST_ENLARGED = 1.8


def draw_slide(title: str, sentence: str, body: Element, notes: Sequence[str]) -> Element:
    """The body is centred, and as large as fits. It gives way to long notes, so that they stay legible."""
    heading = [draw_paragraph(title, WIDTH, 19, bold=True)] if title else []
    heading.append(draw_paragraph(sentence, WIDTH, 15 if title else 18, bold=not title))
    footer = draw_paragraph(" ".join(notes), WIDTH - _COUNTER, 9, opacity=0.65)
    footer = fitted(footer, WIDTH, HEIGHT / 4)
    width, height = size_of(body)
    room = HEIGHT - max(size_of(footer)[1] - _FOOTER, 0)
    scale = min(WIDTH / width, room / height, _MOST_ENLARGED)
    x, y = _MARGIN + (WIDTH - width * scale) / 2, _TOP + (room - height * scale) / 2
    return canvas(
        *_SLIDE,
        "Slide",
        placed(fitted(stacked(heading, 1), WIDTH, _TOP - 12), _MARGIN, 10),
        element("g", *body, transform=f"translate({x:.1f} {y:.1f}) scale({scale:.4f})"),
        placed(footer, _MARGIN, _TOP + room + 4),
    )
