"""A viewpoint's 360°, centred on the agent's heading: a photo, or a schematic with all at its angle."""

import math
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import candidate_letter, candidate_name
from vlnviz.figures.episode.panorama_frame import AXIS_HEIGHT, Frame, Panorama, direction_axis
from vlnviz.figures.episode.panorama_objects import object_marks
from vlnviz.figures.svg import Point, canvas, circle, element, haloed, jpeg_address, label, lines, rect
from vlnviz.navigation.trace import Step
from vlnviz.world import views
from vlnviz.world.views import Floats


def _background(frame: Frame, photo: NDArray[np.uint8] | None) -> list[Element]:
    if photo is not None:
        centred = np.roll(photo, round(-(frame.heading / math.tau - 0.5) * photo.shape[1]), axis=1)
        return [element("image", href=jpeg_address(centred), width=frame.width, height=frame.height)]
    columns = [frame.x((column + 0.5) * views.TURN) for column in range(views.RING)]
    rows = [frame.y((row - 1.5) * views.TURN) for row in range(4)]
    grid = [[(x, rows[0]), (x, rows[-1])] for x in columns] + [[(0, y), (frame.width, y)] for y in rows]
    return [
        rect(0, 0, frame.width, frame.height, colours.NEUTRAL, opacity=0.07),
        rect(0, frame.height / 2, frame.width, frame.height / 2, colours.NEUTRAL, opacity=0.07),
        lines(grid, colours.NEUTRAL, 0.5, opacity=0.4),
    ]


def view_caption(panorama: Panorama, slot: int) -> str:
    shown = int(views.FLIPPED_VIEWS[slot]) if panorama.edit.flip else slot
    return (
        panorama.scene.captions[shown] if panorama.scene.captions and slot not in panorama.edit.blank else ""
    )


def _view_cells(
    frame: Frame, panorama: Panorama, attention: Floats | None, least_peak: float, colour: str
) -> list[Element]:
    side, cells = views.TURN * frame.scale, []
    peak = max(float(attention.max()), least_peak) if attention is not None else 1.0
    for view in range(views.VIEWS):
        weight = float(attention[view]) if attention is not None else 0.0
        notes = [f"View {view}", view_caption(panorama, view), f"{weight:.0%}" * (attention is not None)]
        fill, shade = (colours.NEUTRAL, 0.9) if view in panorama.edit.blank else (colour, 0.5 * weight / peak)
        top, tip = frame.y(views.VIEW_ELEVATIONS.item(view)) - side / 2, " · ".join(filter(None, notes))
        for left in frame.lefts(views.VIEW_HEADINGS.item(view), side):
            cells.append(rect(left, top, side, side, fill, fill_opacity=shade, tip=tip, data_view=str(view)))
    return cells


def _pins(frame: Frame, step: Step) -> list[Point]:
    """Each move at its angles. One that a likelier move would hide is raised above it."""
    places: dict[int, Point] = {}
    for index, move in sorted(enumerate(step.candidates[:-1]), key=lambda numbered: -numbered[1].probability):
        x = min(max(frame.x(step.heading + move.heading), 9), frame.width - 9)
        y = min(max(frame.y(move.elevation), 9), frame.height - 22)
        while y > 22 and any(math.dist((x, y), other) < 14 for other in places.values()):
            y -= 5
        places[index] = (x, y)
    return [places[index] for index in range(len(places))]


def _candidates(step: Step, places: Sequence[Point], colour: str) -> list[Element]:
    pins, taken = [], list(places)
    for index, move in sorted(enumerate(step.candidates[:-1]), key=lambda numbered: -numbered[1].probability):
        (x, y), chosen = places[index], index == step.choice
        fill, ink = (colour, "white") if chosen else (colours.PAPER, colour)
        pin = element(
            "g",
            circle(x, y, 8.5, fill, stroke=colour, stroke_width=1.5),
            label(x, y, candidate_letter(step, index), "middle", font_size=11, font_weight="700", fill=ink),
            opacity=1 if move.allowed else 0.4,
            tip=candidate_name(move) + f" · {move.probability:.0%}" * bool(step.chosen.probability),
            data_candidate=str(index),
        )
        if move.probability >= 0.05 and all(abs(x - ox) > 24 or abs(y + 17 - oy) > 12 for ox, oy in taken):
            taken.append((x, y + 17))
            pin.append(haloed(x, y + 17, f"{move.probability:.0%}", "middle", font_weight="700", fill=colour))
        pins.append(pin)
    return pins[::-1]


def draw_panorama(
    panorama: Panorama,
    width: float = 540,
    *,
    step: Step | None = None,
    attention: Floats | None = None,
    least_peak: float = 1e-9,
    colour: str = colours.ORIGINAL,
    mentions: Mapping[str, Sequence[str]] | None = None,
    most_labels: int = 14,
) -> Element:
    """`mentions` holds the words that name each object. With no labels, only named and masked objects show.

    The fullest shade is the largest `attention`, or `least_peak` if that is larger.
    An object's click is "object:<id>".
    """
    frame = Frame(width, panorama.heading)
    pins = _pins(frame, step) if step else []
    picture = element(
        "svg",  # a nested one clips what crosses the seam
        *_background(frame, panorama.photo),
        *_view_cells(frame, panorama, attention, least_peak, colour),
        *object_marks(frame, panorama, mentions or {}, pins, most_labels),
        *(_candidates(step, pins, colour) if step else ()),
        width=width,
        height=frame.height,
        style=colours.ON_PHOTO * (panorama.photo is not None),
    )
    kind = "Panorama" if panorama.photo is not None else "Schematic panorama"
    return canvas(width, frame.height + AXIS_HEIGHT, kind, picture, *direction_axis(width, frame.height))
