"""A viewpoint's 360°, centred on the agent's heading: a photo, or a schematic with all at its angle."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from vlnviz.ablations.visual import NO_EDIT, ViewEdit
from vlnviz.datasets.scenes import Scene, SceneObject
from vlnviz.figures import colours
from vlnviz.figures.decisions import candidate_letter, candidate_name
from vlnviz.figures.svg import Point, canvas, element, haloed, jpeg_address, label, lines
from vlnviz.navigation.trace import Step
from vlnviz.world import views
from vlnviz.world.views import Floats, wrap

_FLIP_AXIS = math.radians(330)  # reversing a ring of views takes heading h to 330° − h
_AXIS_HEIGHT = 16
_LETTER_WIDTH = 5.4
_MOST_MARKED = 8
_SOURCES = {
    "foreground": "annotated, within 3 m",
    "annotated": "annotated",
    "detected": "detected by a model",
}


@dataclass(frozen=True)
class Panorama:
    scene: Scene
    heading: float
    edit: ViewEdit = NO_EDIT
    photo: NDArray[np.uint8] | None = None  # from heading 0, ±60° high, with `edit` applied


@dataclass(frozen=True)
class Frame:
    """Where directions fall in the picture."""

    width: float
    heading: float

    @property
    def height(self) -> float:
        return self.width / 3

    @property
    def scale(self) -> float:
        return self.width / math.tau

    def x(self, heading: float) -> float:
        return self.width / 2 + wrap(heading - self.heading) * self.scale

    def y(self, elevation: float) -> float:
        return self.height / 2 - elevation * self.scale

    def lefts(self, centre: float, width: float) -> list[float]:
        """The left edge of something centred on a heading; two where it crosses the seam."""
        left = self.x(centre) - width / 2
        return [at for at in (left - self.width, left, left + self.width) if -width < at < self.width]


def extent(thing: SceneObject) -> tuple[float, float, float, float]:
    """An object's central heading, its width, and its top and bottom elevations."""
    whole = [
        box
        for box in thing.boxes
        if 1 < box.x < views.WIDTH - box.width - 1 and 1 < box.y < views.HEIGHT - box.height - 1
    ]
    # One view that shows it whole bounds it more tightly than all views together.
    boxes = [max(whole, key=lambda box: box.width * box.height)] if whole else thing.boxes
    view, x, y, width, height = np.array([(b.view, b.x, b.y, b.width, b.height) for b in boxes]).T[..., None]
    edge_middles = views.pixel_directions(view, x + width * [0, 0.5, 1, 0.5], y + height * [0.5, 0, 0.5, 1])
    headings, elevations = views.bearings(edge_middles.reshape(-1, 3))
    middle = float(views.bearings(edge_middles.sum((0, 1)))[0])
    offsets = wrap(headings - middle)
    return middle + (offsets.min() + offsets.max()) / 2, np.ptp(offsets), elevations.max(), elevations.min()


def _background(frame: Frame, photo: NDArray[np.uint8] | None) -> list[Element]:
    if photo is not None:
        centred = np.roll(photo, round(-(frame.heading / math.tau - 0.5) * photo.shape[1]), axis=1)
        return [element("image", href=jpeg_address(centred), width=frame.width, height=frame.height)]
    columns = [frame.x((column + 0.5) * views.TURN) for column in range(views.RING)]
    rows = [frame.y((row - 1.5) * views.TURN) for row in range(4)]
    grid = [[(x, rows[0]), (x, rows[-1])] for x in columns] + [[(0, y), (frame.width, y)] for y in rows]
    shade = {"width": frame.width, "fill": colours.NEUTRAL, "opacity": 0.07}
    return [
        element("rect", height=frame.height, **shade),  # type: ignore[arg-type]
        element("rect", y=frame.height / 2, height=frame.height / 2, **shade),  # type: ignore[arg-type]
        lines(grid, colours.NEUTRAL, 0.5, opacity=0.4),
    ]


def view_caption(panorama: Panorama, slot: int) -> str:
    shown = int(views.FLIPPED_VIEWS[slot]) if panorama.edit.flip else slot
    return (
        panorama.scene.captions[shown] if panorama.scene.captions and slot not in panorama.edit.blank else ""
    )


def _view_cells(frame: Frame, panorama: Panorama, attention: Floats | None, colour: str) -> list[Element]:
    side, cells = views.TURN * frame.scale, []
    peak = max(float(attention.max()), 1e-9) if attention is not None else 1.0
    for view in range(views.VIEWS):
        weight = float(attention[view]) if attention is not None else 0.0
        notes = [f"View {view}", view_caption(panorama, view), f"{weight:.0%}" * (attention is not None)]
        blank = view in panorama.edit.blank
        cells += [
            element(
                "rect",
                x=left,
                y=frame.y(views.VIEW_ELEVATIONS[view]) - side / 2,
                width=side,
                height=side,
                fill=colours.NEUTRAL if blank else colour,
                fill_opacity=0.9 if blank else 0.5 * weight / peak,
                tip=" · ".join(filter(None, notes)),
                data_view=str(view),
            )
            for left in frame.lefts(views.VIEW_HEADINGS[view], side)
        ]
    return cells


class _Placed(NamedTuple):
    thing: SceneObject
    left: float
    top: float
    width: float
    height: float


def _place_objects(frame: Frame, panorama: Panorama) -> Iterator[_Placed]:
    for thing in panorama.scene.objects:
        centre, breadth, top, bottom = extent(thing)
        width = breadth * frame.scale
        for left in frame.lefts(_FLIP_AXIS - centre if panorama.edit.flip else centre, width):
            yield _Placed(thing, left, frame.y(top), width, (top - bottom) * frame.scale)


def _name_spots(
    frame: Frame, ranked: Sequence[_Placed], pins: Sequence[Point], most: int
) -> dict[_Placed, Point]:
    """Where to write as many names as fit without touching each other or a pin, the earlier ones first."""
    taken = [(x, y + below, 14.0) for x, y in pins for below in (-4, 6, 16)]
    spots: dict[_Placed, Point] = {}
    for placed in ranked:
        half = len(placed.thing.name) * _LETTER_WIDTH / 2 + 3
        x = min(max(placed.left + placed.width / 2, half), frame.width - half)
        for y in (max(placed.top - 6, 7), min(placed.top + placed.height + 7, frame.height - 7)):
            free = all(abs(x - ox) > half + other or abs(y - oy) > 12 for ox, oy, other in taken)
            if free and len(spots) < most:
                taken.append((x, y, half))
                spots[placed] = (x, y)
                break
    return spots


def _objects(
    frame: Frame, panorama: Panorama, mentions: Mapping[str, Sequence[str]], pins: Sequence[Point], most: int
) -> list[Element]:
    """Only boxes that are masked or have room for a name are drawn. The others show on hover."""
    hidden = panorama.edit.hidden
    largest_first = sorted(_place_objects(frame, panorama), key=lambda at: -at.width * at.height)
    marked = hidden.union(key for key, words in mentions.items() if words)
    ranked = sorted(
        (placed for placed in largest_first if most or placed.thing.id in marked),
        key=lambda at: (at.thing.id not in marked, at.thing.source != "foreground"),
    )
    spots = _name_spots(frame, ranked, pins, max(most, _MOST_MARKED))
    boxes, names = [], []
    for placed in largest_first:
        thing, words = placed.thing, mentions.get(placed.thing.id, ())
        masked = thing.id in hidden
        colour = colours.ABLATED if masked else colours.WORD_CLASS["object"] if words else colours.NEUTRAL
        notes = [thing.name, _SOURCES[thing.source], *["masked"] * masked]
        notes += [f"named by “{'”, “'.join(words)}”"] if words else []
        shown = masked or placed in spots
        boxes.append(
            element(
                "rect",
                x=placed.left,
                y=placed.top,
                width=placed.width,
                height=placed.height,
                rx=2,
                fill=colour,
                fill_opacity=0.1 * (shown and panorama.photo is None),
                stroke=colour,
                stroke_width=1.4 if thing.id in marked else 1,
                stroke_opacity=0.9 * shown,
                stroke_dasharray="4 3" if masked else "none",
                tip=" · ".join(notes),
                click=f"object:{thing.id}",
            )
        )
        if placed in spots:
            names.append(
                haloed(
                    *spots[placed],
                    thing.name,
                    "middle",
                    font_size=11,
                    fill=colour if thing.id in marked else colours.INK,
                    font_style="italic" if thing.source == "detected" else "normal",
                )
            )
    return boxes + names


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
            element("circle", cx=x, cy=y, r=8.5, fill=fill, stroke=colour, stroke_width=1.5),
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
    colour: str = colours.ORIGINAL,
    mentions: Mapping[str, Sequence[str]] | None = None,
    most_labels: int = 14,
) -> Element:
    """`mentions` holds the words that name each object. With no labels, only named and masked objects show.

    An object's click is "object:<id>".
    """
    frame = Frame(width, panorama.heading)
    pins = _pins(frame, step) if step else []
    picture = element(
        "svg",  # a nested one clips what crosses the seam
        *_background(frame, panorama.photo),
        *_view_cells(frame, panorama, attention, colour),
        *_objects(frame, panorama, mentions or {}, pins, most_labels),
        *(_candidates(step, pins, colour) if step else ()),
        width=width,
        height=frame.height,
        style=colours.ON_PHOTO * (panorama.photo is not None),
    )
    ticks = (
        ("behind", "start"),
        ("left", "middle"),
        ("ahead", "middle"),
        ("right", "middle"),
        ("behind", "end"),
    )
    axis = [
        label(quarter * width / 4, frame.height + 9, name, anchor, font_size=11, opacity=0.65)
        for quarter, (name, anchor) in enumerate(ticks)
    ]
    kind = "Panorama" if panorama.photo is not None else "Schematic panorama"
    return canvas(width, frame.height + _AXIS_HEIGHT, kind, picture, *axis)
