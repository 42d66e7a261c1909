"""The 36 views as an agent gets them: three rings of twelve, the upper ring on top."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.figures import colours
from vlnviz.figures.episode.scenery import view_edit
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import placed, size_of, stacked
from vlnviz.figures.svg import canvas, element, haloed, jpeg_address, label, rect
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.navigation.trace import Step
from vlnviz.vision.photos import view_images
from vlnviz.vision.skybox import has_photos
from vlnviz.vision.sources import Views
from vlnviz.world.views import RING, start_view

_GAP = 2
_WHOLE_RING = 700  # a narrower figure breaks the rings into bands


def _blank_cell(slot: int, breadth: float) -> Element:
    number = label(2, 8, str(slot), font_size=10, opacity=0.55)
    return canvas(
        breadth, 30, "", number, label(breadth / 2, 17, "blank", "middle", font_size=11, fill=colours.ABLATED)
    )


def _grid(
    draw_cell: Callable[[int, float], Element], facing: int, width: float, blank: frozenset[int]
) -> Element:
    abreast = RING if width >= _WHOLE_RING else RING // 2
    pitch, bands = (width + _GAP) / abreast, []
    for first in range(-RING // 2, RING // 2, abreast):
        rows = []
        for ring in (2, 1, 0):
            views = [ring * RING + (facing + turn) % RING for turn in range(first, first + abreast)]
            cells = [(_blank_cell if view in blank else draw_cell)(view, pitch - _GAP) for view in views]
            height = max(size_of(cell)[1] for cell in cells)
            lefts = [at * pitch for at in range(abreast)]
            tints = [rect(x, 0, pitch - _GAP, height, colours.NEUTRAL, opacity=0.1) for x in lefts]
            moved = [placed(cell, x, 0) for x, cell in zip(lefts, cells, strict=True)]
            for view, cell in zip(views, moved, strict=True):
                cell.set("data-slot", str(view))
            rows.append(canvas(width, height, "", *tints, *moved))
        bands.append(stacked(rows, _GAP))
    grid = stacked(bands, 4 * _GAP)
    grid.set("aria-label", "The 36 views")
    return grid


def draw_view_grid(
    subject: Subject, step: Step, ablation: Ablation, views: Views | None, width: float
) -> Element | None:
    """After the ablation: the words of caption views, or else photos. None without either."""
    scan, edit = subject.episode.scan, view_edit(subject, step.viewpoint, step.heading, ablation)
    if words := views and views.words(scan, step.viewpoint, edit):
        size = min(width / 90, 11) if width >= _WHOLE_RING else 9

        def draw_cell(slot: int, breadth: float) -> Element:
            text = draw_paragraph(" ".join(words[slot]), breadth - 4, size)
            number = label(2, 8, str(slot), font_size=size, opacity=0.55)
            return canvas(breadth, size_of(text)[1] + 17, "", number, placed(text, 2, 14))

    elif has_photos(subject.folder, scan):
        images = view_images(subject.folder, scan, step.viewpoint, edit, (160, 120))

        def draw_cell(slot: int, breadth: float) -> Element:
            photo = element("image", href=jpeg_address(images[slot]), width=breadth, height=0.75 * breadth)
            number = element("g", haloed(3, 8, str(slot), font_size=10), style=colours.ON_PHOTO)
            return canvas(breadth, 0.75 * breadth, "", photo, number)

    else:
        return None
    return _grid(draw_cell, start_view(step.heading), width, edit.blank)
