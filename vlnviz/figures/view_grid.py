"""The 36 views as an agent gets them: three rings of twelve, the upper ring on top."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.figures.svg import element, jpeg_address
from vlnviz.world.views import RING


def _grid(cells: Sequence[Element], facing: int) -> Element:
    numbered = [
        element(
            "div",
            element("div", text=str(view), style="opacity:.55"),
            cells[view],
            style="background:#8A8F981a;padding:2px;min-width:0;overflow-wrap:anywhere",
            data_view=str(view),
        )
        for ring in (2, 1, 0)
        for view in (ring * RING + (facing + turn) % RING for turn in range(-RING // 2, RING // 2))
    ]
    style = f"display:grid;grid-template-columns:repeat({RING},1fr);gap:2px;font-size:.72rem;line-height:1.25"
    return element("div", *numbered, style=style)


def draw_view_images(images: NDArray[np.uint8], facing: int) -> Element:
    return _grid([element("img", src=jpeg_address(image), style="width:100%") for image in images], facing)


def draw_view_words(words: Sequence[Sequence[str]], facing: int) -> Element:
    return _grid([element("div", text=" ".join(listed)) for listed in words], facing)
