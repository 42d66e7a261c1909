"""Figures put beside and under one another."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures.svg import canvas, element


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


def abreast(figures: Sequence[Element], gap: float = 14) -> Element:
    parts, x = [], 0.0
    for figure in figures:
        parts.append(placed(figure, x, 0))
        x += size_of(figure)[0] + gap
    return canvas(x - gap, max(size_of(figure)[1] for figure in figures), "", *parts)
