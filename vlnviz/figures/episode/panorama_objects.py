"""A viewpoint's objects: as boxes and names on its panorama, and as chips to click."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.datasets.scenes import Scene, SceneObject
from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Frame, Panorama
from vlnviz.figures.svg import Point, element, haloed, rect
from vlnviz.world import views
from vlnviz.world.views import wrap

_FLIP_AXIS = math.radians(330)  # reversing a ring of views takes heading h to 330° − h
_LETTER_WIDTH = 5.4
_MOST_MARKED = 8
_SOURCES = {
    "foreground": "annotated, within 3 m",
    "annotated": "annotated",
    "detected": "detected by a model",
}


@lru_cache(maxsize=2**12)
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
    left, right = float(offsets.min()), float(offsets.max())
    return middle + (left + right) / 2, right - left, float(elevations.max()), float(elevations.min())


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


def _colour(masked: bool, words: Sequence[str]) -> str:
    return colours.ABLATED if masked else colours.WORD_CLASS["object"] if words else colours.NEUTRAL


def object_marks(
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
        colour = _colour(masked, words)
        notes = [thing.name, _SOURCES[thing.source], *["masked"] * masked]
        notes += [f"named by “{'”, “'.join(words)}”"] if words else []
        shown = masked or placed in spots
        boxes.append(
            rect(
                placed.left,
                placed.top,
                placed.width,
                placed.height,
                colour,
                rx=2,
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
            ink = colour if thing.id in marked else colours.INK
            slant = "italic" if thing.source == "detected" else "normal"
            x, y = spots[placed]
            names.append(haloed(x, y, thing.name, "middle", font_size=11, fill=ink, font_style=slant))
    return boxes + names


def draw_object_list(scene: Scene, hidden: Collection[str], mentions: Mapping[str, Sequence[str]]) -> Element:
    """HTML, with the objects that the instruction names first. A chip's click is "object:<id>"."""
    chips = []
    for thing in sorted(scene.objects, key=lambda thing: (not mentions[thing.id], thing.name)):
        words, masked = mentions[thing.id], thing.id in hidden
        colour = _colour(masked, words)
        style = f"border:1px solid {colour};background:{colour}1a;border-radius:1em;padding:0 .55em"
        style += ";text-decoration:line-through" * masked
        style += ";font-style:italic" * (thing.source == "detected")
        text = " ".join([thing.name, *(f"“{word}”" for word in words if word != thing.name)])
        tip = f"in views {', '.join(map(str, sorted({box.view for box in thing.boxes})))}"
        chips.append(element("span", text=text, style=style, tip=tip, click=f"object:{thing.id}"))
    return element("div", *chips, style="display:flex;flex-wrap:wrap;gap:.3em;font-size:.9rem")
