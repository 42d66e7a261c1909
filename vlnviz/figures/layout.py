"""Figures put beside and under one another."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures.svg import canvas, element

_GUTTER = 14
_TWO_COLUMNS = 600  # the least width for them


def size_of(figure: Element) -> tuple[float, float]:
    width, height = map(float, figure.attrib["viewBox"].split()[2:])
    return width, height


def fitted(figure: Element, width: float, height: float = float("inf")) -> Element:
    """The figure, shrunk if it is larger than this."""
    own_width, own_height = size_of(figure)
    scale = min(1, width / own_width, height / max(own_height, 1))
    return canvas(
        own_width * scale, own_height * scale, "", element("g", *figure, transform=f"scale({scale:.4f})")
    )


def placed(figure: Element, x: float, y: float) -> Element:
    return element("g", *figure, transform=f"translate({x:.1f} {y:.1f})")


def stacked(figures: Sequence[Element], gap: float = 6) -> Element:
    parts, y = [], 0.0
    for figure in figures:
        parts.append(placed(figure, 0, y))
        y += size_of(figure)[1] + gap
    return canvas(max(size_of(figure)[0] for figure in figures), y - gap, "", *parts)


def abreast(figures: Sequence[Element], gap: float = _GUTTER) -> Element:
    parts, x = [], 0.0
    for figure in figures:
        parts.append(placed(figure, x, 0))
        x += size_of(figure)[0] + gap
    return canvas(x - gap, max(size_of(figure)[1] for figure in figures), "", *parts)


def in_rows(figures: Sequence[Element], width: float) -> Element:
    """Small figures abreast, in as many rows as they need."""
    rows: list[Element] = []
    for figure in figures:
        fits = bool(rows) and size_of(rows[-1])[0] + _GUTTER + size_of(figure)[0] <= width
        rows.append(abreast([rows.pop(), figure]) if fits else figure)
    return stacked(rows, 1)


def column_width(width: float) -> float:
    """A wide figure has two columns."""
    return (width - _GUTTER) / 2 if width >= _TWO_COLUMNS else width


def in_columns(figures: Sequence[Element], width: float) -> Element:
    """Figures that are `column_width` wide, in as many columns as `width` holds."""
    count = 2 if width >= _TWO_COLUMNS else 1
    rows = [abreast(figures[first : first + count]) for first in range(0, len(figures), count)]
    return stacked([*rows, canvas(width, 0, "")], 8)
