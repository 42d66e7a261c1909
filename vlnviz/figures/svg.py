"""SVG and HTML as element trees, so that users' text can only ever be text.

In the explorer, an element's `tip` shows on hover and its `click` is reported when it is clicked.
"""

import base64
import io
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vlnviz.figures import colours

Point = tuple[float, float]

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@cache
def _name(name: str) -> str:
    return name.rstrip("_").replace("_", "-")


@lru_cache(maxsize=2**12)
def _number(value: float) -> str:
    """Figures repeat their numbers, and writing one takes longer than finding it."""
    return f"{round(float(value), 2):zg}"


def element(
    tag: str, *children: Element, text: str = "", tip: str = "", click: str = "", **attributes: str | float
) -> Element:
    """Underscores in attribute names become hyphens, and a trailing one is dropped."""
    written = {
        _name(name): value if isinstance(value, str) else _number(value) for name, value in attributes.items()
    }
    if tip:
        written["data-tip"] = tip
    if click:
        written["data-click"] = click
    made = Element(tag, written)
    made.text = text
    made.extend(children)
    return made


def canvas(width: float, height: float, description: str, *children: Element) -> Element:
    return element(
        "svg",
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        role="img",
        aria_label=description,
        font_size=12,
    )


def rect(x: float, y: float, width: float, height: float, fill: str, **attributes: Any) -> Element:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **attributes)


def circle(x: float, y: float, radius: float, fill: str, **attributes: Any) -> Element:
    return element("circle", cx=x, cy=y, r=radius, fill=fill, **attributes)


def label(x: float, y: float, text: str, anchor: str = "start", **attributes: str | float) -> Element:
    """Text whose middle is at height `y`."""
    styled = {"fill": colours.INK, "dy": "0.35em", "text_anchor": anchor} | attributes
    return element("text", text=text, x=x, y=y, **styled)  # type: ignore[arg-type]


def haloed(x: float, y: float, text: str, anchor: str = "start", **attributes: str | float) -> Element:
    """A label that stays legible on lines and photos."""
    halo = {"stroke": colours.PAPER, "stroke_width": 3, "stroke_linejoin": "round", "paint_order": "stroke"}
    return label(x, y, text, anchor, **(halo | {"pointer_events": "none"} | attributes))  # type: ignore[arg-type]


def lines(
    strokes: Iterable[Iterable[Point]], colour: str, width: float, **attributes: str | float
) -> Element:
    outline = "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in stroke) for stroke in strokes)
    style = {"fill": "none", "stroke_linecap": "round", "stroke_linejoin": "round"} | attributes
    return element("path", d=outline, stroke=colour, stroke_width=width, **style)  # type: ignore[arg-type]


def jpeg_address(pixels: NDArray[np.uint8]) -> str:
    """An image as a data address, for `href` or `src`."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def markup(figure: Element) -> str:
    written = tostring(figure, encoding="unicode", method="xml" if figure.tag == "svg" else "html")
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", written)
