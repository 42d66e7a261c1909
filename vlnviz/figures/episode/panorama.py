"""A viewpoint's 360°, centred on the agent's heading: a photo, or a drawing with all at its angle."""

import math
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.figures import colours
from vlnviz.figures.episode import panorama_objects as objects
from vlnviz.figures.episode.offers import NO_OFFERS, Offers
from vlnviz.figures.episode.panorama_frame import (
    FOOT_HEIGHT,
    MIRROR,
    Frame,
    Panorama,
    Spot,
    direction_axis,
    lettering,
    mirror_line,
    word,
)
from vlnviz.figures.episode.panorama_marks import draw_marks
from vlnviz.figures.episode.panorama_moves import draw_paths, draw_pins, place_pins
from vlnviz.figures.episode.sketch.rooms import draw_room_names, stretches
from vlnviz.figures.episode.sketch.shell import draw_shell
from vlnviz.figures.svg import canvas, element, jpeg_address, label, lines, rect
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.trace import Step
from vlnviz.world import views
from vlnviz.world.views import Floats

_FULLEST = 0.45  # the opacity of the most attended view
_DRAWING = (
    "A drawing from object boxes and captions, not a photo; walls and shapes are guessed",
    "A drawing from object boxes and captions, not a photo",
    "A drawing, not a photo",
    "A drawing",
)


def _caption(panorama: Panorama, slot: int) -> str:
    return "blank" if slot in panorama.edit.blank else panorama.captions[slot] if panorama.captions else ""


def caption_line(panorama: Panorama, step: Step | None) -> str:
    """What the edit leaves of the caption of the chosen view, or else of the one ahead. Empty with none."""
    moving = step is not None and step.chosen in step.candidates[:-1]
    slot = step.chosen.view if step and moving else views.start_view(panorama.heading)
    caption = _caption(panorama, slot) if slot in panorama.edit.blank else f"“{_caption(panorama, slot)}”"
    name = ("View of the forced move" if step.forced else "Chosen view") if step and moving else "Ahead"
    if step and moving and step.away is not None:  # it chose no view, and only walked that way
        name = "The way on"
    return f"{name}: {caption}" if panorama.captions else ""


def _photo(frame: Frame, photo: NDArray[np.uint8]) -> Element:
    centred = np.roll(photo, round(-(frame.heading / math.tau - 0.5) * photo.shape[1]), axis=1)
    return element("image", href=jpeg_address(centred), width=frame.width, height=frame.height)


def _view_cells(
    frame: Frame, panorama: Panorama, attention: Floats | None, peak: float, colour: str
) -> Element:
    side, cells = views.TURN * frame.scale - 1.5, []
    weights = [0.0] * views.VIEWS if attention is None else attention.tolist()
    is_graded = not set(weights) <= {0, 1}
    for view, weight in enumerate(weights):
        name = f"View {view} ({weight:.0%})" if is_graded else f"View {view}"
        tip = ": ".join(filter(None, [name, _caption(panorama, view)]))
        style: dict[str, str | float] = {}
        if (shade := _FULLEST * weight / peak) >= 0.02:
            style = {"fill_opacity": shade, "stroke_opacity": (shade / _FULLEST) ** 2, "rx": 3}
        top = round(frame.y(views.VIEW_ELEVATIONS.item(view)) - side / 2, 1)
        for left in frame.lefts(views.VIEW_HEADINGS.item(view), side):
            box = {"x": round(left, 1), "y": top, "width": round(side, 1), "height": round(side, 1)}
            cells.append(element("rect", tip=tip, data_view=str(view), **box, **style))  # type: ignore[arg-type]
    return element("g", *cells, fill=colour, fill_opacity=0, stroke=colour, stroke_opacity=0)


def _crosses(frame: Frame, blank: frozenset[int]) -> Element:
    middles = [(frame.x(views.VIEW_HEADINGS[at]), frame.y(views.VIEW_ELEVATIONS[at])) for at in sorted(blank)]
    strokes = [[(x - 4, y - rise), (x + 4, y + rise)] for x, y in middles for rise in (-4, 4)]
    return lines(strokes, colours.ABLATED, 2)


def _nothing(frame: Frame) -> tuple[list[Element], list[Element]]:
    """What lies under the attention and over it, where there is no vision."""
    size = 1.4 * frame.type_size
    words = word(frame.width / 2, frame.y(0.1), f"All {views.VIEWS} views are blank", size)
    return [rect(0, 0, frame.width, frame.height, colours.NEUTRAL, opacity=0.22)], [
        lettering(size, words, halo=0)
    ]


def _foot(frame: Frame, panorama: Panorama, key: str, colour: str) -> list[Element]:
    """What the edit did, what kind of picture this is, and what the shades mean, as fully as fits."""
    y, parts, room = frame.height + FOOT_HEIGHT / 2 + 1, [], frame.width
    size = max(frame.type_size - 1, 10)
    if key:
        room -= text_width(key, size) + 28
        parts += [
            rect(room + 9 * at + 5, y - 4, 8, 8, colour, opacity=_FULLEST * share)
            for at, share in enumerate((0.45, 1))
        ]
        parts.append(label(frame.width, y, key, "end", font_size=size, opacity=0.75))
    changes = panorama.changes[:1].upper() + panorama.changes[1:]
    notes = [f"{note}. " if changes else note for note in _DRAWING] if panorama.photo is None else [""]
    if panorama.away is not None:
        notes = [f"Nearest viewpoint, {panorama.away:.1f} m away. {note}" for note in notes]
    needs = {note: text_width(note, size) + 1.08 * text_width(changes, size) for note in notes}
    note = next((note for note in notes if needs[note] <= room), notes[-1])
    line = label(0, y, "", font_size=size * min(1, room / max(needs[note], 1)))
    line.append(element("tspan", text=note, fill_opacity=0.75))
    line.append(element("tspan", text=changes, fill=colours.ABLATED, font_weight=700))
    return [line, *parts]


def draw_panorama(
    panorama: Panorama,
    width: float = 540,
    *,
    step: Step | None = None,
    attention: Floats | None = None,
    least_peak: float = 1e-9,
    colour: str = colours.ORIGINAL,
    mentions: objects.Mentions | None = None,
    most_labels: int = 14,
    shading: str = "",
    offers: Offers = NO_OFFERS,
) -> Element:
    """With no labels, only the objects that `mentions` names get one. An object's click is "object:<id>".

    The fullest shade is the largest `attention`, or `least_peak` if that is larger. A key calls it `shading`.
    """
    frame = Frame(width, panorama.heading)
    peak = max(float(attention.max()), least_peak) if attention is not None else 1.0
    pins, is_photo = (
        place_pins(frame, step, offers) if step else {},
        panorama.photo is not None and not panorama.is_blank,
    )
    if panorama.is_blank:
        under, over = _nothing(frame)
    else:
        placed = objects.place_objects(frame, panorama, mentions or {})
        rooms = [] if is_photo else stretches(panorama.captions)
        ribbon, taken = draw_room_names(frame, rooms)
        taken += [Spot(width / 2, 0, width, 2.4 * frame.type_size), *pins.values()]
        marks, marked = draw_marks(frame, panorama, placed, colour, taken)
        others = [it for it in placed if not panorama.role_of(it.standing.thing.id)]
        names = objects.name_spots(frame, others, taken + marked, most_labels)
        over = [ribbon, *objects.draw_names(frame, panorama, names), objects.draw_targets(placed)]
        if len(marks):
            over.append(marks)
        if panorama.edit.blank:
            over.append(_crosses(frame, panorama.edit.blank))
        gaps = objects.draw_gaps(panorama, placed)
        if panorama.photo is not None:
            under = [_photo(frame, panorama.photo), *gaps]
        else:
            paths = [draw_paths(frame, step, colour)] if step else []
            under = [*draw_shell(frame, panorama, rooms), *paths, *gaps, objects.draw_shapes(frame, placed)]
    picture = element(
        "svg",  # a nested one clips what crosses the seam
        *under,
        _view_cells(frame, panorama, attention, peak, colour),
        *([mirror_line(frame, MIRROR)] if panorama.edit.flip else ()),
        direction_axis(frame, 2.5 if is_photo else 0.0),
        *over,
        *([draw_pins(frame, step, pins, colour, offers)] if step else ()),
        width=width,
        height=frame.height,
        style=colours.ON_PHOTO if is_photo else "",
    )
    key = f"{shading}, up to {peak:.0%}" if shading and attention is not None else ""
    kind = "Panorama" if panorama.photo is not None else "Drawn panorama"
    return canvas(width, frame.height + FOOT_HEIGHT, kind, picture, *_foot(frame, panorama, key, colour))
